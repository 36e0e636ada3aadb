"""Having any expert play, and `exact`, the expert that the solver gives."""

from collections.abc import Iterator

import numpy as np

from tipbench.agents.experts import Expert
from tipbench.agents.experts.decisions import next_decisions, random_choices
from tipbench.agents.learning import Training
from tipbench.envs.kitchen.cohorts import Cohort, Round
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.replay import check_moves
from tipbench.envs.kitchen.results import in_order, no_moves
from tipbench.envs.kitchen.rules import NEXT_TICK
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import solve
from tipbench.envs.kitchen.states import initial_states, take_states

Step = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # the games still playing, states, actions, next states


def choose(expert: Expert, states: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
    """One action a state. Ties go to the first assignment or, with `rng`, to any."""
    best = expert.best_actions(states)
    if rng:
        return random_choices(best, rng)
    return (np.roll(best, -1, axis=1).argmax(axis=1) + 1) % best.shape[1]


def play_on(
    scenario: Scenario, expert: Expert, states: np.ndarray, rng: np.random.Generator | None = None
) -> Iterator[Step]:
    """Each decision from `states` to the end, whatever the time limit. An expert that stalls is stopped in the end."""
    games, deadlines = np.arange(len(states)), states["tick"] + longest_game(scenario)
    while (playing := np.flatnonzero((states["open"] > 0) & (states["tick"] < deadlines[games]))).size:
        games, before = games[playing], take_states(states, playing)
        actions = choose(expert, before, rng)
        states = next_decisions(scenario, before, actions)
        yield games, before, actions, states


def ticks_to_go(scenario: Scenario, expert: Expert, states: np.ndarray) -> np.ndarray:
    """How long the expert takes from each state."""
    ends = states["tick"].copy()
    for games, _, _, after in play_on(scenario, expert, states):
        ends[games] = after["tick"]
    return ends - states["tick"]


def longest_game(scenario: Scenario) -> int:
    """No game in which someone is always at work lasts longer."""
    return int(scenario.n_assignments * scenario.rules["longest_job"][0])


def expert_game(scenario: Scenario, expert: Expert, count: int = 1, rng: np.random.Generator | None = None) -> Games:
    """The expert's game, cut off at the time limit like anyone's. Several differ only if `rng` breaks their ties."""
    moves, made = no_moves(count, scenario.n_assignments), np.zeros(count, int)
    for games, states, actions, _ in play_on(scenario, expert, initial_states(scenario, count), rng):
        rows = np.flatnonzero((actions != NEXT_TICK) & (states["tick"] < scenario.time_limit))
        worker, slot, subtask = np.unravel_index(actions[rows] - 1, scenario.action_shape)
        move = states["tick"][rows], worker, states["order"][rows, slot], subtask
        for name, values in zip(("tick", "worker", "order", "subtask"), move, strict=True):
            moves[name][games[rows], made[games[rows]]] = values
        made[games[rows]] += 1
    return Cohort([Round(scenario)], [check_moves(scenario, in_order(moves))]).games()[0]


class Exact:
    def fit(self, training: Training) -> "ExactExpert":
        return ExactExpert(training.scenario)


class ExactExpert:
    def __init__(self, scenario: Scenario) -> None:
        self.solution = solve(scenario)

    def best_actions(self, states: np.ndarray) -> np.ndarray:
        values = self.solution.action_values(states)
        return values == values.max(axis=1, keepdims=True)
