"""Making a coach from its name. A tip algorithm is one too: each person gets a tip at the start, and keeps it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tipbench.agents.coaches import COACHES, OWN_COACHES
from tipbench.agents.coaches.protocol import Briefing, Coach, Practises
from tipbench.agents.tips.ranking import TipAlgorithm, make_algorithm, rank_tips
from tipbench.core.errors import InputError
from tipbench.envs.kitchen.advice import Advice
from tipbench.envs.kitchen.games import Games


class OneTip:
    """The algorithm's first tip, from everyone's unaided games."""

    def __init__(self, algorithm: TipAlgorithm) -> None:
        self.algorithm = algorithm

    def advise(self, briefing: Briefing, rng: np.random.Generator) -> list[Advice]:
        tip = None if briefing.coached.all() else _first_tip(self.algorithm, briefing.unaided_games, rng)
        return keep_or_choose(briefing, lambda place: tip)


class EachPerson:
    """The algorithm's first tip, from that person's unaided games alone."""

    def __init__(self, algorithm: str = "q-gain", settings: dict[str, Any] | None = None) -> None:
        self._make = lambda: make_algorithm(algorithm, **(settings or {}))
        self._make()  # refuses a bad name or setting at once

    def advise(self, briefing: Briefing, rng: np.random.Generator) -> list[Advice]:
        games = briefing.unaided_games
        return keep_or_choose(
            briefing, lambda place: _first_tip(self._make(), games.take(games.player == briefing.people[place]), rng)
        )


def keep_or_choose(briefing: Briefing, choose: Callable[[int], Advice]) -> list[Advice]:
    """What each was last shown or, before their first coached round, `choose` of their place among the people."""
    return [last if briefing.coached[place] else choose(place) for place, last in enumerate(briefing.last_advice)]


def _first_tip(algorithm: TipAlgorithm, games: Games, rng: np.random.Generator) -> Advice:
    ranking = rank_tips(games, algorithm, seed=int(rng.integers(2**31))) if len(games) else []
    return ranking[0].tip if ranking else None


def make_coach(name: str, /, **settings: Any) -> Coach | Practises:
    """A coach, or a tip algorithm as one tip for everyone. It is a name, `file.py:Name` or `module:Name`."""
    made = COACHES.make(name, **settings)
    if name in OWN_COACHES or callable(getattr(made, "advise", None)):
        return made
    if callable(getattr(made, "rank", None)):
        return OneTip(made)
    raise InputError(f"The coach {name!r} has no method advise(briefing, rng), nor a tip algorithm's rank().")
