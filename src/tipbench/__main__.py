"""`python -m tipbench` is the `tipbench` command."""

from tipbench.cli import main

main()
