"""`rule-of-thumb`: people who never plan. One private rule picks the job, and another picks an idle worker for it."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic.dataclasses import dataclass

from tipbench.core.jit import kernel
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.quotas import breaks_quota, counted_subtasks, has_quota
from tipbench.envs.kitchen.results import ResultArrays, Results
from tipbench.envs.kitchen.rules import can_assign, is_over, start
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
    uniform,
)
from tipbench.synthetic_humans.kitchen.parameters import Share
from tipbench.synthetic_humans.kitchen.stepping import LiveCohort, SteppedPopulation
from tipbench.synthetic_humans.kitchen.traits import quota_table

OLDEST_ORDER, LONGEST_JOB, SHORTEST_JOB = range(3)
QUICKEST, TOP_OF_THE_LIST, LEAST_USED = range(3)
PERSON = np.dtype(
    [("job_rule", "i4"), ("worker_rule", "i4"), ("early", "?"), ("choosy", "?"), ("slips", "f4"), ("luck", "i8")],
    align=True,
)


@dataclass(frozen=True, kw_only=True)
class RuleOfThumb(SteppedPopulation):
    follows: Share = 0.75
    early: Share = 0.6  # of followers meet a count at the first chances; the others leave it to the last
    slips: Share = 0.15  # the mean chance of picking a worker at random in the first round; it falls by a fifth a round
    looks_ahead: ClassVar[bool] = False

    def start(self, players: int, seed: int, *, record: bool = False) -> LiveCohort:
        return _RuleOfThumbCohort(self, players, seed, record)


class _Habits(NamedTuple):
    people: np.ndarray  # PERSON
    typical: np.ndarray  # (subtasks,)
    beliefs: np.ndarray  # (players, workers, subtasks)
    quotas: np.ndarray  # (players, places)


class _RuleOfThumbCohort(LiveCohort):
    def __init__(self, population: RuleOfThumb, players: int, seed: int, record: bool) -> None:
        super().__init__(players, seed, record)
        self.rng, self.people = rng, people = rng_for("rule of thumb", seed), np.zeros(players, PERSON)
        people["job_rule"] = rng.choice(3, players, p=[0.6, 0.25, 0.15])
        people["worker_rule"] = rng.choice(3, players, p=[0.6, 0.2, 0.2])
        self.follows = rng.random(players) < population.follows
        people["early"] = rng.random(players) < population.early
        people["slips"] = 2 * population.slips * rng.random(players)
        self.beliefs: dict[Scenario, np.ndarray] = {}

    def sit_out(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        self._start_round()
        return Results.blank(scenario, 0, record=False)

    def _start_round(self) -> None:
        self.people["luck"] = self.rng.integers(2**40, size=self.players)
        self.people["slips"] *= 0.8 if self.results else 1

    def play_round(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        if scenario not in self.beliefs:
            self.beliefs[scenario] = impressions(scenario, self.players, self.seed, 0.3)
        followers, self.people["choosy"] = {}, False
        for tip, audience in audiences.items():
            if isinstance(tip, CountTip):
                followers[tip] = self.follows & audience.heeding
            elif tip is GeneralTip.LEAVE_IDLE:
                self.people["choosy"] = self.follows & audience.heeding
            elif tip is not GeneralTip.KEEP_BUSY:  # which they do anyway
                raise unknown_kind(tip)
        self._start_round()
        quotas = quota_table(scenario, followers, self.players)
        habits = _Habits(self.people, np.array(scenario.typical), self.beliefs[scenario], quotas)
        return play_out(_play, scenario, habits, self.record)


@kernel
def _play(all_rules: np.ndarray, states: np.ndarray, habits: _Habits, out: ResultArrays) -> None:
    """Told to leave some idle, a follower won't give a job to one who seems twice as slow at it as the quickest."""
    rules, state, (people, typical, beliefs, _) = all_rules[0], states[0], habits
    used = np.zeros(rules["workers"], np.int64)
    for player in range(len(people)):
        person, player_row, quotas = people[player], row_of(out, player), habits.quotas[player]
        counted, made, left_idle = counted_subtasks(quotas), 0, False
        start(rules, state)
        used[:] = 0
        while not is_over(rules, state):
            slipped = uniform(person["luck"], 64 * made) < person["slips"]
            best, best_worker, best_slot, best_subtask = np.inf, NOBODY, 0, 0
            for worker in range(rules["workers"]):
                if state["busy_for"][worker] > 0:
                    continue
                for slot in range(state["open"]):
                    for subtask in range(rules["subtasks"]):
                        if not can_assign(state, worker, slot, subtask):
                            continue
                        believed, job_rank = beliefs[player, worker, subtask], float(slot * 16 + subtask)
                        if person["job_rule"] != OLDEST_ORDER:
                            job_rank += 1e5 * typical[subtask] * (-1 if person["job_rule"] == LONGEST_JOB else 1)
                        if (counted >> subtask) & 1:
                            if breaks_quota(quotas, rules["orders"], player_row.counts, worker, subtask):
                                continue
                            if person["early"] and has_quota(quotas, worker, subtask):
                                job_rank -= 1e9
                        elif person["choosy"]:  # but a count may need the slow worker
                            too_slow = False
                            for other in range(rules["workers"]):
                                too_slow |= believed > 2 * beliefs[player, other, subtask]
                            if too_slow:
                                continue
                        if slipped:
                            worker_rank = uniform(person["luck"], 64 * made + 1 + worker)
                        elif person["worker_rule"] == QUICKEST:
                            worker_rank = believed
                        else:
                            worker_rank = used[worker] if person["worker_rule"] == LEAST_USED else worker
                        rank = job_rank + worker_rank / (1 + worker_rank)
                        if rank < best:
                            best, best_worker, best_slot, best_subtask = rank, worker, slot, subtask
            if best_worker == NOBODY:
                left_idle |= pass_time(all_rules, states, rules["time_limit"])
            else:
                hand_out(rules, state, (best_worker, best_slot, best_subtask), player_row, made)
                used[best_worker] += 1
                made += 1
        end_game(state, left_idle, out, player)
