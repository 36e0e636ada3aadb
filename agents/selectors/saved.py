"""A saved Stable-Baselines3 or d3rlpy model of Explain-v0, as a selector that learns nothing more."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.agents.q_networks import as_trained, library_of, load_saved, refuse_lost_statistics
from tipbench.core.errors import InputError
from tipbench.core.files import file_hash
from tipbench.envs.quizbowl.configurations import standard_arms, teaming_arms
from tipbench.envs.quizbowl.context import FEATURES

ACTION_SPACES = {len(arms): arms.configurations for arms in (standard_arms(), teaming_arms())}


class SavedSelector:
    """It plays its likeliest action. On a task with more arms or features, it keeps to those that it was trained on."""

    def __init__(self, path: Path, /, configurations: np.ndarray, n_players: int, n_features: int, seed: int) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such file.")
        self.model, actions = _load(path, file_hash(path))
        places = {tuple(np.flatnonzero(switches)): arm for arm, switches in enumerate(configurations)}
        trained = [tuple(np.flatnonzero(switches)) for switches in ACTION_SPACES[actions]]
        if n_features < len(FEATURES) or not places.keys() >= set(trained):
            raise InputError(
                f"{path}: a model of Explain-v0 can only play Quizbowl's tasks that have its {actions} arms."
            )
        self.arms = np.array([places[switches] for switches in trained])
        lstm = getattr(getattr(self.model, "policy", None), "lstm_actor", None)
        self.memory = None if lstm is None else np.zeros((2, lstm.num_layers, n_players, lstm.hidden_size), np.float32)

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        observations = contexts[:, : len(FEATURES)].astype(np.float32)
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


@functools.lru_cache(maxsize=4)
def _load(path: Path, version: str) -> tuple[Any, int]:
    """The model, and how many actions it has."""
    model = load_saved(path)
    refuse_lost_statistics(model, str(path))
    if library_of(model) == "d3rlpy":
        sizes = tuple(model.observation_shape), model.action_size
    else:
        sizes = model.observation_space.shape, getattr(model.action_space, "n", None)
    if sizes[0] != (len(FEATURES),) or sizes[1] not in ACTION_SPACES:
        raise InputError(
            f"{path} takes observations of shape {sizes[0]} and has {sizes[1]} actions, but Explain-v0 has "
            f"{(len(FEATURES),)} and {' or '.join(map(str, ACTION_SPACES))}."
        )
    return model, int(sizes[1])
