"""The tests and intervals behind every study, real or simulated."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

ALPHA = 0.05  # two-sided, and shared among a study's comparisons as Bonferroni does


class Sample(NamedTuple):
    """Numbers, or arrays with an entry for each of many samples."""

    size: np.ndarray
    mean: np.ndarray
    variance: np.ndarray  # with size - 1 degrees of freedom


class Difference(NamedTuple):
    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray  # NaN where there are too few players to test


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
        reach = special.stdtrit(sample.size - 1, 1 - alpha / 2) * np.sqrt(sample.variance / sample.size)
    return sample.mean - reach, sample.mean + reach


def share_interval(sample: Sample, alpha: float = ALPHA) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval, for a sample of zeros and ones."""
    with np.errstate(divide="ignore", invalid="ignore"):
        weight = special.ndtri(1 - alpha / 2) ** 2 / sample.size
        centre, reach = sample.mean + weight / 2, np.sqrt(weight * sample.mean * (1 - sample.mean) + weight**2 / 4)
        return np.clip((centre - reach) / (1 + weight), 0, 1), np.clip((centre + reach) / (1 + weight), 0, 1)


def compare_means(first: Sample, second: Sample, alpha: float = ALPHA) -> Difference:
    """Welch's t-test of first minus second."""
    estimate = first.mean - second.mean
    with np.errstate(divide="ignore", invalid="ignore"):
        error, freedom = standard_error(first, second)
        reach = special.stdtrit(freedom, 1 - alpha / 2) * error
        p = 2 * special.stdtr(freedom, -np.abs(estimate) / error)
        # With no spread in either sample there is no t, but the permutation test is exact.
        by_permutation = np.where(estimate == 0, 1, 2 / special.binom(first.size + second.size, first.size))
    return Difference(estimate, estimate - reach, estimate + reach, np.where(error == 0, by_permutation, p))


def compare_shares(first: Sample, second: Sample, alpha: float = ALPHA) -> Difference:
    """Fisher's exact test of first minus second, with Newcombe's interval."""
    estimate = first.mean - second.mean
    if not (first.size and second.size):
        return Difference(estimate, estimate, estimate, estimate)
    (low, high), (other_low, other_high) = share_interval(first, alpha), share_interval(second, alpha)
    counts = [[round(size * mean), round(size * (1 - mean))] for size, mean, _ in (first, second)]
    return Difference(
        estimate,
        estimate - np.hypot(first.mean - low, other_high - second.mean),
        estimate + np.hypot(high - first.mean, second.mean - other_low),
        stats.fisher_exact(counts).pvalue,
    )


def standard_error(first: Sample, second: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Of the difference in means, with its Welch–Satterthwaite degrees of freedom."""
    one, other = first.variance / first.size, second.variance / second.size
    return np.sqrt(one + other), (one + other) ** 2 / (one**2 / (first.size - 1) + other**2 / (second.size - 1))
