"""Ridge regression on binned features, with a prior variance for each term.

A term splits the rows into groups, and gives each group one coefficient.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from tipbench.core.jit import kernel
from tipbench.envs.rules.scales import Scale

FLAT = -1
SPREADS = (1e-5, 1e3)
TUNING_ROUNDS = 6
LEAST_NOISE = 0.003  # of a target's variance: even one that can be fitted exactly keeps a prior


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


def columns_of(terms: Iterable[Term]) -> list[int]:
    """In the order in which the terms name them."""
    return list(dict.fromkeys(column for term in terms for column in sorted(term.columns)))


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


class Ridge:
    """Solves the normal equations. The last term's block is diagonal, so it may be large: it is eliminated first."""

    def __init__(self, basis: Basis, gram: sparse.csr_array, spreads: np.ndarray | None = None) -> None:
        by_term = np.repeat(basis.spreads if spreads is None else spreads, basis.sizes)
        self._penalty = 1 / np.append(np.full(basis.n_controls, SPREADS[1]), by_term)
        self._cut = cut = int(basis.starts[-1])
        self._diagonal = (gram.diagonal() + self._penalty)[cut:, None]
        corner = gram[cut:, :cut]
        corner = corner.toarray() if np.prod(corner.shape) < 20 * corner.nnz else corner
        self._scaled = corner / self._diagonal if isinstance(corner, np.ndarray) else (corner / self._diagonal).tocsr()
        self._scaled_t = self._scaled.T
        rest = gram[:cut, :cut].toarray() + np.diag(self._penalty[:cut]) - corner.T @ self._scaled
        self._inverse = linalg.inv(rest, check_finite=False) if cut else rest

    def solve(self, totals: np.ndarray) -> np.ndarray:
        """The coefficients for `design.T @ targets`."""
        head = self._inverse @ (totals[: self._cut] - self._scaled_t @ totals[self._cut :])
        return np.vstack([head, totals[self._cut :] / self._diagonal - self._scaled @ head])

    def variances(self, design: sparse.csr_array) -> np.ndarray:
        """Of each row's prediction, as a share of the noise's."""
        tail = design[:, self._cut :]
        head = design[:, : self._cut].toarray() - tail @ self._scaled
        return tail.power(2) @ (1 / self._diagonal[:, 0]) + ((head @ self._inverse) * head).sum(axis=1)

    def freedom(self) -> np.ndarray:
        """How far the data, and not the prior, decide each coefficient: from 0 to 1."""
        tail = 1 / self._diagonal[:, 0] + (self._scaled * (self._scaled @ self._inverse)).sum(axis=1)
        return 1 - self._penalty * np.append(self._inverse.diagonal(), tail)


def ridge_fit(basis: Basis, design: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """The coefficients, for a design that is fitted only once."""
    return Ridge(basis, gram_of(design)).solve(design.T @ targets)


def gram_of(design: sparse.csr_array) -> sparse.csr_array:
    if design.shape[1] ** 2 > 10 * design.nnz:  # too wide to be worth a full table
        return (design.T @ design).tocsr()
    half = np.zeros((design.shape[1],) * 2)
    _add_products(design.indptr, design.indices, design.data, half)
    return sparse.csr_array(half + np.triu(half, 1).T)


@kernel
def _add_products(starts: np.ndarray, places: np.ndarray, values: np.ndarray, upper: np.ndarray) -> None:
    """Each row's places must ascend, as `Basis.design`'s do."""
    for row in range(len(starts) - 1):
        for one in range(starts[row], starts[row + 1]):
            sums, value = upper[places[one]], values[one]
            for other in range(one, starts[row + 1]):
                sums[places[other]] += value * values[other]


def tune_spreads(basis: Basis, design: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """The terms' prior variances that make the targets most likely, by MacKay's updates."""
    gram, totals = gram_of(design), design.T @ targets
    is_mean = np.array([not term.columns for term in basis.terms])
    for _ in range(TUNING_ROUNDS):
        ridge = Ridge(basis, gram)
        coefficients, freedom = ridge.solve(totals), np.add.reduceat(ridge.freedom(), basis.starts)
        noise = ((targets - design @ coefficients) ** 2).sum(axis=0) / max(
            len(targets) - freedom.sum() - basis.n_controls, 1
        )
        signal = np.add.reduceat((coefficients**2 / (noise + LEAST_NOISE)).mean(axis=1), basis.starts)
        basis.spreads = np.where(is_mean, SPREADS[1], np.clip(signal / np.maximum(freedom, 1e-9), *SPREADS))
    return basis.spreads
