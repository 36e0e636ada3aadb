"""How an entry on the coaching track is verified."""

from collections.abc import Callable
from typing import cast

from tipbench.agents.coaches.bandit import TipBandit
from tipbench.agents.coaches.making import make_coach
from tipbench.agents.coaches.protocol import Coach, get_advice
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.coaching.course import brief
from tipbench.benchmarks.tracks.coaching.practice import practises
from tipbench.benchmarks.tracks.coaching.scoring import classroom_of, cohort_seed, options_of
from tipbench.benchmarks.tracks.contract import Audit
from tipbench.benchmarks.tracks.tips.audit import FRESH_KITCHENS
from tipbench.envs.kitchen.advice import Shown


def probe(cell: Cell) -> Callable[[], object]:
    """The coach is asked about each round of a cohort that the bandit coached."""
    course, briefings = classroom_of(cell).course, []
    people = course.start(options_of(cell).players, cohort_seed(cell), record=True)
    for coached in range(course.coached_rounds):
        briefings.append(brief(people, course.scenario, coached, course.coached_rounds))
        people.step(course.scenario, Shown.to_each(get_advice(TipBandit(), briefings[-1]), course.scenario))
    name, settings, is_marked = cell.algorithm, cell.settings, practises(cell.algorithm)

    def use_coach() -> None:
        coach = cast(Coach, make_coach(name, **settings))
        for briefing in () if is_marked else briefings:  # a built-in that practises starts warm
            get_advice(coach, briefing)

    return use_coach


AUDIT = Audit(probe, fresh_seeds=2, fresh_tasks=FRESH_KITCHENS._replace(tried=12))
