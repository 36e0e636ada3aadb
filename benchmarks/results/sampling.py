"""The sampling error behind every interval and rank of a results table.

What was drawn at random is the sample: the generated tasks, each with all of its cells, and the seeds of any other
task. These are the strata of a cluster sample, whose variance has a closed form. An interval is the estimate ±
Student's t times its standard error, with Satterthwaite's degrees of freedom, so a stratum of few units widens it.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

TAIL = 0.025  # on each side of a 95% interval
ROUNDING = 1e-12

Interval = tuple[np.ndarray, np.ndarray, np.ndarray]


class ClusterSample:
    """A unit is one draw, with all of its populations. `values` are (cohorts, columns), with NaN for a missing cell."""

    def __init__(self, cohorts: pd.MultiIndex, is_drawn: Callable[[str], bool]) -> None:
        task, tasks = pd.factorize(cohorts.get_level_values("task"))
        drawn = np.array([is_drawn(name) for name in tasks])
        drawn = (drawn & (drawn.sum() > 1))[task]  # one alone can't show how they vary
        stratum, within = np.where(drawn, -1, task), np.where(drawn, task, cohorts.get_level_values("seed"))
        self.order = np.lexsort((within, stratum))
        units, self.unit_starts = np.unique(np.column_stack([stratum, within])[self.order], axis=0, return_index=True)
        _, self.stratum_starts, self.sizes = np.unique(units[:, 0], return_index=True, return_counts=True)

    def mean(self, values: np.ndarray, influence: np.ndarray | None = None) -> Interval:
        """`influence` stands for the values in the error, where they were scaled by an estimate."""
        return self._around(_means(values), values if influence is None else influence)

    def interquartile_mean(self, values: np.ndarray) -> Interval:
        """Its error is that of a winsorised mean, over the half that is kept (Tukey and McLaughlin, 1963)."""
        ascending, counts = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)
        places = np.arange(len(values))[:, None]
        kept = (np.minimum(places + 1, 3 * counts / 4) - np.maximum(places, counts / 4)).clip(0)
        estimate = (kept * np.nan_to_num(ascending)).sum(axis=0) / np.where(counts, counts / 2, np.nan)
        ends = np.take_along_axis(ascending, np.array([counts // 4, (counts - 1 - counts // 4).clip(0)]), axis=0)
        return self._around(estimate, 2 * values.clip(*ends))

    def beaten_by(self, values: np.ndarray) -> np.ndarray:
        """bool (columns, columns): whether the paired interval puts the second column's mean above the first's."""
        means, deviations, beaten = _means(values), self._deviations(values), []
        for column, mean in enumerate(means):
            error, freedom = self._error(deviations - deviations[:, [column]])
            lead = means - mean
            beaten.append((lead > ROUNDING) & (stdtr(freedom, -lead / np.maximum(error, ROUNDING)) < TAIL))
        return np.reshape(beaten, (len(means), len(means)))

    def _around(self, estimate: np.ndarray, values: np.ndarray) -> Interval:
        error, freedom = self._error(self._deviations(values))
        margin = stdtrit(freedom, 1 - TAIL) * error
        return estimate, estimate - margin, estimate + margin

    def _deviations(self, values: np.ndarray) -> np.ndarray:
        """(units, columns): what each unit adds to the mean, less its stratum's average."""
        shares = np.nan_to_num((values - _means(values))[self.order]) / np.isfinite(values).sum(axis=0).clip(1)
        totals = np.add.reduceat(shares, self.unit_starts)
        return totals - (np.add.reduceat(totals, self.stratum_starts) / self.sizes[:, None]).repeat(self.sizes, axis=0)

    def _error(self, deviations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The standard error and its degrees of freedom, which are NaN if no stratum has two units."""
        spare = np.maximum(self.sizes - 1, 1)[:, None]
        variances = np.add.reduceat(deviations**2, self.stratum_starts) * self.sizes[:, None] / spare
        total = variances.sum(axis=0)
        shares = np.divide(variances, total, out=np.ones_like(variances), where=total > 0)
        freedom = np.maximum(1 / (shares**2 / spare).sum(axis=0), 1)
        return np.sqrt(total), freedom * (1 if self.sizes.max() > 1 else np.nan)


def _means(values: np.ndarray) -> np.ndarray:
    counts = np.isfinite(values).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(counts, counts, np.nan)
