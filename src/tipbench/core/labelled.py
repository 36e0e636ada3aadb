"""A plug-in may answer with a pandas Series or DataFrame, whose labels say which row is which, whatever their order."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from tipbench.core.errors import InputError

Labels = Sequence[Any] | np.ndarray | int  # a number of rows, where they have no names


def by_label(answer: Any, who: str, rows: Labels, columns: Labels | None = None) -> Any:
    """A labelled answer as an array in the order that was asked for. Any other answer is returned as it is.

    Its labels must be those asked for, or their places from 0. Columns may also have names that mean nothing to us.
    """
    pandas = sys.modules.get("pandas")  # if it hasn't been imported, the answer is none of its
    if pandas is None or not isinstance(answer, pandas.Series | pandas.DataFrame):
        return answer
    if (order := _order(answer.index, rows, who)) is None:
        asked = list(range(rows)) if isinstance(rows, int) else np.asarray(rows).tolist()
        raise InputError(
            f"{who} returned a {type(answer).__name__} with the index {answer.index.tolist()!r:.80}, but was asked "
            f"about {asked!r:.80}. Index it by those, or return a list or an array in their order."
        )
    values = answer.to_numpy()[order]
    if values.dtype == object:
        values[pandas.isna(values)] = None  # which pandas turns into NaN among text
    if columns is not None and answer.ndim == 2 and (order := _order(answer.columns, columns, who)) is not None:
        return values[:, order]
    return values


def _order(index: Any, asked: Labels, who: str) -> np.ndarray | None:
    """Where in `index` each of those asked for is, or None if its labels are of something else."""
    names = [str(name) for name in (range(asked) if isinstance(asked, int) else asked)]
    labels, places = [str(label) for label in index], np.arange(len(names))
    if labels == names or (type(index).__name__ == "RangeIndex" and index.tolist() == places.tolist()):
        return places
    found = {label: place for place, label in enumerate(labels)}
    by_name = [found[name] for name in names] if len(found) == len(labels) and found.keys() >= set(names) else None
    by_place = np.argsort(index) if index.dtype.kind in "iu" and sorted(index) == places.tolist() else None
    if by_name is not None and by_place is not None and by_name != by_place.tolist():
        raise InputError(f"{who} returned an index that may hold either ids or row numbers. Return an array instead.")
    return by_place if by_name is None else np.array(by_name)
