"""Bandits that ignore the context: UCB (Auer et al., 2002), Gaussian Thompson sampling and the control `recent`."""

import numpy as np
from scipy.special import ndtr

from tipbench.agents.selectors.parts import Sampler, flag, number

GRID = np.linspace(0, 1, 129)


class _ArmMeans(Sampler):
    """Each arm's mean reward, for the cohort or for each player, shrunk towards the mean of all arms."""

    def __init__(self, shape: tuple[int, int], seed: int, exploration: float, prior_plays: float, per_player: bool):
        self.exploration = number("exploration", exploration, 1e-6)
        self.prior_plays = number("prior_plays", prior_plays, 1e-6)
        self.per_player = flag("per_player", per_player)
        self.rng = np.random.default_rng(seed)
        self.plays = np.zeros(shape if per_player else (1, shape[1]))
        self.totals = np.zeros_like(self.plays)

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        np.add.at(self.plays, (players * self.per_player, arms), 1)
        np.add.at(self.totals, (players * self.per_player, arms), rewards)

    def estimates(self, players: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Means and effective plays, each (models, arms), and each row's model."""
        models, model_of_row = np.unique(players * self.per_player, return_inverse=True)
        plays, totals = self.plays[models], self.totals[models]
        overall = totals.sum(axis=1, keepdims=True) / np.maximum(plays.sum(axis=1, keepdims=True), 1)
        plays += self.prior_plays
        return (totals + self.prior_plays * overall) / plays, plays, model_of_row


class UCB(_ArmMeans):
    """The highest mean + exploration sqrt(log(all plays) / plays). A batch's earlier choices count as plays."""

    def __init__(
        self,
        configurations: np.ndarray,
        n_players: int,
        n_features: int,
        seed: int,
        exploration: float = 0.038,
        prior_plays: float = 0.3,
        per_player: bool = False,
    ) -> None:
        super().__init__((n_players, len(configurations)), seed, exploration, prior_plays, per_player)
        self.tie_breaks = 1e-12 * self.rng.random(self.plays.shape)

    def probabilities(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        means, plays, model_of_row = self.estimates(players)
        chosen = np.zeros((len(players), plays.shape[1]))
        for row, model in enumerate(model_of_row):
            bonus = self.exploration * np.sqrt(np.log1p(plays[model].sum()) / plays[model])
            arm = np.argmax(means[model] + bonus + self.tie_breaks[players[row] * self.per_player])
            chosen[row, arm] = 1
            plays[model, arm] += 1
        return chosen


class Thompson(_ArmMeans):
    """Each arm with the chance that it is best, when its mean is normal with sd exploration / sqrt(plays)."""

    def __init__(
        self,
        configurations: np.ndarray,
        n_players: int,
        n_features: int,
        seed: int,
        exploration: float = 0.11,
        prior_plays: float = 0.3,
        per_player: bool = False,
    ) -> None:
        super().__init__((n_players, len(configurations)), seed, exploration, prior_plays, per_player)

    def probabilities(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        means, plays, model_of_row = self.estimates(players)
        means = (means - means.max(axis=1, keepdims=True))[:, :, None]
        spreads = self.exploration / np.sqrt(plays)[:, :, None]
        # Integrate each arm's density times the chance that all others are lower, where the maximum can lie.
        low, high = ((means + side * spreads).max(axis=1, keepdims=True) for side in (-5, 5))
        below = ndtr((low + (high - low) * GRID - means) / spreads)
        midway = (below[:, :, 1:] + below[:, :, :-1]) / 2
        chances = (np.diff(below) * midway.prod(axis=1, keepdims=True) / midway).sum(axis=2)
        return (chances / chances.sum(axis=1, keepdims=True))[model_of_row]


class Recent(Sampler):
    """A control: mostly the arm that paid best of late. It gains only where one reward foretells the next."""

    EXPLORATION, STEP = 0.2, 0.3

    def __init__(self, configurations: np.ndarray, n_players: int, n_features: int, seed: int) -> None:
        self.values, self.rng = np.zeros(len(configurations)), np.random.default_rng(seed)

    def probabilities(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        chances = np.full((len(players), len(self.values)), self.EXPLORATION / len(self.values))
        chances[:, self.values.argmax()] += 1 - self.EXPLORATION
        return chances

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        for arm, reward in zip(arms.tolist(), rewards.tolist(), strict=True):
            self.values[arm] += self.STEP * (reward - self.values[arm])
