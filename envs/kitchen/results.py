"""What a batch of games came to."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from tipbench.core.jit import inline_kernel
from tipbench.envs.kitchen.advice import TipPair
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import CountTip, Tip, parse_tip

MOVE = np.dtype([("tick", "i4"), ("worker", "i2"), ("order", "i2"), ("subtask", "i4")])  # all from 0
NO_MOVE = -1  # in every field of the moves that a game never made
# Of someone who answers in text: all their replies, those that named no legal move, and the moves drawn for them.
REPLIES = np.dtype([("replies", "i4"), ("unusable_replies", "i4"), ("fallback_moves", "i4")])


class ResultArrays(NamedTuple):
    """The arrays of `Results`, for compiled code to fill in."""

    ticks: np.ndarray
    finished: np.ndarray
    counts: np.ndarray
    left_idle: np.ndarray
    moves: np.ndarray


@dataclass(frozen=True)
class Results:
    """Each array has one row a game."""

    scenario: Scenario
    ticks: np.ndarray  # the time limit, for a game that wasn't finished
    finished: np.ndarray
    counts: np.ndarray  # (games, workers, subtasks): how often each worker was given each subtask
    left_idle: np.ndarray  # whether a tick passed while an idle worker could have been given work
    moves: np.ndarray  # MOVE (games, assignments) by tick, then worker; with no columns where they weren't recorded
    replies: np.ndarray | None = field(default=None, kw_only=True)  # REPLIES, where people are asked for each move

    @classmethod
    def blank(cls, scenario: Scenario, games: int, record: bool) -> Self:
        return cls(
            scenario,
            ticks=np.zeros(games, np.int32),
            finished=np.zeros(games, bool),
            counts=np.zeros((games, *scenario.shape), np.int16),
            left_idle=np.zeros(games, bool),
            moves=no_moves(games, scenario.n_assignments if record else 0),
        )

    def __len__(self) -> int:
        return len(self.ticks)

    def matches(self, tip: Tip | TipPair | str) -> np.ndarray:
        """bool (games,): whether each game did as the tip says."""
        if isinstance(tip, TipPair):
            return self.matches(tip.first) & self.matches(tip.second)
        # A count that no game can reach is no error here: it matches none.
        return (tip if type(tip) is CountTip else parse_tip(tip, self.scenario)).matches(self)

    @property
    def arrays(self) -> ResultArrays:
        return ResultArrays(self.ticks, self.finished, self.counts, self.left_idle, self.moves)


def count_replies(batches: Iterable[Results]) -> dict[str, int]:
    """The totals of `REPLIES`, or nothing if nobody answered in text."""
    held = [batch.replies for batch in batches if batch.replies is not None]
    totals = {name: sum(int(replies[name].sum()) for replies in held) for name in REPLIES.names or ()}
    return totals if totals["replies"] else {}


@inline_kernel
def note_move(state: np.void, worker: int, slot: int, subtask: int, move: np.void) -> None:
    move["tick"], move["worker"], move["order"], move["subtask"] = state["tick"], worker, state["order"][slot], subtask


def no_moves(games: int, assignments: int) -> np.ndarray:
    return np.full((games, assignments * MOVE.itemsize), NO_MOVE, np.int8).view(MOVE)


def in_order(moves: np.ndarray) -> np.ndarray:
    """Each game's moves by tick and then worker, as `Results.moves` holds them."""
    ticks = moves["tick"].astype(np.uint32)  # NO_MOVE sorts last
    return np.take_along_axis(moves, np.lexsort((moves["worker"], ticks)), axis=1)
