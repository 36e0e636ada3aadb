"""Making a selector for a trial and putting questions to it, in any family of tasks."""

from typing import Any

import numpy as np

from tipbench.agents.selectors import make_selector
from tipbench.benchmarks.choices import unpack
from tipbench.core.errors import InputError
from tipbench.core.labelled import by_label
from tipbench.core.timing import Stopwatch, shared_work

SIZES = ("configurations", "n_players", "n_features")


class SelectorTrial:
    """One cohort, on which any number of selectors can be run. A subclass has each of `SIZES`."""

    @property
    def sizes(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in SIZES}

    def selector_seed(self) -> int:
        raise NotImplementedError

    def others_log(self) -> Any:
        """Another cohort's log under the random condition, or None if there are no other people."""
        raise NotImplementedError

    def selector(self, name: str, /, **settings: Any) -> Any:
        """A selector sized for this trial. One that learns offline has read `others_log`."""
        selector = self.untrained_selector(name, **settings)
        if selector.supports("fit_log"):
            with shared_work():
                log = self.others_log()
            if log is not None:
                selector.fit_log(log.players, log.contexts, log.arms, log.rewards)
        return selector

    def untrained_selector(self, name: str, /, **settings: Any) -> Any:
        if fixed := settings.keys() & {*SIZES, "seed", "name"}:
            raise InputError(f"The selector {name!r} can't be given {min(fixed)!r} as a setting: the track sets it.")
        return make_selector(name, seed=self.selector_seed(), **self.sizes, **settings)


class RecordedArms:
    """A selector that makes a cell's recorded choices again."""

    def __init__(self, choices: str) -> None:
        self.left = unpack(choices)

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        arms, self.left = self.left[: len(players)], self.left[len(players) :]
        return arms

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        pass


def supports(selector: Any, method: str) -> bool:
    return selector.supports(method) if hasattr(selector, "supports") else hasattr(selector, method)


class Driver:
    """Hands a selector copies, checks its arms, and times its calls and not the people's."""

    def __init__(self, selector: Any, n_arms: int, propensities: bool, stopwatch: Stopwatch | None) -> None:
        self.selector, self.n_arms, self.stopwatch = selector, n_arms, stopwatch or Stopwatch()
        self.gives_chances = propensities and supports(selector, "probabilities")

    def choose(self, players: np.ndarray, contexts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The arms, and the chance that each had: NaN unless asked for, and the selector gives them."""
        with self.stopwatch:
            chances = self.selector.probabilities(players.copy(), contexts.copy()) if self.gives_chances else None
            arms = self.selector.select(players.copy(), contexts.copy())
        who = f"The selector {type(self.selector).__name__!r}"
        arms, chances = np.array(by_label(arms, who, players)), by_label(chances, who, players, self.n_arms)
        # For an object that didn't come from `make_selector`. NumPy would take -1 for the last arm.
        if arms.shape != players.shape or arms.dtype.kind not in "iu" or arms.min() < 0 or arms.max() >= self.n_arms:
            raise InputError(
                f"{who} must return {len(players)} whole numbers from 0 to {self.n_arms - 1}, not {arms!r:.80}."
            )
        return arms, np.full(len(arms), np.nan) if chances is None else chances[np.arange(len(arms)), arms]

    def teach(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        with self.stopwatch:
            self.selector.update(players.copy(), contexts.copy(), arms.copy(), rewards.copy())
