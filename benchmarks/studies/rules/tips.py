"""The rules that a log supports, as a researcher and a worker would read them."""

from typing import Any, NamedTuple

import numpy as np

from tipbench.agents.rules.ranking import ScoredRule
from tipbench.agents.rules.trial import forecast
from tipbench.benchmarks.studies.rules.losses import SAMPLE
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rules import Condition, Rule
from tipbench.envs.rules.scales import bin_features

NEVER_TAKEN = 12  # where an action would have been taken this often at its usual rate, but never was, it may be illegal


class RuleTip(NamedTuple):
    tip: Rule
    text: str
    score: float
    interval: tuple[float, float] | None  # 95%
    expected: float | None  # the gain if people are merely told the tip; None where the score isn't a gain
    expected_interval: tuple[float, float] | None
    players_needed: int | None  # an arm, for a trial with 80% power
    action: str
    when: tuple[Condition, ...]
    applies: float  # the share of the decisions
    already: float  # of those, the share in which people took its action
    note: str

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"tip": str(self.tip), "when": [part._asdict() for part in self.when]}


def describe(ranking: list[ScoredRule], episodes: Episodes, stated_compliance: float | None) -> list[RuleTip]:
    some = slice(None, None, -(-len(episodes) // SAMPLE) | 1)
    tips, codes = [], bin_features(episodes.features[some], bins=16)[1]
    for scored in ranking:
        (rule, score, interval, note), told = scored, forecast(episodes, scored, stated_compliance)
        applies, taken = episodes.applies(rule), episodes.action == episodes.action_number(rule.action)
        holds = rule.holds(episodes.features)
        possible = holds.sum() == applies.sum() and not _reaches_where_never_taken(codes, holds[some], taken[some])
        shares = float(applies.mean()), float(taken[applies].sum() / max(applies.sum(), 1))
        text = rule.sentence(always_possible=possible, units=episodes.units)
        tips.append(RuleTip(rule, text, score, interval, *told, rule.action, rule.when, *shares, note))
    return tips


def _reaches_where_never_taken(codes: np.ndarray, holds: np.ndarray, taken: np.ndarray) -> bool:
    return any(
        ((np.bincount(column) * taken.mean() >= NEVER_TAKEN) & (np.bincount(column, taken) == 0))[column[holds]].any()
        for column in codes.T
    )
