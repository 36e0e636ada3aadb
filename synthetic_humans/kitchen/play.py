"""Playing many games at once, each in a given *style*: a softmax over the moves on offer.

A move's log-odds are its appeal, less `foresight` for each tick that it loses against the best move under the player's
plan, less `care` for each of those ticks that only the tip is to blame for. Waiting lasts until a worker finishes,
and its log-odds fall by `impatience` for each tick of that. Of orders that are at the same stage, the oldest is served.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tipbench.envs.kitchen.quotas import Quota, pack_quotas
from tipbench.envs.kitchen.results import NO_MOVE, Results, in_order
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import try_solve
from tipbench.synthetic_humans.kitchen.softmax import Lookahead, StyleArrays, improvise, retrace, walk


class Intent(NamedTuple):
    """The quotas that a player plans within and always meets. A tip wins over the habit."""

    tip: Quota | None = None
    habit: Quota | None = None
    second_tip: Quota | None = None


class Styles(NamedTuple):
    """One row a player."""

    appeal: np.ndarray  # (players, 2, workers, subtasks): before and after first making that assignment in this game
    foresight: np.ndarray
    care: np.ndarray
    intent: np.ndarray  # an index into `intents`
    intents: Sequence[Intent]
    luck: np.ndarray  # uint64: the same luck and style give the same game
    impatience: float = 0.0


def play_games(scenario: Scenario, styles: Styles, *, record: bool = False) -> Results:
    """One game a player. In a kitchen too large to solve nobody can look ahead, and quotas are met at an even pace."""
    solution = try_solve(scenario)
    results = Results.blank(scenario, len(styles.luck), record or solution is None)
    appeal = np.ascontiguousarray(styles.appeal, np.float32).reshape(len(results), 2, -1)
    foresight, care = np.asarray(styles.foresight, np.float32), np.asarray(styles.care, np.float32)
    arrays = StyleArrays(appeal, foresight, care, np.float32(styles.impatience), styles.luck)
    route = np.full((len(results), 2 * scenario.n_assignments + 1 if record else 0), NO_MOVE, np.int32)
    graph, out = solution.graph.arrays if solution else None, results.arrays
    for index, intent in reversed(list(enumerate(styles.intents))):  # the plan for a high cap serves the lower ones
        players = np.flatnonzero(styles.intent == index)
        if not len(players):
            continue
        tips, habit = [tip for tip in (intent.tip, intent.second_tip) if tip], [intent.habit] if intent.habit else []
        if solution and graph:
            lookahead = Lookahead(graph, solution.plan(*tips, *habit), solution.plan(*habit), scenario.time_limit)
            walk(lookahead, players, arrays, out, route)
        else:
            improvise(scenario.rules, pack_quotas(tips or habit), players, arrays, out)
    if graph and record:
        retrace(scenario.rules, graph, route, results.moves)
    if record:
        results.moves[:] = in_order(results.moves)
    return results
