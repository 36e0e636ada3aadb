"""What a pilot needs of a game: the same large pool of simulated people, put through each arm."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

SIMULATED = "These are simulated people. Plan for the least favourable of the populations that you find plausible."


class Pool(NamedTuple):
    advice: str | None  # the arm's tip or selector
    scores: np.ndarray  # (cohorts, players): the primary outcome. Players in different cohorts are independent.
    sign: int  # -1 where a lower score is better
    earned: np.ndarray  # the mean pay in each round, or for each question
    timed_out: float = 0.0  # the share of scores that a time limit cut off
    doubt: float | None = None  # the standard deviation of its true gain, where real studies have shown it
    details: Any = None  # for the game's own report


class Simulator(ABC):
    """One study of one game. Its first arm is the control."""

    outcome: str  # what a gain is
    format = ".3f"  # of a gain
    arm_key = "selector"  # what sets an arm apart, and the option that gives one
    scores_dropouts = False  # whether someone who leaves still has an outcome, from what they played
    populations: Sequence[str] = ()  # built in, with which the pilot is repeated
    cautions: Sequence[str] = (SIMULATED,)
    pool_size: int  # how many people to simulate, unless the user says

    def __init__(self, study: Any) -> None:
        self.study = study
        self.learners: Sequence[bool] = [False] * len(study.arms)  # whether each arm learns across its players
        self.cohort_size: int = study.players  # at which those arms are simulated

    @classmethod
    def arm_for(cls, study: Any, advice: str) -> dict[str, Any]:
        """The study's arm that has this tip or selector, or else a new one."""
        planned = (arm.model_dump() for arm in study.arms if getattr(arm, cls.arm_key) == advice)
        return next(planned, {"name": advice, cls.arm_key: advice})

    @abstractmethod
    def pools(self, people: Any, size: int, seed: int) -> list[Pool]:
        """About `size` people, the same in each arm."""

    def smaller_pools(self, arm: int, players: int, people: Any, size: int, seed: int) -> tuple[Pool, Pool]:
        """A learning arm's pool and the control's, in cohorts of only `players`."""
        arms = [self.study.arms[place].model_dump() for place in (0, arm)]
        smaller = type(self)(self.study.revised(players=players, arms=arms))
        control, treated = smaller.pools(people, min(size, smaller.pool_size), seed)
        return treated, control

    @abstractmethod
    def write_sample_log(self, people: Any, path: Path, seed: int) -> None:
        """One trial's log, as the real study would give it, though a large study's is cut down."""

    def variants(self, people: Any) -> Sequence[Any]:
        """The same model with other parameters, which fit its data about as well."""
        return []

    def caveats(self, pools: list[Pool]) -> list[str]:
        return []
