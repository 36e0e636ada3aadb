"""Quizbowl in a browser."""
