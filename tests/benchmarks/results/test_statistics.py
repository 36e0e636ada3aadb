import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tipbench.benchmarks.results.statistics import improvement, standings
from tipbench.benchmarks.results.summary import summarise
from tipbench.benchmarks.tracks import get_track


def rows_of(oracle=2.0, tasks="t", **scores):
    """Each algorithm's scores are (tasks, populations, seeds)."""
    return pd.DataFrame(
        {
            **{"track": "tips", "variant": "", "task": f"{tasks}{task}", "population": f"p{population}", "seed": seed},
            **{"algorithm": name, "status": "ok", "seconds": 1.0, "unaided_score": 0.0},
            "score": values[task, population, seed],
            "oracle_score": np.broadcast_to(oracle, values.shape)[task, population, seed],
        }
        for name, values in scores.items()
        for task, population, seed in itertools.product(*map(range, values.shape))
    ).eval("regret = oracle_score - score")


def test_with_one_task_the_interval_is_students():
    scores = np.random.default_rng(0).normal(1, 1, (1, 1, 8))
    row = standings(rows_of(a=scores)).loc["a"]
    expected = stats.ttest_1samp(scores.ravel(), 0).confidence_interval()
    assert (row.score_low, row.score_high) == pytest.approx(expected)
    assert row.normalised == pytest.approx(scores.mean() / 2)
    assert row.iqm == pytest.approx(stats.trim_mean(scores.ravel() / 2, 0.25))


def test_intervals_cover_the_truth_with_few_seeds_and_populations_that_share_luck():
    rng, covered = np.random.default_rng(0), []
    for _ in range(4):
        draws = {
            f"a{n}": np.arange(4)[:, None, None] + rng.normal(size=(4, 1, 3)).repeat(2, axis=1) for n in range(100)
        }
        table = standings(rows_of(**draws))
        covered += list((table.score_low < 1.5) & (table.score_high > 1.5))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_over_generated_tasks_the_interval_is_students_of_the_tasks_means():
    scores = np.random.default_rng(0).normal(np.arange(6)[:, None, None], 0.01, (6, 2, 3))
    fixed, drawn = (standings(rows_of(tasks=name, a=scores)).loc["a"] for name in ("t", "generated-"))
    expected = stats.ttest_1samp(scores.mean(axis=(1, 2)), 0).confidence_interval()
    assert (drawn.score_low, drawn.score_high) == pytest.approx(expected)
    assert fixed.score_high - fixed.score_low < 0.02


def test_two_tasks_of_unequal_noise_get_welchs_interval():
    scores = np.random.default_rng(0).normal(0, np.array([1, 5])[:, None, None], (2, 1, 4))
    row = standings(rows_of(a=scores)).loc["a"]
    expected = stats.ttest_ind(scores[0, 0], -scores[1, 0], equal_var=False).confidence_interval()
    assert (2 * row.score_low, 2 * row.score_high) == pytest.approx(expected)


@pytest.mark.parametrize("generated", [4, 30])
def test_intervals_cover_the_truth_where_tasks_and_cohorts_are_drawn(generated):
    """Each of 300 algorithms is one trial. Tasks differ far more than seeds do, and two of them are fixed."""
    rng, trials, keys = np.random.default_rng(0), 300, ["score", "normalised", "iqm"]
    drawn = rng.normal(1, 1, (trials, generated, 1, 1)) + rng.normal(0, 0.3, (trials, generated, 2, 2))
    fixed = rng.normal(1, 0.3, (trials, 2, 2, 2))
    parts = {"generated-": drawn, "t": fixed}
    rows = pd.concat(rows_of(1.0, name, **{f"a{n}": one for n, one in enumerate(part)}) for name, part in parts.items())
    table, pairs = standings(rows), improvement(rows, ["a0", "a1", "a2", "a3"])
    for name in keys:
        assert ((table[f"{name}_low"] < 1) & (table[f"{name}_high"] > 1)).mean() == pytest.approx(0.95, abs=0.05)
    assert ((pairs.difference_low < 0) & (pairs.difference_high > 0)).mean() > 0.88


def test_a_share_that_is_the_same_in_every_cohort_has_no_error():
    gains = np.random.default_rng(0).uniform(1, 5, (1, 1, 8))
    row = standings(rows_of(oracle=gains, a=gains / 2)).loc["a"]
    assert (row.normalised_low, row.normalised_high) == pytest.approx((0.5, 0.5))


@pytest.mark.slow
@given(st.integers(0, 1000), st.sampled_from(["t", "generated-"]))
def test_a_rank_counts_those_in_the_division_that_a_paired_interval_puts_ahead(seed, tasks):
    rng = np.random.default_rng(seed)
    scores = {name: rng.normal(rng.normal(), rng.uniform(0.1, 3), (4, 1, 3)) for name in "abcdef"}
    rows = rows_of(tasks=tasks, **scores).assign(division=lambda rows: np.where(rows.algorithm < "c", "warm", "cold"))
    pairs, table = improvement(rows), standings(rows)
    rivals = pairs[(pairs.algorithm < "c") == (pairs.other < "c")]
    assert table["rank"].to_dict() == (1 + (rivals.difference_high < 0).groupby(rivals.algorithm).sum()).to_dict()
    assert table["division"].tolist() == ["cold"] * 4 + ["warm"] * 2


def test_ranks_are_paired_and_shared():
    rng = np.random.default_rng(0)
    luck, wiggle = rng.normal(0, 5, (4, 1, 4)), np.array([1.0, -1, 1, -1])
    rows = rows_of(best=luck + 0.2, twin=luck + 0.2 + 0.1 * wiggle, third=luck, wild=luck - 1 + 30 * wiggle)
    assert standings(rows)["rank"].to_dict() == {"best": 1, "twin": 1, "third": 3, "wild": 1}
    chances = improvement(rows).set_index(["algorithm", "other"]).probability
    assert (chances["best", "third"], chances["best", "twin"], chances["third", "best"]) == (1, 0.5, 0)


def test_where_advice_cant_help_only_the_normalised_score_leaves_it_out():
    scores = np.array([[[1.0, 1], [0.5, 0.5], [-3, -3]]])
    row = standings(rows_of(oracle=np.array([2, 2, 0.1])[:, None], a=scores)).loc["a"]
    assert (row.score, row.normalised) == (-0.5, 0.375)
    assert (row.worst_population, row.worst_normalised) == ("p1", 0.25)


def test_one_seed_gives_no_interval():
    row = standings(rows_of(a=np.ones((2, 1, 1)))).loc["a"]
    assert (row.score, row["rank"], np.isnan(row.score_low)) == (1, 1, True)


def test_a_verdict_puts_an_algorithm_below_another_only_by_a_paired_interval():
    reference = next(iter(get_track("tips").references))
    scores, noise = 1 + np.random.default_rng(0).normal(0, 0.1, (1, 1, 6)), np.array([1, -1] * 3)

    def verdict(own, theirs):
        return summarise(rows_of(**{"mine": own, reference: theirs}))[0].verdict

    assert "below" not in verdict(scores, scores + 0.2 + noise)
    assert f"is below the reference {reference}" in verdict(scores, scores + 0.2 + noise / 100)
    assert "can tell, mine does no better" in verdict(scores / 5 + noise, scores)
    assert "does worse than" in verdict(-scores, scores)


def test_rows_of_several_tables_give_each_tables_figures_in_turn():
    scores = np.random.default_rng(0).normal(1, 1, (3, 1, 1, 4))
    first, second = rows_of(a=scores[0], b=scores[1]), rows_of(c=scores[2], b=scores[0]).assign(variant="other")
    both = pd.concat([first, second])
    pd.testing.assert_frame_equal(standings(both).query("variant == 'other'").iloc[:, 3:], standings(second))
    assert improvement(both, ["a"])[["variant", "algorithm", "other"]].to_numpy().tolist() == [["", "a", "b"]]
