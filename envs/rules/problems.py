"""A decision problem whose model is known, so that every value can be computed exactly."""

import functools
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from tipbench.core.errors import InputError
from tipbench.core.seeding import digest
from tipbench.envs.rules.episodes import STEP, Episodes

END = -1  # as a next state
MAX_TABLE = 20_000_000  # steps × states × actions
Trait = Literal["skill", "drift", "cut-off"]


class Dynamics(NamedTuple):
    """One entry for each thing that an action may lead to. An action with no entry in a state isn't legal there."""

    state: np.ndarray
    action: np.ndarray
    chance: np.ndarray
    next_state: np.ndarray
    reward: np.ndarray


@dataclass(frozen=True, eq=False)
class Problem:
    name: str
    states: pd.DataFrame  # one row a state, one column a feature
    actions: tuple[str, ...]
    transitions: Dynamics
    start: np.ndarray  # each state's chance
    horizon: int
    reward_noise: float = 0.0  # the standard deviation of what is added to each logged reward
    distractors: tuple[str, ...] = ()  # further logged features, drawn afresh from 0 to 1 at every step
    trait: Trait | None = None  # of the logs that simulated people leave

    def __post_init__(self) -> None:
        if not 0 < self.horizon * len(self.states) * len(self.actions) <= MAX_TABLE:
            raise InputError(f"{self.name}: steps × states × actions must be from 1 to {MAX_TABLE:,}.")
        if not np.allclose(self.by_pair(self.transitions.chance), self.legal) or not np.isclose(self.start.sum(), 1):
            raise InputError(f"{self.name}: the chances of the start, and of each action's outcomes, must add up to 1.")
        if not self.legal.any(axis=1).all():
            raise InputError(f"{self.name}: state {self.legal.any(axis=1).argmin()} has no legal action.")
        labels = [name for name, kind in self.states.dtypes.items() if kind.kind not in "iufb"]
        states = self.states.astype(dict.fromkeys(self.states, float) | dict.fromkeys(labels, "category"))
        object.__setattr__(self, "states", states.reset_index(drop=True))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.states), len(self.actions)

    @functools.cached_property
    def legal(self) -> np.ndarray:
        return self.by_pair(self.transitions.chance) > 0

    @functools.cached_property
    def rewards(self) -> np.ndarray:
        """(states, actions): the mean."""
        return self.by_pair(self.transitions.chance * self.transitions.reward)

    @functools.cached_property
    def moves(self) -> sparse.csr_array:
        """(states × actions, states): the chance of each next state. What a row lacks of 1 ends the episode."""
        going_on = self.transitions.next_state != END
        places = self._pairs[going_on], self.transitions.next_state[going_on]
        return sparse.csr_array((self.transitions.chance[going_on], places), (self.legal.size, len(self.states)))

    @functools.cached_property
    def fingerprint(self) -> str:
        numbers = [np.round(part, 9).tolist() for part in (*self.transitions, self.start)]
        logged = self.reward_noise, self.distractors, *([self.trait] if self.trait else [])
        return digest(self.states.to_dict("list"), self.actions, numbers, self.horizon, *logged)

    def q_values(self, policy: np.ndarray | None = None, discount: float = 1.0) -> np.ndarray:
        """(steps, states, actions), with `policy` afterwards, or else the best play. An illegal action has -inf."""
        q, ahead = np.empty((self.horizon, *self.shape)), np.zeros(len(self.states))
        for step in reversed(range(self.horizon)):
            values = self.rewards + discount * (self.moves @ ahead).reshape(self.shape)
            q[step] = np.where(self.legal, values, -np.inf)
            ahead = q[step].max(axis=1) if policy is None else (policy[step] * values).sum(axis=1)
        return q

    def occupancy(self, policy: np.ndarray) -> np.ndarray:
        """(steps, states): the chance of being there."""
        visits = [self.start]
        for chances in policy[:-1]:
            visits.append((visits[-1][:, None] * chances).ravel() @ self.moves)
        return np.array(visits)

    def value(self, policy: np.ndarray) -> float:
        """The mean total reward of an episode."""
        return float(np.einsum("ts,tsa,sa->", self.occupancy(policy), policy, self.rewards))

    def play(self, policy: np.ndarray, episodes: int | np.ndarray, rng: np.random.Generator) -> Episodes:
        """The log of people whose chances of each action are `policy`: (steps, states, actions).

        `episodes` is their number, or the state in which each starts.
        """
        by_pair = np.argsort(self._pairs, kind="stable")
        ends = np.cumsum(self.transitions.chance[by_pair])  # the legal pairs' outcomes lie end to end, 1 long each
        offsets = (np.cumsum(self.legal) - 1).reshape(self.shape)
        state = episodes if isinstance(episodes, np.ndarray) else rng.choice(len(self.start), episodes, p=self.start)
        playing, rows = np.arange(len(state)), []
        for step, chances in enumerate(policy):
            action = (chances[state] / rng.exponential(size=(len(state), len(self.actions)))).argmax(axis=1)
            drawn = by_pair[np.searchsorted(ends, offsets[state, action] + rng.uniform(1e-7, 1 - 1e-7, len(state)))]
            rows.append((playing, np.full(len(state), step), state, action, self.transitions.reward[drawn]))
            state = self.transitions.next_state[drawn]
            playing, state = playing[state != END], state[state != END]
        episode, *columns = map(np.concatenate, zip(*rows, strict=True))
        steps, state, action, reward = (column[np.argsort(episode, kind="stable")] for column in columns)
        noise = {name: rng.random(len(state)).round(6) for name in self.distractors}
        features = self.states.iloc[state].reset_index(drop=True).assign(**noise, **{STEP: steps.astype(float)})
        reward = reward + self.reward_noise * rng.standard_normal(len(reward))
        return Episodes(features, action, reward, self.actions, legal=None if self.legal.all() else self.legal[state])

    @property
    def _pairs(self) -> np.ndarray:
        return self.transitions.state * len(self.actions) + self.transitions.action

    def by_pair(self, values: np.ndarray) -> np.ndarray:
        """(states, actions): the totals of `values`, which has one for each transition."""
        return np.bincount(self._pairs, values, len(self.states) * len(self.actions)).reshape(self.shape)


def transitions_of(entries: list[tuple[int, int, float, int, float]]) -> Dynamics:
    state, action, chance, next_state, reward = np.array(entries, float).T
    return Dynamics(state.astype(int), action.astype(int), chance, next_state.astype(int), reward)


def dense_transitions(chances: np.ndarray, rewards: np.ndarray) -> Dynamics:
    """From (states, actions, next states) and (states, actions)."""
    state, action, next_state = np.nonzero(chances)
    return Dynamics(state, action, chances[state, action, next_state], next_state, rewards[state, action])
