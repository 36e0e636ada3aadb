"""Quizbowl with an AI teammate."""
