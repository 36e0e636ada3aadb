"""How each track scores one cell."""
