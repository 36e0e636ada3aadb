"""`noisy`, `greedy` and `compliant`: people who differ from each other but never learn. Every parameter is assumed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import solve
from tipbench.envs.kitchen.tips import CountTip, GeneralTip, Tip, unknown_kind
from tipbench.synthetic_humans.kitchen.attention import Audience
from tipbench.synthetic_humans.kitchen.play import Styles, play_games
from tipbench.synthetic_humans.kitchen.stepping import LiveCohort, SteppedPopulation
from tipbench.synthetic_humans.kitchen.traits import intents_of, luck_of, tastes_of

ALWAYS = 30.0  # log-odds that leave no real chance of anything else


@dataclass(frozen=True)
class SimplePopulation(SteppedPopulation):
    foresight: float  # the median log-odds against a move, for each tick that it loses
    busyness: float  # log-odds of assigning rather than waiting
    speed: float  # the median log-odds against a worker, for each doubling of the fastest worker's time
    care: float  # as foresight, for ticks that only the tip makes a move lose
    adherence: float  # the mean chance of following the tip in a round
    spread: float = 0.5  # between people, in the logarithms of foresight and speed
    taste: float = 0.5  # the spread of private likings for each worker and subtask

    def start(self, players: int, seed: int, *, record: bool = False) -> LiveCohort:
        return _SimpleCohort(self, players, seed, record)


class _SimpleCohort(LiveCohort):
    def __init__(self, population: SimplePopulation, players: int, seed: int, record: bool) -> None:
        super().__init__(players, seed, record)
        self.p = population
        sight, haste = np.exp(population.spread * rng_for("traits", seed).standard_normal((players, 2))).T
        self.foresight, self.speed = population.foresight * sight, population.speed * haste
        # A power of a uniform draw has any mean that we like, and is 1 for everyone at a mean of 1.
        self.adherence = rng_for("adherence", seed).random(players) ** (1 / population.adherence - 1)

    def sit_out(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        return Results.blank(scenario, 0, record=False)

    def play_round(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        p, players, number = self.p, self.players, len(self.results)
        if p.foresight:
            solve(scenario)  # erring around optimal play means nothing where that is unknown
        willing = rng_for("follows", self.seed, number).random(players) < self.adherence
        foresight, busyness, followers = self.foresight.copy(), np.full(players, p.busyness), {}
        for tip, audience in audiences.items():
            follows = willing & audience.heeding
            if isinstance(tip, CountTip):
                followers[tip] = follows
            elif tip is GeneralTip.KEEP_BUSY:
                busyness[follows] = ALWAYS * (1 + foresight[follows])
            elif tip is GeneralTip.LEAVE_IDLE:
                foresight[follows], busyness[follows] = np.maximum(foresight[follows], 1), min(p.busyness, 1)
            else:
                raise unknown_kind(tip)
        slowness = np.log2(np.divide(scenario.times, np.min(scenario.times, axis=0)))
        appeal = busyness[:, None, None] - self.speed[:, None, None] * slowness
        appeal += p.taste * tastes_of(scenario, players, self.seed)
        intent, intents = intents_of(scenario, followers, np.zeros(players, int))
        styles = Styles(
            appeal=np.stack([appeal, appeal], axis=1),
            foresight=foresight,
            care=np.full(players, p.care),
            intent=intent,
            intents=intents,
            luck=luck_of(players, self.seed, number),
        )
        return play_games(scenario, styles, record=self.record)


NOISY = SimplePopulation(foresight=0.8, busyness=0, speed=0, care=1, adherence=0.6)
GREEDY = SimplePopulation(foresight=0, busyness=ALWAYS, speed=1.5, care=2 * ALWAYS, adherence=0.6)
COMPLIANT = replace(NOISY, adherence=1)
