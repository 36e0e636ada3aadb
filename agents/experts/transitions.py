"""Logged games as the offline learners take them: each different decision once, in the sorted view."""

from typing import NamedTuple

import numpy as np

from tipbench.agents.experts.decisions import next_decisions, step_rewards
from tipbench.agents.experts.views import NOT_OFFERED, view_states
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.graph import WAIT
from tipbench.envs.kitchen.replay import Steps, replay_steps
from tipbench.envs.kitchen.rules import NEXT_TICK
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import take_states

STEPS_AT_ONCE = 2**16


class Transitions(NamedTuple):
    features: np.ndarray
    choices: np.ndarray
    rewards: np.ndarray  # as in DecisionEnv
    next_features: np.ndarray
    finished: np.ndarray
    repeats: np.ndarray  # how often each was logged
    next_states: np.ndarray


def logged_transitions(games: Games) -> Transitions:
    size = max(1, STEPS_AT_ONCE // (games.scenario.n_assignments + int(games.ticks.mean())))
    parts = []
    for first in range(0, len(games), size):
        steps = replay_steps(games.take(slice(first, first + size)))
        parts.append(transitions_of(games.scenario, steps.states, steps.actions, _long_waits(steps)))
    return _distinct(Transitions(*map(np.concatenate, zip(*parts, strict=True))))


def transitions_of(
    scenario: Scenario, states: np.ndarray, actions: np.ndarray, long_waits: np.ndarray | bool = False
) -> Transitions:
    """Steps of Kitchen-v0, less the waits that offered no choice and those while nobody works."""
    views = view_states(scenario, states)
    choices = views.choice_of[np.arange(len(states)), actions]
    rows = np.flatnonzero((choices != NOT_OFFERED) & views.masks[:, 1:].any(axis=1))
    states, views = take_states(states, rows), type(views)(*(part[rows] for part in views))
    after = next_decisions(scenario, states, np.where(long_waits, WAIT, actions)[rows])
    next_views = view_states(scenario, after)
    rewards = step_rewards(after["tick"] - states["tick"], views, next_views)
    finished, repeats = after["open"] == 0, np.ones(len(rows))
    return _distinct(Transitions(views.features, choices[rows], rewards, next_views.features, finished, repeats, after))


def _long_waits(steps: Steps) -> np.ndarray:
    """Which waits went on until a worker finished. Taken as one step, their value travels back in one update."""
    busy, places = steps.states["busy_for"].astype(int), np.arange(len(steps.actions))
    to_event = np.where(busy > 0, busy, np.inf).min(axis=1)
    next_assignment = np.minimum.accumulate(np.where(steps.actions == NEXT_TICK, len(places), places)[::-1])[::-1]
    return np.minimum(next_assignment, np.searchsorted(steps.game, steps.game, "right")) - places >= to_event


def _distinct(transitions: Transitions) -> Transitions:
    rows = np.column_stack([transitions.features, transitions.choices.astype(np.float32)])
    _, first, place = np.unique(rows.view((np.void, 4 * rows.shape[1]))[:, 0], return_index=True, return_inverse=True)
    return Transitions(*(part[first] for part in transitions))._replace(repeats=np.bincount(place, transitions.repeats))
