import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tipbench import InputError
from tipbench.envs.quizbowl.bank import autopilot_wins, load_bank

NAME = "tipbench/Quizbowl-v0"
SETTINGS = [{}, {"bank": "demo", "reward": "points", "explanations": ["evidence", "autopilot"]}]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("settings", SETTINGS)
def test_both_checkers_pass(settings):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    check_env(gymnasium.make(NAME, **settings).unwrapped)
    check_for_sb3(gymnasium.make(NAME, **settings))


@pytest.mark.parametrize("settings", SETTINGS)
def test_the_vector_environment_matches_single_ones_across_episode_ends(settings):
    native, plain = (
        gymnasium.make_vec(NAME, 5, vectorization_mode=mode, **settings) for mode in ("vector_entry_point", "sync")
    )
    rng = np.random.default_rng(0)
    for seed in (3, None):
        np.testing.assert_equal(native.reset(seed=seed), plain.reset(seed=seed))
        for actions in rng.choice(6, size=(200, 5), p=[0.9, 0.04, 0.015, 0.015, 0.015, 0.015]):
            np.testing.assert_equal(native.step(actions), plain.step(actions))


def test_following_autopilot_earns_the_guessers_own_wins():
    env, earned = gymnasium.make(NAME, curve="text"), []
    for question in range(200):
        observation, _ = env.reset(options={"question": question})
        ended = False
        while not ended:
            observation, reward, ended, _, _ = env.step(int(observation[-1] or observation[0] == 1))
        earned.append(reward)
    np.testing.assert_allclose(earned, autopilot_wins(load_bank(), "text")[:200])


def test_waiting_to_the_end_passes_and_a_question_pays_once():
    env = gymnasium.make(NAME, reward="points")
    env.reset(options={"question": 0})
    steps = [env.step(0) for _ in range(load_bank().n_updates[0])]
    assert [step[2] for step in steps] == [False] * (len(steps) - 1) + [True]
    assert {step[1] for step in steps} == {0} and env.step(1)[1:3] == (0, True)


def test_questions_are_drawn_evenly():
    env = gymnasium.make(NAME)
    env.reset(seed=0)
    counts = np.bincount([env.reset()[1]["question"] for _ in range(20 * len(load_bank()))])
    assert len(counts) == len(load_bank()) and counts.var() == pytest.approx(20, rel=0.15)


def test_explanations_that_are_off_are_not_observed():
    def observed(explanations):
        env = gymnasium.make_vec(NAME, 500, explanations=explanations)
        return np.flatnonzero(env.reset(seed=0)[0][:, 3:].any(axis=0)).tolist()

    assert observed([]) == []
    assert observed(["Alternatives"]) == [0, 1, 2, 3, 4]
    assert observed([False, False, True, False, True]) == [13, 14, 17]


def test_a_language_model_reads_words_and_answers_in_words():
    env = gymnasium.make(NAME, bank="demo", reward="points", render_mode="ansi")
    _, info = env.reset(options={"question": 0})
    assert info["text"].replace("*", "").startswith("Question so far: This man wrote at\nGuess: ")
    assert (info["answer"], env.render()) == ("", info["text"])
    assert copy.deepcopy(env).step("Leibniz")[1:3] == (-5, True)
    _, reward, ended, _, info = env.step("newton.")
    assert (reward, ended, info["correct"], info["answer"]) == (10, True, True, "Isaac Newton")


def test_misuse_is_explained():
    env = gymnasium.make(NAME)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset()
    for action, cause in [(6, "0 to 5"), (-1, "0 to 5"), (0.5, "0 to 5"), ("Mars", "numbers only")]:
        with pytest.raises(InputError, match=cause):
            env.step(action)
    with pytest.raises(InputError, match="question must be"):
        env.reset(options={"question": -1})
    for settings in ({"explanations": ["evidence highlights"]}, {"reward": "money"}, {"curve": "flat"}):
        with pytest.raises(InputError, match=next(iter(settings))):
            gymnasium.make(NAME, **settings)
