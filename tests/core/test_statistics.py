import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from tipbench.core.statistics import (
    clustered_difference,
    clustered_mean,
    compare_means,
    compare_shares,
    crossed,
    sample_of,
    share_interval,
)

ticks = st.lists(st.integers(20, 50), min_size=2, max_size=30)


def share(hits, size):
    return sample_of([1, 0], np.array([hits, size - hits]))


@given(ticks, ticks)
def test_means_are_compared_as_scipy_does(first, second):
    assume(len(set(first)) > 1 and len(set(second)) > 1)
    ours, theirs = (
        compare_means(sample_of(first), sample_of(second), 0.01),
        stats.ttest_ind(first, second, equal_var=False),
    )
    assert (ours.low, ours.high, ours.p) == pytest.approx((*theirs.confidence_interval(0.99), theirs.pvalue), abs=1e-9)


def test_samples_without_spread_get_the_permutation_test():
    assert compare_means(sample_of([20] * 3), sample_of([21] * 3)).p == pytest.approx(2 / 20)
    assert compare_means(sample_of([20] * 3), sample_of([20] * 3)).p == 1
    assert np.isnan(compare_means(sample_of([20]), sample_of([21, 22])).p)


@given(st.integers(0, 40), st.integers(1, 40))
def test_a_share_has_wilsons_interval(hits, misses):
    expected = stats.binomtest(hits, hits + misses).proportion_ci(method="wilson")
    assert share_interval(share(hits, hits + misses)) == pytest.approx(tuple(expected), abs=1e-9)


def test_shares_are_compared_as_newcombe_and_fisher_do():
    forward, back = compare_shares(share(56, 70), share(48, 80)), compare_shares(share(48, 80), share(56, 70))
    assert (forward.low, forward.high) == pytest.approx((-back.high, -back.low))
    assert forward.p == pytest.approx(stats.fisher_exact([[56, 14], [48, 32]]).pvalue)
    assert (forward.low, forward.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)


@given(st.tuples(*[st.integers(0, 300) | st.integers(0, 3)] * 4))
def test_fishers_p_is_scipys(cells):
    one, one_misses, other, other_misses = cells
    assume(one + one_misses and other + other_misses)
    found = compare_shares(share(one, one + one_misses), share(other, other + other_misses))
    assert found.p == pytest.approx(stats.fisher_exact([cells[:2], cells[2:]]).pvalue, rel=1e-6, abs=0)


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 10), st.integers(2, 9))
def test_rounding_is_no_spread(value, gap, size):
    found = compare_means(sample_of([value] * size), sample_of([value + gap] * size))
    assert found.p == pytest.approx(2 / math.comb(2 * size, size)) and np.isnan(found.low)
    assert compare_means(sample_of([0.1 + 0.2] * size), sample_of([0.3] * size)).p == 1


def test_equal_clusters_get_students_interval_and_test():
    first, second = np.random.default_rng(0).normal(size=(2, 12, 5))
    people = np.arange(12).repeat(5)
    one, other = (clustered_mean(scores.ravel(), people) for scores in (first, second))
    assert one.interval() == pytest.approx(stats.ttest_1samp(first.mean(axis=1), 0).confidence_interval())
    paired = stats.ttest_rel(first.mean(axis=1), second.mean(axis=1))
    assert clustered_difference(one, other).test().p == pytest.approx(paired.pvalue)


@pytest.mark.parametrize("sizes", [[400] * 2 + [10] * 18, [1000] + [5] * 19, [2**n for n in range(10)]])
def test_intervals_cover_when_a_few_people_give_most_trials(sizes):
    rng, people = np.random.default_rng(0), np.arange(len(sizes)).repeat(sizes)

    def rate(names):
        return clustered_mean(rng.random(len(people)) < rng.beta(3, 3, len(sizes))[people], names)

    rates = [(rate(people), rate(people + 100), rate(people)) for _ in range(150)]
    assert np.mean([low <= 0.5 <= high for low, high in (one.interval() for one, _, _ in rates)]) >= 0.93
    for other in (1, 2):  # other people, then the same ones
        assert np.mean([clustered_difference(drawn[0], drawn[other]).test().p < 0.05 for drawn in rates]) <= 0.07


def test_a_rate_that_is_the_same_for_everyone_has_no_made_up_interval():
    people = np.arange(20).repeat(10)
    assert clustered_mean(np.arange(200) % 2, people).interval() == pytest.approx((0.5, 0.5))
    assert np.isnan(clustered_mean(np.ones(200), people).interval()).all()
    assert np.isnan(clustered_mean([0, 1, 1, 0], [1, 1, 2, 2]).interval()).all()  # two may be alike by chance
    low, high = (clustered_mean(np.full(200, value), people + 100 * value) for value in (0.1, 0.7))
    assert np.isnan(clustered_difference(low, high).test().p)


def test_a_weight_counts_as_repeated_rows_and_nan_as_none():
    weighted = clustered_mean([1, 2, 4, np.nan], list("abcd"), [2, 1, 1, 1])
    repeated = clustered_mean([1, 1, 2, 4], list("aabc"))
    assert weighted.clusters == 3 and weighted.interval() == pytest.approx(repeated.interval())


def test_a_crossed_interval_covers_for_new_items():
    rng, (people, items) = np.random.default_rng(0), np.indices((30, 12)).reshape(2, -1)
    covered = []
    for _ in range(200):
        scores = rng.normal(size=30)[people] + rng.normal(size=12)[items] + rng.normal(size=360)
        covered.append(crossed(*(clustered_mean(scores, by) for by in (people, items, range(360)))).test().p > 0.05)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.035)
