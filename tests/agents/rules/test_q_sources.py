import gymnasium
import numpy as np
import pandas as pd
import pytest

from tipbench import InputError, load_problem, problem_from_env, read_episodes, simulate_episodes
from tipbench.agents.rules.q_sources import with_q


def played(env, episodes=150, columns=("state",)):
    """Gymnasium's own observations, from random play."""
    env.reset(seed=0)
    rng, rows = np.random.default_rng(0), []
    for episode in range(episodes):
        seen, _ = env.reset()
        for step in range(20):
            action = int(rng.integers(env.action_space.n))
            after, reward, ended, *_ = env.step(action)
            rows.append((episode, step, *np.atleast_1d(seen), action, reward))
            seen = after
            if ended:
                break
    return read_episodes(pd.DataFrame(rows, columns=["episode", "step", *columns, "action", "reward"]))


def lake(**arguments):
    return gymnasium.make("FrozenLake-v1", **arguments)


def test_an_action_that_nobody_took_keeps_its_value():
    frame = pd.DataFrame({"action": ["wait", "call"], "reward": 1, "legal_actions": ["wait|refund", "call|wait"]})
    values = {"wait": 1.0, "call": 2.0, "refund": 5.0}
    log, q = with_q(read_episodes(frame), lambda states: values)
    assert (log.actions, q.tolist()) == (("call", "refund", "wait"), [[-np.inf, 5, 1], [2, -np.inf, 1]])
    log, q = with_q(read_episodes(frame.drop(columns="legal_actions")), lambda states: values)
    assert dict(zip(log.actions, q[0], strict=True)) == values


def test_a_functions_rows_are_matched_by_their_index():
    log = read_episodes(pd.DataFrame({"x": [3, 1, 2], "action": list("aba"), "reward": 1}))
    _, q = with_q(log, lambda states: pd.DataFrame({"a": states.x, "b": 0}).sort_values("a"))
    assert q[:, 0].tolist() == [3, 1, 2]


def test_blackjack_takes_gymnasiums_own_observations():
    log = played(gymnasium.make("Blackjack-v1"), 500, ("total", "dealer_card", "usable_ace"))
    _, q = with_q(log, "blackjack")
    np.testing.assert_array_equal(q, with_q(log, "Blackjack-v1")[1])
    np.testing.assert_allclose(q[(log.features.total == 21) & (log.features.usable_ace == 0), 1], -1)


def test_an_environment_with_no_time_limit_needs_no_horizon():
    log = played(gymnasium.make(load_problem("cliff-walking").name), 10)
    assert with_q(log, "CliffWalking-v1")[1][0].max() == -13  # the shortest walk


@pytest.mark.parametrize(
    ("logged", "given", "cause"),
    [
        (lake(is_slippery=False), lake(), "other chances"),
        (lake(), lake(is_slippery=False), "can't lead to"),
        (lake(desc=["SFFFFFFF", "FFFHFFFG"]), "frozen-lake", "can't lead to"),
        (lake(desc=["SFHF", "FHFH", "HFFH", "HFFG"]), lake(desc=["SFFF", "FFFF", "FFFF", "FFFG"]), "can't end"),
        (gymnasium.wrappers.TransformReward(lake(), lambda reward: reward - 0.1), lake(), "rewards differ"),
        (lake(), gymnasium.wrappers.TransformReward(lake(), lambda reward: -reward), "wrapped in TransformReward"),
    ],
)
def test_a_model_that_isnt_the_logs_is_refused(logged, given, cause):
    with pytest.raises(InputError, match=cause):
        with_q(played(gymnasium.wrappers.TransformReward(logged, lambda reward: reward + 1e-9)), given)


@pytest.mark.parametrize("name", ["taxi", "frozen-lake", "blackjack", "generated-0", "generated-1", "generated-2"])
def test_a_logs_own_model_never_is(name):
    for seed, episodes in enumerate((10, 60, 600)):
        log = read_episodes(simulate_episodes(name, episodes=episodes, seed=seed).round(2))
        assert len(with_q(log, name)[1]) == len(log)


def test_a_taxi_whose_passenger_is_fickle_has_no_exact_model():
    env = gymnasium.make(load_problem("taxi").name)
    env.unwrapped.fickle_passenger = True
    with pytest.raises(InputError, match="fickle_passenger"):
        problem_from_env(env)


def test_the_step_never_stands_in_for_a_number_that_the_log_lacks():
    model = pytest.importorskip("stable_baselines3").DQN("MlpPolicy", "CartPole-v1", buffer_size=1)
    log = read_episodes(pd.DataFrame({"x": 1, "v": 2, "angle": 3, "action": [0, 1], "reward": 1}))
    with pytest.raises(InputError, match="takes a state as 4 numbers"):
        with_q(log, model)
