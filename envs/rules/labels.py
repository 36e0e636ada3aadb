"""Columns of labels, spelled one way and sorted, so that the order of a log's rows changes nothing."""

import re

import numpy as np
import pandas as pd

from tipbench.envs.rules.rules import plain_number


def one_spelling(labels: pd.Categorical) -> pd.Categorical:
    """Labels that differ only in letter case or spacing take their commonest spelling."""
    spellings = pd.Series(labels).value_counts().sort_index().sort_values(kind="stable").index
    commonest = {" ".join(label.casefold().split()): label for label in spellings}
    return _renamed(labels, [commonest[" ".join(label.casefold().split())] for label in labels.categories])


def ordered(labels: pd.Categorical, *, naturally: bool = False) -> pd.Categorical:
    """If all are numbers, then by value, and 1.0 is 1. `naturally`, shift2 comes before shift10."""
    numbers = pd.to_numeric(labels.categories, errors="coerce")
    if not np.isfinite(numbers).all() or np.abs(numbers).max() >= 2**53:
        return labels.reorder_categories(sorted(labels.categories, key=_padded if naturally else None))
    plain = _renamed(labels, [str(plain_number(number)) for number in numbers])
    return plain.reorder_categories(sorted(plain.categories, key=float))


def _padded(label: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), label), label


def _renamed(labels: pd.Categorical, names: list[str]) -> pd.Categorical:
    codes, distinct = pd.factorize(pd.Index(names))
    return pd.Categorical.from_codes(np.append(codes, -1)[labels.codes], distinct)
