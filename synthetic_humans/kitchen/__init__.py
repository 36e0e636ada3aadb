"""Simulated kitchen players."""
