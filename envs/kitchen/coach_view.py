"""What `Coach-v0` shows of a person, and what its actions mean."""

import itertools
import math

import gymnasium
import numpy as np

from tipbench.core.errors import InputError
from tipbench.core.frozen import shared_cache
from tipbench.envs.kitchen.advice import Advice, TipPair
from tipbench.envs.kitchen.histories import NO_TIP, Histories
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import all_tips

MOST_TIPS_TO_PAIR = 500


@shared_cache(maxsize=64)
def advice_menu(scenario: Scenario, pairs: bool = False) -> tuple[Advice, ...]:
    """By action: no advice, each tip, and with `pairs`, each two that don't conflict."""
    tips = all_tips(scenario)
    if pairs and len(tips) > MOST_TIPS_TO_PAIR:
        raise InputError(f"{scenario.name} has {len(tips):,} tips, and the limit for pairs is {MOST_TIPS_TO_PAIR}.")
    twos = itertools.starmap(TipPair, itertools.combinations(tips, 2)) if pairs else ()
    return (None, *tips, *(pair for pair in twos if not pair.conflicts(scenario)))


def person_space(scenario: Scenario) -> gymnasium.spaces.Box:
    return gymnasium.spaces.Box(-1, 1, (4 + 2 * math.prod(scenario.shape) + 2 * len(all_tips(scenario)),), np.float32)


def observe_people(histories: Histories, rounds_left: np.ndarray | int) -> np.ndarray:
    """float32 (people, features). Ticks are shares of the time limit, and counts are shares of the orders.

    - 1 / the rounds left, or 0 at the end
    - the usual, latest and fewest ticks
    - the usual counts, and the latest, by worker and subtask
    - for each tip, whether it was on show in the latest game
    - for each tip, the ticks that it saved against the usual when it was last shown, or 0
    """
    scenario, people = histories.scenario, np.arange(len(histories))
    ticks, counts = histories.ticks / scenario.time_limit, histories.counts / scenario.orders
    usual, fewest = histories.usual(ticks), ticks.min(axis=1, where=histories.is_played, initial=1)
    on_show, saved = np.zeros((2, len(people), len(all_tips(scenario)) + 1), np.float32)  # the last column is NO_TIP's
    on_show[people[:, None], histories.latest(histories.shown)] = 1
    for game in range(ticks.shape[1]):
        saved[people[:, None], histories.shown[:, game]] = (usual - ticks[:, game])[:, None]
    urgency = np.broadcast_to(np.greater(rounds_left, 0) / np.maximum(rounds_left, 1), len(people))
    parts = [urgency, usual, histories.latest(ticks), fewest, histories.usual(counts), histories.latest(counts)]
    parts += [on_show[:, :NO_TIP], saved[:, :NO_TIP]]
    return np.concatenate([part.reshape(len(people), -1) for part in parts], axis=1, dtype=np.float32)
