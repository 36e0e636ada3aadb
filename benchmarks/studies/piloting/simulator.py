"""What a pilot needs of a game: the same large pool of simulated people, put through each arm."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from tipbench.benchmarks.studies.design import Study
from tipbench.benchmarks.studies.piloting.power import Trials
from tipbench.core.statistics import ALPHA

SIZING_TRIALS = 2000
# The standard deviation of an effect between cohorts, as a share of it: advice that does nothing does so in any cohort.
# It is assumed, from one repeated arm of the kitchen study, where the share who matched the tip moved by 0.13. That is
# a third of the 0.38 who matched the study's hardest tip, and a tip works through those who take it up.
COHORT_SPREAD = 1 / 3


class Pool(NamedTuple):
    advice: str | None  # the arm's tip or selector
    scores: np.ndarray  # (cohorts, players): the primary outcome. Players in different cohorts are independent.
    sign: int  # -1 where a lower score is better
    earned: np.ndarray  # the mean pay in each round, or for each question
    timed_out: float = 0.0  # the share of scores that a time limit cut off


@dataclass(frozen=True)
class Contrast:
    """Trials that hold from `smallest` players an arm. Below that, only a `smaller` simulation can tell."""

    trials: Trials
    smallest: int = 0
    smaller: "Contrast | None" = None

    def doubted(self, model_doubt: float) -> "Contrast":
        """With an effect that varies by the model's own doubt, a standard deviation, and as cohorts differ."""
        doubt = math.hypot(model_doubt, COHORT_SPREAD * self.trials.difference)
        smaller = self.smaller and self.smaller.doubted(model_doubt)
        return Contrast(replace(self.trials, doubt=doubt), self.smallest, smaller)

    def power(self, players: int) -> float:
        if players >= self.smallest:
            return self.trials.power(players)
        return self.smaller.power(players) if self.smaller else math.nan

    def players_needed(self) -> int | None:
        needed = replace(self.trials, count=max(self.trials.count, SIZING_TRIALS)).players_needed()
        if needed is None or needed >= self.smallest:
            return needed
        return min((self.smaller and self.smaller.players_needed()) or self.smallest, self.smallest)


class Simulator(Protocol):
    """One study of one game. Its first arm is the control."""

    outcome: str  # what a gain is
    digits: int  # that a gain is shown to

    @property
    def study(self) -> Study: ...

    @property
    def pool_size(self) -> int:
        """How many people to simulate, unless the user says."""

    def draw(self, people: Any, size: int, trials: int, seed: int) -> tuple[list[Pool], list[Contrast]]:
        """A pool for each arm, and a contrast for each but the control."""

    def variants(self, people: Any) -> Sequence[Any]:
        """The same model with other parameters, which fit its data about as well. None if it wasn't fitted so."""

    def other_populations(self, people: Any) -> list[str]:
        """The built-in populations with which the pilot is repeated."""

    def caveats(self, pools: list[Pool]) -> list[str]: ...

    def write_sample_log(self, people: Any, path: Path, seed: int) -> None:
        """One trial's log, as the real study would give it, though a large study's is cut down."""


def alpha_of(study: Study) -> float:
    return ALPHA / (len(study.arms) - 1)
