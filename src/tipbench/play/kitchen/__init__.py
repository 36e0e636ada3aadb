"""The kitchen in a browser."""
