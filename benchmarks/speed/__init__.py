"""Timing tipbench beside its peers."""
