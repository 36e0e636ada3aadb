"""Every interval and test: of independent scores, of shares, of rows that come in clusters, and of strata."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

ALPHA = 0.05  # two-sided, and shared among a study's comparisons as Bonferroni does
ROUNDING = 1e-11  # a spread or a difference below this share of the values is the arithmetic's own
MOST_BORROWED = 10  # degrees of freedom that a few large clusters may take from the many small ones
ALIKE_BY_DESIGN = 6  # this many clusters, whose own rows vary, have one mean by chance less than one time in twenty


class Difference(NamedTuple):
    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray  # NaN where there are too few people to test


def t_margin(error: ArrayLike, freedom: ArrayLike, alpha: float = ALPHA) -> np.ndarray:
    """Half the width of Student's interval. Infinite `freedom` gives the normal one."""
    return special.stdtrit(freedom, 1 - alpha / 2) * np.asarray(error)


def t_test(estimate: ArrayLike, error: ArrayLike, freedom: ArrayLike, alpha: float = ALPHA) -> Difference:
    """Against zero. With no error there is no t, and so no p."""
    estimate, error, margin = np.asarray(estimate), np.asarray(error), t_margin(error, freedom, alpha)
    p = 2 * special.stdtr(freedom, -np.abs(estimate) / np.where(error > 0, error, np.nan))
    return Difference(estimate, estimate - margin, estimate + margin, p)


# Independent scores


class Sample(NamedTuple):
    """Numbers, or arrays with an entry for each of many samples."""

    size: np.ndarray
    mean: np.ndarray
    variance: np.ndarray  # with size - 1 degrees of freedom


def sample_of(values: ArrayLike, counts: np.ndarray | None = None) -> Sample:
    """The sample that holds each value `counts` times. Counts of shape (samples, values) give many samples."""
    values = np.asarray(values, float)
    counts = np.ones(len(values)) if counts is None else counts
    size = counts.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = counts @ values / size
        return Sample(size, mean, (counts * (values - mean[..., None]) ** 2).sum(axis=-1) / (size - 1))


def mean_interval(sample: Sample, alpha: float = ALPHA) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(divide="ignore", invalid="ignore"):
        margin = t_margin(np.sqrt(sample.variance / sample.size), sample.size - 1, alpha)
    return sample.mean - margin, sample.mean + margin


def share_interval(sample: Sample, alpha: float = ALPHA) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval, for a sample of zeros and ones."""
    with np.errstate(divide="ignore", invalid="ignore"):
        weight = special.ndtri(1 - alpha / 2) ** 2 / sample.size
        centre, reach = sample.mean + weight / 2, np.sqrt(weight * sample.mean * (1 - sample.mean) + weight**2 / 4)
        return np.clip((centre - reach) / (1 + weight), 0, 1), np.clip((centre + reach) / (1 + weight), 0, 1)


def compare_means(first: Sample, second: Sample, alpha: float = ALPHA) -> Difference:
    """Welch's t-test of first minus second. With no spread in either there is no t, but an exact permutation test."""
    noise = ROUNDING * np.maximum(np.abs(first.mean), np.abs(second.mean))
    estimate = np.where(np.abs(first.mean - second.mean) <= noise, 0.0, first.mean - second.mean)
    with np.errstate(divide="ignore", invalid="ignore"):
        one, other = first.variance / first.size, second.variance / second.size
        freedom = (one + other) ** 2 / (one**2 / (first.size - 1) + other**2 / (second.size - 1))
        error = np.sqrt(one + other)
        found = t_test(estimate, error, np.where(error <= noise, np.nan, freedom), alpha)
        by_permutation = np.where(estimate == 0, 1, 2 / special.binom(first.size + second.size, first.size))
    return found._replace(p=np.where(error <= noise, by_permutation, found.p))


def compare_shares(first: Sample, second: Sample, alpha: float = ALPHA) -> Difference:
    """Fisher's exact test of first minus second, with Newcombe's interval."""
    estimate = first.mean - second.mean
    if not (first.size and second.size):
        return Difference(estimate, estimate, estimate, estimate)
    (low, high), (other_low, other_high) = share_interval(first, alpha), share_interval(second, alpha)
    return Difference(
        estimate,
        estimate - np.hypot(first.mean - low, other_high - second.mean),
        estimate + np.hypot(high - first.mean, second.mean - other_low),
        _fisher_p(first, second),
    )


def _fisher_p(first: Sample, second: Sample) -> np.ndarray:
    """The chance of a split of the ones that is no likelier than this. SciPy's takes a third of a second to import."""
    one, other = (round(float(size * mean)) for size, mean, _ in (first, second))
    ones = np.arange(one + other + 1)
    cells = [ones, first.size - ones, ones[::-1], second.size - ones[::-1]]
    chances = special.softmax(-special.gammaln(np.add(cells, 1)).sum(axis=0))  # 0 where a cell would be negative
    return np.minimum(chances[chances <= chances[one] * (1 + 1e-7)].sum(), 1)


# Rows in clusters


@dataclass(frozen=True)
class Estimate:
    """A value and its standard error, which is NaN where the sample can't show it."""

    value: float
    error: float
    freedom: float

    def interval(self, alpha: float = ALPHA, within: tuple[float, float] = (-np.inf, np.inf)) -> tuple[float, float]:
        low, high = np.clip(self.value + np.array([-1, 1]) * t_margin(self.error, self.freedom, alpha), *within)
        return float(low), float(high)

    def test(self, alpha: float = ALPHA) -> Difference:
        return t_test(self.value, self.error, self.freedom, alpha)


@dataclass(frozen=True)
class ClusteredMean(Estimate):
    influence: pd.Series  # by cluster; its squares add up to the sandwich estimate of the variance
    sandwich_freedom: float
    rows: int

    @property
    def clusters(self) -> int:
        return len(self.influence)


def clustered_mean(values: ArrayLike, clusters: ArrayLike, weights: ArrayLike | None = None) -> ClusteredMean:
    """The mean of the rows that aren't NaN, with the clusters as the sample.

    Where clusters are equally large, this is Student's interval for their means. Where a few hold most of the rows,
    they pull the mean toward themselves and so hide their own error. So each residual is scaled to be unbiased, and
    the degrees of freedom are Satterthwaite's, both for clusters whose means are equally variable (after Bell and
    McCaffrey, 2002). That may leave only one or two, so up to ten more are borrowed from a random-effects model.

    Clusters that all have one mean give an error of 0 if that must be by design, and otherwise none.
    """
    values = np.asarray(values, float)
    weights = np.ones(len(values)) if weights is None else np.asarray(weights, float)
    counted = ~np.isnan(values) & (weights > 0)
    codes, labels = pd.factorize(pd.Series(clusters).array[counted], use_na_sentinel=False)
    values, weights, labels = values[counted], weights[counted] / weights[counted].sum(), np.asarray(labels)
    mean = float(weights @ values) if len(values) else np.nan
    if len(labels) < 2:
        return ClusteredMean(mean, np.nan, np.nan, pd.Series(np.nan, labels, float), np.nan, len(values))

    shares = np.bincount(codes, weights)
    residuals = np.bincount(codes, weights * (values - mean)) / shares
    noise = ROUNDING * np.abs(values).max()
    if np.abs(residuals).max() <= noise:
        error = 0.0 if len(labels) >= ALIKE_BY_DESIGN and np.ptp(values) > noise else np.nan
        return ClusteredMean(mean, error, len(labels) - 1, pd.Series(0.0, labels), len(labels) - 1, len(values))

    scales = shares / np.sqrt(1 - 2 * shares + shares @ shares)
    influence, freedom = scales * residuals, _sandwich_freedom(shares, scales)
    modelled, modelled_freedom = _random_effects(values - mean - residuals[codes], weights, codes, residuals)
    borrowed = np.clip(modelled_freedom - freedom, 0, MOST_BORROWED)
    variance = (freedom * influence @ influence + borrowed * modelled) / (freedom + borrowed)
    return ClusteredMean(
        mean, np.sqrt(variance), freedom + borrowed, pd.Series(influence, labels), freedom, len(values)
    )


def clustered_difference(first: ClusteredMean, second: ClusteredMean) -> Estimate:
    """First minus second. Clusters that count in both are paired. With no spread at all, there is no error."""
    noise = ROUNDING * max(abs(first.value), abs(second.value))
    if min(first.clusters, second.clusters) < 2:
        error = freedom = np.nan
    elif first.influence.index.isin(second.influence.index).any():
        error = float(np.linalg.norm(first.influence.sub(second.influence, fill_value=0)))
        freedom = min(first.sandwich_freedom, second.sandwich_freedom)
    else:
        error, freedom = np.hypot(*np.nan_to_num([first.error, second.error])), min(first.freedom, second.freedom)
    return Estimate(first.value - second.value, error if error > noise else np.nan, freedom)


def crossed(by_person: Estimate, by_item: Estimate, by_row: Estimate) -> Estimate:
    """One estimate, clustered in three ways, for new people on new items (Cameron, Gelbach and Miller, 2011).

    Each of the first two errors holds the rows' own noise, so that is taken out once. Items never narrow an interval.
    """
    people, items = by_person.error**2, np.maximum(by_item.error**2 - by_row.error**2, 0)
    if not people + items > 0:
        return Estimate(by_person.value, people + items, by_person.freedom)
    freedom = (people + items) ** 2 / (people**2 / by_person.freedom + by_item.error**4 / by_item.freedom)
    least = min(by_person.freedom, by_item.freedom)
    return Estimate(by_person.value, np.sqrt(people + items), float(np.clip(freedom, least, by_person.freedom)))


def _sandwich_freedom(shares: np.ndarray, scales: np.ndarray) -> float:
    """tr(C)² / tr(C²), for C the covariance of the scaled residuals, without building it.

    Off the diagonal, C[g, h] = scales[g] scales[h] (offsets[g] + offsets[h]).
    """
    offsets, squares = shares @ shares / 2 - shares, scales**2
    everywhere = 2 * squares.sum() * (squares @ offsets**2) + 2 * (squares @ offsets) ** 2
    off_diagonal = everywhere - 4 * squares**2 @ offsets**2
    return float(max((shares @ shares) ** 2 / ((shares**4).sum() + off_diagonal), 1))


def _random_effects(
    within: np.ndarray, weights: np.ndarray, codes: np.ndarray, means: np.ndarray
) -> tuple[float, float]:
    """The mean's variance and its degrees of freedom, if all clusters vary alike, both between and `within`."""
    shares, squares = np.bincount(codes, weights), np.bincount(codes, weights**2)
    left_in = squares / shares**2  # the share of a row's variance that is left in its cluster's mean
    spare = 1 - shares @ left_in
    row_variance = weights @ within**2 / spare if spare > ROUNDING else 0.0
    between = max(means.var(ddof=1) - row_variance * left_in.mean(), 0)
    variance = between * shares @ shares + row_variance * squares.sum()
    return variance, (len(means) - 1) * min(variance / (means.var(ddof=1) * shares @ shares), 1) ** 2


# Clusters in strata


class StratifiedSample:
    """Rows whose `units` were drawn at random within each of the `strata`, as seeds are within tasks.

    An interval is Student's, with Satterthwaite's degrees of freedom, so a stratum of few units widens it. Methods take
    `values` of shape (rows, columns), with NaN where one is missing, and give each column's estimate, low and high.
    """

    def __init__(self, strata: np.ndarray, units: np.ndarray) -> None:
        self.order = np.lexsort((units, strata))
        pairs, self.unit_starts = np.unique(np.column_stack([strata, units])[self.order], axis=0, return_index=True)
        _, self.stratum_starts, self.sizes = np.unique(pairs[:, 0], return_index=True, return_counts=True)

    def mean(self, values: np.ndarray, influence: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
        """`influence` stands for the values in the error, where they were scaled by an estimate."""
        return self._around(_means(values), values if influence is None else influence)

    def interquartile_mean(self, values: np.ndarray) -> tuple[np.ndarray, ...]:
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
            beaten.append((lead > ROUNDING) & (lead > t_margin(np.maximum(error, ROUNDING), freedom)))
        return np.reshape(beaten, (len(means), len(means)))

    def _around(self, estimate: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
        error, freedom = self._error(self._deviations(values))
        margin = t_margin(error, freedom)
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
