"""What to expect when people are merely told a tip, and how many it would take to show it.

People follow a written tip only some of the time. How much of its gain that leaves is taken from four experiments,
which is very little, so the share in a new one is given a wide distribution: Student's, on the log-odds.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from tipbench.agents.rules.baselines import UNIT
from tipbench.agents.rules.evidence import people_of
from tipbench.agents.rules.ranking import ScoredRule
from tipbench.core.statistics import ALPHA
from tipbench.envs.rules.episodes import Episodes

# A tip's effect in a randomised trial, over the gain that was forecast from unaided people for always following it.
UPTAKES = {
    "roadtrip": 39 / 108,  # Becker, Skirzyński, van Opheusden and Lieder, 2022, experiment 2; the forecasts are ours
    "mortgage": 0.34 / 0.47,
    "fully-staffed kitchen": 1.32 / 2.43,  # Bastani, Bastani and Sinchaisri: last rounds, and their own forecasts
    "understaffed kitchen": 0.78 / 2.32,
}
POWER = 0.8
LEAST_WHOLE = 5  # episodes that weren't cut off, for those alone to show how people differ
QUANTILES = (np.arange(400) + 0.5) / 400


class Forecast(NamedTuple):
    expected: float | None  # reward an episode; None where the score isn't in units of reward
    expected_interval: tuple[float, float] | None  # 95%
    players_needed: int | None  # an arm; None where no gain is expected


def uptakes() -> np.ndarray:
    """Evenly spaced quantiles of the share of a tip's gain that telling people will bring about."""
    odds = special.logit(list(UPTAKES.values()))
    spread = odds.std(ddof=1) * math.sqrt(1 + 1 / len(odds))
    return special.expit(odds.mean() + spread * special.stdtrit(len(odds) - 1, QUANTILES))


def forecast(episodes: Episodes, tip: ScoredRule, stated_compliance: float | None = None) -> Forecast:
    """With a stated compliance, the score already allows for it. Otherwise the score is for always following."""
    if tip.note == UNIT:
        return Forecast(None, None, None)
    expected, interval = tip.score, tip.interval
    if stated_compliance is None:
        (low, high), normal = interval or (tip.score, tip.score), special.ndtri(QUANTILES) / special.ndtri(0.975)
        gains = tip.score + normal * np.where(normal < 0, tip.score - low, high - tip.score)
        low, high = np.quantile(np.outer(gains, uptakes()), [0.025, 0.975]).tolist()
        expected, interval = tip.score * float(uptakes().mean()), (low, high)
    return Forecast(expected, interval, players_needed(episodes, expected))


def players_needed(episodes: Episodes, gain: float) -> int | None:
    """For a two-sided t-test of people's own mean rewards, if they vary as in the log, with Guenther's correction."""
    last = episodes.is_last
    whole = ~episodes.cut_off[last] | (episodes.step[last] == episodes.horizon - 1)
    counted = whole if whole.sum() >= LEAST_WHOLE else np.ones(episodes.count, bool)
    people = np.unique(people_of(episodes)[counted], return_inverse=True)[1]
    means = np.bincount(people, episodes.totals(episodes.reward)[counted]) / np.bincount(people)
    if gain <= 0 or len(means) < 2:
        return None
    critical, margin = special.ndtri([1 - ALPHA / 2, POWER])
    return max(math.ceil(2 * means.var(ddof=1) * ((critical + margin) / gain) ** 2 + critical**2 / 4), 2)
