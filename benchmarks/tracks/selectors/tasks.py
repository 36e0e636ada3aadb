"""A task's name says which game it is: Quizbowl, or a decision log."""

from types import ModuleType
from typing import Any

from tipbench.benchmarks.tracks.contract import TaskFamily
from tipbench.benchmarks.tracks.selectors.decisions import scoring as decisions_scoring
from tipbench.benchmarks.tracks.selectors.decisions.families import FAMILIES
from tipbench.benchmarks.tracks.selectors.decisions.trial import ReplayTrial, make_replay_trial
from tipbench.benchmarks.tracks.selectors.quizbowl import scoring as quizbowl_scoring
from tipbench.benchmarks.tracks.selectors.quizbowl import trial as quizbowl_trial
from tipbench.benchmarks.tracks.selectors.quizbowl.family import QUIZBOWL, TEAMING


def family(task: str) -> TaskFamily:
    return (FAMILIES | {"teaming": TEAMING}).get(task.partition("@")[0], QUIZBOWL)


def is_on_log(task: str) -> bool:
    return task.partition("@")[0] in FAMILIES


def scoring(task: str) -> ModuleType:
    """The module with the task's `check_cell`, `run_cell` and `data_hash`."""
    return decisions_scoring if is_on_log(task) else quizbowl_scoring


def make_trial(
    task: str = "crowd", population: Any = None, seed: int = 0, **options: Any
) -> quizbowl_trial.Trial | ReplayTrial:
    """One cohort, on which any number of selectors can be run. `options` are those of a suite's grid."""
    make = make_replay_trial if is_on_log(task) else quizbowl_trial.make_trial
    return make(task, family(task).populations[0] if population is None else population, seed, **options)
