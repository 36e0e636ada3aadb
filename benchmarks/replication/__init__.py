"""The two published studies, rerun on simulated people."""
