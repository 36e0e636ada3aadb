"""Asking any tip algorithm for its ranking."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from tipbench.agents.rankings import checked_ranking
from tipbench.agents.tips import DEFAULT_ALGORITHM, TIP_ALGORITHMS
from tipbench.core.errors import with_method
from tipbench.core.seeding import rng_for
from tipbench.core.threads import one_thread
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import Tip, parse_tip


class ScoredTip(NamedTuple):
    tip: Tip
    score: float
    interval: tuple[float, float] | None = None  # 95%, where the score is an estimate
    note: str = ""  # for the researcher


class TipAlgorithm(Protocol):
    def rank(self, scenario: Scenario, games: Games, rng: np.random.Generator) -> Iterable[Any]:
        """`ScoredTip`s or `(tip, score)` pairs, best first. A tip may be text. Returning none means "show no tip"."""


def best_first(scored: Iterable[ScoredTip]) -> list[ScoredTip]:
    return sorted(scored, key=lambda entry: -entry.score)


def make_algorithm(name: str, /, **settings: Any) -> TipAlgorithm:
    algorithm = TIP_ALGORITHMS.make(name, **settings)
    return with_method(algorithm, f"The tip algorithm {name!r}", "rank(scenario, games, rng)")


@one_thread
def rank_tips(
    games: Games, algorithm: str | TipAlgorithm = DEFAULT_ALGORITHM, *, seed: int = 0, **settings: Any
) -> list[ScoredTip]:
    """Run an algorithm, given by name or as an object, and check what it returns."""
    name = algorithm if isinstance(algorithm, str) else type(algorithm).__name__
    ranker = make_algorithm(algorithm, **settings) if isinstance(algorithm, str) else algorithm
    ranking = ranker.rank(games.scenario, games, rng_for("tip algorithm", seed))
    return checked_ranking(ranking, "tip", name, lambda entry: _read(entry, games.scenario))


def _read(entry: Any, scenario: Scenario) -> ScoredTip:
    scored = ScoredTip(entry["tip"], entry["score"]) if isinstance(entry, Mapping) else ScoredTip(*entry)
    return scored._replace(tip=parse_tip(scored.tip, scenario))
