"""What a coach is given, and checking what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.labelled import by_label
from tipbench.core.seeding import rng_for
from tipbench.core.threads import one_thread
from tipbench.envs.kitchen.advice import Advice, parse_advice, tips_in
from tipbench.envs.kitchen.coach_env import Course
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.histories import Histories
from tipbench.envs.kitchen.scenario import Scenario


@dataclass(frozen=True)
class Briefing:
    """All that a coach knows. Real people play at their own pace, so `people` may be any few, at different rounds."""

    games: Games  # everyone's so far in this kitchen. Its `tip` is what was on show.
    people: Sequence[str]  # the ids of those to advise now, who may have no game yet
    coached: np.ndarray  # for each of them, the coached rounds so far
    rounds_left: np.ndarray  # and those to come, counting this one
    most_tips: int = 2  # that a person can be shown at once

    @property
    def scenario(self) -> Scenario:
        return self.games.scenario

    @cached_property
    def ids(self) -> list[str]:
        """`people`, and then everyone else who has played."""
        return list(dict.fromkeys([*self.people, *self.games.player]))

    @cached_property
    def everyone(self) -> Histories:
        """A row for each of `ids`."""
        return Histories.of_games(self.games, self.ids)

    @cached_property
    def histories(self) -> Histories:
        """A row for each of `people`."""
        return self.everyone.take(np.arange(len(self.people)))

    @property
    def unaided_games(self) -> Games:
        """Those that were played out before that person's first advice."""
        games = self.games.played_out()
        return games.take(~pd.Series(pd.notna(games.tip)).groupby(games.player).cummax().to_numpy(bool))

    @property
    def last_advice(self) -> list[Advice]:
        """What each of `people` was shown in their latest game."""
        latest = dict(zip(self.games.player, self.games.tip, strict=True))
        return [latest.get(person) for person in self.people]


class Coach(Protocol):
    def advise(self, briefing: Briefing, rng: np.random.Generator) -> Iterable[object]:
        """For each of `briefing.people`: None, a tip, or a list of two. A tip may be text. A Series goes by its index.

        A coach that learns from the briefing alone, as the built-in ones do, loses nothing in a restart.
        """


class Practice(NamedTuple):
    """What a coach that is trained on simulated people is handed. They are never the people who are scored."""

    course: Course
    players: int  # for the references to try each leading tip on


class Practises(ABC):
    """A built-in that becomes a coach only once it has been trained on simulated people."""

    @abstractmethod
    def trained_on(self, practice: Practice) -> Coach: ...


@one_thread
def get_advice(coach: Coach, briefing: Briefing, seed: int = 0) -> list[Advice]:
    """Ask a coach, and check its answer."""
    name, people = f"The coach {type(coach).__name__}", list(briefing.people)
    answer = by_label(coach.advise(briefing, rng_for("coach", seed)), name, people)
    if isinstance(answer, str | Mapping | set | frozenset) or not isinstance(answer, Iterable):
        raise InputError(f"{name} returned {answer!r:.80}, not a list with each person's advice.")
    if len(entries := list(answer)) != len(people):
        raise InputError(f"{name} returned {len(entries):,} pieces of advice for {len(people):,} people.")
    checked = []
    for person, entry in zip(people, entries, strict=True):
        try:
            checked.append(parse_advice(entry, briefing.scenario))
            if len(tips_in(checked[-1])) > briefing.most_tips:
                raise InputError("These people can be shown only one tip at a time.")
        except InputError as error:
            raise InputError(f"{name} gave {person} the advice {entry!r:.120}: {error}") from error
    return checked
