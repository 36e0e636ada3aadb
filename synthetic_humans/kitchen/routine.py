"""`routine`: people who repeat their best game so far, who does which subtask of which order, with a small change.

The first routine comes from an unrecorded rehearsal, in which each job goes to whoever seems able to finish it first.
A change is kept if the round was no slower. A tip is one more change, tried once, so a tip that hurts is dropped.
"""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic.dataclasses import dataclass

from tipbench.core.jit import kernel
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.results import ResultArrays, Results
from tipbench.envs.kitchen.rules import is_over, start
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import CountTip, GeneralTip, Tip, unknown_kind
from tipbench.synthetic_humans.kitchen.attention import Audience
from tipbench.synthetic_humans.kitchen.dispatching import (
    NOBODY,
    end_game,
    hand_out,
    impressions,
    pass_time,
    play_out,
    row_of,
)
from tipbench.synthetic_humans.kitchen.parameters import Share
from tipbench.synthetic_humans.kitchen.stepping import LiveCohort, SteppedPopulation


@dataclass(frozen=True, kw_only=True)
class Routine(SteppedPopulation):
    tinkers: Share = 0.5  # the chance, each round, of giving one job to a worker picked at random
    tries_tip: Share = 0.6  # the chance, each round, of trying an untried tip instead, if the routine doesn't match it
    looks_ahead: ClassVar[bool] = False

    def start(self, players: int, seed: int, *, record: bool = False) -> LiveCohort:
        return _RoutineCohort(self, players, seed, record)


class _Routines(NamedTuple):
    workers: np.ndarray  # (players, orders, subtasks): who does each job
    beliefs: np.ndarray  # (players, workers, subtasks)
    impatience: np.ndarray


class _RoutineCohort(LiveCohort):
    takes_up_afresh = True

    def __init__(self, population: Routine, players: int, seed: int, record: bool) -> None:
        super().__init__(players, seed, record)
        self.p = population
        # How much of a busy worker's remaining time counts against them. At 1 it is judged rightly.
        self.impatience = rng_for("routine", seed).lognormal(0.7, 0.7, players)
        self.best = np.zeros(players, np.int32)  # the ticks of each routine
        self.untried: dict[Tip, np.ndarray] = {}

    def play_round(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        if not self.results or self.results[-1].scenario != scenario:
            self._rehearse(scenario)
        players, routine, rng = self.players, self.routine, rng_for("routine", self.seed, len(self.results))
        willing, tinkers = rng.random(players) < self.p.tries_tip, rng.random(players) < self.p.tinkers
        order, subtask, worker = (rng.integers(n, size=players) for n in (*routine.shape[1:], len(scenario.workers)))
        trial, haste = routine.copy(), self.impatience
        trial[np.flatnonzero(tinkers), order[tinkers], subtask[tinkers]] = worker[tinkers]
        self.untried = {tip: self.untried.get(tip, True) | audience.new for tip, audience in audiences.items()}
        for tip, audience in audiences.items():
            tries = willing & audience.heeding & self.untried[tip]
            if isinstance(tip, CountTip):
                named, counted = tip.pair(scenario)
                tries &= (routine[:, :, counted] == named).sum(axis=1) != tip.times
                trial[tries] = _edited(routine[tries], named, counted, tip.times, rng)
            elif tip is GeneralTip.KEEP_BUSY or tip is GeneralTip.LEAVE_IDLE:
                trial[tries] = NOBODY  # work it out afresh, with more or less waiting
                haste = np.where(tries, 1e6 if tip is GeneralTip.KEEP_BUSY else 1, haste)
            else:
                raise unknown_kind(tip)
            self.untried[tip] &= ~tries
            willing &= ~tries  # one change at a time
        results = play_out(_play, scenario, _Routines(trial, self.beliefs, haste), self.record)
        kept = results.ticks <= self.best
        routine[kept], self.best = trial[kept], np.minimum(self.best, results.ticks)
        return results

    def _rehearse(self, scenario: Scenario) -> None:
        self.beliefs = impressions(scenario, self.players, self.seed, 0.5)
        self.routine = np.full((self.players, scenario.orders, len(scenario.subtasks)), NOBODY, np.int8)
        self.best = play_out(_play, scenario, _Routines(self.routine, self.beliefs, self.impatience), False).ticks
        self.untried = {}


def _edited(routines: np.ndarray, worker: int, subtask: int, times: int, rng: np.random.Generator) -> np.ndarray:
    """The routines with as few jobs moved as meets the count. A job taken from the worker is left open to the rest."""
    jobs = routines[:, :, subtask]
    theirs = jobs == worker
    place = (rng.random(jobs.shape) - theirs).argsort(axis=1).argsort(axis=1)
    jobs[:] = np.where(place < times, worker, np.where(theirs, _anyone_but(worker), jobs))
    return routines


def _anyone_but(worker: int) -> int:
    return NOBODY - 1 - worker


@kernel
def _play(all_rules: np.ndarray, states: np.ndarray, people: _Routines, out: ResultArrays) -> None:
    """Each job waits for the routine's worker. Where it names none, the choice that is made is written into it."""
    rules, state, (routines, beliefs, impatience) = all_rules[0], states[0], people
    for player in range(len(routines)):
        start(rules, state)
        player_row, made, left_idle = row_of(out, player), 0, False
        while not is_over(rules, state):
            for slot in range(state["open"]):
                for subtask in range(rules["subtasks"]):
                    if not (state["available"][slot] >> subtask) & 1:
                        continue
                    chosen = routines[player, state["order"][slot], subtask]
                    if chosen < 0:
                        barred, soonest = NOBODY - 1 - chosen, np.inf
                        for worker in range(rules["workers"]):
                            done_in = impatience[player] * state["busy_for"][worker] + beliefs[player, worker, subtask]
                            if worker != barred and done_in < soonest:
                                chosen, soonest = worker, done_in
                    if state["busy_for"][chosen] == 0:
                        routines[player, state["order"][slot], subtask] = chosen
                        hand_out(rules, state, (chosen, slot, subtask), player_row, made)
                        made += 1
            left_idle |= pass_time(all_rules, states, rules["time_limit"])
        end_game(state, left_idle, out, player)
