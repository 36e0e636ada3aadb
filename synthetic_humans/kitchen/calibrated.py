"""The `calibrated` model: people who learn over rounds, keep habits, and take up a tip gradually.

Arrays here are (workers, subtasks, players), or just (players,). docs/people.md tells the story in words.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.quotas import Quota
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import CountTip, GeneralTip, Tip, unknown_kind
from tipbench.synthetic_humans.kitchen.attention import Audience
from tipbench.synthetic_humans.kitchen.parameters import Parameters
from tipbench.synthetic_humans.kitchen.play import Styles, play_games
from tipbench.synthetic_humans.kitchen.softmax import TRIED, UNTRIED
from tipbench.synthetic_humans.kitchen.stepping import LiveCohort, SteppedPopulation
from tipbench.synthetic_humans.kitchen.traits import Followers, intents_of, logistic_draws, luck_of, normal_draws
from tipbench.synthetic_humans.kitchen.voting import Ballot, extra_ticks


@dataclass(frozen=True)
class CalibratedPopulation(SteppedPopulation):
    parameters: Parameters = field(default_factory=Parameters)
    ballot: Ballot = field(default_factory=Ballot)
    alternatives: tuple[Parameters, ...] = ()  # other sets that fit about as well

    def variants(self) -> list["CalibratedPopulation"]:
        """One population for each alternative set. Their spread is the uncertainty of the fit."""
        return [CalibratedPopulation(parameters, self.ballot) for parameters in self.alternatives]

    def start(self, players: int, seed: int, *, record: bool = False) -> LiveCohort:
        return _CalibratedCohort(self, players, seed, record)


class _Uptake(NamedTuple):
    """How far a cohort has taken up one tip."""

    follows: np.ndarray
    changed: np.ndarray  # from 0 to 1: how much it changed what a follower was doing


class _Beliefs(NamedTuple):
    """How a cohort sees the kitchen before any tip."""

    beliefs: np.ndarray  # ticks
    fair_share: np.ndarray  # jobs
    cap: np.ndarray  # the most of the long subtask that they would give the slowest worker
    liking: np.ndarray  # log-odds, which tips change in place


class _TipEffects(NamedTuple):
    """What this round's tips do to their followers."""

    followers: Followers
    changed: np.ndarray  # from 0 to 1: how much they change what someone was doing
    overturned: np.ndarray  # whether they ask for more than the cap
    muddled: np.ndarray  # whether someone who means to follow one loses count. They are then left out of the above.


class _CalibratedCohort(LiveCohort):
    """A cohort's traits, and what it carries from one round to the next."""

    takes_up_afresh = True

    def __init__(self, population: CalibratedPopulation, players: int, seed: int, record: bool) -> None:
        super().__init__(players, seed, record)
        self.p = parameters = population.parameters
        self.ballot = population.ballot
        attentiveness = normal_draws(players, seed, "attention")
        self.attention = np.exp(parameters.attention_spread * attentiveness)
        self.openness = parameters.openness - parameters.self_reliance * attentiveness
        self.busyness = parameters.busyness_spread * normal_draws(players, seed, "busyness")
        self.slack = parameters.habit_slack + parameters.habit_spread * normal_draws(players, seed, "slack")
        self.practice = 0.0
        self.last: Results | None = None
        self.tried: dict[tuple[str, str, int], np.ndarray] = {}  # by worker, subtask and the time that it took
        self.last_share: dict[tuple[str, str, int], np.ndarray] = {}
        self.uptake: dict[Tip, _Uptake] = {}  # of the last round's tips

    def play_round(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        results = play_games(scenario, self._styles(scenario, audiences), record=self.record)
        self._remember(results)
        return results

    def _styles(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Styles:
        """How each person will play this round."""
        p = self.p
        if self.last is not None and self.last.scenario != scenario:
            self.practice, self.last = self.practice * p.transfer, None

        # Beliefs: a skill is known once tried. A worker's fair share of a subtask goes by their believed speed.
        times = np.array(scenario.times, np.float32)[..., None]
        typical = np.array(scenario.typical, np.float32)[:, None]
        beliefs = np.where(self._recall(self.tried, scenario, bool), times, typical + p.hunch * (times - typical))
        fair_share = 1 / beliefs
        fair_share *= scenario.orders / fair_share.sum(axis=0)

        # Habits: do as last round, and give the slowest worker no more of the long subtask than seems their share.
        last_share = self._recall(self.last_share, scenario, np.float32)
        liking = self.busyness + p.routine * (last_share - last_share.mean(axis=0))
        _, longest = slow = _slowest_at_longest(scenario)
        rivals = beliefs[:, longest]
        seems_slowest = (beliefs[slow] == rivals.max(axis=0)) & (beliefs[slow] > rivals.min(axis=0))
        cap = np.where(seems_slowest, np.floor(fair_share[slow] + self.slack), np.inf).clip(0, scenario.orders)

        # Tips: a follower sets the habit aside to count, so one who loses count is held by neither.
        effects = self._take_up(scenario, audiences, _Beliefs(beliefs, fair_share, cap, liking))
        cap = np.where(effects.muddled, scenario.orders, cap)
        thought = np.exp(p.rethink * effects.changed + np.float32(p.revelation) * effects.overturned)

        log_beliefs, log_times, speed = np.log(beliefs), np.log(times), p.speed * self.attention
        fastest = log_beliefs.min(axis=0)
        appeal = np.empty((2, *scenario.shape, self.players), np.float32)
        appeal[UNTRIED] = liking - speed * (log_beliefs - fastest)
        appeal[TRIED] = liking - speed * np.maximum(log_times - fastest, 0)
        habits = [*(Quota(*slow, 0, most) for most in range(scenario.orders)), None]
        intent, intents = intents_of(scenario, effects.followers, cap.astype(int), habits)
        return Styles(
            appeal=np.moveaxis(appeal, -1, 0),
            foresight=p.foresight * (1 + self.practice) ** p.learning * self.attention * thought,
            care=np.zeros(self.players, np.float32),
            intent=intent,
            intents=intents,
            luck=luck_of(self.players, self.seed, len(self.results)),
            impatience=p.impatience,
        )

    def _take_up(self, scenario: Scenario, audiences: Mapping[Tip, Audience], views: _Beliefs) -> _TipEffects:
        """A tip is taken up while on show, with a chance each round that falls with the work it seems to add."""
        p, slow, (beliefs, fair_share, cap, liking) = self.p, _slowest_at_longest(scenario), views
        self.uptake = {tip: self._carried_over(tip, audience) for tip, audience in audiences.items()}
        followers, rethinking = {}, np.zeros(self.players, np.float32)
        overturned, muddled = np.zeros((2, self.players), bool)
        counting = rng_for(self.seed, "muddle", len(self.results)).random(self.players) >= p.muddle
        for tip, (heeding, _) in audiences.items():
            follows, changed = self.uptake[tip]
            if isinstance(tip, CountTip):
                worker, subtask = pair = tip.pair(scenario)
                extra_times = tip.times - fair_share[pair]
                newcomers = heeding & ~follows & self._persuaded(extra_times * extra_ticks(beliefs[:, subtask])[worker])
                usual = np.minimum(fair_share[pair], cap) if pair == slow else fair_share[pair]
                usual = usual if self.last is None else self.last.counts[:, *pair]
                follows |= newcomers
                changed += newcomers * np.minimum(np.abs(tip.times - usual), 1)
                followers[tip] = follows & heeding & counting
                muddled |= follows & heeding & ~counting
                rethinking = np.maximum(rethinking, changed * followers[tip])
                overturned |= followers[tip] & (_forced_on(slow, tip, scenario) > cap)
                liking[pair] += p.pacing * followers[tip] * extra_times
            elif tip is GeneralTip.KEEP_BUSY or tip is GeneralTip.LEAVE_IDLE:
                follows |= heeding & self._persuaded(0)
                pull = p.general_pull if tip is GeneralTip.KEEP_BUSY else -p.general_pull
                liking += (follows & heeding) * np.float32(pull)
            else:
                raise unknown_kind(tip)
        return _TipEffects(followers, rethinking, overturned, muddled)

    def _remember(self, results: Results) -> None:
        counts = np.ascontiguousarray(results.counts.reshape(self.players, -1).T)
        self.last_share = dict(
            zip(_skills(results.scenario), counts / np.float32(results.scenario.orders), strict=True)
        )
        for skill, share in self.last_share.items():
            self.tried[skill] = self.tried.get(skill, False) | (share > 0)
        self.practice, self.last = self.practice + 1, results

    def _carried_over(self, tip: Tip, audience: Audience) -> _Uptake:
        nobody = _Uptake(np.zeros(self.players, bool), np.zeros(self.players, np.float32))
        follows, changed = self.uptake.get(tip, nobody)
        return _Uptake(follows & ~audience.new, changed * ~audience.new)

    def _persuaded(self, seeming_cost: np.ndarray | float) -> np.ndarray:
        """Who would begin to follow a tip in this round."""
        resistance = logistic_draws(self.players, self.seed, "take-up", len(self.results))
        return self.openness - self.p.scepticism * seeming_cost > resistance

    def _recall(self, memory: dict[tuple[str, str, int], np.ndarray], scenario: Scenario, dtype: type) -> np.ndarray:
        nothing: np.ndarray = np.zeros(self.players, dtype)
        return np.array([memory.get(skill, nothing) for skill in _skills(scenario)]).reshape(*scenario.shape, -1)


def _skills(scenario: Scenario) -> list[tuple[str, str, int]]:
    return [
        (worker, subtask, ticks)
        for worker, times in zip(scenario.workers, scenario.times, strict=True)
        for subtask, ticks in zip(scenario.subtasks, times, strict=True)
    ]


def _forced_on(pair: tuple[int, int], tip: CountTip, scenario: Scenario) -> int:
    """The fewest times that the tip lets this worker do this subtask. Of two workers' counts, one fixes the other."""
    worker, subtask = tip.pair(scenario)
    if (worker, subtask) == pair:
        return tip.times
    return scenario.orders - tip.times if subtask == pair[1] and len(scenario.workers) == 2 else 0


def _slowest_at_longest(scenario: Scenario) -> tuple[int, int]:
    times = np.array(scenario.times)
    subtask = int(times.mean(axis=0).argmax())
    return int(times[:, subtask].argmax()), subtask
