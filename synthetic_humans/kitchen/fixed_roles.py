"""`fixed-roles`: people who give each worker a station, and ask anyone else only once a job has waited too long.

A tip redraws the stations. It is taken up more readily the better its worker seems to suit it, and some miscount.
"""

from collections.abc import Mapping
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from tipbench.core.jit import kernel
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.quotas import breaks_quota, counted_subtasks, has_quota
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
from tipbench.synthetic_humans.kitchen.traits import quota_table


@dataclass(frozen=True, kw_only=True)
class FixedRoles(SteppedPopulation):
    patience: Annotated[float, Field(gt=0, le=1000)] = 4  # the mean ticks that a job waits for its station's worker
    follows_agreeable: Share = 0.9  # a tip that moves work towards whoever seems quicker
    follows_otherwise: Share = 0.5
    miscounts: Share = 0.15  # of followers aim one above or below a count other than "never"
    looks_ahead: ClassVar[bool] = False

    def start(self, players: int, seed: int, *, record: bool = False) -> LiveCohort:
        return _FixedRolesCohort(self, players, seed, record)


class _Stations(NamedTuple):
    beliefs: np.ndarray  # (players, workers, subtasks)
    stations: np.ndarray  # bool, likewise
    patience: np.ndarray
    quotas: np.ndarray  # (players, places)


class _FixedRolesCohort(LiveCohort):
    def __init__(self, population: FixedRoles, players: int, seed: int, record: bool) -> None:
        super().__init__(players, seed, record)
        self.p, rng = population, rng_for("fixed roles", seed)
        self.patience = rng.exponential(population.patience, players).astype(np.int64)
        self.reluctance = rng.random(players)
        self.miscount = (rng.random(players) < population.miscounts) * rng.choice([-1, 1], players)
        self.drafts: dict[Scenario, tuple[np.ndarray, np.ndarray]] = {}  # beliefs and stations
        self.last: Results | None = None
        self.last_in_mind: object = None

    def sit_out(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        return Results.blank(scenario, 0, record=False)

    def play_round(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        """They play the same game for as long as they have the same tips in mind."""
        in_mind = scenario, [(tip, audience.heeding.tobytes()) for tip, audience in audiences.items()]
        if self.last is None or self.last_in_mind != in_mind:
            self.last, self.last_in_mind = self._play_afresh(scenario, audiences), in_mind
        return Results(scenario, *(array.copy() for array in self.last.arrays))

    def _play_afresh(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        if scenario not in self.drafts:
            beliefs = impressions(scenario, self.players, self.seed, 0.35)
            self.drafts[scenario] = beliefs, _draft(scenario, beliefs)
        (beliefs, stations), patience, followers = self.drafts[scenario], self.patience, {}
        for tip, (heeding, _) in audiences.items():
            if isinstance(tip, CountTip):
                worker, subtask = tip.pair(scenario)
                seems_quick = beliefs[:, worker, subtask] <= beliefs[:, :, subtask].mean(axis=1)
                agreeable = seems_quick == (tip.times * len(scenario.workers) >= scenario.orders)
                chance = np.where(agreeable, self.p.follows_agreeable, self.p.follows_otherwise)
                followers[tip] = heeding & (self.reluctance < chance)
            elif tip is GeneralTip.KEEP_BUSY or tip is GeneralTip.LEAVE_IDLE:
                told = 0 if tip is GeneralTip.KEEP_BUSY else 2 * self.patience + 2
                patience = np.where(heeding & (self.reluctance < self.p.follows_otherwise), told, patience)
            else:
                raise unknown_kind(tip)
        quotas = quota_table(scenario, followers, self.players)
        if quotas.size and len(scenario.workers) > 1:
            # Two counts of one subtask check each other. Miscounted, they might leave a job that nobody may do.
            checked = (np.diff(quotas["subtask"]) == 0).any(axis=1)
            slip = (quotas["most"] > 0) * (self.miscount * ~checked)[:, None]
            quotas["fewest"] = quotas["most"] = np.clip(quotas["most"] + slip, 0, scenario.orders)
        return play_out(_play, scenario, _Stations(beliefs, stations, patience, quotas), self.record)


def _draft(scenario: Scenario, beliefs: np.ndarray) -> np.ndarray:
    """bool (players, workers, subtasks). Longest first, each subtask goes to whoever would then have least to do.

    A worker left with no station joins the one where they seem least far behind the quickest.
    """
    players = np.arange(len(beliefs))
    stations, load = np.zeros(beliefs.shape, bool), np.zeros(beliefs.shape[:2])
    for subtask in np.argsort(-np.array(scenario.typical), kind="stable"):
        owner = (load + beliefs[:, :, subtask]).argmin(axis=1)
        stations[players, owner, subtask] = True
        load[players, owner] += beliefs[players, owner, subtask]
    player, spare = np.nonzero(load == 0)
    stations[player, spare, (beliefs[player, spare] / beliefs[player].min(axis=1)).argmin(axis=1)] = True
    return stations


@kernel
def _play(all_rules: np.ndarray, states: np.ndarray, rosters: _Stations, out: ResultArrays) -> None:
    """The tip's worker joins its station until the count is met, and then leaves it to the others."""
    rules, state, (beliefs, stations, patience, _) = all_rules[0], states[0], rosters
    offered_at = np.empty((rules["orders"], rules["subtasks"]), np.int64)
    for player in range(len(beliefs)):
        start(rules, state)
        offered_at[:] = rules["time_limit"]
        player_row, quotas, made, left_idle = row_of(out, player), rosters.quotas[player], 0, False
        counted = counted_subtasks(quotas)
        while not is_over(rules, state):
            look_again = rules["time_limit"]
            for turn in range(2 * state["open"]):  # stations are served first, and then jobs that have waited
                overdue_too, slot = divmod(turn, state["open"])
                for subtask in range(rules["subtasks"]):
                    if not (state["available"][slot] >> subtask) & 1:
                        continue
                    order = state["order"][slot]
                    offered_at[order, subtask] = min(offered_at[order, subtask], state["tick"])
                    to_wait = offered_at[order, subtask] + patience[player] - state["tick"]
                    is_counted = (counted >> subtask) & 1 == 1
                    staffed, quickest, at_station = False, NOBODY, NOBODY
                    for worker in range(rules["workers"]):
                        if is_counted and breaks_quota(quotas, rules["orders"], player_row.counts, worker, subtask):
                            continue
                        belongs = stations[player, worker, subtask] or (
                            is_counted and has_quota(quotas, worker, subtask)
                        )
                        believed = beliefs[player, worker, subtask]
                        staffed |= belongs
                        if state["busy_for"][worker] > 0:
                            continue
                        if quickest == NOBODY or believed < beliefs[player, quickest, subtask]:
                            quickest = worker
                        if belongs and (at_station == NOBODY or believed < beliefs[player, at_station, subtask]):
                            at_station = worker
                    chosen = at_station
                    if chosen == NOBODY and overdue_too and (to_wait <= 0 or not staffed):
                        chosen = quickest
                    if chosen != NOBODY:
                        hand_out(rules, state, (chosen, slot, subtask), player_row, made)
                        made += 1
                    elif to_wait > 0:
                        look_again = min(look_again, to_wait)
            left_idle |= pass_time(all_rules, states, look_again)
        end_game(state, left_idle, out, player)
