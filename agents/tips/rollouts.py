"""Playing out people who weigh cues, in a kitchen of any size. They are sure to meet a count tip."""

from typing import NamedTuple

import numpy as np

from tipbench.agents.tips.choices import (
    LOSES_TICKS,
    N_CUES,
    NOW,
    TICKS_LOST,
    TRIAL,
    WAITS,
    Workspace,
    begin,
    describe,
    new_workspace,
)
from tipbench.core.frozen import frozen
from tipbench.core.jit import borrowing_kernel
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.graph import (
    EDGE,
    NODE,
    SLOT,
    SUBTASK,
    WAIT,
    WORKER,
    GraphArrays,
    list_moves,
    make_move,
    mix,
    move_at,
    state_key,
)
from tipbench.envs.kitchen.quotas import breaks_quota, has_quota, is_behind, pack_quotas
from tipbench.envs.kitchen.rules import NEXT_TICK, action_of, is_over
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import Solution
from tipbench.envs.kitchen.tips import CountTip, GeneralTip, Tip

# How a player goes about meeting a count, each in log-odds. With all at 0, they give way only when they must.
MANNER = np.dtype(
    [
        ("eagerness", "f4"),  # for the assignment that the tip names
        ("pacing", "f4"),  # for spreading those assignments evenly over the orders
        ("planning", "f4"),  # against each tick that a move adds to the cost of meeting the tip
        ("focus", "f4"),  # against each tick that a move loses, in choices where the tip changes what is best
    ]
)
# A general tip has no count to meet. It moves these weights, in one of these ways, which are assumed equally common.
GENERAL_MANNERS: dict[GeneralTip, list[dict[int, float]]] = {
    GeneralTip.KEEP_BUSY: [{WAITS: -20}, {WAITS: -4}],  # never waits, or rarely
    GeneralTip.LEAVE_IDLE: [{WAITS: 1}, {TICKS_LOST: -0.5}],  # waits more often, or thinks about when to
}
_GUMBEL = frozen(rng_for("gumbel noise").gumbel(size=2**12).astype(np.float32))


class ModelPlayers(NamedTuple):
    """One row a game. The same luck gives the same noise to the same move, whatever the tip."""

    weights: np.ndarray  # float32: a move's log-odds are its cues times the first N_CUES, plus the one for its pair
    last_round: np.ndarray  # a roster
    manner: np.ndarray
    luck: np.ndarray  # int64


class _Shared(NamedTuple):
    """What all the games have in common."""

    quotas: np.ndarray  # the tip's, or none
    graph: GraphArrays  # empty, if nobody looks ahead
    to_go: np.ndarray  # by node, and by how much of the tip's count is left
    gumbel: np.ndarray
    edge_of: np.ndarray  # room for a number for each move on offer
    tip_cost: np.ndarray  # likewise


def roll_out(scenario: Scenario, solution: Solution | None, players: ModelPlayers, tip: Tip | None) -> np.ndarray:
    """Each game's ticks. With no solution, nobody looks ahead."""
    quotas = [tip.quota(scenario)] if isinstance(tip, CountTip) else []
    if isinstance(tip, GeneralTip):
        players = players._replace(weights=players.weights.copy())
        for number, manner in enumerate(GENERAL_MANNERS[tip]):
            for cue, change in manner.items():
                players.weights[players.luck % len(GENERAL_MANNERS[tip]) == number, cue] += change
    if solution:
        graph, to_go = solution.graph.arrays, solution.plan(*quotas).ticks_to_go
    else:
        graph, to_go = frozen((GraphArrays(np.zeros(0, NODE), np.zeros(0, EDGE), 0), np.zeros((0, 0), np.int16)))
    shared = _Shared(pack_quotas(quotas), graph, to_go, _GUMBEL, *np.zeros((2, scenario.n_actions), np.int64))
    ticks = np.zeros(len(players.luck), np.int64)
    _roll_out(scenario.rules, players, shared, new_workspace(scenario), ticks)
    return ticks


@borrowing_kernel
def _edge_of(rules: np.void, states: np.ndarray, move: tuple[int, int, int], graph: GraphArrays, node: int) -> int:
    """The graph's edge for a move from `states[NOW]`. Only where two edges share a pair must the move be tried."""
    (worker, slot, subtask), nodes, edges = move, graph.nodes, graph.edges
    pair, found, matches = WAIT if worker == WAIT else worker * rules["subtasks"] + subtask, 0, 0
    for index in range(nodes[node]["first_edge"], nodes[node + 1]["first_edge"]):
        if edges[index]["pair"] == pair:
            found, matches = index, matches + 1
    if matches > 1:
        states[TRIAL] = states[NOW]
        make_move(rules, states[TRIAL], worker, slot, subtask)
        key = state_key(rules, states[TRIAL])
        while nodes[edges[found]["target"]]["key"] != key:
            found -= 1
    return found


@borrowing_kernel
def _roll_out(
    all_rules: np.ndarray, players: ModelPlayers, shared: _Shared, workspace: Workspace, ticks: np.ndarray
) -> None:
    (weights, last_round, manners, luck), (quotas, graph, to_go, gumbel, edge_of, tip_cost) = players, shared
    states, offered, cues, counts = workspace.states, workspace.offered, workspace.cues, workspace.counts
    rules, state, nodes, edges, sees_ahead = all_rules[0], states[NOW], graph.nodes, graph.edges, len(graph.nodes) > 0
    for game in range(len(ticks)):
        begin(rules, workspace)
        manner, node, made = manners[game], graph.root, 0
        owed = quotas[0]["most"] if len(quotas) else 0  # of the tip's count
        while not is_over(rules, state):
            options = 0
            for option in range(list_moves(rules, state, offered)):
                worker, slot, subtask = move_at(offered, option)
                if worker == WAIT or not breaks_quota(quotas, rules["orders"], counts, worker, subtask):
                    offered[options, WORKER], offered[options, SLOT], offered[options, SUBTASK] = worker, slot, subtask
                    options += 1
            if options > 1:
                describe(rules, state, last_round[game], options, workspace)
            tip_matters = False
            for option in range(options * sees_ahead):
                worker, _, subtask = move = move_at(offered, option)
                edge_of[option] = _edge_of(rules, states, move, graph, node)
                edge, named = edges[edge_of[option]], has_quota(quotas, worker, subtask)
                lost = edge["ticks"] + to_go[edge["target"], owed - named] - to_go[node, owed]
                lost_unaided = edge["ticks"] + nodes[edge["target"]]["ticks_to_go"] - nodes[node]["ticks_to_go"]
                cues[option, TICKS_LOST], cues[option, LOSES_TICKS] = lost, lost > 0
                tip_cost[option] = lost - lost_unaided
                tip_matters |= tip_cost[option] != tip_cost[0]
            highest, chosen = -np.inf, 0
            for option in range(options * (options > 1)):
                worker, slot, subtask = move_at(offered, option)
                odds = -manner["planning"] * tip_cost[option] - manner["focus"] * tip_matters * cues[option, TICKS_LOST]
                for cue in range(N_CUES):
                    odds += weights[game, cue] * cues[option, cue]
                action = NEXT_TICK
                if worker != WAIT:
                    action = action_of(rules, worker, slot, subtask)
                    odds += weights[game, N_CUES + worker * rules["subtasks"] + subtask]
                    if len(quotas) and subtask == quotas[0]["subtask"]:
                        behind = is_behind(quotas[0], rules["orders"], counts)
                        if worker == quotas[0]["worker"]:
                            odds += manner["eagerness"] + (manner["pacing"] if behind else -manner["pacing"])
                        else:
                            odds -= manner["pacing"] * behind
                draw = mix(luck[game] + (made << 34) + (state["tick"] << 16) + action)
                odds += gumbel[draw & np.uint64(len(gumbel) - 1)]
                if odds > highest:
                    highest, chosen = odds, option
            worker, slot, subtask = move_at(offered, chosen)
            make_move(rules, state, worker, slot, subtask)
            if sees_ahead:
                node = edges[edge_of[chosen]]["target"]
            if worker != WAIT:
                counts[worker, subtask] += 1
                workspace.jobs[worker] += 1
                made, owed = made + 1, owed - has_quota(quotas, worker, subtask)
        ticks[game] = min(state["tick"], rules["time_limit"])
