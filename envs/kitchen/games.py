"""Recorded games in one kitchen: what a tip algorithm sees."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pandas as pd

from tipbench.envs.kitchen.advice import Advice
from tipbench.envs.kitchen.game import Assignment
from tipbench.envs.kitchen.results import NO_MOVE, Results
from tipbench.envs.kitchen.tips import Tip


class Ending(IntEnum):
    FINISHED = 0
    TIMED_OUT = 1
    DROPPED_OUT = 2
    UNFINISHED = 3  # the trace stops early and doesn't say why

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


class PlayedGame(NamedTuple):
    player: str
    round: int
    ticks: int
    outcome: str
    tip: Advice
    assignments: list[Assignment]


@dataclass(frozen=True)
class Games(Results):
    """Read-only arrays with one row a game, by player and then round. Iterate for one `PlayedGame` at a time."""

    player: np.ndarray  # ids, as text
    round: np.ndarray  # from 1
    outcome: np.ndarray  # an Ending
    tip: np.ndarray  # the advice on show: a tip, two tips or None
    votes: Mapping[str, Tip]  # by player, of those whose last round was in this kitchen

    def __post_init__(self) -> None:
        object.__setattr__(self, "votes", MappingProxyType(dict(self.votes)))
        for array in self._arrays().values():
            array.flags.writeable = False

    def __reduce__(self) -> tuple:
        return functools.partial(Games, self.scenario, votes=dict(self.votes), **self._arrays()), ()

    def __iter__(self) -> Iterator[PlayedGame]:
        for row in range(len(self)):
            ending = Ending(self.outcome[row]).label
            facts = self.player[row], int(self.round[row]), int(self.ticks[row]), ending, self.tip[row]
            yield PlayedGame(*facts, self.assignments(row))

    def assignments(self, row: int) -> list[Assignment]:
        workers, subtasks = self.scenario.workers, self.scenario.subtasks
        return [
            Assignment(tick, workers[worker], order + 1, subtasks[subtask])
            for tick, worker, order, subtask in self.moves[row].tolist()
            if tick != NO_MOVE
        ]

    def take(self, rows: np.ndarray | Sequence[int] | slice) -> "Games":
        """Some of the games, by index or mask, with their players' votes."""
        arrays = {name: array[rows] for name, array in self._arrays().items()}
        votes = {player: self.votes[player] for player in arrays["player"] if player in self.votes}
        return Games(self.scenario, votes=votes, **arrays)

    def last_rounds(self) -> "Games":
        """Each player's last game."""
        return self.take(~pd.Index(self.player).duplicated(keep="last"))

    def played_out(self) -> "Games":
        """The games that were finished or cut off by the time limit, rather than abandoned."""
        return self.take(self.outcome <= Ending.TIMED_OUT)

    def _arrays(self) -> dict[str, np.ndarray]:
        names = [field.name for field in dataclasses.fields(self) if field.name not in ("scenario", "votes")]
        return {name: array for name in names if (array := getattr(self, name)) is not None}
