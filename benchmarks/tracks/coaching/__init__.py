"""The `coaching` track: advise each person in a cohort, round by round."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tipbench.agents.coaches import COACHES, OWN_COACHES
from tipbench.agents.coaches.protocol import Briefing, Practice, get_advice
from tipbench.agents.tips import TIP_ALGORITHMS
from tipbench.benchmarks.tracks.coaching.course import brief, coach_cohort, practised
from tipbench.benchmarks.tracks.coaching.scoring import CoachingScorer, demand, probe
from tipbench.benchmarks.tracks.contract import Audit, Controls, Track
from tipbench.benchmarks.tracks.curves import Scores, curves_figure
from tipbench.benchmarks.tracks.plugin_kinds import EXERCISE_SEED, PluginKind, Settings, Starter
from tipbench.benchmarks.tracks.tips import FRESH_KITCHENS, KITCHENS
from tipbench.benchmarks.tracks.tips.controls import ALGORITHMS, OPTIMAL, REFERENCES
from tipbench.benchmarks.tracks.tips.plugins import KITCHENS as EXERCISE_KITCHENS
from tipbench.benchmarks.tracks.tips.plugins import TIP_ALGORITHM
from tipbench.core.report.blocks import Block, Column, Table
from tipbench.synthetic_humans.kitchen.courses import make_course

PLAYERS = 30  # in the checker's exercise
SAVINGS = {"score": "last round", "total_saved": "all coached rounds", "saved_afterwards": "unaided afterwards"}
SHARES = {"share_advised": "advised", "share_two_tips": "two tips", "share_changed": "advice changed"}


def exercise(name: str, settings: Settings, case: int) -> object:
    course = make_course(EXERCISE_KITCHENS[case], "noisy", coached_rounds=3)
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


def illustrate(scores: Scores) -> Iterator[Block]:
    means = scores.rows.groupby("algorithm")[[*SAVINGS, *SHARES]].mean().sort_values("score", ascending=False)
    columns = [Column(name, label, ".0%" if name in SHARES else ".2f") for name, label in (SAVINGS | SHARES).items()]
    caption = "Mean ticks saved a person, and then shares of the people in the last coached round."
    yield Table(means.reset_index(), ["algorithm", *columns], caption)
    every = scores._replace(curves=scores.curves.assign(task=""))
    lines = pd.concat([every.leaders("ticks_saved"), every.lines({"ticks_saved_oracle": "personal (ref.)"})])
    caption = "Ticks saved by round, as a mean over kitchens, populations and seeds. The final round is unaided."
    yield curves_figure({"ticks saved": lines}, [""], "round", caption)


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


USUAL = {*OWN_COACHES, "tailored", "q-gain", "random"} - {"each-person"}  # for a grid that names no algorithms

COACHING = replace(
    KITCHENS,
    title="Kitchen coaching",
    description="A cohort cooks unaided, and then each coach gives every person their advice before each further "
    "round. The score is the ticks that this saves in the last of them. The oracle gives each person one tip, chosen "
    "from their unaided games with the simulator's help. A coach that adapts can beat it, and has negative regret.",
    caveat="The people are simulated, and the costs of a second or changed tip are assumed, so see whether a ranking "
    "holds across the populations.",
    scorer=CoachingScorer,
    illustrate=illustrate,
    advice=None,
    left_out=[name for name in COACHES.builtins if name not in USUAL],
)
TRACK = Track(
    algorithm=COACH,
    family=lambda task: COACHING,
    catalogue=lambda: {
        "coaches": {
            name: text for name, text in COACH.registry.descriptions().items() if name not in TIP_ALGORITHMS.names()
        }
    },
    audit=Audit(probe, fresh_seeds=2, fresh_tasks=FRESH_KITCHENS._replace(tried=12)),
    demand=demand,
    controls=Controls("best-tip", "random", OPTIMAL),
    references={
        "no-advice": "the same people, shown nothing",
        "best-tip": "the best constant tip for each kitchen and population, chosen on other seeds",
        "personal": "the oracle, fitted with the simulator",
        OPTIMAL: REFERENCES[OPTIMAL],
    },
)
