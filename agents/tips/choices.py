"""Games as a series of choices between moves, each described by *cues*: what a person might notice about it.

A choice is made whenever a worker has just finished or been given a job. Waiting lasts until the next worker finishes.
"""

from typing import NamedTuple

import numpy as np

from tipbench.core.jit import borrowing_kernel, inline_kernel, kernel
from tipbench.envs.kitchen.games import Ending, Games
from tipbench.envs.kitchen.graph import WAIT, list_moves, make_move, move_at
from tipbench.envs.kitchen.results import NO_MOVE
from tipbench.envs.kitchen.rules import STATE, advance, assign, is_over, slot_of, start, ticks_to_event
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import Solution

N_CUES = 16
(
    WAITS,
    LENGTH_OF_WAIT,
    WAITS_LATE,  # once every order has opened
    LENGTH_OF_JOB,
    SLOWER,  # than the quickest worker
    SLOWER_THAN_IDLE,  # than the quickest who is idle
    FINISHES_LATER,  # than another worker would
    NEWER_ORDER,
    FIRST_TRY,
    TIMES_DONE,
    TIMES_DONE_SLOWLY,
    BUSIER,  # than others, so far
    JOB_HAS_WAITED,
    AS_LAST_ROUND,  # the same worker
    TICKS_LOST,
    LOSES_TICKS,
) = range(N_CUES)
NOW, TRIAL = range(2)  # a game's state, and a copy to try a move on
_LABEL = np.dtype([("game", "i4"), ("option", "i4"), ("pair", "i4"), ("ticks", "i4"), ("taken", "?")], align=True)


class Choices(NamedTuple):
    """One row a move on offer. Choice c has the rows `first[c] : first[c + 1]`."""

    game: np.ndarray  # one a choice
    first: np.ndarray
    pair: np.ndarray  # worker * subtasks + subtask, or WAIT
    cues: np.ndarray
    taken: np.ndarray  # traces don't order a tick's assignments, so all that are still to come in the tick count


class Workspace(NamedTuple):
    """Room for one game in progress."""

    states: np.ndarray  # NOW and TRIAL
    offered: np.ndarray  # rows of worker, slot and subtask
    cues: np.ndarray  # one row a move on offer
    counts: np.ndarray  # (workers, subtasks)
    jobs: np.ndarray  # each worker's total
    offered_at: np.ndarray  # (orders, subtasks): the tick when the job was first on offer
    logs: np.ndarray  # log(1 + n), looked up for speed


class _Logged(NamedTuple):
    """One row a game."""

    moves: np.ndarray
    abandoned: np.ndarray
    last_round: np.ndarray


class _Rows(NamedTuple):
    """One row a move on offer."""

    labels: np.ndarray
    cues: np.ndarray
    after: np.ndarray  # the state that it leads to, if there is room


def new_workspace(scenario: Scenario) -> Workspace:
    workers, subtasks = scenario.shape
    return Workspace(
        np.zeros(2, STATE),
        np.zeros((scenario.n_actions, 3), np.int8),
        np.zeros((scenario.n_actions, N_CUES), np.float32),
        np.zeros((workers, subtasks), np.int32),
        np.zeros(workers, np.int32),
        np.zeros((scenario.orders, subtasks), np.int32),
        np.log1p(np.arange(scenario.time_limit + 2 * np.max(scenario.times) + 2, dtype=np.float32)),
    )


def rosters(games: Games) -> np.ndarray:
    """int8 (games, orders, subtasks): who was given each job, or NO_MOVE."""
    roster = np.full((len(games), games.scenario.orders, len(games.scenario.subtasks)), NO_MOVE, np.int8)
    made = games.moves["tick"] != NO_MOVE
    roster[made.nonzero()[0], games.moves["order"][made], games.moves["subtask"][made]] = games.moves["worker"][made]
    return roster


def choices_in(games: Games, last_round: np.ndarray, solution: Solution | None, rng: np.random.Generator) -> Choices:
    """Every choice between two or more moves. `last_round` holds a roster a game. With no solution, no tick is lost."""
    scenario = games.scenario
    shuffled = np.lexsort((rng.random(games.moves.shape), games.moves["tick"].astype(np.uint32)))
    moves, abandoned = np.take_along_axis(games.moves, shuffled, axis=1), games.outcome >= Ending.DROPPED_OUT
    logged, rows = _Logged(moves, abandoned, last_round), 0
    for _ in range(2):  # count the rows, and then fill them
        labels, cues = np.zeros(rows, _LABEL), np.zeros((rows, N_CUES), np.float32)
        after = np.zeros(rows if solution else 0, STATE)
        rows = _list_choices(scenario.rules, logged, new_workspace(scenario), _Rows(labels, cues, after))
    option = labels["option"]
    first = np.flatnonzero(option == 0)
    if solution and rows:
        to_go = labels["ticks"] + solution.ticks_to_go(after)
        cues[:, TICKS_LOST] = to_go - np.minimum.reduceat(to_go, first)[np.cumsum(option == 0) - 1]
        cues[:, LOSES_TICKS] = cues[:, TICKS_LOST] > 0
    return Choices(labels["game"][first], np.append(first, rows), labels["pair"], cues, labels["taken"].copy())


@borrowing_kernel
def describe(rules: np.void, state: np.void, last_round: np.ndarray, options: int, workspace: Workspace) -> None:
    """Write the cues of the moves on offer. Those that need a look ahead are left at 0."""
    _, offered, cues, counts, jobs, offered_at, logs = workspace
    for option in range(options):
        worker, slot, subtask = move_at(offered, option)
        for cue in range(N_CUES):
            cues[option, cue] = 0
        if worker == WAIT:
            cues[option, WAITS] = 1
            cues[option, LENGTH_OF_WAIT] = logs[ticks_to_event(rules, state)] - 1
            cues[option, WAITS_LATE] = state["opened"] == rules["orders"]
            continue
        own, order, done = rules["times"][worker, subtask], state["order"][slot], counts[worker, subtask]
        quickest, quickest_idle, soonest, least_used = own, own, own, jobs[worker]
        for other in range(rules["workers"]):
            theirs = rules["times"][other, subtask]
            quickest, soonest = min(quickest, theirs), min(soonest, theirs + state["busy_for"][other])
            if state["busy_for"][other] == 0:
                quickest_idle, least_used = min(quickest_idle, theirs), min(least_used, jobs[other])
        cues[option, LENGTH_OF_JOB] = logs[quickest] - 1
        cues[option, SLOWER] = 2 * (logs[own] - logs[quickest])
        cues[option, SLOWER_THAN_IDLE] = 2 * (logs[own] - logs[quickest_idle])
        cues[option, FINISHES_LATER] = 2 * (logs[own] - logs[soonest])
        cues[option, NEWER_ORDER] = min(slot, 3)
        cues[option, FIRST_TRY] = done == 0
        cues[option, TIMES_DONE] = 2 * done / rules["orders"]
        cues[option, TIMES_DONE_SLOWLY] = cues[option, TIMES_DONE] * cues[option, SLOWER]
        cues[option, BUSIER] = jobs[worker] > least_used
        if offered_at[order, subtask] == NO_MOVE:
            offered_at[order, subtask] = state["tick"]
        cues[option, JOB_HAS_WAITED] = logs[state["tick"] - offered_at[order, subtask]]
        usual = last_round[order, subtask]
        if usual != NO_MOVE:
            cues[option, AS_LAST_ROUND] = 1 if usual == worker else -1


@inline_kernel
def begin(rules: np.void, workspace: Workspace) -> None:
    start(rules, workspace.states[NOW])
    workspace.counts.fill(0)
    workspace.jobs.fill(0)
    workspace.offered_at.fill(NO_MOVE)


@kernel
def _list_choices(all_rules: np.ndarray, logged: _Logged, workspace: Workspace, rows: _Rows) -> int:
    """Count the rows, and write them if there is room. A delay that ends before the next event isn't a choice."""
    (moves, abandoned, last_round), (labels, cues, after) = logged, rows
    rules, states, offered, row = all_rules[0], workspace.states, workspace.offered, 0
    state = states[NOW]
    for game in range(len(moves)):
        begin(rules, workspace)
        made = 0
        while not is_over(rules, state):
            has_move = made < moves.shape[1] and moves[game, made]["tick"] != NO_MOVE
            due, gap = moves[game, made]["tick"] if has_move else rules["time_limit"], ticks_to_event(rules, state)
            waits = gap > 0 and due >= state["tick"] + gap
            if not has_move and (abandoned[game] or not waits):
                break
            if not waits:
                advance(rules, state, due - state["tick"])
            options = list_moves(rules, state, offered)
            if options > 1 and len(labels):
                describe(rules, state, last_round[game], options, workspace)
                for option in range(options):
                    worker, slot, subtask = move_at(offered, option)
                    taken, later = waits and worker == WAIT, made
                    while not waits and later < moves.shape[1] and moves[game, later]["tick"] == due:
                        move = moves[game, later]
                        if move["worker"] == worker and move["subtask"] == subtask:
                            taken = _alike(state, slot, slot_of(state, move["order"]))
                        later += 1
                    states[TRIAL] = state
                    label = labels[row + option]
                    label["game"], label["option"], label["taken"] = game, option, taken
                    label["pair"], label["ticks"] = make_move(rules, states[TRIAL], worker, slot, subtask)
                    for cue in range(N_CUES):
                        cues[row + option, cue] = workspace.cues[option, cue]
                    if len(after):
                        after[row + option] = states[TRIAL]
            row += options * (options > 1)
            if waits:
                advance(rules, state, gap)
            else:
                move, made = moves[game, made], made + 1
                assign(rules, state, move["worker"], slot_of(state, move["order"]), move["subtask"])
                workspace.counts[move["worker"], move["subtask"]] += 1
                workspace.jobs[move["worker"]] += 1
    return row


@inline_kernel
def _alike(state: np.void, slot: int, other: int) -> bool:
    return state["done"][slot] == state["done"][other] and state["available"][slot] == state["available"][other]
