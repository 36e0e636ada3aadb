"""Nearest-neighbour UCB for each player: judge the arms by this player's rewards in the most similar contexts."""

import numpy as np

from tipbench.agents.selectors.parts import Maximiser, number, whole_number


class Neighbours(Maximiser):
    """Among the `k` nearest of a player's last `memory` plays, an arm scores its lead on their mean, plus a bonus.

    A play of another arm counts too, with the weight `sharing` to the power of the number of switches that differ.
    """

    def __init__(
        self,
        configurations: np.ndarray,
        n_players: int,
        n_features: int,
        seed: int,
        k: int = 200,
        exploration: float = 0.26,
        sharing: float = 0.62,
        memory: int = 200,
    ) -> None:
        self.k = whole_number("k", k, 1, 10**4)
        self.exploration = number("exploration", exploration)
        self.memory = whole_number("memory", memory, 1, 10**4)
        differences = (configurations[:, None] != configurations).sum(axis=2)
        self.likeness = number("sharing", sharing, 0, 1) ** differences
        self.rng = np.random.default_rng(seed)
        self.plays = np.zeros(n_players, dtype=np.int64)
        self.contexts = np.zeros((n_players, self.memory, n_features))
        self.arms = np.zeros((n_players, self.memory), dtype=np.int64)
        self.rewards = np.zeros((n_players, self.memory))

    def scores(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(players), len(self.likeness)))
        for row, player in enumerate(players):
            if not self.plays[player]:
                continue
            offsets = self.contexts[player, : self.plays[player]] - contexts[row]
            variances = offsets.var(axis=0)
            distances = offsets**2 @ (1 / np.where(variances > 1e-24, variances, np.inf))
            nearest = np.argsort(distances, kind="stable")[: self.k]
            weights, rewards = self.likeness[self.arms[player, nearest]], self.rewards[player, nearest]
            support = 1 + weights.sum(axis=0)
            scores[row] = (rewards - rewards.mean()) @ weights / support + self.exploration / np.sqrt(support)
        return scores

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        for player, context, arm, reward in zip(players, contexts, arms, rewards, strict=True):
            slot = player, self.plays[player] % self.memory
            self.contexts[slot], self.arms[slot], self.rewards[slot] = context, arm, reward
            self.plays[player] += 1
