"""Small parts that the built-in selectors share."""

import json
import math
import numbers
from collections.abc import Mapping

import numpy as np

from tipbench.core.errors import InputError


class ArrayState:
    """Saving and restoring for a selector that keeps all it learns in array attributes, and draws from `rng`."""

    rng: np.random.Generator

    def get_state(self) -> dict[str, np.ndarray]:
        arrays = {name: value.copy() for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return arrays | {"rng": np.array(json.dumps(self.rng.bit_generator.state))}

    def set_state(self, state: Mapping[str, np.ndarray]) -> None:
        own = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        if set(state) != {*own, "rng"} or any(state[name].shape != value.shape for name, value in own.items()):
            raise InputError(f"The saved state doesn't fit this version of {type(self).__name__}.")
        for name, value in own.items():
            value[...] = state[name]
        self.rng.bit_generator.state = json.loads(str(state["rng"]))


class Maximiser(ArrayState):
    """A selector that shows the arm with the highest score, and breaks ties at random."""

    def scores(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        """float (n, arms)."""
        raise NotImplementedError

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        best = is_best(self.scores(players, contexts))
        if np.count_nonzero(best) == len(best):
            return best.argmax(axis=1)
        return (best * self.rng.random(best.shape)).argmax(axis=1)

    def probabilities(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        best = is_best(self.scores(players, contexts))
        return best / best.sum(axis=1, keepdims=True)


class Sampler(ArrayState):
    """A selector that draws from its `probabilities`, so that logged propensities are exact."""

    def probabilities(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        return draw(self.probabilities(players, contexts), self.rng)


def draw(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An arm for each row of (n, arms)."""
    cumulative = chances.cumsum(axis=1)
    return (cumulative > rng.random((len(chances), 1)) * cumulative[:, -1:]).argmax(axis=1)


def is_decision_task(configurations: np.ndarray) -> bool:
    """Whether the arms are to leave a person alone, to advise them and to hand over."""
    return sorted(configurations.tolist()) == [[0, 0], [0, 1], [1, 0]]


def is_best(scores: np.ndarray) -> np.ndarray:
    return scores == scores.max(axis=1, keepdims=True)


def centred(rewards: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """`rewards` less the mean of all so far, for a ridge to shrink towards. Adds to `totals`: a sum and a count."""
    totals += rewards.sum(), len(rewards)
    return rewards - totals[0] / totals[1]


def number(name: str, value: object, lowest: float = 0, highest: float = 1e9) -> float:
    """A setting that is a number within limits."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not lowest <= float(value) <= highest:
        raise InputError(f"The setting {name} must be a number from {lowest:g} to {highest:g}, not {value!r}.")
    return float(value)


def whole_number(name: str, value: object, lowest: int, highest: int) -> int:
    checked = number(name, value, lowest, highest)
    if checked != math.floor(checked):
        raise InputError(f"The setting {name} must be a whole number, not {value!r}.")
    return int(checked)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"The setting {name} must be true or false, not {value!r}.")
    return bool(value)
