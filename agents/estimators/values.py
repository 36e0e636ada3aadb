"""Q from an expert's rollouts, played out or learned, and from the solver.

The rules are public and deterministic, so Q(state, action) is minus the ticks to the next decision, less the expert's
ticks from there. Only that last part is learned, and only the part of it that exceeds `Views.work_left`.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pydantic

from tipbench.agents.experts import Expert
from tipbench.agents.experts.decisions import next_decisions, start_states
from tipbench.agents.experts.network import NetworkExpert, batches
from tipbench.agents.experts.rollouts import play_on, ticks_to_go
from tipbench.agents.experts.views import view_states
from tipbench.agents.learning import CHECKED, Arrays, Learner, Training, hash_arrays
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import Solution, solve
from tipbench.envs.kitchen.states import as_blobs, distinct_states

Rollouts = Annotated[int, pydantic.Field(ge=1, le=200_000)]


@dataclass(frozen=True)
class ValueEstimator:
    scenario: Scenario
    ticks_to_go: Callable[[np.ndarray], np.ndarray]  # from states that offer a choice
    training_seconds: float = 0

    def q_values(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        after = next_decisions(self.scenario, states, actions)
        distinct, place = distinct_states(after)
        to_go = np.zeros(len(distinct))
        for rows in batches(self.scenario, len(distinct)):
            to_go[rows] = self.ticks_to_go(distinct[rows]) * (distinct["open"][rows] > 0)
        return -((after["tick"] - states["tick"]) * (states["open"] > 0) + to_go[place])


@pydantic.dataclasses.dataclass(frozen=True, kw_only=True, config=CHECKED)
class RolloutLearner(Learner):
    """A regression from the sorted view's features to the ticks that the expert goes on to waste."""

    rollouts: Rollouts = 4000

    def learn(self, training: Training, features: np.ndarray, waste: np.ndarray) -> Arrays:
        raise NotImplementedError

    def predict(self, model: Arrays, features: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def fit(self, training: Training, expert: Expert) -> ValueEstimator:
        scenario = training.scenario
        played = functools.cache(lambda: expert_rollouts(training, expert, self.rollouts))
        # The cache knows a built-in expert by its weights, and any other by how it plays.
        inner = getattr(expert, "unwrapped", expert)
        identity = hash_arrays(*(inner.layers if isinstance(inner, NetworkExpert) else played()))
        model = self.cached(training, lambda given: self.learn(given, *waste_examples(scenario, *played())), identity)

        def ticks_to_go(states: np.ndarray) -> np.ndarray:
            views = view_states(scenario, states)
            return views.work_left + self.predict(model, views.features)

        return ValueEstimator(scenario, ticks_to_go, float(model["seconds"]))


def expert_rollouts(training: Training, expert: Expert, count: int) -> tuple[np.ndarray, np.ndarray]:
    """States, and the expert's ticks from each. It takes over after random moves, since people stray from its path."""
    scenario, rng = training.scenario, rng_for("rollouts", training.seed)
    starts = start_states(scenario, count, rng)
    ends, games, states = starts["tick"].copy(), [], []
    for step, (playing, before, _, after) in enumerate(play_on(scenario, expert, starts)):
        ends[playing] = after["tick"]
        kept = np.flatnonzero(rng.random(len(playing)) < 3 / (1 + step))  # later states repeat each other
        games.append(playing[kept])
        states.append(as_blobs(before)[kept])
    visited = np.concatenate(states).view(starts.dtype)
    return visited, ends[np.concatenate(games)] - visited["tick"]


def waste_examples(scenario: Scenario, states: np.ndarray, ticks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each different view's features, and the mean ticks that the expert wasted from there."""
    features, _, work_left = view_states(scenario, states)
    rows = features.view((np.void, features.strides[0]))[:, 0]
    _, first, place, repeats = np.unique(rows, return_index=True, return_inverse=True, return_counts=True)
    return features[first], (np.bincount(place, ticks - work_left) / repeats).astype(np.float32)


class SolverQ:
    """`exact`: the solver's Q, which is that of optimal play."""

    def fit(self, training: Training, expert: Expert) -> Solution:
        return solve(training.scenario)


class Rollout:
    """`rollout`: the expert's true Q. Beside it, an estimator's error can be told apart from the expert's."""

    def fit(self, training: Training, expert: Expert) -> ValueEstimator:
        return ValueEstimator(training.scenario, functools.partial(ticks_to_go, training.scenario, expert))
