"""Keeping what a plug-in's people did in one cell from reaching another."""

import copy
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from tipbench.core.global_generators import restoring_globals
from tipbench.core.seeding import derive_seed


def afresh(make: Callable[[], Any], method: str) -> Any:
    """The population that `make` returns, with each call of `method` made on an unused one.

    Cells share work, such as the search for the best tip, so how much a population has played before a cell depends on
    the run. Where the method is ours, its state is the cohort's, and the population is returned as it is.
    """
    population = make()
    is_ours = getattr(getattr(population, method), "__module__", "").startswith("tipbench.synthetic_humans.")
    return population if is_ours else Afresh(population, make)


class Afresh:
    def __init__(self, unused: Any, make: Callable[[], Any]) -> None:
        self.unused, self._make = unused, make
        self.looks_ahead = getattr(unused, "looks_ahead", True)

    def play(self, rounds: Any, players: int, seed: int, *, record: bool = False) -> Any:
        with _global_generators_seeded(seed):
            return self._another().play(rounds, players, seed, record=record)

    def recruit(self, bank: Any, seeds: np.ndarray, experts: np.ndarray) -> Any:
        with _global_generators_seeded(seeds[:1].tolist()):
            return self._another().recruit(bank, seeds, experts)

    def draw_cohort(self, seed: int) -> "Afresh":
        if not hasattr(self.unused, "draw_cohort"):
            return self

        def make() -> Any:
            with _global_generators_seeded(seed):
                return self._another().draw_cohort(seed)

        return Afresh(make(), make)

    def _another(self) -> Any:
        try:
            return copy.deepcopy(self.unused)
        except Exception:  # it holds a connection or a lock
            return self._make()


def _global_generators_seeded(name: object) -> AbstractContextManager[None]:
    return restoring_globals(derive_seed("people's global generators", name))
