import random

import gymnasium
import numpy as np
import pytest

import tipbench
from tipbench.core.errors import InputError

sb3 = pytest.importorskip("stable_baselines3")
sb3_contrib = pytest.importorskip("sb3_contrib")

from stable_baselines3.common.env_util import make_vec_env  # noqa: E402
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor  # noqa: E402


def assert_same_infos(ours, theirs):
    for own, peer in zip(ours, theirs, strict=True):
        assert own.keys() == peer.keys()
        for key in peer:
            np.testing.assert_array_equal(own[key], peer[key], err_msg=key)


@pytest.mark.parametrize(
    ("env_id", "arguments", "steps"),
    [
        ("tipbench/Kitchen-v0", {"scenario": "understaffed"}, 250),
        ("tipbench/Kitchen-v0", {"scenario": "practice", "hide_skills": True}, 150),
        ("tipbench/Quizbowl-v0", {}, 150),
        ("tipbench/Explain-v0", {}, 150),
        ("tipbench/Quizbowl-v0", {"max_episode_steps": 2}, 30),
    ],
)
def test_the_vec_env_matches_dummy_vec_env_across_episode_ends(env_id, arguments, steps):
    ours = tipbench.make_sb3_env(env_id, 4, **arguments)
    theirs = DummyVecEnv([lambda: gymnasium.make(env_id, **arguments)] * 4)
    ours.seed(1000), theirs.seed(1000)
    np.testing.assert_array_equal(ours.reset(), theirs.reset())
    rng, endings = np.random.default_rng(0), set()
    for _ in range(steps):
        masks = ours.action_masks()
        if theirs.has_attr("action_masks"):
            np.testing.assert_array_equal(masks, theirs.env_method("action_masks"))
        actions = (masks * rng.random(masks.shape)).argmax(axis=1)
        actions[0] = rng.integers(masks.shape[1]) * (rng.random() < 0.1)  # idles, and sometimes breaks the rules
        *own, own_infos = ours.step(actions)
        *peer, peer_infos = theirs.step(actions)
        for mine, reference in zip(own, peer, strict=True):
            np.testing.assert_array_equal(mine, reference, strict=True)
        assert_same_infos(own_infos, peer_infos)
        assert_same_infos(ours.reset_infos, theirs.reset_infos)
        endings |= {info["TimeLimit.truncated"] for info in own_infos if "terminal_observation" in info}
    assert endings == {True, False} if "Kitchen" in env_id else endings


def test_what_single_games_cannot_do_is_refused():
    env = tipbench.make_sb3_env(num_envs=2)
    assert env.get_attr("scenario", [1])[0].name == "fully-staffed"
    with pytest.raises(InputError, match="share their attributes"):
        env.set_attr("scenario", None, [0])
    with pytest.raises(InputError, match="native vector"):
        tipbench.make_sb3_env("CartPole-v1", 2)


@pytest.mark.slow
def test_a_users_maskable_ppo_learns_through_it_and_plugs_in(tmp_path):
    kitchen = tipbench.load_scenario("practice")
    env = VecMonitor(tipbench.make_sb3_env(num_envs=64, scenario="practice"))
    settings = {"n_steps": 16, "batch_size": 256, "n_epochs": 4, "learning_rate": 3e-3, "gamma": 1}
    model = sb3_contrib.MaskablePPO("MlpPolicy", env, seed=0, device="cpu", **settings).learn(15_000)
    assert np.mean([episode["r"] for episode in model.ep_info_buffer]) > -8.5  # random legal play gets -9.2
    model.save(tmp_path / "mine.zip")
    for given in (model, tmp_path / "mine.zip"):
        expert = tipbench.train_expert(tipbench.Training(kitchen), given)
        assert tipbench.expert_game(kitchen, expert).ticks[0] == tipbench.solve(kitchen).optimal_ticks()
    with pytest.raises(InputError, match=r"mine\.zip.*has 13 actions.*understaffed"):
        tipbench.train_expert(tipbench.Training(tipbench.load_scenario("understaffed")), tmp_path / "mine.zip")


@pytest.mark.parametrize("kind", [sb3.DQN, sb3.PPO, sb3.A2C, sb3_contrib.QRDQN])
def test_a_model_that_ignores_masks_keeps_its_legal_choices_and_makes_no_others(kind, tmp_path):
    from tipbench.agents.experts.decisions import start_states
    from tipbench.envs.kitchen.states import action_masks, observe

    kitchen = tipbench.load_scenario("understaffed")
    small = {"buffer_size": 100} if kind in (sb3.DQN, sb3_contrib.QRDQN) else {}
    model = kind("MlpPolicy", tipbench.make_sb3_env(num_envs=2, scenario=kitchen), seed=0, device="cpu", **small)
    for weights in model.policy.parameters():
        weights.data.normal_()  # so that its choices vary, and many are illegal
    model.save(tmp_path / "mine.zip")
    states = start_states(kitchen, 300, np.random.default_rng(0))
    legal, (own, _) = action_masks(kitchen, states), model.predict(observe(kitchen, states), deterministic=True)
    best = tipbench.train_expert(tipbench.Training(kitchen), tmp_path / "mine.zip").unwrapped.best_actions(states)
    was_legal = legal[np.arange(300), own]
    assert not was_legal.all()
    assert (best.sum(axis=1) == 1).all() and not (best & ~legal).any()
    assert (best.argmax(axis=1) == own)[was_legal].all()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "steps"), [("ppo", 100_000), ("dqn", 60_000)])
def test_the_built_in_sb3_experts_reach_the_papers_optimum(name, steps):
    kitchen = tipbench.load_scenario("fully-staffed")
    untrained, trained = (
        tipbench.train_expert(tipbench.Training(kitchen, seed=1000), name, steps=budget) for budget in (1, steps)
    )
    assert tipbench.expert_game(kitchen, untrained).ticks[0] > 20
    assert tipbench.expert_game(kitchen, trained).ticks[0] == 20


@pytest.mark.parametrize(
    "kind", [sb3.DQN, sb3.PPO, sb3.A2C, sb3_contrib.QRDQN, sb3_contrib.MaskablePPO, sb3_contrib.TRPO, sb3_contrib.ARS]
)
def test_a_saved_model_with_a_subclassed_policy_loads_as_its_own_algorithm(kind, tmp_path):
    class Contrary(kind.policy_aliases["MlpPolicy"]):
        def _predict(self, *arguments, **keywords):
            return 0 * super()._predict(*arguments, **keywords)

    kitchen = tipbench.load_scenario("practice")
    small = {"buffer_size": 100} if kind in (sb3.DQN, sb3_contrib.QRDQN) else {}
    env = gymnasium.make("tipbench/Kitchen-v0", scenario=kitchen)
    kind(Contrary, env, seed=5, device="cpu", **small).save(tmp_path / "mine.zip")
    random.seed(1)
    before = random.getstate()
    expert = tipbench.train_expert(tipbench.Training(kitchen), tmp_path / "mine.zip")
    assert type(expert.unwrapped.model) is kind and random.getstate() == before
    assert not tipbench.expert_game(kitchen, expert).counts.any()  # its own rule: always wait


def test_a_recurrent_model_is_refused_with_the_reason(tmp_path):
    kitchen = tipbench.load_scenario("practice")
    model = sb3_contrib.RecurrentPPO("MlpLstmPolicy", tipbench.make_sb3_env(num_envs=1, scenario=kitchen), seed=0)
    model.save(tmp_path / "mine.zip")
    for given in (model, tmp_path / "mine.zip"):
        with pytest.raises(InputError, match="is recurrent"):
            tipbench.train_expert(tipbench.Training(kitchen), given)


@pytest.mark.parametrize("name", ["Kitchen", "Quizbowl", "Explain"])
def test_sb3_makes_each_environment_from_its_id_and_draws_it(name):
    env_id = f"tipbench/{name}-v0"
    assert sb3.PPO("MlpPolicy", env_id, seed=0, n_steps=8, batch_size=8, n_epochs=1).learn(8).num_timesteps == 8
    pictures = []
    for env in make_vec_env(env_id, 2), tipbench.make_sb3_env(env_id, 2, render_mode="rgb_array"):
        env.seed(0), env.reset()
        pictures.append(env.render())
    np.testing.assert_array_equal(*pictures)
