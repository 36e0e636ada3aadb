"""The terms of a regression on binned features. Each splits the rows into groups, and gives a group one coefficient."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tipbench.envs.rules.scales import Scale

FLAT = -1


class Term(NamedTuple):
    splits: tuple[tuple[int, int], ...] = ()  # a column, and how many parts its bins are merged into
    slope: int = FLAT  # the column whose value the coefficient multiplies

    @property
    def size(self) -> int:
        return math.prod(parts for _, parts in self.splits)

    @property
    def columns(self) -> set[int]:
        return {column for column, _ in self.splits} | {self.slope} - {FLAT}

    def split(self, column: int, parts: int) -> "Term":
        return self._replace(splits=tuple(sorted({**dict(self.splits), column: parts}.items())))

    def without(self, *columns: int) -> "Term":
        kept = tuple(split for split in self.splits if split[0] not in columns)
        return Term(kept, FLAT if self.slope in columns else self.slope)

    def groups(self, scales: list[Scale], codes: np.ndarray) -> np.ndarray:
        groups = np.zeros(len(codes), np.int32)
        for column, parts in self.splits:
            merged = np.arange(scales[column].size, dtype=np.int32) * parts // scales[column].size
            groups = groups * parts + merged[codes[:, column]]
        return groups

    def values(self, scales: list[Scale], codes: np.ndarray) -> np.ndarray:
        centres = None if self.slope == FLAT else scales[self.slope].centres
        return np.ones(len(codes)) if centres is None else centres[codes[:, self.slope]]


class Basis:
    """Terms with a coefficient for each group that the log holds. The term with the most groups comes last.

    Before them come any `controls`: further columns, with a row for each of the log's decisions.
    """

    def __init__(
        self, scales: list[Scale], codes: np.ndarray, spreads: dict[Term, float], controls: np.ndarray | None = None
    ) -> None:
        seen = {term: np.bincount(term.groups(scales, codes), minlength=term.size) > 0 for term in spreads}
        self.scales, self.terms = scales, sorted(spreads, key=lambda term: seen[term].sum())
        self.spreads = np.array([spreads[term] for term in self.terms])  # prior variances, as shares of the noise's
        self.sizes = np.array([max(1, seen[term].sum()) for term in self.terms])
        self.controls, self.n_controls = controls, 0 if controls is None else controls.shape[1]
        self.starts = self.n_controls + np.cumsum(self.sizes) - self.sizes
        self._seen = [seen[term] for term in self.terms]
        self._places = [
            np.maximum(np.cumsum(held) - 1, 0) + first for held, first in zip(self._seen, self.starts, strict=True)
        ]

    @property
    def columns(self) -> set[int]:
        return set().union(*(term.columns for term in self.terms))

    def design(self, codes: np.ndarray, rows: np.ndarray | None = None) -> sparse.csr_array:
        """(rows, coefficients), with one entry a term in each row. The controls are those of the log's `rows`, or 0."""
        first = 0 if rows is None else self.n_controls
        places, values = (np.empty((len(codes), first + len(self.terms)), kind) for kind in (np.int32, float))
        if self.controls is not None and first:
            places[:, :first], values[:, :first] = np.arange(first), self.controls[rows]
        for number, term in enumerate(self.terms):
            groups = term.groups(self.scales, codes)
            places[:, first + number] = self._places[number][groups]
            values[:, first + number] = term.values(self.scales, codes) * self._seen[number][groups]
        starts = np.arange(len(codes) + 1, dtype=np.int32) * places.shape[1]
        shape = len(codes), self.n_controls + self.sizes.sum()
        return sparse.csr_array((values.ravel(), places.ravel(), starts), shape)
