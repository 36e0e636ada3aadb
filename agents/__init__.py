"""Experts, Q estimators, guessers, tip algorithms and selectors. Nothing here sees the simulated people."""
