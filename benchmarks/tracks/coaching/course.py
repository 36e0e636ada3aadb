"""Making a coach ready, and coaching a simulated cohort with it. Only built-in coaches are handed the simulator."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tipbench.agents.coaches import COACHES, OWN_COACHES
from tipbench.agents.coaches.from_tips import make_coach
from tipbench.agents.coaches.protocol import Briefing, Coach, Practice, Practises, get_advice
from tipbench.core.seeding import derive_seed
from tipbench.core.threads import one_thread
from tipbench.core.timing import Stopwatch
from tipbench.envs.kitchen.advice import Shown
from tipbench.envs.kitchen.coach_env import LiveCohort
from tipbench.envs.kitchen.cohorts import Cohort, Round
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.synthetic_humans.kitchen.stepping import ReplayedCohort

PRACTICE_PLAYERS = 2000


def practised(name: str, settings: Mapping[str, Any], practice: Practice) -> Coach:
    return after_practice(name, make_coach(name, **settings), practice)


@one_thread
def after_practice(name: str, coach: Any, practice: Practice) -> Coach:
    return coach.trained_on(practice) if practises(name) else coach


def practises(name: str) -> bool:
    return name in OWN_COACHES and issubclass(COACHES.load(name), Practises)


def coach_cohort(
    people: LiveCohort, scenario: Scenario, coach: Coach, rounds: int, seed: int, stopwatch: Stopwatch | None = None
) -> None:
    """Play the coached rounds, with people whose games are recorded."""
    for coached in range(rounds):
        coach_round(people, scenario, coach, coached, rounds, seed, stopwatch)


def coach_round(
    people: LiveCohort,
    scenario: Scenario,
    coach: Coach,
    coached: int,
    rounds: int,
    seed: int,
    stopwatch: Stopwatch | None = None,
) -> None:
    """The same, for the round that follows `coached` of them."""
    briefing = brief(people, scenario, coached, rounds)
    with stopwatch or Stopwatch():
        advice = get_advice(coach, briefing, derive_seed(seed, coached))
    people.step(scenario, Shown.to_each(advice, scenario))


def brief(people: LiveCohort, scenario: Scenario, coached: int, rounds: int) -> Briefing:
    """It holds copies, so a coach can neither change the people's record nor reach them through it."""
    games = next((games for games in people.games() if games.scenario == scenario), None)
    if games is None:  # a kitchen that is new to them
        games = Cohort([Round(scenario)], [Results.blank(scenario, people.players, record=True)]).games()[0]
        ids, games = list(games.player), games.take(slice(0))
    else:
        ids = list(dict.fromkeys(games.player))
    most_tips = 1 if isinstance(people, ReplayedCohort) else 2
    return Briefing(games, ids, np.full(len(ids), coached), np.full(len(ids), rounds - coached), most_tips)
