"""Selectors on decision logs: the rules, what is hidden from a selector, the ceiling and the reports."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tipbench
from experiments.transfer import transfer
from tipbench import InputError
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.results.summary import summarise
from tipbench.benchmarks.running.runner import plan_run
from tipbench.benchmarks.tracks.selectors import TRACK, make_trial
from tipbench.benchmarks.tracks.selectors.decisions.ceiling import fit_ceiling
from tipbench.benchmarks.tracks.selectors.decisions.trial import ReplayTrial, TaskOnLog
from tipbench.envs.decisions.log import make_log, write_log
from tipbench.envs.decisions.task import make_task
from tipbench.envs.public_studies import public_studies
from tipbench.synthetic_humans.decisions.fitting import fit_people


def outcome(task, algorithm, population="replay", seed=0, **options):
    cell = Cell("selectors", task, population, algorithm, seed, {}, options)
    TRACK.check_cell(cell)
    return TRACK.run_cell(cell)


def pooled_share(source, seeds):
    trials = [ReplayTrial(source, None, seed) for seed in seeds]
    ceiling = sum(trial.gains(trial.ceiling_arms()).mean() for trial in trials)
    return sum(trial.run(trial.selector("pooled")).score for trial in trials) / ceiling


@pytest.mark.parametrize("kind", ["decisions", "disputes"])
def test_no_constant_arm_gains_and_the_control_is_its_closed_form(kind, log_file):
    rows = pd.read_csv(log_file).query("own_agrees == 0" if kind == "disputes" else "own_agrees >= 0")
    names = ("none", "everything", "ai-only", "best-fixed", "disagreement")
    *constant, control = (outcome(f"{kind}@{log_file}", name, players=500) for name in names)
    assert [found.score for found in constant] == pytest.approx([0] * 4, abs=1e-12)
    gain = rows.advice_right - rows.own_right
    assert control.score == pytest.approx(((gain - gain.mean()) * (1 - rows.own_agrees)).mean(), abs=1e-12)
    assert control.details["advice_price"] == pytest.approx((rows.final_right - rows.own_right).mean())
    assert (control.details["people"], control.details["trials"]) == (120, len(rows))


def test_prices_can_be_set_and_are_never_negative_by_default(log_file, make_up):
    rows = pd.read_csv(log_file)
    free = outcome(f"decisions@{log_file}", "ai-only", players=120, prices=[0.5, 0])
    assert free.score == pytest.approx((rows.advice_right - rows.own_right).mean())
    assert outcome(f"decisions@{log_file}", "none", prices=[1, 1]).oracle_score == 0
    assert make_task(make_up().assign(advice_right=0.0)).prices[2] == 0


def test_every_reward_happened_and_each_persons_trials_come_in_order(log_file):
    trial = make_trial(f"decisions@{log_file}", seed=3)
    log, rows = trial.run_random(), pd.read_csv(log_file).iloc[trial.task.log_rows[trial.rows]]
    happened = np.choose(log.arms, [rows.own_right, rows.final_right, rows.advice_right])
    assert log.rewards == pytest.approx(happened - trial.task.prices[log.arms])
    assert rows.groupby("person").trial.apply(list).tolist() == [list(range(24))] * 100
    assert rows.groupby(log.players).person.nunique().eq(1).all()
    assert log.propensities == pytest.approx(1 / 3)


@pytest.mark.parametrize("kind", ["decisions", "disputes"])
def test_a_context_knows_no_final_answer_and_no_outcome_of_this_or_a_later_trial(kind, make_up):
    log = make_up()
    late = log.trial >= 10
    flipped = {name: log[name].where(~late, 1 - log[name]) for name in ("advice_right", "own_right")}
    other = log.assign(
        **flipped, final_agrees=0.0, final_right=1.0, final_belief=0.3, item=log.trial.astype("category")
    )
    first, second = make_task(log, kind), make_task(other, kind)
    assert np.array_equal(first.contexts[first.turns <= 10], second.contexts[first.turns <= 10])
    assert not np.array_equal(first.contexts, second.contexts)


def test_contexts_take_blanks_labels_and_numbers_of_any_size(make_up):
    log = make_up(people=30)
    log = make_log(
        log.assign(
            context_pay=1e9 * log.trial.where(log.trial % 3 > 0),
            condition=log.person,
            own_right=log.own_right.where(log.trial != 5),
        )
    )
    task = make_task(log)
    assert len(task.rows) == 30 * 23 and np.abs(task.contexts).max() == 1
    assert "context_pay" in task.features and sum(name.startswith("condition") for name in task.features) == 12


def test_the_ceiling_and_an_offline_selector_learn_only_from_other_people(make_up):
    source = TaskOnLog(make_up(), "decisions")
    task = source.task
    own = task.people == 7
    changed = replace(task, outcomes=np.where(own[:, None], [0.0, 1.0, 0.0], task.outcomes))
    assert np.array_equal(fit_ceiling(task)[own], fit_ceiling(changed)[own])
    cohort = ReplayTrial(source, None, 0)
    others = replace(cohort, skipped=cohort.n_players)
    assert len(cohort.others_log().arms) == 20 * 24 and not set(cohort.rows) & set(others.rows)


def test_where_there_is_nothing_to_learn_the_ceiling_is_near_0_and_not_below(make_up):
    """Judged at the whole log's prices, a fold's choices ran against its own outcomes: this came to -0.06."""
    log, rng, scores = make_up(people=20).query("trial < 4"), np.random.default_rng(0), []
    for _ in range(40):
        right = 1.0 * (rng.random(len(log)) < 0.75)
        noise = log.assign(advice_right=right, own_right=1 - right, own_agrees=0.0, final_right=1 - right)
        trial = ReplayTrial(TaskOnLog(noise, "disputes"), None, 0)
        scores.append(trial.gains(trial.ceiling_arms()).mean())
    assert np.mean(scores) == pytest.approx(0, abs=0.025)


def test_the_ceiling_nearly_matches_the_true_best_policy(make_up):
    """On a dispute between two options, with people right half of the time, the adviser is right at its confidence."""
    log = make_up(people=400)
    own_right = 1.0 * (np.random.default_rng(1).random(len(log)) < 0.5)
    log = log.assign(own_right=own_right, own_agrees=1.0 * (own_right == log.advice_right), final_right=own_right)
    trial = ReplayTrial(TaskOnLog(log, "disputes"), None, 0)
    confidence = log.advice_confidence.to_numpy()[trial.task.log_rows[trial.rows]]
    best = trial.gains(2 * (2 * confidence - 1 > trial.task.prices[2])).mean()
    assert trial.gains(trial.ceiling_arms()).mean() == pytest.approx(best, abs=0.01)


def test_every_built_in_and_the_starter_run_or_say_why_not(log_file, tmp_path):
    tipbench.write_starter("selector", tmp_path / "mine.py")
    names = [name for name in TRACK.algorithm.registry.builtins if name != "autopilot" and not name.startswith("cb-")]
    for name in [*names, f"{tmp_path / 'mine.py'}:MySelector"]:
        first, again = (outcome(f"disputes@{log_file}", name, players=15) for _ in range(2))
        assert first.score == again.score == pytest.approx(first.curves["cumulative_gain"][-1])
    with pytest.raises(InputError, match="Quizbowl alone"):
        outcome(f"decisions@{log_file}", "autopilot")
    with pytest.raises(InputError, match="for tasks on a decision log"):
        outcome("crowd", "disagreement", "ratios-2019")


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("decisions", {}, "decisions@cards"),
        ("decisions@birds", {}, "tipbench download birds"),
        ("decisions@missing.csv", {}, "missing.csv"),
        ("decisions@{}", {"population": "overload"}, "takes the population 'replay'"),
        ("decisions@{}", {"prices": [0.1]}, "two numbers"),
        ("decisions@{}", {"prices": [0.1, float("nan")]}, "two numbers"),
        ("decisions@{}", {"players": 0}, "players"),
        ("decisions@{}", {"questions": 5}, "questions"),
    ],
)
def test_bad_input_is_named(task, settings, message, log_file, monkeypatch, tmp_path):
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path))
    with pytest.raises(InputError, match=message):
        outcome(task.format(log_file), "random", **settings)


def test_a_log_that_cannot_be_replayed_says_why(make_up):
    log = make_up(people=2)
    for unfit, message in [
        (log.drop(columns=["own_agrees", "own_right"]), "before the advice"),
        (log.assign(own_agrees=1.0), "no disputes"),
        (log.iloc[:24], "only one person"),
    ]:
        with pytest.raises(InputError, match=message):
            TaskOnLog(unfit, "disputes")


@pytest.mark.slow
def test_a_suite_runs_on_a_log_and_people_beside_it_and_states_the_assumption(log_file, make_up, tmp_path):
    shutil.copy(log_file, tmp_path / "my log.csv")
    fit_people(make_up()).save(tmp_path / "people.toml")
    (tmp_path / "suite.toml").write_text(
        '[[grid]]\ntrack = "selectors"\ntasks = ["decisions@my log.csv", "disputes@my log.csv"]\nseeds = 2\n'
        'populations = ["replay", "people.toml"]\nalgorithms = ["everything", "ai-only"]\n'
    )
    rows = tipbench.run(tmp_path / "suite.toml", jobs=1, out=tmp_path / "out")
    differs = rows.groupby(["algorithm", "task", "seed"]).score.nunique() == 2
    assert differs["everything"].all() and not differs["ai-only"].any()  # only the final answers are simulated
    decisions, disputes = summarise(rows)
    assert f"disagrees scores {decisions.rows.disagreement_score.mean():.3f}" in decisions.note
    assert f"It scores {disputes.rows.oracle_score.mean():.3f}" in disputes.note
    assert (tmp_path / "out" / "report.html").read_text().count("assumes no carry-over") == 2


def test_a_grid_that_names_no_algorithm_gets_its_familys_and_an_edited_log_is_read_again(make_up, tmp_path):
    task = f"decisions@{(tmp_path / 'log.csv').as_posix()}"
    hashes = set()
    for people in (3, 4):
        write_log(make_up(people), tmp_path / "log.csv")
        hashes.add(TRACK.data_hash(task))
    (tmp_path / "suite.toml").write_text(f'[[grid]]\ntrack = "selectors"\ntasks = ["{task}"]\n')
    names = {algorithm.name for algorithm in plan_run(str(tmp_path / "suite.toml")).grids[0].algorithms}
    assert len(hashes) == 2 and "disagreement" in names and "autopilot" not in names


@pytest.mark.parametrize("confidences", [True, False])
@pytest.mark.parametrize("kind", ["decisions", "disputes"])
def test_pooled_earns_most_of_the_ceiling(kind, confidences, make_up):
    assert pooled_share(TaskOnLog(make_up(200, 30, confidences), kind), range(1000, 1003)) > 0.7


@pytest.mark.parametrize(("name", "control", "ceiling"), [("cards", 0.058, 0.100), ("exam", 0.078, 0.052)])
def test_the_public_studies_give_the_prototypes_figures(name, control, ceiling, shared):
    log = public_studies()[name].log_from(shared / "decisions")
    decisions, disputes = (ReplayTrial(TaskOnLog(log, kind), None, 0, 1000) for kind in ("decisions", "disputes"))
    assert decisions.gains(2 * decisions.task.disagrees[decisions.rows]).mean() == pytest.approx(control, abs=0.001)
    assert decisions.gains(decisions.ceiling_arms()).mean() > control
    assert disputes.gains(disputes.ceiling_arms()).mean() == pytest.approx(ceiling, abs=0.005)


def test_scores_transfer_between_halves_of_a_made_up_study(log_file, tmp_path):
    settings = {"logs": str(log_file), "selectors": "none,random,pooled", "splits": 1, "seeds": 2}
    table = transfer(plot=str(tmp_path / "plot.png"), **settings)
    assert len(table) == 6 and (table["correlation"] > 0.9).all() and "carry-over" in table.attrs["note"]
    assert (tmp_path / "plot.png").stat().st_size > 10_000


def test_the_evidence_adds_up_to_the_scores(log_file):
    found = outcome(f"decisions@{log_file}", "linucb")
    choices = found.evidence().logs["choices"]
    assert choices[["reward", "oracle_reward"]].mean().tolist() == pytest.approx([found.score, found.oracle_score])
    assert (choices["choice"] == "advise").mean() == found.details["advised"]


@pytest.mark.parametrize("items", [np.arange(16), np.random.default_rng(0).permutation(16)], ids=["blocks", "mixed"])
@pytest.mark.parametrize("kind", ["decisions", "disputes"])
def test_the_last_rewards_give_nothing_away_where_items_come_in_a_fixed_order(kind, items, make_up):
    """The adviser is right or wrong for everyone at once."""
    log, rng = make_up(200, 16, confidences=False), np.random.default_rng(0)
    right, own = 1.0 * (items < 10)[log.trial], 1.0 * (rng.random(len(log)) < 0.5)
    log = log.assign(advice_right=right, own_right=own, own_agrees=1.0 * (own == right), final_right=own)
    trials = [ReplayTrial(TaskOnLog(log, kind), None, seed) for seed in range(6)]
    assert np.mean([trial.run(trial.selector("recent")).score for trial in trials]) == pytest.approx(0, abs=0.015)


@pytest.mark.parametrize("dropped", [[], ["trial"]])
def test_the_order_of_a_logs_rows_changes_nothing(dropped, make_up, tmp_path):
    log = make_up(30, 8).assign(condition=lambda log: np.array(["b", "c", "a"])[log.person.cat.codes % 3])
    fit_people(make_up(30, 8)).save(tmp_path / "people.toml")
    found = []
    for seed in range(2):
        write_log(log.drop(columns=dropped).sample(frac=1, random_state=seed), path := tmp_path / f"{seed}.csv")
        task = f"decisions@{path}"
        scores = [outcome(task, "pooled", people).score for people in ("replay", str(tmp_path / "people.toml"))]
        found.append((scores, make_trial(task).task.features))
    assert found[0] == found[1]


@pytest.mark.parametrize("outlier", [999, -1e12])
def test_an_outlying_context_leaves_the_others_as_they_were(outlier, make_up):
    log = make_up(40).assign(context_ease=lambda log: log.advice_confidence)
    wild = log.assign(context_ease=log.context_ease.mask(log.index == log.own_agrees.idxmin(), outlier))
    changes = np.abs(make_task(log).contexts - make_task(wild).contexts).max(axis=1)
    assert np.sort(changes)[-2] < 0.01


def test_a_selector_is_warm_only_where_it_got_a_log(log_file):
    assert [outcome(f"{kind}@{log_file}", "offline").warm_start for kind in ("decisions", "disputes")] == [True, False]
