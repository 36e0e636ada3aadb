"""LinUCB (Li et al., 2010): a ridge regression for each arm, and the arm with the highest upper bound.

With A = ridge I + sum of x x' and b = sum of reward x over an arm's rows, where x is the context and a 1:

    score = x' A^-1 b + alpha sqrt(x' A^-1 x)
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from tipbench.agents.selectors.parts import Maximiser, centred, flag, number
from tipbench.core.jit import kernel


class Regressions(NamedTuple):
    """One for each model and arm, with the settings that the kernels read."""

    tried: np.ndarray
    weights: np.ndarray
    inverses: np.ndarray
    alpha: float
    ridge: float
    ucb_from_empty: bool
    exact_from_empty: bool
    context_scale: float
    per_player: bool


class LinUCB(Maximiser):
    """Feng and Boyd-Graber's selector: a model for each player. The defaults are their code's.

    An untried arm scores 0 unless `ucb_from_empty`, as in contextualbandits. So with rewards that are never negative,
    a player tends to keep the arm that was first drawn for them. Even then that library leaves the 1 out of an untried
    arm's x, and `exact_from_empty` puts it back. A `context_scale` under 1 shrinks the context's weights more than the
    intercept, and `centre` takes the running mean off the rewards.
    """

    def __init__(
        self,
        configurations: np.ndarray,
        n_players: int,
        n_features: int,
        seed: int,
        alpha: float = 0.1,
        ridge: float = 1.0,
        ucb_from_empty: bool = False,
        context_scale: float = 1.0,
        centre: bool = False,
        per_player: bool = True,
        exact_from_empty: bool = False,
    ) -> None:
        self.centre = flag("centre", centre)
        self.reward_totals = np.zeros(2)
        self.rng = np.random.default_rng(seed)
        models, width = (n_players if flag("per_player", per_player) else 1, len(configurations)), n_features + 1
        self.tried = np.zeros(models, dtype=bool)
        self.weights = np.zeros((*models, width))  # A^-1 b
        self.inverses = np.zeros((*models, width, width))  # A^-1, filled at first use so that spare capacity is free
        self.regressions = Regressions(
            self.tried,
            self.weights,
            self.inverses,
            alpha=number("alpha", alpha),
            ridge=number("ridge", ridge, 1e-6),
            ucb_from_empty=flag("ucb_from_empty", ucb_from_empty),
            exact_from_empty=flag("exact_from_empty", exact_from_empty),
            context_scale=number("context_scale", context_scale),
            per_player=bool(per_player),
        )

    def scores(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        return _upper_bounds(self.regressions, players, contexts)

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        if self.centre:
            rewards = centred(rewards, self.reward_totals)
        _learn(self.regressions, players, contexts, arms, rewards)


_ExactLinUCB = partial(LinUCB, ucb_from_empty=True, exact_from_empty=True, centre=True)
TunedLinUCB = partial(_ExactLinUCB, alpha=0.044, ridge=2.1, context_scale=0.025)
SharedLinUCB = partial(_ExactLinUCB, alpha=0.023, ridge=0.18, context_scale=0.12, per_player=False)
RetunedSharedLinUCB = partial(SharedLinUCB, alpha=0.5, ridge=1, context_scale=1)


@kernel
def _upper_bounds(regressions: Regressions, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    tried, weights, inverses, alpha, ridge, ucb_from_empty, exact_from_empty, context_scale, per_player = regressions
    n_arms, width = weights.shape[1:]
    scores = np.empty((len(players), n_arms))
    x = np.ones(width)
    for row, player in enumerate(players * per_player):
        length = 1.0 if exact_from_empty else 0.0
        for i in range(width - 1):
            x[i] = contexts[row, i] * context_scale
            length += x[i] * x[i]
        untried_score = alpha * np.sqrt(length / ridge) if ucb_from_empty else 0.0
        # contextualbandits gives a new player any arm, and after that breaks ties at 0 towards the first.
        first_untried_only = not ucb_from_empty and tried[player].any()
        for arm in range(n_arms):
            if not tried[player, arm]:
                scores[row, arm] = untried_score
                if first_untried_only:
                    untried_score = -np.inf
                continue
            mean = variance = 0.0
            for i in range(width):
                below = 0.0  # A^-1 is symmetric, so half of it is enough
                for j in range(i):
                    below += inverses[player, arm, i, j] * x[j]
                variance += x[i] * (2 * below + inverses[player, arm, i, i] * x[i])
                mean += weights[player, arm, i] * x[i]
            scores[row, arm] = mean + alpha * np.sqrt(max(variance, 0.0))
    return scores


@kernel
def _learn(
    regressions: Regressions, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray
) -> None:
    """The Sherman-Morrison update, a row at a time."""
    tried, weights, inverses, ridge = regressions.tried, regressions.weights, regressions.inverses, regressions.ridge
    context_scale, per_player = regressions.context_scale, regressions.per_player
    width = weights.shape[2]
    x, gain = np.ones(width), np.empty(width)
    for row, player in enumerate(players * per_player):
        arm = arms[row]
        inverse, weight = inverses[player, arm], weights[player, arm]
        if not tried[player, arm]:
            tried[player, arm] = True
            for i in range(width):
                inverse[i, i] = 1 / ridge
        for i in range(width - 1):
            x[i] = contexts[row, i] * context_scale
        scale, error = 1.0, rewards[row]
        for i in range(width):
            total = 0.0
            for j in range(width):
                total += inverse[i, j] * x[j]
            gain[i] = total
            scale += total * x[i]
            error -= weight[i] * x[i]
        for i in range(width):
            step = gain[i] / scale
            weight[i] += step * error
            for j in range(width):
                inverse[i, j] -= step * gain[j]
