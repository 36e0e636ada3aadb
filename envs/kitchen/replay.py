"""Replaying recorded moves through the rules: to check them, and to get every step."""

from typing import NamedTuple

import numpy as np

from tipbench.core.errors import InputError
from tipbench.core.frozen import frozen
from tipbench.core.jit import kernel
from tipbench.envs.kitchen.game import Game
from tipbench.envs.kitchen.games import Ending, Games
from tipbench.envs.kitchen.results import NO_MOVE, ResultArrays, Results
from tipbench.envs.kitchen.rules import (
    NEXT_TICK,
    STATE,
    action_of,
    advance,
    assign,
    can_assign,
    is_over,
    offers_choice,
    slot_of,
    start,
    ticks_to_event,
)
from tipbench.envs.kitchen.scenario import Scenario


class ImpossibleMoveError(InputError):
    """`move` of `game`, both counted from 0, breaks the rules."""

    game: int
    move: int


class Steps(NamedTuple):
    """Games as Kitchen-v0 would step through them, one row a step. Within a tick, assignments go by worker."""

    game: np.ndarray  # the game's row
    states: np.ndarray  # before the action
    actions: np.ndarray
    final_states: np.ndarray  # one a game


def check_moves(scenario: Scenario, moves: np.ndarray, abandoned: np.ndarray | None = None) -> Results:
    """Replay MOVE (games, assignments). An abandoned game stops at its last move; the others run to their end."""
    abandoned = np.zeros(len(moves), bool) if abandoned is None else abandoned
    results, steps = _run(scenario, moves, abandoned, game=np.zeros(0, np.int64))
    made = results.counts.sum(axis=(1, 2))
    stuck = np.flatnonzero(made < (moves["tick"] != NO_MOVE).sum(axis=1))
    if len(stuck):
        raise _explain(scenario, moves, steps.final_states, int(stuck[0]), int(made[stuck[0]]))
    return results


def replay_steps(games: Games) -> Steps:
    """Every step, at about 0.3 kB each: take a few thousand games at a time from a very large cohort."""
    abandoned = games.outcome >= Ending.DROPPED_OUT
    waits = np.where(abandoned, games.moves["tick"].max(axis=1, initial=0), games.ticks)
    lengths = waits + games.counts.sum(axis=(1, 2))
    _, steps = _run(games.scenario, games.moves, abandoned, np.repeat(np.arange(len(games)), lengths))
    return steps


def counts_before(scenario: Scenario, steps: Steps) -> np.ndarray:
    """(steps, workers, subtasks): the jobs given out in that game before each step."""
    given, rows = np.zeros((len(steps.game), *scenario.shape), np.int32), np.flatnonzero(steps.actions != NEXT_TICK)
    workers, _, subtasks = np.unravel_index(steps.actions[rows] - 1, scenario.action_shape)
    given[rows, workers, subtasks] = 1
    before = given.cumsum(axis=0, dtype=np.int32) - given
    return before - before[np.searchsorted(steps.game, steps.game)]


def _run(scenario: Scenario, moves: np.ndarray, abandoned: np.ndarray, game: np.ndarray) -> tuple[Results, Steps]:
    """`game` says which game each step will belong to, and is empty if the steps aren't wanted."""
    blank, ends = Results.blank(scenario, len(moves), record=False), np.zeros(len(moves), STATE)
    steps = Steps(game, np.zeros(len(game), STATE), np.zeros(len(game), np.int64), ends)
    read_only = frozen(np.ascontiguousarray(moves))  # one compiled version serves both kinds of array
    _replay(scenario.rules, abandoned.copy(), blank.arrays._replace(moves=read_only), steps)
    finished = ends["open"] == 0
    ticks = np.where(finished, ends["tick"], scenario.time_limit).astype(np.int32)
    return Results(scenario, ticks, finished, blank.counts, blank.left_idle, moves), steps


def _explain(scenario: Scenario, moves: np.ndarray, ends: np.ndarray, game: int, move: int) -> ImpossibleMoveError:
    tick, worker, order, subtask = moves[game, move].tolist()
    position = Game(scenario, ends[game : game + 1])
    cause = f"the game ended at tick {position.tick}"
    if not position.over:
        cause = position.objection(scenario.workers[worker], order + 1, scenario.subtasks[subtask]) or "out of order"
    error = ImpossibleMoveError(
        f"{scenario.workers[worker]} can't {scenario.subtasks[subtask]} order {order + 1} at tick {tick}: {cause}."
    )
    error.game, error.move = game, move
    return error


@kernel
def _replay(all_rules: np.ndarray, abandoned: np.ndarray, out: ResultArrays, steps: Steps) -> None:
    """Play each game until it ends or a move is illegal. Steps are written where there is room for them."""
    moves, counts, left_idle, (_, states, actions, ends) = out.moves, out.counts, out.left_idle, steps
    rules, step, keep_steps = all_rules[0], 0, len(actions) > 0
    for game in range(len(moves)):
        state, made = ends[game], 0
        start(rules, state)
        while not is_over(rules, state):
            has_move = made < moves.shape[1] and moves[game, made]["tick"] != NO_MOVE
            if abandoned[game] and not has_move:
                break
            due = min(moves[game, made]["tick"], rules["time_limit"]) if has_move else rules["time_limit"]
            if keep_steps:
                states[step], actions[step] = state, NEXT_TICK
            if state["tick"] < due:
                left_idle[game] |= offers_choice(rules, state)
                gap = 1 if keep_steps else due - state["tick"]
                advance(rules, state, min(gap, ticks_to_event(rules, state) or gap))
            else:
                worker, subtask = moves[game, made]["worker"], moves[game, made]["subtask"]
                slot = slot_of(state, moves[game, made]["order"])
                if state["tick"] > due or slot < 0 or not can_assign(state, worker, slot, subtask):
                    break
                if keep_steps:
                    actions[step] = action_of(rules, worker, slot, subtask)
                assign(rules, state, worker, slot, subtask)
                counts[game, worker, subtask] += 1
                made += 1
            step += 1
