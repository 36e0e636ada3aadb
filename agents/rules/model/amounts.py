"""Amounts: numbers with many values, such as an order's price.

One may drive the reward far more than actions do. What binned regressions miss of that would drown an action's effect,
or be credited to an action that goes with large amounts. So the part that no rule can change is taken off.
"""

import numpy as np

from tipbench.agents.rules.model.log import BinnedLog
from tipbench.agents.rules.model.regression import columns_of
from tipbench.agents.rules.model.selection import choose_terms
from tipbench.envs.rules.episodes import STEP

CLEAR = 6  # standard errors: a slope that is any less clear adds little noise
FEW_VALUES = 24


def owed_to_amounts(log: BinnedLog, rows: np.ndarray) -> np.ndarray:
    """By decision: what amounts that actions don't move pay anyway, and what any amount's place in its bin pays."""
    episodes, owed = log.episodes, np.zeros(len(log.episodes))
    amounts = {
        column: feature.fillna(feature.mean()).to_numpy(float)
        for column, ((name, feature), scale) in enumerate(zip(episodes.features.items(), log.scales, strict=False))
        if scale.centres is not None and scale.size > FEW_VALUES and name != STEP
    }
    if not amounts or episodes.pays_only_at_the_end:
        return owed
    table, usual = np.column_stack(list(amounts.values())), episodes.action == log.commonest_actions(1)[0]
    slopes = _clear_slopes(table[usual], episodes.reward[usual])
    for (column, values), slope in zip(amounts.items(), slopes, strict=True):
        if slope and _is_given(log, rows, column):
            owed += slope * (values - values.mean())
    places = np.column_stack([_centred(values, log.codes[:, column]) for column, values in amounts.items()])
    places[np.abs(places) < 1e-9 * np.abs(table)] = 0  # rounding, where each value has its own bin
    bin_means = table - places
    for action in np.unique(episodes.action):
        taken = episodes.action == action
        slopes = _clear_slopes(np.hstack([places[taken], bin_means[taken]]), (episodes.reward - owed)[taken])
        owed[taken] += places[taken] @ slopes[: len(amounts)]
    return owed


def _is_given(log: BinnedLog, rows: np.ndarray, column: int) -> bool:
    """Whether nothing before foretells it, but the step. It may also last, if no action can prolong an episode."""
    if not len(moves := rows[log.goes_on[rows]]):
        return True
    after = log.codes[moves + 1, column, None].astype(float)  # its rank, which no outlier sways
    causes = set(columns_of(choose_terms(log.scales, log.codes[moves], after, log.causes, [log.by_action])))
    return causes <= {log.step_column, *([column] if log.goes_on[log.shows_next].all() else [])}


def _clear_slopes(columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Of a linear regression, with 0 for each that may be noise."""
    units = np.where(columns.std(axis=0) > 0, columns.std(axis=0), 1)
    columns, target = (columns - columns.mean(axis=0)) / units, target - target.mean()
    inverse = np.linalg.pinv(columns.T @ columns, hermitian=True)
    slopes, freedom = inverse @ (columns.T @ target), len(target) - columns.shape[1] - 1
    squares = ((target - columns @ slopes) ** 2).sum() * inverse.diagonal()
    return np.where((freedom > CLEAR**2) & (slopes**2 * freedom > CLEAR**2 * squares), slopes / units, 0)


def _centred(values: np.ndarray, bins: np.ndarray) -> np.ndarray:
    return values - (np.bincount(bins, values) / np.maximum(np.bincount(bins), 1))[bins]
