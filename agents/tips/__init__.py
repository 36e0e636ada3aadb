"""Tip algorithms."""
