"""Each person's games in one kitchen, side by side, with the advice that they were shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

import numpy as np
import pandas as pd

from tipbench.core.frozen import shared_cache
from tipbench.envs.kitchen.advice import Advice, Shown, tips_in
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import Tip, all_tips

NO_TIP = -1
_OUTCOMES = ("ticks", "counts", "left_idle")


@dataclass(frozen=True)
class Histories:
    """Arrays of (people, games). A person's games come first in their row, and zeros or NO_TIP fill the rest."""

    scenario: Scenario
    played: np.ndarray  # (people,): how many games
    ticks: np.ndarray
    counts: np.ndarray  # (people, games, workers, subtasks)
    left_idle: np.ndarray
    shown: np.ndarray  # (people, games, 2): the numbers of up to two tips

    @classmethod
    def of_games(cls, games: Games, people: Sequence[str]) -> "Histories":
        """A row for each of these ids, from their games that were played out."""
        games = games.played_out()
        person = pd.Index(people).get_indexer(games.player)
        rows = np.lexsort((games.round, person))[np.count_nonzero(person < 0) :]
        person, played = person[rows], np.bincount(person[rows], minlength=len(people))
        place = np.arange(len(rows)) - (played.cumsum() - played)[person]

        def spread(values: np.ndarray, blank: int) -> np.ndarray:
            table = np.full((len(people), max(1, played.max(initial=0)), *values.shape[1:]), blank, values.dtype)
            table[person, place] = values[rows]
            return table

        ticks, counts, left_idle = (spread(getattr(games, name), 0) for name in _OUTCOMES)
        shown = spread(tip_numbers(games.scenario, games.tip), NO_TIP)
        return cls(games.scenario, played, ticks, counts, left_idle, shown)

    @classmethod
    def of_rounds(cls, results: Sequence[Results], shown: Sequence[Shown]) -> "Histories":
        """Of a cohort that has played these rounds together."""
        scenario = results[0].scenario
        ticks, counts, left_idle = (np.stack([getattr(one, name) for one in results], axis=1) for name in _OUTCOMES)
        numbers = np.stack([tip_numbers(scenario, menu)[choice] for menu, choice in shown], axis=1)
        return cls(scenario, np.full(len(ticks), len(results)), ticks, counts, left_idle, numbers)

    def __len__(self) -> int:
        return len(self.played)

    def take(self, people: np.ndarray) -> "Histories":
        arrays = self.played, self.ticks, self.counts, self.left_idle, self.shown
        return Histories(self.scenario, *(array[people] for array in arrays))

    def before(self, games: np.ndarray) -> "Histories":
        """As things stood when each person had played this many."""
        later = np.arange(self.ticks.shape[1]) >= games[:, None]
        ticks, counts = self.ticks * ~later, self.counts * ~later[..., None, None]
        shown = np.where(later[..., None], NO_TIP, self.shown)
        return Histories(self.scenario, games, ticks, counts, self.left_idle & ~later, shown)

    def match(self, tips: Sequence[Tip]) -> np.ndarray:
        """bool (people, games, tips): whether each game did as each tip says."""
        flat = SimpleNamespace(
            scenario=self.scenario,
            counts=self.counts.reshape(-1, *self.scenario.shape),
            left_idle=self.left_idle.ravel(),
        )
        matches = np.stack([tip.matches(flat) for tip in tips], axis=1)
        return matches.reshape(*self.ticks.shape, len(tips)) & self.is_played[..., None]

    @cached_property
    def is_played(self) -> np.ndarray:
        return np.arange(self.ticks.shape[1]) < self.played[:, None]

    @cached_property
    def is_usual(self) -> np.ndarray:
        """The games before a person's first advice, or else their first game."""
        advised = np.logical_or.accumulate(self.shown[..., 0] != NO_TIP, axis=1)
        advised[:, 0] = False
        return self.is_played & ~advised

    def usual(self, values: np.ndarray) -> np.ndarray:
        """Each person's mean of (people, games, ...) over their usual games."""
        weights = self.is_usual / np.maximum(1, self.is_usual.sum(axis=1, keepdims=True))
        return np.einsum("pg,pg...->p...", weights, values)

    def latest(self, values: np.ndarray) -> np.ndarray:
        """Each person's last of (people, games, ...)."""
        return values[np.arange(len(self)), self.played - 1]


def tip_numbers(scenario: Scenario, advice: Sequence[Advice] | np.ndarray) -> np.ndarray:
    """int (advice, 2), filled up with NO_TIP."""
    number = _numbers(scenario)
    rows = [[*(number[tip] for tip in tips_in(one)), NO_TIP, NO_TIP][:2] for one in advice]
    return np.array(rows, np.int32).reshape(-1, 2)


@shared_cache(maxsize=64)
def _numbers(scenario: Scenario) -> dict[Tip, int]:
    return {tip: number for number, tip in enumerate(all_tips(scenario))}
