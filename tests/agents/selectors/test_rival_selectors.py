import numpy as np
import pytest
from contextualbandits.online import LinUCB
from scipy.stats import norm

from experiments.tuning import CANDIDATES, DECISION_RANGES, RANGES, candidates
from tipbench.agents.selectors import make_selector
from tipbench.agents.selectors.context_free import Thompson
from tipbench.agents.selectors.defaults import FOR_DECISIONS
from tipbench.envs.decisions.task import CONFIGURATIONS
from tipbench.envs.quizbowl.configurations import standard_configurations

SIZES = {"configurations": standard_configurations(), "n_players": 2, "n_features": 4}


@pytest.mark.parametrize("from_empty", [False, True])
def test_linucb_equals_contextualbandits(from_empty):
    rng, ours = np.random.default_rng(0), make_selector("linucb", **SIZES, ucb_from_empty=from_empty)
    theirs = [LinUCB(20, alpha=0.1, ucb_from_empty=from_empty, use_float=False, random_state=1) for _ in range(2)]
    for turn in range(80):
        contexts, rewards = rng.normal(size=(2, 4)), rng.random(2) * (rng.random(2) < 0.6)
        arms, scores = ours.select([0, 1], contexts), ours.unwrapped.scores(np.arange(2), contexts)
        for player, policy in enumerate(theirs):
            if turn:
                expected = policy.decision_function(contexts[[player]])[0]
                assert np.where(np.isinf(scores[player]), 0, scores[player]) == pytest.approx(expected, abs=1e-9)
                assert from_empty or arms[player] == policy.predict(contexts[[player]])[0]
            policy.partial_fit(contexts[[player]], arms[[player]], rewards[[player]])
        ours.update([0, 1], contexts, arms, rewards)


def test_thompson_matches_the_closed_form_for_two_arms():
    sizes = {"configurations": [[0], [1]], "n_players": 1, "n_features": 0}
    selector = make_selector("thompson", **sizes, exploration=0.5, prior_plays=1e-6)
    selector.update([0] * 5, np.zeros((5, 0)), [0, 0, 0, 0, 1], [0.2, 0.2, 0.2, 0.2, 0.5])
    expected = norm.cdf(0.3 / (0.5 * np.sqrt(1 / 4 + 1)))
    assert selector.probabilities([0], np.zeros((1, 0)))[0, 1] == pytest.approx(expected, abs=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", RANGES)
def test_every_tuned_selector_learns(play, name):
    world = "personal" if name in ("linucb-tuned", "neighbours") else "additive"
    assert np.mean([play(world, name, seed)[1] for seed in (1000, 1001)]) < 0.8


@pytest.mark.parametrize("name", ["offline", pytest.param("cql", marks=pytest.mark.slow)])
def test_a_warm_start_follows_its_log_and_nothing_later(name):
    rng, selector = np.random.default_rng(0), make_selector(name, **SIZES)
    players, contexts, arms = rng.integers(50, size=4000), rng.normal(size=(4000, 4)), rng.integers(20, size=4000)
    selector.fit_log(players, contexts, arms, (SIZES["configurations"][arms, 0] - 0.5) * contexts[:, 2])
    selector.update(players % 2, contexts, arms, rng.random(4000))
    chosen = selector.select([0, 0], [[0, 0, 2, 0], [0, 0, -2, 0]])
    assert SIZES["configurations"][chosen, 0].tolist() == [True, False]


@pytest.mark.parametrize("name", RANGES)
def test_each_selector_gets_the_same_number_of_valid_candidates(name):
    for ranges in (RANGES, DECISION_RANGES):
        made = [make_selector(name, **SIZES, **settings).settings for settings in candidates(ranges[name])]
        assert len({str(settings) for settings in made}) == CANDIDATES


def test_a_decision_tasks_arms_bring_their_own_defaults_which_settings_override():
    sizes = SIZES | {"configurations": CONFIGURATIONS}
    model = make_selector("shared-linucb", **sizes, ridge=7).unwrapped.regressions
    assert (model.alpha, model.ridge) == (FOR_DECISIONS["shared-linucb"]["alpha"], 7)
    assert make_selector("shared-linucb", **SIZES).unwrapped.regressions.alpha != model.alpha


@pytest.mark.parametrize("better", range(3))
def test_squarecb_weights_arms_by_the_inverse_of_their_gaps(better):
    settings = {"gamma_scale": 20, "gamma_exponent": 0, "learning_rate": 0.5, "power_t": 0.5, "centre": False}
    selector = make_selector("vw-squarecb", configurations=CONFIGURATIONS, n_players=1, n_features=1, **settings)
    contexts, arms = np.repeat([[1.0], [-1.0]] * 300, 3, axis=0), np.tile(np.arange(3), 600)
    selector.update(np.zeros(1800), contexts, arms, 0.5 * (arms == better) * (contexts[:, 0] > 0))
    expected = np.where(np.arange(3) == better, 11 / 13, 1 / (3 + 20 * 0.5))
    assert selector.probabilities([0, 0], [[1], [-1]]) == pytest.approx(np.array([expected, [1 / 3] * 3]), abs=0.01)


def with_ones(contexts):
    return np.column_stack([contexts, np.ones(len(contexts))])


@pytest.mark.parametrize("name", ["linucb-tuned", "shared-linucb", "cb-linucb"])
def test_the_tuned_linucbs_choose_by_the_closed_form_for_tried_and_untried_arms(name):
    rng, selector = np.random.default_rng(0), make_selector(name, **SIZES, alpha=0.3, ridge=2, context_scale=0.1)
    grams, moments, rewards = np.tile(2 * np.eye(5), (20, 1, 1)), np.zeros((20, 5)), []
    for _ in range(60):
        context = rng.normal(size=(1, 4))
        x, (arm,) = with_ones(0.1 * context)[0], selector.select([0], context)
        directions = np.linalg.inv(grams) @ x
        bounds = (directions * moments).sum(axis=1) + 0.3 * np.sqrt(directions @ x)
        assert bounds[arm] == pytest.approx(bounds.max())
        rewards.append(rng.random())
        selector.update([0], context, [arm], rewards[-1:])
        grams[arm] += np.outer(x, x)
        moments[arm] += x * (rewards[-1] - np.mean(rewards))


@pytest.mark.parametrize("per_player", [False, True])
@pytest.mark.parametrize("name", ["cb-lints", "cb-bootstrapped"])
def test_thompson_policies_try_every_arm_though_the_first_one_pays(name, per_player):
    selector, played = make_selector(name, **SIZES, centre=False, per_player=per_player), set()
    for context in np.random.default_rng(0).normal(size=(20, 1, 4)):
        arms = selector.select([1], context)
        selector.update([1], context, arms, [1.0])
        played.update(arms.tolist())
    assert len(played) == 20


def test_the_bootstraps_regression_is_weighted_ridge():
    from tipbench.agents.selectors.library import _regression

    rng, model = np.random.default_rng(0), _regression(2.0)
    x, y, weights = with_ones(rng.normal(size=(30, 4))), rng.normal(size=30), rng.exponential(size=30)
    for rows in np.split(np.arange(30), [1, 2, 10]):
        model.partial_fit(x[rows], y[rows], sample_weight=weights[rows])
    expected = np.linalg.solve(2 * np.eye(5) + (x.T * weights) @ x, x.T @ (weights * y))
    assert model.predict(x) == pytest.approx(x @ expected)


def test_a_saved_state_keeps_the_defaults_that_it_learned_with(monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(Thompson.__init__, "__defaults__", (0.5, 3.0, False))
        saved = make_selector("thompson", **SIZES, prior_plays=7).to_bytes()
    for _ in range(2):
        selector = make_selector("thompson", **SIZES, prior_plays=7)
        selector.from_bytes(saved)
        assert (selector.unwrapped.exploration, selector.unwrapped.prior_plays) == (0.5, 7)
        saved = selector.to_bytes()
