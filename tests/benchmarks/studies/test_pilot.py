from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import tipbench
from tipbench.benchmarks.studies.api.pilot import ADDED_CONTROL
from tipbench.benchmarks.studies.api.study_file import load_study
from tipbench.benchmarks.studies.kitchen.analysis import analyze_kitchen
from tipbench.benchmarks.studies.kitchen.simulated import simulate_logs, write_logs
from tipbench.benchmarks.studies.piloting.forecasts import LIMIT_DECIDES, TOO_SMALL
from tipbench.core.errors import InputError
from tipbench.envs.kitchen import catalogue
from tipbench.synthetic_humans.kitchen.simulation import load_population

PAPER = load_study("disrupted")


def with_tips(*tips, **changes):
    return PAPER.revised(arms=[{"name": f"arm {n}", "tip": tip} for n, tip in enumerate(tips)], **changes)


def fresh_rejections(study, alpha, players, trials):
    """Trials of newly simulated people, tested by SciPy: nothing is shared with the pilot's pools or its test."""
    people, rng, arms = load_population(study.population), np.random.default_rng(0), []
    for seed, arm in enumerate(study.arms[:2], start=1000):
        ticks = people.play(study.rounds_of(arm), players * trials, seed).results[-1].ticks.reshape(trials, players)
        arms.append([row[rng.random(players) >= study.dropout] for row in ticks])
    summaries = [np.array([(row.mean(), row.std(ddof=1), len(row)) for row in arm]).T for arm in arms]
    return np.mean(stats.ttest_ind_from_stats(*summaries[0], *summaries[1], equal_var=False).pvalue < alpha)


@pytest.mark.slow
@pytest.mark.parametrize("arms", [1, 3])
def test_identical_arms_reject_at_the_nominal_rate(arms):
    pilot = tipbench.pilot(with_tips(*["none"] * (arms + 1)), seed=1000, trials=4000, pool=3000, sensitivity=False)
    assert pilot.alpha == 0.05 / arms
    for arm in pilot.arms:
        assert arm.power == pytest.approx(pilot.alpha, abs=3 * np.sqrt(pilot.alpha / 4000))
        assert (arm.gain, arm.players_needed, arm.verdict) == (0, None, TOO_SMALL)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("population", "tip", "dropout"),
    [("calibrated", "server:cook:2", 0.0), ("greedy", "server:cook:2", 0.3), ("rule-of-thumb", "server:cook:1", 0.0)],
)
def test_fresh_trials_of_the_plain_size_reach_the_advised_power(population, tip, dropout):
    pilot = tipbench.pilot(
        with_tips(tip, "keep-busy", population=population, dropout=dropout), seed=1000, sensitivity=False
    )
    assert 0.76 < fresh_rejections(pilot.study, 0.025, pilot.arms[0].plain_players_needed, trials=1000) < 0.87


def test_a_harmful_tip_is_called_that():
    (arm,) = tipbench.pilot(with_tips("server:cook:4", population="compliant"), pool=500, sensitivity=False).arms
    assert arm.high < 0
    assert arm.verdict == "harms"


def test_the_forecast_is_what_a_large_trials_logs_show(tmp_path):
    study = with_tips(
        "server:cook:2", population="greedy", players=1000, dropout=0.3, pay={"completion": 1, "fee": 0.2}
    )
    pilot = tipbench.pilot(study, seed=1000, sensitivity=False)
    write_logs(simulate_logs(pilot.study, "greedy", 1001), tmp_path / "log.csv", study.dropout)
    tables = tipbench.analyze([tmp_path / "log.csv"], pilot.study).tables
    assert tables["arms"]["cost"].sum() == pytest.approx(pilot.cost, rel=0.04)
    assert tables["effects"]["low"][0] < pilot.arms[0].gain < tables["effects"]["high"][0]


@pytest.mark.parametrize(
    ("tips", "control"),
    [({"a": "keep-busy", "b": None, "c": None}, "b"), ({"a": None, "Control": "keep-busy"}, "Control")],
)
def test_the_pilot_and_the_analysis_take_the_same_arm_as_the_control(tips, control):
    study = PAPER.revised(arms=[{"name": name, "tip": tip} for name, tip in tips.items()], players=3)
    pilot, logs = tipbench.pilot(study, pool=100, trials=100, sensitivity=False), simulate_logs(study, "noisy", 1000)
    assert {pilot.control["arm"], analyze_kitchen(logs, study).control, analyze_kitchen(logs).control} == {control}
    assert ADDED_CONTROL not in pilot.notes


def test_a_control_that_the_study_lacks_is_added_and_announced():
    assert ADDED_CONTROL in tipbench.pilot(with_tips("keep-busy"), pool=100, trials=100, sensitivity=False).notes


def test_simulated_arms_hold_different_people():
    study = with_tips("none", "none", players=50)
    assert analyze_kitchen(simulate_logs(study, "noisy", 1000)).tables["arms"]["mean"].nunique() == 2


@pytest.mark.slow
def test_the_command_gives_an_arm_for_each_tip(cli, tmp_path):
    tips = ["--tip", "server:cook:2", "--tip", "Leave Idle"]
    result = cli("pilot", "--study", "disrupted", *tips, "--players", 40, "--pool", 500, "--out", "out", "--json")
    assert [arm["tip"] for arm in result["arms"]] == ["server:cook:2", "leave-idle"]
    assert all({"gain", "power", "players_needed", "cost"} <= set(arm) for arm in result["arms"])
    assert (result["population"], result["alpha"]) == ("calibrated", 0.025)
    assert {row["kind"] for row in result["sensitivity"]} == {"population", "parameters"}
    harmed = [row["people"] for row in result["sensitivity"] if (row["tip"], row["verdict"]) == (tips[1], "harms")]
    assert f"disagree about algorithm: it harms with {', '.join(harmed)}." in " ".join(result["notes"])
    assert (tmp_path / "out/report.html").read_text().count("<img") == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--study disrupted --tip chef:cook:1", "Unknown understaffed worker"),
        ("--study crowd --tip chef:cook:1", "given with --selector"),
        ("--scenario understaffed", "an arm besides the control"),
    ],
)
def test_bad_flags_are_refused_and_leave_nothing(cli, tmp_path, arguments, cause):
    assert cause in cli("pilot", *arguments.split(), code=2).stderr
    assert not any(tmp_path.iterdir())


def with_limit(tmp_path, time_limit):
    text = (Path(catalogue.__file__).parent / "scenarios/understaffed.toml").read_text()
    (tmp_path / "k.toml").write_text(text.replace("time_limit = 50", f"time_limit = {time_limit}"))
    return with_tips("server:cook:2", rounds=[{"scenario": str(tmp_path / "k.toml"), "repeat": 2}])


def test_a_kitchen_that_nobody_can_finish_is_refused(tmp_path):
    with pytest.raises(InputError, match="the optimum is 34 ticks and the time limit is 30"):
        tipbench.pilot(with_limit(tmp_path, 30), pool=100, sensitivity=False)


def test_the_verdict_says_when_the_time_limit_decides(tmp_path):
    pilot = tipbench.pilot(with_limit(tmp_path, 38), pool=500, trials=100, sensitivity=False)
    assert (pilot.arms[0].verdict, pilot.arms[0].players_needed) == (LIMIT_DECIDES, None)
    assert f"{pilot.control['timed_out']:.0%} of games time out at 38 ticks" in pilot.notes[0]
