"""Held-out people, named features, intervals over people, and accuracy in every table."""

import gymnasium
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tipbench
from tipbench import InputError
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.results.statistics import improvement
from tipbench.benchmarks.running.runner import plan_run
from tipbench.benchmarks.suites import Algorithm
from tipbench.benchmarks.tracks.selectors import TRACK, make_trial
from tipbench.benchmarks.tracks.selectors.decisions.report import disclosure, remark
from tipbench.benchmarks.tracks.selectors.decisions.trial import ReplayTrial, TaskOnLog
from tipbench.envs.decisions.log import make_log, write_log
from tipbench.envs.decisions.task import held_out, make_task

SPLITS = ("development", "test", "all")


def with_conditions(log):
    ease = np.random.default_rng(0).normal(size=len(log))
    return make_log(log.assign(condition=np.array(["b", "c", "a"])[log.person.cat.codes % 3], context_ease=ease))


def ids(task):
    return set(task.log.person.iloc[task.rows])


def rows_of(task, algorithms, seeds, **options):
    cells = [Cell("selectors", task, "replay", name, seed, {}, options) for name in algorithms for seed in seeds]
    found = [
        {**vars(cell), **vars(outcome), **outcome.details, "regret": outcome.regret}
        for cell, outcome in zip(cells, map(TRACK.run_cell, cells), strict=True)
    ]
    return pd.DataFrame(found).assign(variant="", status="ok")


@pytest.mark.parametrize("kind", ["decisions", "disputes"])
def test_the_halves_share_no_person_and_have_one_set_of_features_and_their_own_prices(kind, make_up):
    log = with_conditions(make_up(41))
    development, test, everyone = (make_task(log, kind, split=split) for split in SPLITS)
    assert (len(ids(development)), len(ids(test))) == (21, 20) and ids(development) | ids(test) == ids(everyone)
    assert ids(make_task(make_log(log[::-1]), kind, split="test")) == ids(test)
    assert development.features == test.features == everyone.features
    assert make_task(make_log(log[held_out(log)][::-1]), kind).features == test.features  # split by hand
    assert np.array_equal(everyone.contexts[everyone.is_test], test.contexts)
    for half in (development, test):
        assert half.gains.mean(axis=0) == pytest.approx([0, 0, 0], abs=1e-12)


def test_nothing_that_is_fitted_rests_on_test_people(make_up):
    log = with_conditions(make_up(60))
    changed = held_out(log) & (log.person != log.person[held_out(log)].iloc[0])
    wild = log.assign(context_ease=50.0, advice_confidence=1.0, own_right=1.0, own_agrees=log.advice_right)
    other = make_log(pd.concat([log[~changed], wild[changed].assign(condition="new", context_new=wild.trial)]))
    first, second = (ReplayTrial(TaskOnLog(one, "decisions"), None, 0, split="test") for one in (log, other))
    assert first.feature_names == second.feature_names
    same = first.task.people[first.rows] == 0
    assert np.array_equal(first.task.contexts[first.rows[same]], second.task.contexts[second.rows[same]])
    assert np.array_equal(first.ceiling_arms()[same], second.ceiling_arms()[same])
    np.testing.assert_equal(first.others_log(), second.others_log())
    assert len(first.others_log().arms) == 30 * 24


def test_a_users_file_is_whole_unless_asked_and_a_public_study_is_its_development_half(make_up, tmp_path, monkeypatch):
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path))
    write_log(make_up(20), path := tmp_path / "decisions" / "exam.csv")
    assert [make_trial(f"decisions@{log}").split for log in (path, "exam")] == ["all", "development"]
    for settings, people in [({}, 10), ({"split": "all"}, 20)]:
        env = gymnasium.make("tipbench/Decisions-v0", task="decisions@exam", **settings)
        assert len(env.unwrapped.tables.starts) == people
    with pytest.raises(InputError, match="split"):
        make_trial("decisions@exam", split="train")
    write_log(make_up(3), path)
    with pytest.raises(InputError, match="among its test people"):
        make_trial(f"decisions@{path}", split="test")


@pytest.mark.parametrize(
    ("suite", "split", "expected"),
    [
        (None, None, ["development", "development", "all"]),
        ("real", None, ["test", "development", "all"]),
        ("real", "development", ["development"] * 3),
        (None, "test", ["test"] * 3),
        ("mine.toml", None, ["test"] * 3),
    ],
)
def test_a_run_meets_test_people_only_on_request(suite, split, expected, make_up, tmp_path, monkeypatch):
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for name in ("decisions/exam.csv", "decisions/dots.csv", "mine.csv"):
        write_log(make_up(8, 4), tmp_path / name)
    grid = '[[grid]]\ntrack = "selectors"\ntasks = ["decisions@exam"]\noptions = { split = "test" }'
    (tmp_path / "mine.toml").write_text(grid)
    tasks = ["decisions@exam", "decisions@dots", "decisions@mine.csv"]
    grids = plan_run(suite, algorithms=[Algorithm(name="ucb")], tasks=tasks, split=split).grids
    assert [make_trial(task, **grid.options).split for grid in grids for task in grid.tasks] == expected


def test_a_split_that_means_nothing_is_refused(cli, log_file):
    assert "--suite real" in cli("run", "--split", "test", code=2).stderr
    assert "development" in cli("run", "--task", f"decisions@{log_file}", "--split", "train", code=2).stderr


def test_a_selector_that_asks_gets_the_features_names(log_file, tmp_path):
    (path := tmp_path / "named.py").write_text(
        "class Named:\n"
        "    def __init__(self, configurations, n_players, n_features, seed, feature_names):\n"
        "        self.names = feature_names\n"
        "    def select(self, players, contexts):\n"
        "        return 2 * (contexts[:, self.names.index('disagreement')] > 0.5)\n"
        "    def update(self, *outcome): pass\n"
    )
    assert rows_of(f"decisions@{log_file}", [f"{path}:Named", "disagreement"], [0]).score.nunique() == 1
    assert make_trial("mid-question").selector(f"{path}:Named").unwrapped.names[-1] == "second choice"


def test_withheld_handed_over_and_unanswered_trials_are_left_out_and_counted(make_up, tmp_path):
    log = make_up(30).assign(advice_shown=1.0, handed_over=0.0)
    kind = np.random.default_rng(0).integers(6, size=len(log))
    log.loc[kind == 0, ["advice_shown", "final_right", "final_agrees"]] = log.assign(
        advice_shown=0.0, final_right=log.own_right, final_agrees=log.own_agrees
    )
    log.loc[kind == 1, ["final_right", "final_agrees"]] = np.nan
    log.loc[kind == 2, ["handed_over", "advice_shown"]] = 1.0, 0.0
    write_log(make_log(log), tmp_path / "mixed.csv")
    write_log(make_log(log[kind > 2]), tmp_path / "clean.csv")
    mixed, clean = (rows_of(f"decisions@{tmp_path / name}.csv", ["linucb"], [0]).iloc[0] for name in ("mixed", "clean"))
    assert (mixed.score, mixed.oracle_score) == (clean.score, clean.oracle_score) and not clean.warnings
    assert f"{(kind <= 2).sum()} of 720 trials were left out" in mixed.warnings[0]


def test_a_frozen_policys_interval_is_students_over_people(make_up, tmp_path):
    write_log(log := make_up(30), tmp_path / "log.csv")
    rows = rows_of(f"decisions@{tmp_path / 'log.csv'}", ["disagreement", "ai-only"], [0, 1], prices=[0.1, 0.1])
    gain = log.advice_right - log.own_right - 0.1
    own, lead = (one.groupby(log.person).mean() for one in (gain * (1 - log.own_agrees), -gain * log.own_agrees))
    found = tipbench.standings(rows).loc["disagreement", ["score_low", "score_high"]].tolist()
    assert found == pytest.approx(stats.ttest_1samp(own, 0).confidence_interval(), abs=1e-4)
    found = improvement(rows, ["disagreement"]).loc[0, ["difference_low", "difference_high"]].tolist()
    assert found == pytest.approx(stats.ttest_1samp(lead, 0).confidence_interval(), abs=1e-4)


def test_at_break_even_prices_the_interval_is_the_jackknifes_over_people(make_up, tmp_path):
    write_log(log := make_up(36), tmp_path / "log.csv")
    table = tipbench.standings(rows_of(f"decisions@{tmp_path / 'log.csv'}", ["disagreement", "ai-only"], [0, 1]))
    tasks = [make_task(log[log.person != person]) for person in log.person.unique()]
    error = np.std([(task.gains[:, 2] * task.disagrees).mean() for task in tasks]) * np.sqrt(35)
    margins = table["score_high"] - table["score"]
    assert margins["disagreement"] == pytest.approx(stats.t.ppf(0.975, 35) * error, rel=0.03)
    assert margins["ai-only"] == pytest.approx(0, abs=1e-9)  # it earns 0 on any people


@pytest.mark.slow
def test_every_table_of_a_run_and_a_comparison_has_accuracy_and_each_studys_score(make_up, tmp_path):
    logs = {name: make_up(20, 10, seed=seed) for seed, name in enumerate("ab")}
    for name, log in logs.items():
        write_log(log, tmp_path / f"{name}.csv")
    (tmp_path / "suite.toml").write_text(
        '[[grid]]\ntrack = "selectors"\ntasks = ["decisions@a.csv", "decisions@b.csv"]\nseeds = 2\n'
        'algorithms = ["ucb", "disagreement"]\n'
    )
    tipbench.run(tmp_path / "suite.toml", jobs=1, out=tmp_path / "out")
    result, both = tipbench.compare(tmp_path / "out"), pd.concat(logs.values())
    rule = result.standings.set_index("algorithm").loc["disagreement"]
    assert rule[["accuracy", "helped"]].tolist() == pytest.approx(
        [both.advice_right.mean(), 1 - both.own_agrees.mean()]
    )
    assert result.by_task.groupby("algorithm").score.mean()["disagreement"] == pytest.approx(rule.score)
    beside = f"people alone {both.own_right.mean():.1%}, always advised {both.final_right.mean():.1%} and the AI alone"
    for page in (result.to_markdown(), (tmp_path / "out" / "report.html").read_text()):
        assert beside in page and "accuracy (helped) by task" in page
    (data,) = (
        table for file in (tmp_path / "out" / "figures").glob("*.csv") if "price" in (table := pd.read_csv(file))
    )
    ceiling = data[data.algorithm == "the ceiling"].groupby("price")[["helped", "accuracy"]].mean()
    assert ceiling.helped.is_monotonic_decreasing and ceiling.loc[1].tolist() == pytest.approx(
        [0, both.own_right.mean()]
    )


def test_the_note_says_where_nothing_is_more_accurate_than_the_ai():
    rows = pd.DataFrame({"task": [*"aabb"], "algorithm": [*"xyxy"], "accuracy": [0.6, 0.7, 0.6, 0.75]})
    rows = rows.assign(ai_accuracy=0.7, population="replay", seed=0)
    assert "than the AI alone on a, so" in remark(rows) and "than the AI alone, so" in remark(rows[:3])
    assert "the AI alone" not in remark(rows[2:])
    assert "b has only 13 people" in remark(rows.assign(people=[60, 60, 13, 13]))


def test_pooled_is_said_to_have_seen_the_studies_that_it_was_developed_on():
    rows = pd.DataFrame({"algorithm": ["pooled", "ucb", "pooled"], "task": ["disputes@exam"] * 2 + ["disputes@logic"]})
    assert "of exam were seen in developing pooled" in disclosure(rows) and not disclosure(rows[1:])
