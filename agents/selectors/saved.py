"""A saved Stable-Baselines3 or d3rlpy model of Explain-v0 or Decisions-v0, as a selector that learns nothing more."""

import functools
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tipbench.agents.q_networks import as_trained, library_of, load_saved, refuse_lost_statistics
from tipbench.core.errors import InputError
from tipbench.core.files import file_hash, replacing
from tipbench.envs.decisions.task import CONFIGURATIONS
from tipbench.envs.quizbowl.configurations import standard_arms, teaming_arms
from tipbench.envs.quizbowl.context import FEATURES

ACTION_SPACES = {len(arms): arms.configurations for arms in (standard_arms(), teaming_arms())}
NAMES = "tipbench_feature_names"  # a key in a d3rlpy file, which d3rlpy ignores


class Saved(NamedTuple):
    model: Any
    n_actions: int
    n_features: int
    feature_names: tuple[str, ...] | None  # where the file has them


class SavedSelector:
    """It plays its likeliest action. In Quizbowl, it keeps to the arms and features that it was trained on."""

    def __init__(
        self,
        path: Path,
        /,
        configurations: np.ndarray,
        n_players: int,
        n_features: int,
        seed: int,
        feature_names: Sequence[str],
    ) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such file.")
        saved = _load(path, file_hash(path))
        self.model, self.n_features = saved.model, saved.n_features
        self.has_names = saved.feature_names is not None
        arms_of = _quizbowl_arms if saved.n_actions in ACTION_SPACES else _decision_arms
        self.arms = arms_of(path, saved, configurations, tuple(feature_names))
        lstm = getattr(getattr(self.model, "policy", None), "lstm_actor", None)
        self.memory = None if lstm is None else np.zeros((2, lstm.num_layers, n_players, lstm.hidden_size), np.float32)

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        observations = contexts[:, : self.n_features].astype(np.float32)
        if library_of(self.model) == "d3rlpy":
            return self.arms[self.model.predict(observations)]
        observations = as_trained(self.model, observations)
        if self.memory is None:
            return self.arms[self.model.predict(observations, deterministic=True)[0]]
        actions, state = self.model.predict(observations, state=tuple(self.memory[:, :, players]), deterministic=True)
        self.memory[:, :, players] = state
        return self.arms[actions]

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        pass


def save_d3rlpy(model: Any, path: Path | str, feature_names: Sequence[str]) -> None:
    """`model.save(path)`, with the names of the features, so that a task with other features refuses the model.

    They are a dataset's `about["feature_names"]`, or `env.unwrapped.feature_names`. d3rlpy still opens the file.
    """
    if library_of(model) != "d3rlpy":
        raise InputError(f"save_d3rlpy takes a trained d3rlpy model, not this {type(model).__name__}.")
    if isinstance(feature_names, str) or tuple(model.observation_shape) != (len(feature_names),):
        raise InputError(f"The model takes {model.observation_shape[0]} features, which aren't {feature_names!r}.")
    with replacing(path) as scratch:
        model.save(str(scratch))
        scratch.write_bytes(pickle.dumps(pickle.loads(scratch.read_bytes()) | {NAMES: list(feature_names)}))


def _quizbowl_arms(path: Path, saved: Saved, configurations: np.ndarray, features: tuple[str, ...]) -> np.ndarray:
    places = {tuple(np.flatnonzero(switches)): arm for arm, switches in enumerate(configurations)}
    trained = [tuple(np.flatnonzero(switches)) for switches in ACTION_SPACES[saved.n_actions]]
    if len(features) < len(FEATURES) or not places.keys() >= set(trained):
        raise InputError(
            f"{path}: a model of Explain-v0 can only play Quizbowl's tasks that have its {saved.n_actions} arms."
        )
    return np.array([places[switches] for switches in trained])


def _decision_arms(path: Path, saved: Saved, configurations: np.ndarray, features: tuple[str, ...]) -> np.ndarray:
    if not np.array_equal(configurations, CONFIGURATIONS):
        raise InputError(f"{path}: a model of Decisions-v0 can only play a decision log, as with --task decisions@LOG.")
    if saved.n_features != len(features) or saved.feature_names not in (None, features):
        names = f" ({', '.join(saved.feature_names)})" if saved.feature_names else ""
        raise InputError(
            f"{path} was trained on {saved.n_features} features{names}, but this task has {len(features)} "
            f"({', '.join(features)}). Run it with the --task that it was trained on."
        )
    return np.arange(saved.n_actions)


@functools.lru_cache(maxsize=4)
def _load(path: Path, version: str) -> Saved:
    model = load_saved(path)
    refuse_lost_statistics(model, str(path))
    if library_of(model) == "d3rlpy":
        shape, actions = tuple(model.observation_shape), model.action_size
        names = pickle.loads(path.read_bytes()).get(NAMES)
    else:
        shape, actions = model.observation_space.shape or (), getattr(model.action_space, "n", None)
        names = getattr(model.observation_space, "feature_names", None)
    of_quizbowl = shape == (len(FEATURES),) and actions in ACTION_SPACES
    if not of_quizbowl and (len(shape), actions) != (1, len(CONFIGURATIONS)):
        raise InputError(
            f"{path} takes observations of shape {shape} and has {actions} actions, but Explain-v0 has "
            f"{(len(FEATURES),)} and {' or '.join(map(str, ACTION_SPACES))}, and Decisions-v0 has "
            f"{len(CONFIGURATIONS)} actions."
        )
    return Saved(model, int(actions), shape[0], None if names is None else tuple(names))
