"""A whole track in one folder: guess the mean of a cohort's numbers from a sample of them."""

from pathlib import Path

from tipbench.benchmarks.cells import Outcome
from tipbench.benchmarks.reporting import pages
from tipbench.benchmarks.tracks.contract import Audit, Controls, TaskFamily, Track
from tipbench.benchmarks.tracks.plugin_kinds import PluginKind, Starter
from tipbench.core.errors import unknown_name
from tipbench.core.plugins import Registry
from tipbench.core.seeding import digest, rng_for

MEANS = {"low": 3.0, "high": 7.0}
ESTIMATORS = Registry(
    "mean guesser",
    "tipbench.mean_guessers",
    {"average": (f"{__name__}:Average", "the sample's mean"), "zero": (f"{__name__}:Zero", "always 0")},
)


class Average:
    def guess(self, sample):
        return sample.mean()


class Zero:
    def guess(self, sample):
        return 0.0


def check_cell(cell):
    if cell.task not in MEANS:
        raise unknown_name("task", cell.task, MEANS)
    ESTIMATORS.make(cell.algorithm, **cell.settings)


def run_cell(cell):
    mean = MEANS[cell.task]
    if (guess := cell.choices) is None:
        guess = ESTIMATORS.make(cell.algorithm, **cell.settings).guess(rng_for(cell.seed).normal(mean, 1, 50))
    return Outcome(score=mean - abs(guess - mean), oracle_score=mean, unaided_score=0.0, choices=guess)


FAMILY = TaskFamily(
    title="Toy means",
    description="Guess a mean.",
    caveat="The numbers are made up.",
    score="distance closed",
    digits=1,
    score_range=(-100, 100),
    least_headroom=0.1,
    populations=("normal",),
    illustrate=lambda exhibit: [pages.paragraph(f"The toy's leader is {exhibit.algorithms[0]}.")],
)
TRACK = Track(
    algorithm=PluginKind(
        name="mean-guesser",
        registry=ESTIMATORS,
        method="guess",
        starter=Starter(Path(__file__).with_name("my_guess.py"), "MyGuess"),
        exercise=lambda name, settings, case: ESTIMATORS.make(name, **settings).guess(rng_for(case).random(5 + case)),
        cases=("on five numbers", "on six"),
    ),
    check_cell=check_cell,
    run_cell=run_cell,
    data_hash=lambda task: digest(MEANS[task]),
    family=lambda task: FAMILY,
    catalogue=lambda: {"mean_guessers": ESTIMATORS.descriptions()},
    audit=Audit(probe=lambda cell: lambda: None),
    controls=Controls("zero", "zero", "exact"),
    references={"zero": "a guess that ignores its data"},
)
