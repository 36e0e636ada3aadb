"""What the people who hand out work without a plan have in common: impressions of skill, and the scorekeeping."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tipbench.core.jit import borrowing_kernel, inline_kernel, kernel
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.graph import mix
from tipbench.envs.kitchen.results import ResultArrays, Results, in_order, note_move
from tipbench.envs.kitchen.rules import STATE, advance, assign, is_finished, offers_choice, ticks_to_event
from tipbench.envs.kitchen.scenario import Scenario

NOBODY = -1


class PlayerRow(NamedTuple):
    """One player's row of `ResultArrays`."""

    counts: np.ndarray
    moves: np.ndarray


def impressions(scenario: Scenario, players: int, seed: int, error: float) -> np.ndarray:
    """(players, workers, subtasks): the times that each player believes, off by a lognormal factor."""
    noise = rng_for("impressions", seed, scenario.shape).standard_normal((players, *scenario.shape), np.float32)
    return np.array(scenario.times, np.float32) * np.exp(np.float32(error) * noise)


def play_out(play: Callable[..., None], scenario: Scenario, people: NamedTuple, record: bool) -> Results:
    """Run the kernel `play(all_rules, states, people, out)`. The first field of `people` has one row a player."""
    results = Results.blank(scenario, len(people[0]), record)
    play(scenario.rules, np.zeros(1, STATE), people, results.arrays)
    if record:
        results.moves[:] = in_order(results.moves)
    return results


@inline_kernel
def uniform(luck: int, draw: int) -> float:
    return float(mix(luck * 2**20 + draw) >> np.uint64(11)) * 2.0**-53


@inline_kernel
def row_of(out: ResultArrays, player: int) -> PlayerRow:
    return PlayerRow(out.counts[player], out.moves[player])


@borrowing_kernel
def hand_out(rules: np.void, state: np.void, move: tuple[int, int, int], player_row: PlayerRow, made: int) -> None:
    """Make, and write down, the assignment that follows the first `made`. `move` is a worker, slot and subtask."""
    worker, slot, subtask = move
    player_row.counts[worker, subtask] += 1
    if len(player_row.moves):
        note_move(state, worker, slot, subtask, player_row.moves[made])
    assign(rules, state, worker, slot, subtask)


@kernel
def pass_time(all_rules: np.ndarray, states: np.ndarray, at_most: int) -> bool:
    """Wait for the next event, for up to `at_most` ticks. Say whether work that could have been given out was left."""
    rules, state = all_rules[0], states[0]
    left_idle = offers_choice(rules, state)
    advance(rules, state, min(ticks_to_event(rules, state) or 1, at_most, rules["time_limit"] - state["tick"]))
    return left_idle


@borrowing_kernel
def end_game(state: np.void, left_idle: bool, out: ResultArrays, player: int) -> None:
    out.ticks[player], out.finished[player] = state["tick"], is_finished(state)
    out.left_idle[player] = left_idle
