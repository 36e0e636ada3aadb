"""Bayesian linear and logistic regression, in which groups of weights share a prior variance that is learned too."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.special import expit

STEPS = 6
PRIOR_WEIGHT = 1  # how many well-measured weights a group's first variance counts for


class Block(NamedTuple):
    """Columns whose weights share a prior variance."""

    columns: np.ndarray  # (rows, weights)
    spread: float  # the first guess at its square root
    mean: np.ndarray | float = 0.0


class Posterior(NamedTuple):
    """A normal distribution over the weights."""

    mean: np.ndarray
    root: np.ndarray  # times its own transpose, it is the covariance
    cuts: np.ndarray  # where each block ends

    def blocks(self) -> list[np.ndarray]:
        return np.split(self.mean, self.cuts[:-1])

    def draw(self, doubt: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """For each block, (draws, weights). Each draw's distance from the mean is scaled by its `doubt`."""
        noise = rng.standard_normal((len(doubt), len(self.mean))) @ self.root.T if doubt.any() else 0
        return np.split(self.mean + doubt[:, None] * noise, self.cuts[:-1], axis=1)


def regress(blocks: list[Block], targets: np.ndarray, *, logistic: bool = False) -> Posterior:
    """Variances follow MacKay's fixed-point rule. The noise starts at 1, and a logistic fit is Laplace's."""
    sizes, features = [block.columns.shape[1] for block in blocks], np.hstack([block.columns for block in blocks])
    group, first = np.repeat(np.arange(len(blocks)), sizes), np.array([block.spread**2 for block in blocks])
    prior = np.concatenate([np.broadcast_to(block.mean, size) for block, size in zip(blocks, sizes, strict=True)])
    weights, variance, noise, gram = prior, first, 1.0, features.T @ features
    for _ in range(STEPS):
        fitted = features @ weights
        if logistic:
            fitted = expit(fitted)
            gram = (features.T * (fitted * (1 - fitted))) @ features
        lower = cholesky(gram / noise + np.diag(1 / variance[group]), lower=True)
        slope = features.T @ (targets - fitted) / noise - (weights - prior) / variance[group]
        weights = weights + cho_solve((lower, True), slope)
        root = solve_triangular(lower, np.eye(len(weights)), lower=True).T
        measured = 1 - (root**2).sum(axis=1) / variance[group]
        squares = np.bincount(group, (weights - prior) ** 2, len(blocks)) + PRIOR_WEIGHT * first
        variance = squares / (np.bincount(group, measured, len(blocks)) + PRIOR_WEIGHT)
        if not logistic:
            noise = (((targets - features @ weights) ** 2).sum() + 5) / (len(targets) - measured.sum() + 5)
    return Posterior(weights, root, np.cumsum(sizes))
