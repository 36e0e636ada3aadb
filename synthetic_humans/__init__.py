"""Simulated people, and fitting them to data."""
