"""A trained network, run in NumPy, and the file that holds one. Playing and loading need no torch and no pickle."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.agents.experts.views import view_size, view_states
from tipbench.core.errors import InputError
from tipbench.core.files import replacing
from tipbench.core.formats import Format
from tipbench.core.networks import Layers, forward, pack_layers, unpack_layers
from tipbench.envs.kitchen.scenario import Scenario

FORMAT = Format("a model from `tipbench train`")
BATCH_CELLS = 2**22  # of features, which bounds the memory that a call takes


def batches(scenario: Scenario, rows: int) -> Iterable[slice]:
    size = max(1, BATCH_CELLS // view_size(scenario, plain=False))
    return (slice(first, first + size) for first in range(0, rows, size))


@dataclass(frozen=True, eq=False)
class NetworkExpert:
    """Takes the choice on offer that its network scores highest."""

    scenario: Scenario
    layers: Layers
    plain: bool = False  # which view it reads
    training_seconds: float = 0
    learner: str = ""  # the expert's name, in one that was loaded

    def best_actions(self, states: np.ndarray) -> np.ndarray:
        best = np.zeros((len(states), self.scenario.n_actions), bool)
        for rows in batches(self.scenario, len(states)):
            views = view_states(self.scenario, states[rows], self.plain)
            scores = np.where(views.masks, np.nan_to_num(forward(self.layers, views.features)), -np.inf)
            np.put_along_axis(best[rows], views.actions(scores.argmax(axis=1))[:, None], True, axis=1)
        return best

    def save(self, path: Path | str, /, **about: Any) -> None:
        facts = {**FORMAT.header, "plain": self.plain, "scenario": self.scenario.name, **about}
        facts["fingerprint"] = self.scenario.fingerprint
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, about=json.dumps(facts), **pack_layers(self.layers))


def load_network(path: Path, scenario: Scenario) -> NetworkExpert:
    with FORMAT.arrays(path) as (about, arrays):
        if about["fingerprint"] != scenario.fingerprint:
            raise InputError(f"{path}: this model was trained in another kitchen ({about['scenario']}).")
        layers = unpack_layers(arrays)
        forward(layers, np.zeros(view_size(scenario, about["plain"]))).reshape(scenario.n_actions)
        return NetworkExpert(scenario, layers, about["plain"], learner=about.get("expert", ""))
