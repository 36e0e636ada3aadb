"""`cloned`: a person whose moves are drawn from a network that imitates traces, and the file that holds it.

No feature of a move depends on a kitchen's size, so one network plays in them all.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tipbench.core.errors import InputError
from tipbench.core.files import replacing
from tipbench.core.formats import Format
from tipbench.core.networks import Layers, forward, pack_layers, unpack_layers
from tipbench.envs.kitchen.rules import HANDOVER_TICKS
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tip_view import NO_COUNT, TipTable
from tipbench.synthetic_humans.kitchen.sights import Sights

NEVER_FREE = 10_000  # ticks


class Moments(NamedTuple):
    """Moments at which a job could be given out, one a row."""

    scenario: Scenario
    states: np.ndarray
    masks: np.ndarray
    counts: np.ndarray
    tips: TipTable
    still_waiting: np.ndarray
    games_played: np.ndarray  # by that person, in this kitchen
    last_counts: np.ndarray  # of their last such game, or 0


def move_features(choices: Moments) -> np.ndarray:
    """float32, with a row for each legal move, in the order of `masks.nonzero()`."""
    row, action = choices.masks.nonzero()
    gives = np.flatnonzero(action)
    jobs = _job_features(choices, row[gives], action[gives])
    on_offer = np.flatnonzero(np.diff(row[gives], prepend=-1))
    best_on_offer = np.minimum.reduceat(np.column_stack([jobs[name] for name in _COMPARED]), on_offer)
    context = np.column_stack([*_context_features(choices), best_on_offer]).astype(np.float32)
    own = np.zeros((len(jobs), len(row)), np.float32)
    own[:, gives] = list(jobs.values())
    return np.hstack([context[row], own.T])


_COMPARED = ("slowness", "breaks a tip", "delay", "new to them")


def _context_features(choices: Moments) -> list[Any]:
    scenario, tips = choices.scenario, choices.tips
    busy_for, named = choices.states["busy_for"][:, : len(scenario.workers)], tips.times != NO_COUNT
    has_played = choices.games_played > 0
    return [
        choices.counts.sum(axis=(1, 2)) / scenario.n_assignments,
        (busy_for == 0).mean(axis=1),
        ~busy_for.any(axis=1),
        np.log(np.where(busy_for > 0, busy_for, NEVER_FREE).min(axis=1) % NEVER_FREE + 1),
        np.log1p(busy_for.max(axis=1)) / 2,
        np.log(choices.masks.sum(axis=1)) / 2,
        choices.still_waiting,
        1 / (1 + choices.games_played),
        tips.leave_idle,
        tips.keep_busy,
        named.any(axis=(1, 2)),
        (tips.times > choices.counts).any(axis=(1, 2)),
        (named & (tips.times == choices.last_counts)).any(axis=(1, 2)) & has_played,
        (named & (tips.times < choices.counts)).any(axis=(1, 2)),
    ]


def _job_features(choices: Moments, row: np.ndarray, action: np.ndarray) -> dict[str, np.ndarray]:
    scenario, states, orders = choices.scenario, choices.states, choices.scenario.orders
    worker, slot, subtask = np.unravel_index(action - 1, scenario.action_shape)
    job, workers = (row, worker, subtask), np.arange(len(scenario.workers))
    times = np.array(scenario.times, np.float32) + HANDOVER_TICKS
    ticks, slowness = times[worker, subtask], np.log(times / times.min(axis=0))
    busy_for = states["busy_for"][:, : len(workers)]
    just_given = busy_for == times[workers, states["job_subtask"][:, : len(workers)]]
    offered: Any = choices.masks[:, 1:].reshape(-1, *scenario.action_shape).any(axis=1)
    left, owed = orders - choices.counts.sum(axis=1), (choices.tips.times - choices.counts).clip(min=0)
    named, owed_by_all = choices.tips.times[job] != NO_COUNT, owed.sum(axis=1)[row, subtask]
    has_played, last, count = choices.games_played[row] > 0, choices.last_counts[job], choices.counts[job]
    fastest_idle = np.where(busy_for[:, :, None] == 0, times, NEVER_FREE).min(axis=1)
    return {
        "gives a job": np.ones(len(row)),
        "ticks": np.log(ticks) / 2,
        "slowness": slowness[worker, subtask],
        "slowness among the idle": np.log(ticks / fastest_idle[row, subtask]),
        "this worker's least slowness": slowness.min(axis=1)[worker],
        "their least on offer": np.where(offered.any(axis=1)[:, None], slowness, NEVER_FREE).min(axis=2)[row, worker],
        "delay": np.log1p(ticks - (busy_for[:, :, None] + times).min(axis=1)[row, subtask]),
        "outlasts the others": np.arcsinh(ticks - busy_for.max(axis=1)[row]) / 2,
        "share of the work": (times.min(axis=0) / times.min(axis=0).sum())[subtask],
        "work that follows": _work_that_follows(scenario, times.min(axis=0))[subtask],
        "left to give": left[row, subtask] / orders,
        "is the last": left[row, subtask] == 1,
        "the order's age": 1 / (1 + slot),
        "an older order needs it": offered.cumsum(axis=1)[row, slot, subtask] > 1,
        # Traces list a tick's assignments by worker, so the clone has to give them out in that order.
        "idle workers before": (busy_for == 0).cumsum(axis=1)[row, worker] - 1,
        "was passed over": np.where(just_given, workers, -1).max(axis=1)[row] > worker,
        "count": count / orders,
        "is their first": count == 0,
        "last game's count": last / orders,
        "short of last game": last > count,
        "new to them": has_played & (last == 0),
        "named by a tip": named,
        "owed": owed[job] / left[row, subtask],
        "is owed": owed[job] > 0,
        "owed by others": (owed_by_all - owed[job]) / left[row, subtask],
        "owes other work": np.log1p((owed * times).sum(axis=2)[row, worker] - owed[job] * ticks) / 2,
        "breaks a tip": np.where(named, owed[job] == 0, owed_by_all >= left[row, subtask]),
    }


def _work_that_follows(scenario: Scenario, ticks: np.ndarray) -> np.ndarray:
    """By subtask: the longest chain of work that waits for it, as a share of an order's work."""
    after = np.zeros(len(ticks))
    for _ in ticks:
        for subtask, needs in enumerate(scenario.prerequisites):
            after[list(needs)] = np.maximum(after[list(needs)], ticks[subtask] + after[subtask])
    return after / ticks.sum()


# Its version changes with the features.
FORMAT = Format("a population from `tipbench clone`", marks={"kind": "kitchen clone"})
CLONED_FILE = Path(__file__).with_name("cloned.npz")


@dataclass(frozen=True, eq=False)
class Clone:
    layers: Layers  # from one move's features to its log-odds

    def moves(self, sights: Sights) -> np.ndarray:
        past = [results for results in sights.past if results.scenario == sights.scenario]
        last_counts = past[-1].counts[sights.people] if past else np.zeros_like(sights.counts)
        now = sights.scenario, sights.states, sights.masks, sights.counts, sights.tips, sights.still_waiting
        choices = Moments(*now, np.full(len(sights), len(past)), last_counts)
        log_odds = np.zeros(sights.masks.shape)
        log_odds[sights.masks] = forward(self.layers, move_features(choices))[:, 0]
        return sights.sample(log_odds)

    def save(self, path: Path | str, about: Mapping[str, Any]) -> None:
        facts = json.dumps({**FORMAT.header, **about})
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, about=facts, **pack_layers(self.layers))


def cloned() -> Clone:
    return read_clone(CLONED_FILE)


def read_clone(path: Path, settings: Mapping[str, Any] | None = None) -> Clone:
    if settings:
        raise InputError(f"{path}: a clone takes no settings.")
    with FORMAT.arrays(path) as (_, arrays):
        if not (layers := unpack_layers(arrays)):
            raise KeyError("layers")
    return Clone(layers)
