"""A ridge regression of a log's rewards on the context, the arm, and each switch times the context."""

from dataclasses import dataclass

import numpy as np

ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class RewardModel:
    """Each arm's expected reward is linear in the context."""

    intercepts: np.ndarray  # (arms,)
    slopes: np.ndarray  # (features, arms)

    def predict(self, contexts: np.ndarray) -> np.ndarray:
        """float (n, arms)."""
        return self.intercepts + contexts @ self.slopes


def centre_and_spread(contexts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's. A constant one's spread is infinite, so that it standardises to 0."""
    centre, spread = contexts.mean(axis=0), contexts.std(axis=0)
    return centre, np.where(spread > 1e-12 * np.abs(centre), spread, np.inf)


def fit_reward_model(
    configurations: np.ndarray,
    contexts: np.ndarray,
    arms: np.ndarray,
    rewards: np.ndarray,
    switch_ridge: float = 10.0,
    arm_ridge: float = 100.0,
    interaction_ridge: float = 1000.0,
) -> RewardModel:
    """The ridges apply to standardised features."""
    centre, spread = centre_and_spread(contexts)
    switches = np.column_stack([np.ones(len(configurations)), configurations - configurations.mean(axis=0)])
    # A weight for each (1 or switch) x (1 or feature), and then one for each arm.
    ridges = np.full((switches.shape[1], 1 + len(centre)), interaction_ridge)
    ridges[0], ridges[:, 0], ridges[0, 0] = 30.0, switch_ridge, 1e-6
    gram = np.diag(np.concatenate([ridges.ravel(), np.full(len(switches), arm_ridge)]))
    moments = np.zeros(len(gram))
    for start in range(0, len(arms), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        features = np.column_stack([np.ones(len(arms[rows])), (contexts[rows] - centre) / spread])
        products = (switches[arms[rows], :, None] * features[:, None]).reshape(len(features), -1)
        design = np.hstack([products, arms[rows, None] == np.arange(len(switches))])
        gram += design.T @ design
        moments += design.T @ rewards[rows]
    shared, own = np.split(np.linalg.solve(gram, moments), [ridges.size])
    by_arm = switches @ shared.reshape(ridges.shape)
    slopes = by_arm[:, 1:] / spread
    return RewardModel(by_arm[:, 0] + own - slopes @ centre, slopes.T)
