"""Advice: what one person is shown in one round. It is nothing, a tip, or two tips."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tipbench.core.errors import InputError
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import Counted, CountTip, GeneralTip, Tip, parse_tip, unknown_kind

# What joins two tips: a plus, or the end of a tip's sentence. A worker's name may hold a plus or a full stop too.
_JOIN = re.compile(r"\s+\+\s+|(?<=:\d)\+|(?<=:\d\d)\+|(?<=-idle|-busy)\+|\.\s+(?=The |Keep |Strategically )")


@dataclass(frozen=True)
class TipPair:
    """Two tips on show at once. If they conflict, someone who has both in mind goes by the first."""

    first: Tip
    second: Tip

    def __str__(self) -> str:
        return f"{self.first} + {self.second}"

    @property
    def text(self) -> str:
        return f"{self.first.text} {self.second.text}"

    def matches(self, games: Counted) -> np.ndarray:
        return self.first.matches(games) & self.second.matches(games)

    def conflicts(self, scenario: Scenario) -> bool:
        """Whether the one rules out the other by what it says."""
        first, second = self.first, self.second
        if isinstance(first, CountTip) and isinstance(second, CountTip):
            if first.subtask != second.subtask:
                return False
            if first.worker == second.worker:
                return first.times != second.times
            left_over = scenario.orders - first.times - second.times
            return left_over < 0 or (left_over > 0 and len(scenario.workers) == 2)
        for tip in (first, second):
            if not isinstance(tip, CountTip | GeneralTip):
                raise unknown_kind(tip)
        return {first, second} == {GeneralTip.LEAVE_IDLE, GeneralTip.KEEP_BUSY}


Advice = Tip | TipPair | None


def tips_in(advice: Advice) -> tuple[Tip, ...]:
    if isinstance(advice, TipPair):
        return advice.first, advice.second
    return () if advice is None else (advice,)


def demands(advice: Advice, scenario: Scenario) -> frozenset[Tip]:
    """What two wordings of the same advice share. Where there are two workers, one's count fixes the other's."""
    return frozenset(
        CountTip(scenario.workers[0], tip.subtask, scenario.orders - tip.times)
        if isinstance(tip, CountTip) and scenario.workers[1:] == (tip.worker,)
        else tip
        for tip in tips_in(advice)
    )


def parse_advice(advice: object, scenario: Scenario | None = None) -> Advice:
    """Read None or `none`, a tip, `TIP + TIP` or its `text`, or a list of up to two tips. A tip twice is one tip."""
    given: Sequence[Any]
    if isinstance(advice, str):
        given = () if advice.strip().lower() in ("", "none") else _JOIN.split(advice)
    elif advice is None or isinstance(advice, TipPair):
        given = tips_in(advice)
    else:
        given = advice if isinstance(advice, list | tuple) else [advice]
    if len(given) > 2:
        raise InputError(f"A person can be shown at most two tips at once, not {len(given)}.")
    tips = list(dict.fromkeys(parse_tip(tip, scenario) for tip in given))
    return TipPair(*tips) if len(tips) == 2 else next(iter(tips), None)


class Shown(NamedTuple):
    """A cohort's advice in one round: person i sees `menu[choice[i]]`."""

    menu: Sequence[Advice]
    choice: np.ndarray

    @classmethod
    def to_all(cls, advice: Advice, players: int) -> "Shown":
        return cls([advice], np.zeros(players, np.intp))

    @classmethod
    def to_each(cls, advice: Iterable[object], scenario: Scenario) -> "Shown":
        """From one entry a person, in any form that `parse_advice` reads."""
        places: dict[Advice, int] = {}
        choice = [places.setdefault(parse_advice(entry, scenario), len(places)) for entry in advice]
        return cls(list(places), np.array(choice, np.intp))

    def checked(self, scenario: Scenario, players: int) -> "Shown":
        """A copy whose menu holds only what someone is shown."""
        choice = np.asarray(self.choice)
        if choice.shape != (players,):
            raise InputError(f"There must be one piece of advice for each of {players:,} people, not {choice.size:,}.")
        if choice.dtype.kind not in "iu" or not 0 <= choice.min(initial=0) <= choice.max(initial=0) < len(self.menu):
            raise InputError(f"Each person's advice must be a whole number from 0 to {len(self.menu) - 1}.")
        is_used = np.zeros(len(self.menu), bool)
        is_used[choice] = True
        menu = [parse_advice(self.menu[place], scenario) for place in np.flatnonzero(is_used).tolist()]
        return Shown(menu, choice.astype(np.intp) if is_used.all() else (is_used.cumsum() - 1)[choice])

    def by_person(self) -> np.ndarray:
        return np.fromiter(self.menu, object, len(self.menu))[self.choice]
