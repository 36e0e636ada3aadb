"""Checking and re-running entries, and the site."""
