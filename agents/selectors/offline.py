"""A policy learned once from a log of the random condition, and then left alone (the direct method)."""

import numpy as np

from tipbench.agents.selectors.parts import Maximiser, number, whole_number
from tipbench.agents.selectors.reward_model import RewardModel, fit_reward_model


class LogLearner(Maximiser):
    """Given no log, it makes its own: it chooses at random for its first `own_log` decisions."""

    def __init__(self, n_features: int, seed: int, own_log: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.log = np.zeros((whole_number("own_log", own_log, 1, 10**6), 3 + n_features))
        self.rows_wanted = np.array(len(self.log))

    def learn(self, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        """Until this is called, all arms must score the same."""
        raise NotImplementedError

    def fit_log(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        player_of_row = np.unique(players, return_inverse=True)[1]
        # Taking out each player's level cuts the noise. The extra plays keep the rewards of someone who played once.
        levels = np.bincount(player_of_row, rewards - rewards.mean()) / (np.bincount(player_of_row) + 5)
        self.learn(contexts, arms, rewards - levels[player_of_row])
        self.rows_wanted[...] = 0

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        if not self.rows_wanted:
            return
        rows = np.column_stack([players, arms, rewards, contexts])[: self.rows_wanted]
        self.log[self.rows_wanted - len(rows) : self.rows_wanted] = rows
        self.rows_wanted -= len(rows)
        if not self.rows_wanted:
            self.fit_log(self.log[:, 0], self.log[:, 3:], self.log[:, 1].astype(np.int64), self.log[:, 2])


class Offline(LogLearner):
    """The arm that a regression on the log predicts to be best."""

    def __init__(
        self,
        configurations: np.ndarray,
        n_players: int,
        n_features: int,
        seed: int,
        switch_ridge: float = 1.0,
        arm_ridge: float = 1600.0,
        interaction_ridge: float = 8300.0,
        own_log: int = 400,
    ) -> None:
        super().__init__(n_features, seed, own_log)
        self.configurations = configurations
        self.ridges = (
            number("switch_ridge", switch_ridge, 1e-3),
            number("arm_ridge", arm_ridge, 1e-3),
            number("interaction_ridge", interaction_ridge, 1e-3),
        )
        self.intercepts, self.slopes = np.zeros(len(configurations)), np.zeros((n_features, len(configurations)))

    def learn(self, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        model = fit_reward_model(self.configurations, contexts, arms, rewards, *self.ridges)
        self.intercepts[:], self.slopes[:] = model.intercepts, model.slopes

    def scores(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        return RewardModel(self.intercepts, self.slopes).predict(contexts)
