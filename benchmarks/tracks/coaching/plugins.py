"""A coach as a kind of plug-in."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from tipbench.agents.coaches import COACHES
from tipbench.agents.coaches.protocol import Briefing, Practice, get_advice
from tipbench.benchmarks.tracks.coaching.course import brief, coach_cohort
from tipbench.benchmarks.tracks.coaching.practice import practised
from tipbench.benchmarks.tracks.plugin_kinds import EXERCISE_SEED, PluginKind, Settings, Starter
from tipbench.benchmarks.tracks.tips.controls import ALGORITHMS, OPTIMAL
from tipbench.benchmarks.tracks.tips.exercises import KITCHENS
from tipbench.benchmarks.tracks.tips.plugins import TIP_ALGORITHM
from tipbench.synthetic_humans.kitchen.courses import make_course

PLAYERS = 30


def exercise(name: str, settings: Settings, case: int) -> object:
    course = make_course(KITCHENS[case], "noisy", coached_rounds=3)
    coach = practised(name, settings, Practice(course, PLAYERS))
    people = course.start(PLAYERS, EXERCISE_SEED, record=True)
    if case == 0:
        coach_cohort(people, course.scenario, coach, course.coached_rounds, EXERCISE_SEED)
        return [list(map(str, shown.by_person())) for shown in people.shown]
    # As in a study: first someone who is alone, and then a few, while others are behind or yet to start.
    games, ids = (whole := brief(people, course.scenario, 0, 3)).games, whole.people
    turns = [(games.take(slice(2)), ids[:1]), (games.take(slice(len(games) - 3)), [ids[4], ids[-1], ids[2]])]
    briefings = [Briefing(seen, asking, np.zeros(len(asking), int), np.full(len(asking), 3)) for seen, asking in turns]
    return [get_advice(coach, briefing, EXERCISE_SEED) for briefing in briefings]


COACH = PluginKind(
    name="coach",
    registry=replace(COACHES, builtins={**COACHES.builtins, OPTIMAL: ALGORITHMS.builtins[OPTIMAL]}),
    method="advise",
    starter=Starter(Path(__file__).parent / "starters" / "my_coach.py", "MyCoach"),
    exercise=exercise,
    cases=("for a cohort in the understaffed kitchen", "in a generated kitchen, for people who arrive a few at a time"),
    also_fits=TIP_ALGORITHM.fits,
    last_resort=True,
)
