"""A whole track in one folder: guess the mean of a cohort's numbers from a sample of them."""

from pathlib import Path

from tipbench.benchmarks.cells import Outcome
from tipbench.benchmarks.tracks.contract import Controls, Scorer, TaskFamily, Track
from tipbench.benchmarks.tracks.plugin_kinds import PluginKind, Starter
from tipbench.core.errors import unknown_name
from tipbench.core.plugins import Registry
from tipbench.core.seeding import digest, rng_for

MEANS = {"low": 3.0, "high": 7.0}
GUESSERS = Registry(
    "mean guesser",
    "tipbench.mean_guessers",
    {"average": (f"{__name__}:Average", "the sample's mean"), "zero": (f"{__name__}:zero", "always 0")},
)


class Average:
    def guess(self, sample):
        return sample.mean()


def zero(scorer):
    return 0.0


class MeanScorer(Scorer):
    controls = {"zero": zero}  # noqa: RUF012

    def __init__(self, cell):
        if cell.task not in MEANS:
            raise unknown_name("task", cell.task, MEANS)
        self.cell, self.mean = cell, MEANS[cell.task]

    @staticmethod
    def data_hash(task):
        return digest(MEANS[task])

    def make(self, name, settings):
        return GUESSERS.make(name, **settings)

    def choose(self, algorithm, stopwatch):
        sample = rng_for(self.cell.seed).normal(self.mean, 1, 50)
        with stopwatch:
            return algorithm.guess(sample)

    def score(self, choice):
        return Outcome(score=self.mean - abs(choice - self.mean), oracle_score=self.mean, choices=choice)


FAMILY = TaskFamily(
    title="Toy means",
    description="Guess a mean.",
    caveat="The numbers are made up.",
    scorer=MeanScorer,
    populations=("normal",),
    score="distance closed",
    illustrate=lambda scores: [f"The toy's leader is {scores.algorithms[0]}."],
)
TRACK = Track(
    algorithm=PluginKind(
        name="mean-guesser",
        registry=GUESSERS,
        method="guess",
        starter=Starter(Path(__file__).with_name("my_guess.py"), "MyGuess"),
        exercise=lambda name, settings, case: GUESSERS.make(name, **settings).guess(rng_for(case).random(5 + case)),
        cases=("on five numbers", "on six"),
    ),
    family=lambda task: FAMILY,
    controls=Controls("zero", "zero", "exact"),
    references={"zero": "a guess that ignores its data"},
    catalogue=lambda: {"mean_guessers": GUESSERS.descriptions()},
)
