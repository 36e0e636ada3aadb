"""Paying an action for what it adds to later rewards, where no feature records it.

Rewards are regressed on the actions of the last few steps, and on the sum of all older ones, beside the state and the
controls. What those explain is moved back to the step that earned it.
"""

import numpy as np
from scipy import special

from tipbench.agents.rules.model.credit import Credit
from tipbench.agents.rules.model.log import BinnedLog
from tipbench.agents.rules.model.regression import Basis, ridge_fit

LAGS = 3  # that have their own effect; older ones share one
MAX_ACTIONS = 4  # the commonest, each against the rest
CHANCE = 1e-4  # of the evidence, were there no such effect


def carry_over(log: BinnedLog, rows: np.ndarray, reward: np.ndarray, so_far: Basis) -> tuple[np.ndarray, Credit] | None:
    """The rewards once moved, and what was paid. None without clear evidence beyond the regression `so_far`."""
    episodes, codes, common = log.episodes, log.codes, log.commonest_actions(min(MAX_ACTIONS, log.n_actions - 1))
    if episodes.horizon < 2:
        return None
    taken = (episodes.action[:, None] == common) * 1.0
    taken -= taken.mean(axis=0)
    before = np.cumsum(taken, axis=0) - taken
    lags = [np.roll(taken, lag, axis=0) * (episodes.step >= lag)[:, None] for lag in range(1, LAGS + 1)]
    earlier = np.hstack([*lags, before - before[episodes.step == 0][episodes.episode] - sum(lags)])

    design, both = so_far.design(codes[rows], rows), np.column_stack([earlier[rows], reward[rows]])
    left = both - both.mean(axis=0)
    left -= design @ ridge_fit(so_far, design, left)
    # Where the states already hold most of what came before, its effect is theirs.
    strengths, directions = np.linalg.eigh(left[:, :-1].T @ left[:, :-1])
    unrecorded = strengths > 0.2 * ((earlier[rows] @ directions) ** 2).sum(axis=0) + 1e-9
    directions, strengths = directions[:, unrecorded], strengths[unrecorded]
    starts = np.flatnonzero(episodes.step[rows] == 0)
    scores = np.add.reduceat(left[:, :-1] @ directions * left[:, -1:], starts)
    total = scores.sum(axis=0)
    if not len(total) or special.chdtrc(len(total), total @ np.linalg.pinv(scores.T @ scores) @ total) > CHANCE:
        return None
    solver = directions / strengths
    effects = solver @ total
    scores = np.add.reduceat(left[:, :-1] @ directions * (left[:, -1] - left[:, :-1] @ effects)[:, None], starts)

    reach = np.bincount(episodes.step) * log.weights
    ahead = np.append(reach, np.zeros(LAGS + 1))
    steps = np.arange(episodes.horizon)
    later = [*(ahead[steps + lag] for lag in range(1, LAGS + 1)), np.cumsum(ahead[::-1])[::-1][steps + LAGS + 1]]
    owed = np.hstack([taken * (times / reach)[episodes.step, None] for times in later])
    by_step = log.by_action.split(log.step_column, log.scales[log.step_column].size)
    paid = Basis(log.scales, codes, {by_step: 1.0})
    table = paid.design(codes)
    by_group = (table.T @ owed) / table.sum(axis=0)[:, None]
    credit = Credit(paid, by_group @ effects, by_group @ solver @ scores.T @ scores @ solver.T @ by_group.T)
    return reward - earlier @ effects + table @ credit.coefficients, credit
