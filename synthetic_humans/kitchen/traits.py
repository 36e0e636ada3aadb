"""What the built-in populations share: draws that belong to the people, and the count tips that each one follows.

The draws are the same whatever tip is shown. `followers` is bool (players,) for each tip. Nobody follows more than two.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from tipbench.core.frozen import shared_cache
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.quotas import NO_QUOTA, QUOTA, Quota, pack_quotas
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import CountTip
from tipbench.synthetic_humans.kitchen.play import Intent


def luck_of(players: int, seed: int, round_number: int) -> np.ndarray:
    return rng_for("luck", seed, round_number).integers(2**64, size=players, dtype=np.uint64)


def normal_draws(players: int, seed: int, *purpose: object) -> np.ndarray:
    return rng_for(seed, *purpose).standard_normal(players, np.float32)


def logistic_draws(players: int, seed: int, *purpose: object) -> np.ndarray:
    uniform = rng_for(seed, *purpose).random(players, np.float32).clip(min=1e-9)
    return np.log(uniform / (1 - uniform))


@shared_cache(maxsize=2)
def tastes_of(scenario: Scenario, players: int, seed: int) -> np.ndarray:
    """Standard normal (players, workers, subtasks). A worker who is in two kitchens is liked the same in both."""
    by_name = [
        [normal_draws(players, seed, "taste", worker, subtask) for subtask in scenario.subtasks]
        for worker in scenario.workers
    ]
    return np.ascontiguousarray(np.moveaxis(np.array(by_name), -1, 0))


Followers = Mapping[CountTip, np.ndarray]


def quota_table(scenario: Scenario, followers: Followers, players: int) -> np.ndarray:
    """QUOTA (players, places): each person's quotas, in no more places than anyone needs."""
    if not followers:
        return np.zeros((players, 0), QUOTA)
    quotas, places = _places(scenario, followers, players)
    return pack_quotas(quota or NO_QUOTA for quota in quotas).take(places[places.any(axis=1)].T)


def intents_of(
    scenario: Scenario, followers: Followers, habit: np.ndarray, habits: Sequence[Quota | None] = (None,)
) -> tuple[np.ndarray, list[Intent]]:
    """The `intent` and `intents` of `Styles`. `habit` is each person's place in `habits`."""
    quotas, (first, second) = _places(scenario, followers, len(habit))
    codes = (first * len(quotas) + second) * len(habits) + habit
    present = np.bincount(codes) > 0
    parts = zip(*np.unravel_index(np.flatnonzero(present), (len(quotas), len(quotas), len(habits))), strict=True)
    return (present.cumsum() - 1).take(codes), [
        Intent(quotas[one], habits[own], quotas[other]) for one, other, own in parts
    ]


def _places(scenario: Scenario, followers: Followers, players: int) -> tuple[list[Quota | None], np.ndarray]:
    """None and then the tips' quotas, with int (2, players): where each person's first and second are among them."""
    tips, places = sorted(followers), np.zeros((2, players), np.intp)
    first, second = places
    for number, tip in enumerate(tips, start=1):
        second += number * (followers[tip] & (first > 0))
        first += number * (followers[tip] & (first == 0))
    return [None, *(tip.quota(scenario) for tip in tips)], places
