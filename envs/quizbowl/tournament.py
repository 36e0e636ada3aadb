"""The experts' tournament: rooms seeded by skill, a race to buzz, and promotion and relegation between rounds.

`rooms` is an int array with an entry a player. Room 0 is the top one.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.session import Buzzes

ROOMS, ROUNDS = 3, 6
MOVING_SHARE = 0.2


def seed_rooms(skill: ArrayLike, n_rooms: int = ROOMS) -> np.ndarray:
    """Rooms as even in size as can be, the most skilled in the top one. No room is left empty."""
    if n_rooms < 1:
        raise InputError(f"A tournament needs at least 1 room, not {n_rooms}.")
    best_first = np.argsort(-np.asarray(skill, dtype=float), kind="stable")
    rooms = np.empty(len(best_first), dtype=np.int64)
    rooms[best_first] = np.arange(len(rooms)) * min(n_rooms, len(rooms)) // max(len(rooms), 1)
    return rooms


def next_rooms(rooms: ArrayLike, points: ArrayLike) -> np.ndarray:
    """Each room's top fifth changes places with the bottom fifth of the room above, so that sizes hold.

    At least one player moves each way, but no player moves twice. So someone who is alone in a middle room goes down
    if the winner of the room below scored more, and otherwise up. A tie goes to the player listed first.
    """
    rooms, best_first = np.asarray(rooms), np.argsort(-np.asarray(points, dtype=float), kind="stable")
    moved, levels, place = rooms.copy(), np.unique(rooms), np.argsort(best_first)
    for upper, lower in pairwise(levels):
        above = best_first[(rooms[best_first] == upper) & (moved[best_first] == upper)]
        below = best_first[rooms[best_first] == lower]
        challengers = np.isin(rooms, levels[levels > lower][:1])
        if len(below) == 1 and (place[challengers] < place[below[0]]).any():
            continue
        smaller = min(int(np.sum(rooms == upper)), len(below))
        swaps = min(max(1, round(MOVING_SHARE * smaller)), len(above))
        moved[above[len(above) - swaps :]], moved[below[:swaps]] = lower, upper
    return moved


def referee(rooms: np.ndarray, attempts: Buzzes, priority: np.ndarray) -> tuple[Buzzes, np.ndarray]:
    """What becomes of the buzzes that players would make alone, and who gets to buzz.

    The first right buzz in a room ends the question there. A wrong one locks out only its player. Buzzes on the same
    word are taken in order of `priority`, lowest first.
    """
    order = np.lexsort((priority, attempts.words))
    place = np.argsort(order)
    winning_place = np.full(rooms.max() + 1, len(order) - 1)
    np.minimum.at(winning_place, rooms[attempts.correct], place[attempts.correct])
    buzzed = place <= winning_place[rooms]
    heard = np.where(buzzed, attempts.words, attempts.words[order[winning_place[rooms]]])
    return Buzzes(heard, attempts.correct & buzzed), buzzed
