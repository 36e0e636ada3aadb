import numpy as np
import pytest

import tipbench
from tipbench import InputError, Training, train_estimator, train_expert
from tipbench.agents.estimators.regressions import Forest
from tipbench.agents.estimators.training import CheckedEstimator
from tipbench.agents.learning import seed_of
from tipbench.benchmarks.tracks.tips.expert_errors import measure_errors
from tipbench.envs.kitchen.replay import replay_steps
from tipbench.envs.kitchen.states import action_masks, take_states


class Values:
    def __init__(self, function):
        self.q_values = function


@pytest.fixture(scope="module")
def exact(tiny):
    return train_expert(Training(tiny), "exact")


@pytest.fixture(scope="module")
def pairs(tiny, people):
    """Every legal action in every state of people's games, forced waits and finished games included."""
    steps = replay_steps(people.take(slice(60)))
    states = np.concatenate([steps.states, steps.final_states])
    rows, actions = np.nonzero(action_masks(tiny, states))
    return take_states(states, rows), actions


def test_rolling_out_the_exact_expert_gives_the_solvers_q(tiny, exact, pairs):
    values = train_estimator(Training(tiny), exact, "rollout").q_values(*pairs)
    np.testing.assert_array_equal(values, tipbench.solve(tiny).q_values(*pairs))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("forest", {}),
        ("network", {"updates": 500}),
        ("fqe", {"updates": 1000}),
        ("fqe", {"updates": 1000, "logged": True}),
    ],
)
def test_each_estimator_learns_the_experts_q(name, settings, tiny, people, exact, pairs):
    pytest.importorskip("d3rlpy")
    truth = tipbench.solve(tiny).q_values(*pairs)
    values = train_estimator(Training(tiny, 1000, people), exact, name, **settings).q_values(*pairs)
    typical = np.median(np.abs(values - truth))
    assert typical < 0.15 and truth.std() > 3
    assert settings.get("logged") or np.abs(values - truth).mean() < 0.25


def test_an_estimator_learns_its_own_experts_q_not_the_optimal_one(tiny, exact, pairs):
    class Busy:
        def best_actions(self, states):
            return action_masks(tiny, states)

    training = Training(tiny, 1000)
    train_estimator(training, exact, "forest")  # this one must not come back from the cache
    learned, own = (train_estimator(training, Busy(), name).q_values(*pairs) for name in ("forest", "rollout"))
    assert np.abs(learned - own).mean() < 1 < 2 < np.abs(learned - tipbench.solve(tiny).q_values(*pairs)).mean()


def test_the_stored_forest_predicts_as_scikit_learns_does(tiny):
    from sklearn.ensemble import RandomForestRegressor

    rng, forest, training = np.random.default_rng(0), Forest(trees=7), Training(tiny)
    features, unseen = rng.random((2, 300, 6), np.float32)
    peer = RandomForestRegressor(7, max_features=0.3, random_state=seed_of(training)).fit(features, features.sum(1))
    np.testing.assert_allclose(
        forest.predict(forest.learn(training, features, features.sum(1)), unseen), peer.predict(unseen)
    )


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda q: q, {"q_error": 0, "ranking_error": 0}),
        (lambda q: q + 2.5, {"q_error": 2.5, "ranking_error": 0}),
        (lambda q: -q, {"ranking_error": 1}),
        (lambda q: 0 * q, {"ranking_error": 0.5}),
    ],
)
def test_errors_have_their_closed_forms(change, expected, tiny, people, exact):
    errors = measure_errors(people, exact, Values(lambda *pair: change(tipbench.solve(tiny).q_values(*pair))))
    assert errors == pytest.approx(errors | expected | {"ticks_above_optimum": 0, "expert_mistakes": 0})


@pytest.mark.parametrize(("value", "message"), [(np.zeros((1, 1)), "not float"), (np.array([np.nan]), "isn't finite")])
def test_a_faulty_estimator_is_named(value, message, midgame):
    with pytest.raises(InputError, match=f"'mine'.*{message}"):
        CheckedEstimator("mine", Values(lambda *pair: value), 0).q_values(midgame[:1], np.zeros(1, int))
