"""Logs of real people taking advice, and the task of replaying them."""
