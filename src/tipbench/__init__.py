"""tipbench: a benchmark for algorithms that advise people."""

__version__ = "0.1.0"
