"""Compiled players who draw each move from a softmax.

Those who look ahead `walk` the solver's graph. In a kitchen too large to solve they `improvise`, and falling behind a
quota's pace counts as one tick lost.
"""

from typing import NamedTuple

import numpy as np

from tipbench.core.jit import inline_kernel, kernel
from tipbench.envs.kitchen.graph import (
    WAIT,
    GraphArrays,
    list_moves,
    make_move,
    mix,
    move_at,
    room_for_moves,
    state_key,
)
from tipbench.envs.kitchen.plans import Plan
from tipbench.envs.kitchen.quotas import breaks_quota, is_behind
from tipbench.envs.kitchen.results import NO_MOVE, ResultArrays, note_move
from tipbench.envs.kitchen.rules import STATE, is_finished, is_over, start, ticks_to_event

UNTRIED, TRIED = range(2)  # whether the player has yet made that assignment in this game


class StyleArrays(NamedTuple):
    """`Styles` as compiled code takes them: float32, with one row a player."""

    appeal: np.ndarray  # (players, UNTRIED or TRIED, pairs)
    foresight: np.ndarray
    care: np.ndarray
    impatience: np.float32
    luck: np.ndarray  # uint64


@inline_kernel
def draw(log_odds: np.ndarray, options: int, luck: np.uint64, decision: int) -> int:
    """Sample from the softmax of the first `options` entries, which are overwritten."""
    bits = mix(luck + np.uint64(decision))
    share, highest, likeliest = ((bits >> np.uint64(11)) + 0.5) * 2.0**-53, log_odds[0], 0
    for option in range(1, options):
        likeliest = option if log_odds[option] > highest else likeliest
        highest = max(highest, log_odds[option])
    for other in range(options - 1):  # the likeliest needs no exponential, which is the slow part
        place = np.uint32(other + (other >= likeliest))
        log_odds[place] = np.exp(max(log_odds[place] - highest, np.float32(-80)))
    log_odds[np.uint32(likeliest)], total = 1, np.float32(0)
    for option in range(options):
        total += log_odds[option]
        log_odds[option] = total
    threshold, chosen = share * total, 0
    for option in range(options - 1):
        chosen += log_odds[option] < threshold
    return chosen


unsigned = np.uint32  # as an index, it spares compiled code a test for negative numbers at every look-up
NOW, TRIAL = range(2)  # a game's state, and a copy to try a move on


class Lookahead(NamedTuple):
    """What players with the same intent see ahead of them."""

    graph: GraphArrays
    plan: Plan
    untipped_plan: Plan  # under their habit alone
    time_limit: int


@kernel
def walk(lookahead: Lookahead, players: np.ndarray, styles: StyleArrays, out: ResultArrays, route: np.ndarray) -> None:
    """Play the games of `players`. If `route` has columns, the edges taken are written to it."""
    (nodes, edges, root), (to_go, next_tally, never, first_tally), untipped_plan, time_limit = lookahead
    untipped_to_go, untipped_next_tally, _, first_untipped_tally = untipped_plan
    appeal, foresight, care, impatience, luck = styles
    ticks, finished, left_idle = out.ticks, out.finished, out.left_idle
    counts = out.counts.reshape(len(ticks), -1)
    log_odds = np.empty(2**14 + 1, np.float32)  # the most moves that any state can offer
    for player in players.view(np.uint64):
        node, tally, untipped_tally = unsigned(root), unsigned(first_tally), unsigned(first_untipped_tally)
        tick, step = 0, 0
        sight, caring, lucky, idled = foresight[player], care[player], luck[player], False
        while tick < time_limit:
            first = nodes[node]["first_edge"]
            options, chosen = nodes[unsigned(node + 1)]["first_edge"] - first, 0
            if options == 0:
                break
            if options > 1:
                best = to_go[node, tally]
                for option in range(options):
                    edge = edges[unsigned(first + option)]
                    pair, target, wait = edge["pair"], unsigned(edge["target"]), edge["ticks"]
                    lost = wait + to_go[target, unsigned(next_tally[tally, pair])] - best
                    odds = -sight * np.float32(lost) - impatience * np.float32(wait)
                    column = unsigned(max(pair, 0))  # any will do for waiting, whose appeal is 0
                    odds += appeal[player, unsigned(counts[player, column] > 0), column] * np.float32(pair != WAIT)
                    if caring:
                        before = untipped_to_go[node, untipped_tally]
                        after = untipped_to_go[target, unsigned(untipped_next_tally[untipped_tally, pair])]
                        if before == never:  # the tip has already cost them their habit
                            before, after = nodes[node]["ticks_to_go"], nodes[target]["ticks_to_go"]
                        odds -= caring * np.float32(max(0, lost - (wait + after - before)))
                    log_odds[option] = odds if lost < never // 2 else np.float32(-np.inf)
                chosen = draw(log_odds, options, lucky, step)
            edge = edges[unsigned(first + chosen)]
            pair = edge["pair"]
            idled |= (pair == WAIT) & (options > 1)
            counts[player, unsigned(max(pair, 0))] += pair != WAIT
            if route.shape[1]:
                route[player, step] = first + chosen
            tally = unsigned(next_tally[tally, pair])
            if caring:
                untipped_tally = unsigned(untipped_next_tally[untipped_tally, pair])
            node, tick, step = unsigned(edge["target"]), tick + edge["ticks"], step + 1
        left_idle[player] = idled
        ticks[player], finished[player] = min(tick, time_limit), tick <= time_limit and nodes[node]["ticks_to_go"] == 0


@kernel
def retrace(all_rules: np.ndarray, graph: GraphArrays, route: np.ndarray, moves: np.ndarray) -> None:
    """Turn routes through the graph, which forgets orders' numbers, into moves."""
    rules, nodes, edges, states = all_rules[0], graph.nodes, graph.edges, np.zeros(2, STATE)
    offered = room_for_moves(rules)
    for player in range(len(route)):
        start(rules, states[NOW])
        made = 0
        for index in route[player]:
            if index == NO_MOVE:
                break
            for option in range(list_moves(rules, states[NOW], offered)):
                worker, slot, subtask = move_at(offered, option)
                states[TRIAL] = states[NOW]
                pair, _ = make_move(rules, states[TRIAL], worker, slot, subtask)
                if (
                    pair == edges[index]["pair"]
                    and state_key(rules, states[TRIAL]) == nodes[edges[index]["target"]]["key"]
                ):
                    if pair != WAIT:
                        note_move(states[NOW], worker, slot, subtask, moves[player, made])
                        made += 1
                    states[NOW] = states[TRIAL]
                    break


@kernel
def improvise(
    all_rules: np.ndarray, quotas: np.ndarray, players: np.ndarray, styles: StyleArrays, out: ResultArrays
) -> None:
    """Play and record the games of `players`, who all keep these quotas."""
    rules, states = all_rules[0], np.zeros(1, STATE)
    state, offered = states[0], room_for_moves(rules)
    log_odds = np.empty(len(offered), np.float32)
    for player in players:
        start(rules, state)
        counts, step, made = out.counts[player], 0, 0
        while not is_over(rules, state):
            options = list_moves(rules, state, offered)
            for option in range(options):
                worker, _, subtask = move_at(offered, option)
                odds = float(-styles.impatience * ticks_to_event(rules, state))
                if worker != WAIT:
                    tried = min(counts[worker, subtask], 1)
                    odds = styles.appeal[player, tried, worker * rules["subtasks"] + subtask]
                    for quota in quotas:
                        takes_their_job = quota["subtask"] == subtask and quota["worker"] != worker
                        if takes_their_job and is_behind(quota, rules["orders"], counts):
                            odds -= styles.foresight[player] + styles.care[player]
                    if breaks_quota(quotas, rules["orders"], counts, worker, subtask):
                        odds = -np.inf
                log_odds[option] = odds
            worker, slot, subtask = move_at(offered, draw(log_odds, options, styles.luck[player], step))
            if worker == WAIT:
                out.left_idle[player] |= options > 1
            else:
                note_move(state, worker, slot, subtask, out.moves[player, made])
                counts[worker, subtask] += 1
                made += 1
            make_move(rules, state, worker, slot, subtask)
            step += 1
        out.finished[player] = is_finished(state) and state["tick"] <= rules["time_limit"]
        out.ticks[player] = min(states[0]["tick"], rules["time_limit"])
