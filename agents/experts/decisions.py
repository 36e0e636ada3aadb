"""The kitchen as the built-in learners practise it: one step a decision, with no time limit.

Ticks that offer no choice pass by themselves. In the sorted view the reward is minus the ticks that a step *wastes*:
those that pass, less the fall in `Views.work_left`. That is potential-based shaping, which changes no policy's rank.
There, too, a wait usually lasts until a worker finishes. Ending one sooner never helps, and a learner that had to
choose a long wait afresh at every tick would rarely find out what it is worth.
"""

from collections.abc import Sequence

import gymnasium
import numpy as np

from tipbench.agents.experts.views import Views, view_size, view_states
from tipbench.core.jit import kernel
from tipbench.envs.kitchen.graph import WAIT, list_moves, mix, room_for_moves
from tipbench.envs.kitchen.rules import (
    NEXT_TICK,
    act,
    action_of,
    advance,
    is_finished,
    offers_choice,
    start,
    ticks_to_event,
)
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import as_blobs, initial_states, take_states
from tipbench.envs.vector import NativeVectorEnv, Observed, Stepped

LONG_WAITS = 0.7  # their share; the rest last one tick, as in Kitchen-v0, so that the ticks between are learned too


class DecisionEnv(NativeVectorEnv):
    """A share of the games, `midgame`, start after some random moves, so that a learner also meets others' mistakes."""

    def __init__(
        self, scenario: Scenario, num_envs: int, rng: np.random.Generator, *, plain: bool = False, midgame: float = 0
    ) -> None:
        observations = gymnasium.spaces.Box(0, 3, (view_size(scenario, plain),), np.float32)
        super().__init__(num_envs, observations, gymnasium.spaces.Discrete(scenario.n_actions))
        self.scenario, self.rng, self.plain, self.midgame = scenario, rng, plain, midgame
        self.states = initial_states(scenario, num_envs)

    def restart(self, chosen: np.ndarray, seeds: Sequence[int | None] | None) -> Observed:
        as_blobs(self.states)[chosen] = as_blobs(start_states(self.scenario, chosen.sum(), self.rng, self.midgame))
        self.views = view_states(self.scenario, self.states, self.plain)
        return self.views.features, {"action_mask": self.views.masks}

    def advance(self, actions: np.ndarray) -> Stepped:
        before, states, restarting = self.views, self.states, self.states["open"] == 0
        actions = before.actions(actions)
        if not self.plain:
            actions[(actions == NEXT_TICK) & (self.rng.random(self.num_envs) < LONG_WAITS)] = WAIT
        self.states = next_decisions(self.scenario, states, actions)
        if restarting.any():
            self.restart(restarting, None)
        else:
            self.views = view_states(self.scenario, self.states, self.plain)
        rewards = step_rewards(self.states["tick"] - states["tick"], before, self.views, self.plain) * ~restarting
        info = {"action_mask": self.views.masks}
        return self.views.features, rewards, self.states["open"] == 0, np.zeros(self.num_envs, bool), info


def step_rewards(ticks: np.ndarray, before: Views, after: Views, plain: bool = False) -> np.ndarray:
    return (0 if plain else before.work_left - after.work_left) - ticks.astype(np.float32)


def next_decisions(scenario: Scenario, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """The first state after each action (or long WAIT) that offers a choice or ends the game."""
    after = take_states(states, np.arange(len(states)))
    decide(scenario.rules, after, np.ascontiguousarray(actions, np.int64))
    return after


def start_states(scenario: Scenario, count: int, rng: np.random.Generator, midgame: float = 1) -> np.ndarray:
    """Games at their start or, with the chance `midgame`, after a random number of random assignments."""
    states = initial_states(scenario, count)
    lengths = rng.integers(scenario.n_assignments, size=count) * (rng.random(count) < midgame)
    _wander(scenario.rules, states, lengths, rng.integers(2**62, size=count))
    return states


def random_choices(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)


def exploration(done: float) -> float:
    """The chance of a random choice, once this share of the training is done."""
    return max(0.1, 1 - 3 * done)


@kernel
def decide(all_rules: np.ndarray, states: np.ndarray, actions: np.ndarray) -> None:
    rules = all_rules[0]
    for row in range(len(states)):
        state = states[row]
        if actions[row] == WAIT:
            advance(rules, state, ticks_to_event(rules, state))
        else:
            act(rules, state, actions[row])
        while not (is_finished(state) or offers_choice(rules, state)):
            advance(rules, state, ticks_to_event(rules, state))


@kernel
def _wander(all_rules: np.ndarray, states: np.ndarray, lengths: np.ndarray, luck: np.ndarray) -> None:
    rules = all_rules[0]
    moves = room_for_moves(rules)
    action = np.zeros(1, np.int64)
    for row in range(len(states)):
        start(rules, states[row])
        made = draws = 0
        while made < lengths[row]:
            draws += 1
            move = moves[np.int64(mix(luck[row] + draws) >> np.uint64(1)) % list_moves(rules, states[row], moves)]
            action[0] = NEXT_TICK if move[0] == WAIT else action_of(rules, move[0], move[1], move[2])
            decide(all_rules, states[row : row + 1], action)
            made += move[0] != WAIT
