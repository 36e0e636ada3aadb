"""A user's Stable-Baselines3 or d3rlpy model, of any environment: loading it, and reading its Q."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tipbench.agents.learning import require_quietly
from tipbench.core.errors import InputError, require

SAVED_SUFFIXES = (".zip", ".d3")  # Stable-Baselines3's and d3rlpy's
BATCH = 2**14
LOG_ODDS = 5


class QNetwork(NamedTuple):
    observation_shape: tuple[int, ...]
    n_actions: int
    batch_values: Callable[[np.ndarray], np.ndarray]

    def values(self, observations: np.ndarray) -> np.ndarray:
        """(observations, actions), in units of reward."""
        batches = np.array_split(observations.astype(np.float32), -(-len(observations) // BATCH))
        with require("torch", "rl").no_grad():
            return np.vstack([self.batch_values(batch) for batch in batches]).astype(float)


def library_of(model: Any) -> str | None:
    """Whose trained model this is."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if "stable_baselines3" in libraries and hasattr(model, "policy"):
        return "stable_baselines3"
    return "d3rlpy" if "d3rlpy" in libraries and getattr(model, "impl", None) else None


def q_network(model: Any, name: str, observations: np.ndarray | None = None) -> QNetwork | None:
    """None for what is no model of either library. `observations` are some that it will be asked about."""
    library = library_of(model)
    if library is None:
        return None
    if library == "stable_baselines3" and (q := sb3_q(model.policy)) and model.observation_space.shape is not None:
        refuse_lost_statistics(model, name, observations)
        shape, actions = model.observation_space.shape, int(model.action_space.n)
        return QNetwork(shape, actions, lambda batch: _in_rewards(model, q(sb3_inputs(model, batch)[1]).cpu().numpy()))
    if library == "d3rlpy" and hasattr(model.impl.modules, "q_funcs") and model.get_action_type().name == "DISCRETE":
        return QNetwork(tuple(model.observation_shape), model.action_size, lambda batch: d3rlpy_q(model, batch))
    raise InputError(
        f"{name} is a {type(model).__name__} model, which holds no Q for each action of a plain observation. "
        "Give a Q-network, such as DQN, QR-DQN or CQL."
    )


def refuse_lost_statistics(model: Any, name: str, observations: np.ndarray | None = None) -> None:
    """`save` leaves out VecNormalize's statistics, without which a model's outputs mean nothing."""
    if library_of(model) != "stable_baselines3" or model.get_vec_normalize_env() or model._last_original_obs is None:
        return
    # On-policy models keep an original observation only under VecNormalize. Off-policy ones always do.
    if not hasattr(model, "replay_buffer") or _looks_normalized(model, observations):
        raise InputError(
            f"{name} was trained under VecNormalize, but lacks its statistics. Save the model with them: "
            'model.save(path, include=["_vec_normalize_env"]). To get them back from a file of their own, '
            "load the model with env=VecNormalize.load(file, venv) first."
        )


def _looks_normalized(model: Any, observations: np.ndarray | None) -> bool:
    """Whether the last observation that the model saw can't be a real one, or is far likelier to be a z-score."""
    space, last = model.observation_space, model._last_obs
    if last is None or not hasattr(space, "low"):
        return False
    last, original = (np.reshape(seen, (len(seen), -1)) for seen in (last, model._last_original_obs))
    low, high = space.low.ravel(), space.high.ravel()
    if (((last < low) | (last > high)) & (original >= low) & (original <= high)).any():
        return True
    if observations is None or observations.shape[1] != last.shape[1]:
        return False
    varies = observations.std(axis=0) > 0
    mean, spread = observations.mean(axis=0)[varies], observations.std(axis=0)[varies]
    as_real = ((last[:, varies] - mean) / spread) ** 2 / 2 + np.log(spread)
    as_score = (last[:, varies] - (original[:, varies] - mean) / spread) ** 2 / 2
    return bool((as_real - as_score).sum() > LOG_ODDS)


def _in_rewards(model: Any, q: np.ndarray) -> np.ndarray:
    normalizer = model.get_vec_normalize_env()
    return normalizer.unnormalize_reward(q) if normalizer else q


def as_trained(model: Any, observations: np.ndarray) -> np.ndarray:
    """The observations as a Stable-Baselines3 model's policy is given them."""
    normalizer = model.get_vec_normalize_env()
    return normalizer.normalize_obs(observations) if normalizer else observations


def sb3_inputs(model: Any, observations: np.ndarray) -> tuple[np.ndarray, Any]:
    """The observations as the policy is given them, and as its networks are."""
    observations = as_trained(model, observations)
    model.policy.set_training_mode(False)
    return observations, model.policy.obs_to_tensor(observations)[0]


def sb3_q(policy: Any) -> Callable[[Any], Any] | None:
    if hasattr(policy, "quantile_net"):
        return lambda inputs: policy.quantile_net(inputs).mean(dim=1)
    return getattr(policy, "q_net", None)


def d3rlpy_q(model: Any, observations: np.ndarray) -> np.ndarray:
    actions = range(model.action_size)
    q = np.column_stack([model.predict_value(observations, np.full(len(observations), each)) for each in actions])
    return model.reward_scaler.reverse_transform_numpy(q) if model.reward_scaler else q


def load_saved(path: Path, device: str = "cpu") -> Any:
    """Both libraries' files hold pickles, which run code when loaded."""
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    is_sb3 = path.suffix.lower() == ".zip"
    library = require_quietly("sb3_contrib" if is_sb3 else "d3rlpy")
    try:
        if is_sb3:
            return _sb3_class(path).load(path, device=device, seed=None)  # or it reseeds the caller
        return library.load_learnable(str(path), device=d3rlpy_device(device))
    except Exception as error:
        maker = "Stable-Baselines3" if is_sb3 else "d3rlpy"
        raise InputError(f"{path}: couldn't be loaded as a {maker} model: {type(error).__name__}: {error}") from error


def d3rlpy_device(device: str) -> str:
    return device if ":" in device else f"{device}:0"


def _sb3_class(path: Path) -> Any:
    """The file doesn't name its algorithm. What its policy descends from, and its settings, tell."""
    import sb3_contrib as contrib
    import stable_baselines3 as sb3
    from stable_baselines3.common.save_util import load_from_zip_file

    saved: Any = load_from_zip_file(path, device="cpu")[0]
    kinds = [contrib.MaskablePPO, contrib.RecurrentPPO, contrib.QRDQN, contrib.ARS, sb3.DQN]
    kinds.append(sb3.PPO if "clip_range" in saved else contrib.TRPO if "cg_max_steps" in saved else sb3.A2C)
    for kind in kinds:
        if issubclass(
            saved["policy_class"], kind.policy_aliases.get("MlpPolicy") or kind.policy_aliases["MlpLstmPolicy"]
        ):
            return kind
    raise TypeError(f"its policy, {saved['policy_class'].__name__}, is of no algorithm with discrete actions")
