"""How far a cell's score rests on which real people it met, in a form that a row of results can carry.

Every seed meets the same people, so seeds can't show this. The people are dealt into a few groups, the same for every
algorithm and seed, and a cell records what each group adds to its score's error. Their squares add up to its variance,
and they can be averaged over seeds and subtracted between algorithms, as the scores can.
"""

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.statistics import clustered_mean

COLUMNS = {"score": "score_by_people", "oracle_score": "oracle_by_people"}
GROUPS = 40


def encode(values: np.ndarray, people: np.ndarray) -> str:
    """For the mean of `values`, whose `people` are numbered from 0: the degrees of freedom, and each group's error."""
    mean = clustered_mean(values.round(12), people % GROUPS)
    return " ".join(f"{figure:z.3g}" for figure in (mean.sandwich_freedom, *mean.influence.sort_index()))


def decode(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The degrees of freedom (cells,) and errors (cells, GROUPS). A cell that recorded none has NaN and zeros."""
    figures = np.zeros((len(column), 1 + GROUPS))
    for row, text in zip(figures, column, strict=True):
        try:
            own = text.split() if isinstance(text, str) and text else ["nan"]
            row[: len(own)] = own
        except ValueError as error:
            raise InputError(f"The column {column.name} holds {text!r:.40}, which no run wrote.") from error
    return figures[:, 0], figures[:, 1:]
