"""Decisions about one item, such as a question that several players get at once, share its luck.

Counted as independent, they would make `pooled` too sure of what the context does. So it takes each item for a random
effect, by generalised least squares.
"""

import numpy as np
from scipy.linalg import lapack

from tipbench.agents.selectors.pooled_kernels import first_alike

AT_ONCE = 128  # rows, among which items are sought
MOST_VARIANCE = 0.3  # of an item's effect, in units of the noise's
DOUBT = 4  # standard errors of a correlation that are put down to chance


def same_item(contexts: np.ndarray) -> np.ndarray:
    """bool (n, n). Two rows are about one item if most of their features are exactly equal. A lone row has none."""
    first = first_alike(contexts)
    same = first[:, None] == first
    return same & (same.sum(axis=1) > 1)


def item_variance(same: np.ndarray, surprises: np.ndarray, moments: np.ndarray) -> float:
    """From how far surprises about one item agree. `moments` holds the running rows, products and squares."""
    others = same & ~np.eye(len(same), dtype=bool)
    moments += same.trace(), surprises @ others @ surprises, others.sum(axis=1) @ surprises**2
    rows, products, squares = moments
    correlation = products / squares - DOUBT / np.sqrt(rows) if squares > 0 else 0.0
    return float(np.clip(correlation / max(1 - correlation, 1e-9), 0, MOST_VARIANCE))


def count_repeats(same: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> int:
    """Rows with an earlier one's item, arm and reward. They may be one outcome, and so say nothing of the noise."""
    return int(np.tril(same & (arms[:, None] == arms) & (rewards[:, None] == rewards), -1).any(axis=1).sum())


def item_whitening(same: np.ndarray, exposures: np.ndarray) -> np.ndarray:
    """(n, n): turns the rows' errors into independent ones. `exposures` is (n, an item's effects)."""
    covariance = np.eye(len(same)) + same * (exposures @ exposures.T)
    return lapack.dtrtri(lapack.dpotrf(covariance, lower=True)[0], lower=True)[0]
