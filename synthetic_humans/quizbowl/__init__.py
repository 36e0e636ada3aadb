"""Simulated Quizbowl players."""
