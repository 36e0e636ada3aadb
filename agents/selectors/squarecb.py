"""Vowpal Wabbit's SquareCB (Foster and Rakhlin, 2020), on one regression for all players.

The regression is of the cost on the context, the arm and their products. An arm is its identity and its switches. One
that is predicted to cost `gap` more than the best is played with chance 1 / (arms + gamma gap), where

    gamma = gamma_scale x (rewards so far) ** gamma_exponent
"""

import numpy as np

from tipbench.agents.selectors.parts import centred, draw, flag, number
from tipbench.core.errors import require

vowpalwabbit = require("vowpalwabbit", "bandits")


class SquareCB:
    """`learning_rate` and `power_t` are the library's. `centre` takes the running mean off the rewards."""

    def __init__(
        self,
        configurations: np.ndarray,
        n_players: int,
        n_features: int,
        seed: int,
        gamma_scale: float = 100.0,
        gamma_exponent: float = 0.5,
        learning_rate: float = 0.02,
        power_t: float = 0.5,
        centre: bool = True,
    ) -> None:
        self.workspace = vowpalwabbit.Workspace(
            "--cb_explore_adf --squarecb --quadratic ca --quiet",
            gamma_scale=number("gamma_scale", gamma_scale, 1e-6),
            gamma_exponent=number("gamma_exponent", gamma_exponent, 0, 2),
            learning_rate=number("learning_rate", learning_rate, 1e-9, 100),
            power_t=number("power_t", power_t, 0, 1),
        )
        self.centre, self.reward_totals = flag("centre", centre), np.zeros(2)
        self.rng = np.random.default_rng(seed)
        self.context_format = "shared |c" + "".join(f" {feature}:%.6g" for feature in range(n_features))
        self.arm_lines = [
            f"|a arm{arm}" + "".join(f" switch{switch}" for switch in np.flatnonzero(switches))
            for arm, switches in enumerate(configurations)
        ]

    def probabilities(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        chances = np.array([self.workspace.predict([line, *self.arm_lines]) for line in self._lines(contexts)])
        return chances / chances.sum(axis=1, keepdims=True)  # the library's are in single precision

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        return draw(self.probabilities(players, contexts), self.rng)

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        if self.centre:
            rewards = centred(rewards, self.reward_totals)
        for line, arm, reward in zip(self._lines(contexts), arms.tolist(), rewards.tolist(), strict=True):
            # The label is a cost and a chance. SquareCB weights all rows alike, so the chance is 1.
            actions = self.arm_lines.copy()
            actions[arm] = f"0:{-reward:.6g}:1 {actions[arm]}"
            self.workspace.learn([line, *actions])

    def _lines(self, contexts: np.ndarray) -> list[str]:
        return [self.context_format % tuple(row) for row in contexts.tolist()]
