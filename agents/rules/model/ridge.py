"""Ridge regression with a prior variance for each term."""

import numpy as np
from scipy import linalg, sparse

from tipbench.agents.rules.model.terms import Basis

SPREADS = (1e-5, 1e3)
TUNING_ROUNDS = 6
LEAST_NOISE = 0.003  # of a target's variance: even one that can be fitted exactly keeps a prior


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


def gram_of(design: sparse.csr_array) -> sparse.csr_array:
    return (design.T @ design).tocsr()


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
