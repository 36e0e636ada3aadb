"""What a selector provides. It needs no base class.

It is made as `Name(configurations=..., n_players=..., n_features=..., seed=..., **settings)`. In every method `players`
and `arms` are int (n,), `contexts` is float (n, n_features) and `rewards` is float (n,). A player may repeat.
"""

from collections.abc import Mapping
from typing import Protocol

import numpy as np


class Selector(Protocol):
    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        """An arm for each row."""

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        """Learn from rewards. The arms need not be those that `select` gave."""


class GivesProbabilities(Protocol):
    """Optional. Logs record these as propensities."""

    def probabilities(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        """float (n, arms): the chance that `select` would give each arm now. It changes nothing."""


class KeepsState(Protocol):
    """Optional. It lets a study carry on after a restart."""

    def get_state(self) -> Mapping[str, np.ndarray]:
        """All that was learned, and the random generator's state, as arrays of numbers or text."""

    def set_state(self, state: Mapping[str, np.ndarray]) -> None:
        """Carry on from `state`, which came from a selector made with the same arguments."""


class LearnsFromLog(Protocol):
    """Optional. The benchmark calls it once, before play, with another cohort's log under the random condition."""

    def fit_log(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        """`players` numbers the log's people, who are not those that the selector will serve."""
