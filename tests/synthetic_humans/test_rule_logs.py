"""Logs with unlike skill, drift and cut-off episodes, against the exact values that score them."""

import numpy as np
import pytest

import tipbench
from tipbench import InputError, Rule, load_problem
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks import get_track
from tipbench.envs.rules.exact import true_gain
from tipbench.synthetic_humans.rule_logs import log_of, whole_crew
from tipbench.synthetic_humans.rules import policy_of


def logged(name, episodes=20_000):
    problem = load_problem(name)
    policy = policy_of(problem, "noisy")
    return problem, policy, log_of(problem, policy, episodes, np.random.default_rng(0))


@pytest.mark.parametrize("name", ["skill-1000", "drift-1002"])
def test_the_crew_that_is_scored_is_the_one_in_the_log(name):
    problem, policy, log = logged(name)
    crew, chances = whole_crew(problem, policy)
    shares = np.einsum("ts,tsa->a", crew.occupancy(chances), chances) / problem.horizon
    assert np.bincount(log.action) / len(log) == pytest.approx(shares, abs=0.005)
    totals = log.totals(log.reward)
    assert totals.mean() == pytest.approx(crew.value(chances), abs=4 * totals.std() / 100)
    thirds = [true_gain(problem, third, Rule(problem.actions[0])) for third in np.hsplit(chances, 3)]
    assert true_gain(crew, chances, Rule(problem.actions[0])) == pytest.approx(np.mean(thirds))


def test_skill_belongs_to_players_and_drift_to_dates():
    skill, drift = (logged(name, 400)[2] for name in ("skill-1000", "drift-1000"))
    assert np.corrcoef(*skill.totals(skill.reward).reshape(-1, 2).T)[0, 1] > 0.5
    assert np.array_equal(skill.player, skill.episode // 2)
    assert np.corrcoef(drift.time[drift.is_last], drift.totals(drift.reward))[0, 1] > 0.5


def test_cut_off_episodes_say_so_in_their_file():
    log = tipbench.read_episodes(tipbench.simulate_episodes("cut-off-1000"))
    assert np.array_equal(log.cut_off, log.is_last & (log.step < load_problem("generated-1000").horizon - 1))
    assert log.cut_off.sum() / log.count == pytest.approx(0.7, abs=0.07)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["skill-1000", "drift-1000", "cut-off-1000"])
@pytest.mark.parametrize("exact_q", [False, True])
def test_lookahead_nears_the_best_rule_under_each_trait(task, exact_q):
    cell = Cell("rules", task, "noisy", "lookahead", 0, options={"exact_q": exact_q})
    outcome = get_track("rules").run_cell(cell)
    assert 0.8 * outcome.oracle_score < outcome.score <= outcome.oracle_score + 1e-9


@pytest.mark.parametrize("name", ["skill-N", "cut-3", "drift-"])
def test_other_names_are_refused(name):
    with pytest.raises(InputError, match="cut-off-N"):
        load_problem(name)
