"""What the people who hand out work without a plan have in common: impressions of skill, and the scorekeeping."""

from collections.abc import Sequence

import numpy as np

from tipbench.core.jit import inline_kernel, kernel
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.cohorts import Cohort, Round
from tipbench.envs.kitchen.graph import mix
from tipbench.envs.kitchen.results import Results, in_order
from tipbench.envs.kitchen.rules import advance, assign, is_finished, offers_choice, ticks_to_event
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.synthetic_humans.kitchen.voting import Ballot

NOBODY = -1
Sheets = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def impressions(scenario: Scenario, players: int, seed: int, error: float) -> np.ndarray:
    """(players, workers, subtasks): the times that each player believes, off by a lognormal factor."""
    noise = rng_for("impressions", seed, scenario.shape).standard_normal((players, *scenario.shape), np.float32)
    return np.array(scenario.times, np.float32) * np.exp(np.float32(error) * noise)


def sheets_of(results: Results) -> Sheets:
    """The arrays that a game is written to."""
    return results.ticks, results.finished, results.counts, results.left_idle, results.moves


def as_cohort(rounds: Sequence[Round], results: list[Results], seed: int, record: bool) -> Cohort:
    if not record:
        return Cohort(rounds, results)
    for played in results:
        played.moves[:] = in_order(played.moves)
    return Cohort(rounds, results, Ballot().cast(results, seed))


@inline_kernel
def uniform(luck: int, draw: int) -> float:
    return float(mix(luck * 2**20 + draw) >> np.uint64(11)) * 2.0**-53


@inline_kernel
def hand_out(
    rules: np.void, state: np.void, worker: int, slot: int, subtask: int, sheets: Sheets, player: int, made: int
) -> None:
    """Make, and write down, the assignment that follows the player's first `made`."""
    _, _, counts, _, moves = sheets
    counts[player, worker, subtask] += 1
    if moves.shape[1]:
        move = moves[player, made]
        move["tick"], move["order"] = state["tick"], state["order"][slot]
        move["worker"], move["subtask"] = worker, subtask
    assign(rules, state, worker, slot, subtask)


@kernel
def pass_time(all_rules: np.ndarray, states: np.ndarray, at_most: int) -> bool:
    """Wait for the next event, for up to `at_most` ticks. Say whether work that could have been given out was left."""
    rules, state = all_rules[0], states[0]
    left_idle = offers_choice(rules, state)
    advance(rules, state, min(ticks_to_event(rules, state) or 1, at_most, rules["time_limit"] - state["tick"]))
    return left_idle


@inline_kernel
def end_game(state: np.void, left_idle: bool, sheets: Sheets, player: int) -> None:
    sheets[0][player], sheets[1][player], sheets[3][player] = state["tick"], is_finished(state), left_idle
