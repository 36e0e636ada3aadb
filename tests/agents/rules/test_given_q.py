"""Whatever Q is given, `lookahead` checks a rule by following it."""

import numpy as np
import pandas as pd
import pytest

import tipbench
from tipbench import Rule, Search
from tipbench.agents.rules.q_sources import with_q
from tipbench.agents.rules.ranking import rank_rules
from tipbench.envs.rules.exact import true_gain
from tipbench.synthetic_humans.rules import policy_of


def played(name, population, episodes, **settings):
    problem = tipbench.load_problem(name)
    policy = policy_of(problem, population, **settings)
    log = problem.play(policy, episodes, np.random.default_rng(0))
    return log, with_q(log, problem)[1], lambda rule: true_gain(problem, policy, rule)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "episodes"), [("frozen-lake", 200), ("blackjack", 50), ("generated-904", 20)])
def test_with_the_exact_q_even_a_small_log_gives_a_tip_that_helps(name, episodes):
    log, q, gain = played(name, "noisy", episodes)
    top = rank_rules(log, search=Search(q=q))[0]
    assert gain(top.rule) > 0
    assert top.interval[0] < gain(top.rule) < top.interval[1]


@pytest.mark.slow
def test_optimal_players_get_no_tip():
    log, q, _ = played("frozen-lake", "optimal", 200)
    assert rank_rules(log, search=Search(q=q)) == []


@pytest.mark.slow
def test_a_q_that_the_log_contradicts_changes_nothing():
    log, q, gain = played("generated-900", "noisy", 100)
    top = rank_rules(log, search=Search(q=-q))[0]
    assert gain(top.rule) >= 0.95 * gain(rank_rules(log)[0].rule)
    assert "Q you gave" not in top.note


def test_an_action_that_nobody_took_rests_on_q_and_says_so():
    frame = pd.DataFrame({"episode": range(20), "step": 0, "action": ["call", "wait"] * 10, "reward": 1})
    log = tipbench.read_episodes(frame)
    log = tipbench.Episodes(log.features, log.action, log.reward, (*log.actions, "refund"))
    (top,) = rank_rules(log, search=Search(q=np.tile([1.0, 1, 5], (20, 1))))
    assert (top.rule, top.score) == (Rule("refund"), pytest.approx(4))
    assert "Q you gave" in top.note
    assert rank_rules(log) == []
