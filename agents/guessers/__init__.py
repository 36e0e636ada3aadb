"""Guessers."""
