import dataclasses

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import tipbench

ID = "tipbench/Kitchen-v0"


@pytest.mark.parametrize("settings", [{}, {"scenario": "practice", "hide_skills": True}, {"scenario": "generated-3"}])
def test_passes_both_checkers(settings):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    check_env(gymnasium.make(ID, **settings).unwrapped)
    check_for_sb3(gymnasium.make(ID, **settings))


@pytest.mark.parametrize(("name", "ticks"), [("fully-staffed", 20), ("understaffed", 34)])
def test_the_solvers_play_terminates_at_the_optimum_even_on_the_last_tick(name, ticks):
    env = gymnasium.make(ID, scenario=dataclasses.replace(tipbench.load_scenario(name), time_limit=ticks))
    solution, total, terminated = tipbench.solve(tipbench.load_scenario(name)), 0, False
    env.reset()
    while not terminated:
        _, reward, terminated, truncated, info = env.step(solution.action_values(env.unwrapped.states).argmax())
        total += reward
        assert not (truncated or info["illegal_action"])
    assert total == -ticks


def test_an_illegal_action_is_a_tick_of_waiting_until_truncation():
    illegal, waiting = gymnasium.make(ID), gymnasium.make(ID)
    action = int(illegal.reset()[1]["action_mask"].argmin())
    waiting.reset()
    for tick in range(1, 51):
        observation, *outcome, info = illegal.step(action)
        assert (observation == waiting.step(0)[0]).all()
        assert (outcome, info["illegal_action"]) == ([-1, False, tick == 50], True)
    with pytest.raises(ValueError, match="from 0 to 27"):
        illegal.step(28)


def test_skills_stay_hidden_until_tried():
    kitchen = tipbench.load_scenario("fully-staffed")
    swapped = dataclasses.replace(kitchen, times=kitchen.times[::-1])
    env, other = (
        gymnasium.make(ID, scenario=each, hide_skills=True, render_mode="ansi") for each in (kitchen, swapped)
    )
    first = env.reset()[0]
    assert (first == other.reset()[0]).all()
    assert env.render().count("?") == 9
    assert np.flatnonzero((env.step(1)[0] != first)[-9:]).tolist() == [0]
    assert "chop 1" in env.render()
    assert (env.reset(options={"keep_skills": True})[0] != first).sum() == 1
    assert (env.reset()[0] == first).all()


def test_frames_change_and_keep_their_size():
    env = gymnasium.make(ID, render_mode="rgb_array")
    env.reset()
    before, _, after = env.render(), env.step(1), env.render()
    assert (before.shape, before.dtype) == (after.shape, np.uint8)
    assert (before != after).any()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("games", "settings"), [(256, {}), (8, {"hide_skills": True}), (8, {"scenario": "generated-1005"})]
)
def test_the_vector_environment_matches_single_ones_across_episode_ends(games, settings):
    native = gymnasium.make_vec(ID, num_envs=games, **settings)
    singles = gymnasium.make_vec(ID, num_envs=games, vectorization_mode="sync", **settings)
    assert not isinstance(native, gymnasium.vector.SyncVectorEnv)
    rng, ends = np.random.default_rng(0), np.zeros(2)
    (ours, info), (theirs, _) = native.reset(seed=0), singles.reset(seed=0)
    assert (ours == theirs).all()
    for _ in range(200):
        sloppy = (np.arange(games) % 2 == 0)[:, None]
        actions = (rng.random(info["action_mask"].shape) ** 3 * (info["action_mask"] | sloppy)).argmax(axis=1)
        actions[::4] = 0
        (*ours, info), (*theirs, their_info) = native.step(actions), singles.step(actions)
        for mine, expected in zip([*ours, *map(info.get, their_info)], [*theirs, *their_info.values()], strict=True):
            np.testing.assert_array_equal(mine, expected)
        ends += ours[2].sum(), ours[3].sum()
    assert ends.all()


@pytest.mark.parametrize("actions", [[0, -1], [0, 28], [0], [0.5, 0]])
def test_the_vector_environment_refuses_actions_outside_its_space(actions):
    env = gymnasium.make_vec(ID, num_envs=2)
    env.reset()
    with pytest.raises(tipbench.InputError):
        env.step(actions)
