"""A model trained under VecNormalize gets its statistics, or is refused."""

import gymnasium
import numpy as np
import pandas as pd
import pytest

import tipbench
from tipbench.agents.rules.q_sources import with_q
from tipbench.benchmarks.tracks.selectors import make_trial

sb3 = pytest.importorskip("stable_baselines3")
WHOLE = {"include": ["_vec_normalize_env"]}


def trained(kind, env, *, normalized=True, **arguments):
    envs = sb3.common.vec_env.DummyVecEnv([env if callable(env) else lambda: gymnasium.make(env, **arguments)])
    settings = {"buffer_size": 99} if kind == "DQN" else {"n_steps": 60}
    model = getattr(sb3, kind)(
        "MlpPolicy", sb3.common.vec_env.VecNormalize(envs) if normalized else envs, **settings, seed=0
    )
    return model.learn(60)


def far_pole():
    space = gymnasium.spaces.Box(-np.inf, np.inf, (4,))
    return gymnasium.wrappers.TransformObservation(gymnasium.make("CartPole-v1"), lambda seen: seen + 10, space)


def test_as_q_of_unbounded_observations(tmp_path):
    states = np.random.default_rng(0).normal(10, [0.1, 0.5, 0.1, 0.8], (50, 4))
    log = tipbench.read_episodes(pd.DataFrame(states).assign(action=[0, 1] * 25, reward=1))
    trained("DQN", far_pole, normalized=False).save(tmp_path / "plain.zip")
    assert with_q(log, tmp_path / "plain.zip")[1].shape == (50, 2)

    model = trained("DQN", far_pole)
    model.save(tmp_path / "bare.zip")
    model.save(tmp_path / "whole.zip", **WHOLE)
    scale = model.get_vec_normalize_env()
    own = model.q_net(model.policy.obs_to_tensor(scale.normalize_obs(states))[0]).detach().numpy()
    for source in (model, tmp_path / "whole.zip"):
        np.testing.assert_allclose(with_q(log, source)[1], own * np.sqrt(scale.ret_rms.var), atol=1e-4)
    with pytest.raises(tipbench.InputError, match="lacks its statistics"):
        with_q(log, tmp_path / "bare.zip")


@pytest.mark.parametrize("kind", ["DQN", "A2C"])
def test_as_a_selector(kind, tmp_path):
    model, trial = trained(kind, "tipbench/Explain-v0"), make_trial(players=3, questions=6)
    model.save(tmp_path / "bare.zip")
    model.save(tmp_path / "whole.zip", **WHOLE)
    log = trial.run(trial.selector(str(tmp_path / "whole.zip")))
    seen = model.get_vec_normalize_env().normalize_obs(log.contexts.astype(np.float32))
    np.testing.assert_array_equal(log.arms, model.predict(seen, deterministic=True)[0])
    with pytest.raises(tipbench.InputError, match="lacks its statistics"):
        trial.selector(str(tmp_path / "bare.zip"))


@pytest.mark.parametrize("kind", ["DQN", "A2C"])
def test_as_an_expert(kind, tmp_path):
    trained(kind, "tipbench/Kitchen-v0", scenario="understaffed").save(tmp_path / "bare.zip")
    with pytest.raises(tipbench.InputError, match="lacks its statistics"):
        tipbench.train_expert(tipbench.Training(tipbench.load_scenario("understaffed")), tmp_path / "bare.zip")
