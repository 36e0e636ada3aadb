import itertools

import gymnasium
import numpy as np
import pandas as pd
import pytest

from tipbench import Condition, InputError, Problem, Rule, load_problem, problem_from_env
from tipbench.envs.rules.exact import best_rule, true_gain
from tipbench.envs.rules.problems import dense_transitions
from tipbench.envs.rules.scales import bin_features
from tipbench.synthetic_humans.rules import policy_of


def small_problem(seed):
    rng = np.random.default_rng(seed)
    states = pd.DataFrame(itertools.product(range(3), "xyz"), columns=["level", "kind"])
    transitions = dense_transitions(rng.dirichlet(np.full(9, 0.3), (9, 2)), rng.normal(size=(9, 2)))
    return Problem("small", states, ("a", "b"), transitions, np.full(9, 1 / 9), horizon=4)


@pytest.mark.parametrize(("name", "optimum"), [("cliff-walking", -13), ("kitchen", -34), ("taxi", 7.93)])
def test_optimal_play_earns_the_known_optimum(name, optimum):
    problem = load_problem(name)
    assert problem.value(policy_of(problem, "optimal")) == pytest.approx(optimum)


def test_blackjack_has_the_odds_of_gymnasiums():
    problem, env, rewards = load_problem("blackjack"), gymnasium.make("Blackjack-v1", sab=False), []
    env.reset(seed=0)
    for _ in range(4000):
        (total, *_), over = env.reset()[0], False
        while not over:
            (total, *_), reward, over, *_ = env.step(int(total < 19))
        rewards.append(reward)
    policy = np.tile(np.eye(2)[(problem.states["total"] < 19).astype(int)], (problem.horizon, 1, 1))
    assert problem.value(policy) == pytest.approx(np.mean(rewards), abs=3 * np.std(rewards) / 4000**0.5)


@pytest.mark.parametrize("name", ["generated-1", "frozen-lake", "kitchen"])
def test_logged_episodes_earn_the_exact_value(name):
    problem = load_problem(name)
    policy = policy_of(problem, "habit-bound")
    log = problem.play(policy, 3000, np.random.default_rng(0))
    totals = log.totals(log.reward)
    assert totals.mean() == pytest.approx(problem.value(policy), abs=4 * totals.std() / 3000**0.5)
    assert log.allowed[np.arange(len(log)), log.action].all()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_best_rule_is_that_of_trying_every_rule(seed):
    problem = small_problem(seed)
    policy = np.random.default_rng(seed).dirichlet([1, 1], (4, 9))
    scales, _ = bin_features(problem.states.assign(step=np.arange(9.0) % 4))
    conditions = [condition for scale in scales for condition in scale.conditions]
    whens = [when for size in range(3) for when in itertools.combinations(conditions, size)]
    most = max(true_gain(problem, policy, Rule(action, when), 0.7) for action in "ab" for when in whens)
    assert true_gain(problem, policy, best_rule(problem, policy, 0.7), 0.7) == pytest.approx(most)


def test_no_rule_helps_optimal_players():
    assert best_rule(small_problem(0), policy_of(small_problem(0), "optimal")) is None


def test_a_rule_asks_for_nothing_where_its_action_is_illegal():
    problem = load_problem("kitchen")
    nobody_works = (Condition("server_job", "==", "none"), Condition("sous-chef_job", "==", "none"))
    assert true_gain(problem, policy_of(problem, "noisy"), Rule("wait", nobody_works)) == pytest.approx(0)


def test_thresholds_are_round_and_split_the_rows_as_their_conditions_do():
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"fine": rng.normal(size=900), "tied": rng.exponential(size=900).round(2)})
    features.loc[::7, "tied"] = np.nan
    scales, codes = bin_features(features)
    for scale, column in zip(scales, codes.T, strict=True):
        for condition, holds in zip(scale.conditions, scale.holds, strict=True):
            assert np.array_equal(holds[column], condition.holds(features))
            assert condition.value == round(condition.value, 3)


def test_an_environment_with_no_model_is_refused():
    with pytest.raises(InputError, match="no exact model"):
        problem_from_env("CartPole-v1")
