"""The scripts behind the manual's figures and timings, and the refits of shipped parameters. They aren't installed.

Run one from the repository's root, with any settings as NAME=VALUE: `python -m experiments.experts seeds=2`.
"""

import sys
from collections.abc import Callable, Sequence

import pandas as pd

from tipbench.cli._shared import parse_settings
from tipbench.core.errors import InputError
from tipbench.core.report.blocks import Table
from tipbench.core.report.text import print_blocks
from tipbench.core.threads import one_thread


def main(experiment: Callable[..., pd.DataFrame]) -> None:
    """Call `experiment` with the command line's settings, and print its table."""
    try:
        table = one_thread(experiment)(**parse_settings(sys.argv[1:]))
    except InputError as error:
        sys.exit(f"Error: {error}")
    is_numbered = table.index.names == [None] and table.index.dtype == int
    print_blocks([Table(table.reset_index(drop=is_numbered)), table.attrs.get("note", "")])


def listed(names: str | Sequence[str]) -> list[str]:
    """A setting that takes several names, as a list or as text with commas."""
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)
