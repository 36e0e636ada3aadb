"""What is expected of a decision study before any of its people are seen. experiments/refit_literature.py fits it."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from tipbench.core.files import read_toml
from tipbench.synthetic_humans.decisions.parameters import FirstAnswers, Named
from tipbench.synthetic_humans.decisions.people import AdviceTakers

LITERATURE = "literature"  # its name as a population
FILE = Path(__file__).with_name("literature.toml")


class Gains(Named):
    """Gains in accuracy, across published papers. Those that are `scaled` are for each unit of `room`."""

    rescued: float  # the share of people's errors that right advice puts right
    spoiled: float  # and of their right answers that wrong advice undoes
    explanation: float  # scaled: what an explanation adds
    between_papers: float  # scaled: the standard deviation of a gain about its forecast
    between_help: float  # scaled: and of the difference between two sets of help, in one experiment
    between_experiments: float  # scaled: and of a gain about that of another experiment of its paper

    def of_advice(self, alone: ArrayLike, adviser: ArrayLike) -> np.ndarray:
        alone, adviser = np.asarray(alone), np.asarray(adviser)
        return self.rescued * adviser * (1 - alone) - self.spoiled * alone * (1 - adviser)


class Literature(Named):
    gains: Gains
    between_items: float  # the standard deviation of an item's gain, beyond whether its advice is right
    people: AdviceTakers  # from the trial-level studies

    @property
    def first_answers(self) -> FirstAnswers:
        return self.people.first_answers or FirstAnswers()


def room(alone: ArrayLike, adviser: ArrayLike) -> np.ndarray:
    """How far help can move accuracy. It grows with the share of trials that the two wouldn't both get right."""
    return np.sqrt(1 - np.asarray(alone) * np.asarray(adviser))


@cache
def literature() -> Literature:
    return Literature.model_validate(read_toml(FILE))
