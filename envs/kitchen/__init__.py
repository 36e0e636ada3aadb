"""The kitchen game."""
