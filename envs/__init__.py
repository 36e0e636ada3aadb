"""Each game's rules, formats, exact solver and Gymnasium face."""
