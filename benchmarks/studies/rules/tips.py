"""The rules that a log supports, as a researcher and a worker would read them."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tipbench.agents.rules.ranking import ScoredRule, Search
from tipbench.benchmarks.reporting.formats import number, percent, with_interval
from tipbench.benchmarks.reporting.text_tables import TextTable
from tipbench.benchmarks.studies.rules.losses import SAMPLE, loss_map
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rules import Condition, Rule
from tipbench.envs.rules.scales import bin_features

NEVER_TAKEN = 12  # where an action would have been taken this often at its usual rate, but never was, it may be illegal


class RuleTip(NamedTuple):
    tip: Rule
    text: str
    score: float
    interval: tuple[float, float] | None  # 95%
    action: str
    when: tuple[Condition, ...]
    applies: float  # the share of the decisions
    already: float  # of those, the share in which people took its action
    note: str


@dataclass(frozen=True)
class InferredRules:
    algorithm: str
    tips: list[RuleTip]  # best first; empty where the log supports no tip
    notes: list[str]
    episodes: Episodes = field(repr=False)
    search: Search = field(repr=False)
    report: Path | None = None

    @functools.cached_property
    def losses(self) -> pd.DataFrame:
        """Where people lose the most: a row for each range of the two features that show it best, costliest first."""
        return loss_map(self.episodes, self.search)

    @property
    def summary(self) -> str:
        log = self.episodes
        mean = number(log.reward.sum() / log.count, digits_for(log.reward.sum() / log.count))
        return f"{self.algorithm} on {log.count:,} episodes ({len(log):,} decisions), which earned {mean} on average."

    def table(self) -> TextTable:
        digits = digits_for(self.tips[0].score)
        rows = [
            [
                tip.text,
                with_interval(tip.score, *tip.interval, digits) if tip.interval else number(tip.score, digits),
                *(percent(share, 0 if share > 0.02 else 1) for share in (tip.applies, tip.already)),
            ]
            for tip in self.tips
        ]
        followed = "every time" if self.search.compliance == 1 else f"{self.search.compliance:.0%} of the time"
        gain = "gain (95% interval)" if self.tips[0].interval else "gain"
        caption = f"A gain is for one episode, if that tip alone is followed {followed}. Shares are of decisions."
        return TextTable(["tip", gain, "applies in", "already done in"], rows, caption)

    def as_json(self) -> dict[str, Any]:
        tips = [
            tip._asdict() | {"tip": str(tip.tip), "when": [part._asdict() for part in tip.when]} for tip in self.tips
        ]
        sizes = {"episodes": self.episodes.count, "decisions": len(self.episodes), "compliance": self.search.compliance}
        return {"algorithm": self.algorithm, **sizes, "notes": self.notes, "report": self.report, "tips": tips}


def describe(ranking: list[ScoredRule], episodes: Episodes) -> list[RuleTip]:
    some = slice(None, None, -(-len(episodes) // SAMPLE) | 1)
    tips, codes = [], bin_features(episodes.features[some], bins=16)[1]
    for rule, score, interval, note in ranking:
        applies, taken = episodes.applies(rule), episodes.action == episodes.action_number(rule.action)
        holds = rule.holds(episodes.features)
        possible = holds.sum() == applies.sum() and not _reaches_where_never_taken(codes, holds[some], taken[some])
        shares = float(applies.mean()), float(taken[applies].sum() / max(applies.sum(), 1))
        text = rule.sentence(always_possible=possible, units=episodes.units)
        tips.append(RuleTip(rule, text, score, interval, rule.action, rule.when, *shares, note))
    return tips


def notes_on(tips: list[RuleTip], episodes: Episodes, search: Search) -> list[str]:
    known = ", ".join(name for name in episodes.features if name not in search.predicates)
    notes = [
        f"Taken as known before each action: {known}.",
        *episodes.notes,
        *dict.fromkeys(tip.note for tip in tips if tip.note),
    ]
    if episodes.pays_only_at_the_end:
        notes.append(
            "Rewards come only at the end of an episode. Where the last state doesn't explain them, a model of the log "
            "takes them as a sum over the steps. Logging each step's own reward would give surer gains."
        )
    if not tips:
        notes.append(
            "The log supports no tip. People may already do as well as one rule allows, "
            "or there may be too few episodes, or too little variety in what people tried, to tell."
        )
    return notes


def _reaches_where_never_taken(codes: np.ndarray, holds: np.ndarray, taken: np.ndarray) -> bool:
    return any(
        ((np.bincount(column) * taken.mean() >= NEVER_TAKEN) & (np.bincount(column, taken) == 0))[column[holds]].any()
        for column in codes.T
    )


def digits_for(value: float) -> int:
    """Decimals that show about three figures of it."""
    return int(np.clip(2 - np.floor(np.log10(abs(value) or 1)), 0, 12))
