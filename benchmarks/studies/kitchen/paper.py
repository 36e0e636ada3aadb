"""The study of Bastani, Bastani and Sinchaisri, as its files in `designs/` give it."""

import functools

from tipbench.benchmarks.studies.design import read_design
from tipbench.benchmarks.studies.kitchen.design import KitchenStudy
from tipbench.envs.kitchen.cohorts import Round
from tipbench.envs.kitchen.tips import Tip
from tipbench.synthetic_humans.kitchen.published import PHASE_ONE, Arms

STUDIES = ("normal", "disrupted")


@functools.cache
def paper_study(name: str, phase: int = 2) -> KitchenStudy:
    return KitchenStudy.parse(read_design(name if phase == 2 else f"{name}-phase-1"), name)


def study_rounds(name: str, tip: Tip | str | None = None, phase: int = 2) -> list[Round]:
    """One arm's rounds; with no tip, the control's."""
    return paper_study(name, phase).rounds_with(tip)


@functools.cache
def paper_arms() -> Arms:
    """The rounds of every arm of both studies, each after its Phase I."""
    arms = {}
    for name in STUDIES:
        arms[name, PHASE_ONE] = study_rounds(name, phase=1)
        arms |= {(name, arm.name): paper_study(name).rounds_of(arm) for arm in paper_study(name).arms}
    return arms
