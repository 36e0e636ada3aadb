import numpy as np
import pytest
from contextualbandits.online import LinUCB
from scipy.stats import norm

from tipbench.agents.selectors import make_selector
from tipbench.benchmarks.tuning import CANDIDATES, RANGES, candidates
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


@pytest.mark.parametrize("name", RANGES)
def test_every_tuned_selector_learns(play, name):
    world = "personal" if name in ("linucb-tuned", "neighbours") else "additive"
    assert np.mean([play(world, name, seed)[1] for seed in (1000, 1001)]) < 0.8


def test_offline_follows_its_log_and_nothing_later():
    rng, selector = np.random.default_rng(0), make_selector("offline", **SIZES)
    players, contexts, arms = rng.integers(50, size=4000), rng.normal(size=(4000, 4)), rng.integers(20, size=4000)
    selector.fit_log(players, contexts, arms, (SIZES["configurations"][arms, 0] - 0.5) * contexts[:, 2])
    selector.update(players % 2, contexts, arms, rng.random(4000))
    chosen = selector.select([0, 0], [[0, 0, 2, 0], [0, 0, -2, 0]])
    assert SIZES["configurations"][chosen, 0].tolist() == [True, False]


@pytest.mark.parametrize("name", RANGES)
def test_each_selector_gets_the_same_number_of_valid_candidates(name):
    made = [make_selector(name, **SIZES, **settings).settings for settings in candidates(name)]
    assert len({str(settings) for settings in made}) == CANDIDATES
