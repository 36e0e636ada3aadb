"""Tables whose columns the user names, from a file or a data frame. Columns of measurements are kept as floats."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tipbench.core.schemas import Schema
from tipbench.core.tables import Table


def read_wide_table(
    path: Path | str, required: Sequence[str], optional: Sequence[str], numbers: Sequence[str], max_rows: int
) -> Table:
    return Schema(required, optional, numbers=numbers, others=True, max_rows=max_rows).read(path)


def table_of_frame(
    frame: pd.DataFrame, source: str, required: Sequence[str], optional: Sequence[str], numbers: Sequence[str]
) -> Table:
    return Schema(required, optional, numbers=numbers, others=True).read(frame, source)
