"""The study's conditions that learn nothing."""

import numpy as np

from tipbench.agents.selectors.parts import Maximiser
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.configurations import AUTOPILOT, EXPLANATIONS


class _Unchanging(Maximiser):
    def __init__(self, configurations: np.ndarray, n_players: int, n_features: int, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        explanations, additions = np.hsplit(configurations, [len(EXPLANATIONS)])
        self.preference = self.prefer(explanations, additions.mean(axis=1) / 2 if additions.size else 0.0)

    def prefer(self, explanations: np.ndarray, additions: np.ndarray | float) -> np.ndarray:
        """A score for each arm. `additions`, under 1, grows with the number of a variant's own switches that are on."""
        raise NotImplementedError

    def scores(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        return np.tile(self.preference, (len(players), 1))

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        pass


class ShowNothing(_Unchanging):
    def prefer(self, explanations: np.ndarray, additions: np.ndarray | float) -> np.ndarray:
        return -explanations.sum(axis=1) - additions


class ShowEverything(_Unchanging):
    def prefer(self, explanations: np.ndarray, additions: np.ndarray | float) -> np.ndarray:
        return explanations.sum(axis=1) - additions


class ShowAutopilot(_Unchanging):
    def prefer(self, explanations: np.ndarray, additions: np.ndarray | float) -> np.ndarray:
        if not explanations[:, AUTOPILOT:].any():
            raise InputError("The selector 'autopilot' needs a configuration whose fifth switch, autopilot, is on.")
        return np.where(explanations[:, AUTOPILOT], -explanations.sum(axis=1) - additions, -np.inf)


class ShowAtRandom(_Unchanging):
    def prefer(self, explanations: np.ndarray, additions: np.ndarray | float) -> np.ndarray:
        return np.zeros(len(explanations))
