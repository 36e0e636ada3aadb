"""Following rules forward with a Q from outside the log.

If Q is right, what a person earns is the best play's value plus each decision's advantage, Q less the best action's.
So advantages can stand in for rewards. They have no noise, and are known even for actions that nobody took. The log
still says where actions lead, and how people go on from there.
"""

import copy

import numpy as np

from tipbench.agents.rules.model.climbing import Choice, RuleSpace
from tipbench.agents.rules.model.fitted import FittedModel
from tipbench.agents.rules.model.log import BinnedLog
from tipbench.agents.rules.model.regression import columns_of
from tipbench.agents.rules.model.selection import choose_terms


def advantages_of(q: np.ndarray) -> np.ndarray:
    """(decisions, actions), with 0 for an illegal action."""
    return np.where(np.isfinite(q), q - q.max(axis=1, keepdims=True), 0)


def features_of(q: np.ndarray, log: BinnedLog) -> list[int]:
    """Those that Q's advantages depend on."""
    return columns_of(choose_terms(log.scales, log.codes, advantages_of(q), range(log.n_features)))


def guided_by(model: FittedModel, q: np.ndarray, *, only_tried: bool = False) -> FittedModel:
    """The model with Q's advantages as its rewards."""
    form, guided = model.form, copy.copy(model)
    places, cells = form.log.episodes.step * len(form.cells) + form.cell, len(form.cells)
    sums, counts = (
        np.stack([np.bincount(places, each, form.log.horizon * cells).reshape(-1, cells) for each in values.T], axis=1)
        for values in (advantages_of(q), np.isfinite(q))
    )
    at_any_step = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    guided.rewards = np.where(counts > 0, sums / np.maximum(counts, 1), at_any_step)
    guided.tried, guided.doubt = model.tried if only_tried else form.legal.T > 0, np.zeros(model.shape)
    guided.reward_noise = 0
    vars(guided).pop("variance", None)
    guided.evaluate()
    return guided


def guided_gains(guided: FittedModel, space: RuleSpace, choices: list[Choice], q: np.ndarray) -> np.ndarray:
    """(episodes, rules): each rule's gain along each episode's own steps."""
    form, episodes, advantages = guided.form, guided.form.log.episodes, advantages_of(q)
    rows, asked = np.arange(len(episodes)), np.array([choice.action for choice in choices])
    gains = advantages[:, asked] - advantages[rows, episodes.action, None]
    for backup in guided.backward(space.advice(choices)):
        now, later = np.flatnonzero(episodes.step == backup.step), backup.q - guided.rewards[backup.step][..., None]
        gains[now] += later[asked, form.cell[now, None], np.arange(len(asked))]
        gains[now] -= later[episodes.action[now], form.cell[now]]
    gains *= np.column_stack([space.holds(choice, rows) for choice in choices]) * guided.tried[asked].T[form.cell]
    weights = form.log.weights[episodes.step]
    gains = episodes.totals(space.compliance * weights[:, None] * gains)
    # No rule can win back more than people lose.
    lost, means = -weights @ advantages[rows, episodes.action] / episodes.count, gains.mean(axis=0)
    return gains - np.maximum(means - lost, 0)
