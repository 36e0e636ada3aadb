import numpy as np
import pandas as pd
import pytest

import tipbench
from tipbench.envs.rules.outcomes import find_outcomes


def desk(seed, worth=0.0, episodes=200):
    """Escalating pays where the queue is long. People escalate more for large orders, whose size is `worth` a unit."""
    rng, (episode, step) = np.random.default_rng(seed), np.divmod(np.arange(episodes * 6), 6)
    queue, size = rng.integers(10, size=len(step)), rng.uniform(0, 10, len(step)).round(2)
    escalates = rng.random(len(step)) < 0.2 + 0.04 * size
    reward = 5 + worth * size + escalates * np.where(queue >= 6, 2, -1) + rng.normal(0, 1, len(step))
    action = np.where(escalates, "escalate", "handle")
    return pd.DataFrame(
        {"episode": episode, "step": step, "queue": queue, "size": size, "action": action, "reward": reward.round(2)}
    )


def flagged(frame):
    log = tipbench.read_episodes(frame)
    return [outcome.feature for outcome in find_outcomes(log, list(log.features))]


AFTERWARDS = {
    "threshold": lambda log, noise: np.where(log.reward > 5, "yes", "no"),
    "threshold with slips": lambda log, noise: (log.reward > 5) ^ (noise > 2),
    "stars": lambda log, noise: log.reward.round().clip(3, 7),
    "multiple": lambda log, noise: 1.2 * log.reward + 0.1 * noise,
    "before a fee": lambda log, noise: log.reward + 0.5 * (log.action == "escalate"),
    "running total": lambda log, noise: log.groupby("episode").reward.cumsum(),
    "episode's total": lambda log, noise: log.groupby("episode").reward.transform("sum"),
    "won": lambda log, noise: log.groupby("episode").reward.transform("sum") > 30,
    "duration": lambda log, noise: np.where(log.action == "escalate", 25, 10) + 2 * noise,
    "skewed duration": lambda log, noise: np.where(log.action == "escalate", 60, 2) * np.exp(0.5 * noise),
    "empty otherwise": lambda log, noise: np.where(log.action == "escalate", noise, np.nan),
    "count so far": lambda log, noise: (log.action == "escalate").groupby(log.episode).cumsum(),
}


@pytest.mark.parametrize("kind", AFTERWARDS)
def test_a_column_recorded_after_the_action_is_found(kind):
    for seed in range(3):
        log = desk(seed)
        noise = np.random.default_rng(seed + 10).standard_normal(len(log))
        assert flagged(log.assign(extra=AFTERWARDS[kind](log, noise))) == ["extra"]


@pytest.mark.parametrize("worth", [0, 0.5, 1, 3, 10, 30])
def test_a_state_that_merely_predicts_the_reward_is_not(worth):
    assert [flagged(desk(seed, worth)) for seed in range(3)] == [[]] * 3


@pytest.mark.parametrize("noise", [0, 0.3])
def test_nor_is_a_state_that_sets_the_reward_and_that_the_action_before_moves(noise):
    rng, queue, steps = np.random.default_rng(0), np.full(100, 10.0), []
    for step in range(8):
        calls = rng.random(100) < 0.2 + 0.02 * queue
        reward = rng.normal(-queue, noise)
        steps.append(pd.DataFrame({"step": step, "queue": queue, "action": calls, "reward": reward}))
        queue = queue + rng.integers(-2, 6, 100) - 3 * calls
    assert flagged(pd.concat(steps).rename_axis("episode")) == []


@pytest.mark.parametrize("problem", ["taxi", "frozen-lake", "cliff-walking", "blackjack", "generated-1", "generated-2"])
def test_nor_is_the_state_of_a_known_problem(problem):
    for people in ("noisy", "optimal"):
        assert flagged(tipbench.simulate_episodes(problem, people, episodes=100)) == []


def test_no_tip_rests_on_such_a_column_until_the_user_says_when_it_was_known():
    log = desk(0)
    rated, timed = log.assign(extra=AFTERWARDS["threshold"](log, 0)), log.assign(extra=log.action == "escalate")
    result = tipbench.infer(rated)
    assert str(result.tips[0].tip) == str(tipbench.infer(timed, ignore="extra").tips[0].tip) == "queue >= 6 -> escalate"
    assert result.notes[0] == "Taken as known before each action: queue, size, step."
    assert "--known extra" in result.notes[1]
    for frame, arguments in ((timed, {}), (rated, {"features": "extra"}), (rated, {"predicates": {"p": "extra > 0"}})):
        with pytest.raises(tipbench.InputError, match="--ignore extra if so, or --known extra"):
            tipbench.infer(frame, **arguments)
    assert "extra" in tipbench.infer(rated, known="extra", algorithm="random").notes[0]
