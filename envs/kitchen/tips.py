"""Tips: what they say, and how they are written."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Never, Protocol

import numpy as np

from tipbench.core.errors import InputError, unknown_name
from tipbench.core.frozen import shared_cache
from tipbench.core.tables import fold
from tipbench.envs.kitchen.quotas import Quota, breaks_quota, pack_quotas
from tipbench.envs.kitchen.scenario import Scenario

_TIMES = {"never": 0, "once": 1, "twice": 2}
_SENTENCE = re.compile(r"(?:the )?(?P<worker>.+?) should (?P<rest>.+?)\.?", re.IGNORECASE)
_HOW_OFTEN = re.compile(r"(never )?(.+?)(?: (once|twice)| (\d+) times?)?", re.IGNORECASE)


class Counted(Protocol):
    """What a tip needs to know of games to say whether they match it. `Results` and `Games` have these."""

    @property
    def scenario(self) -> Scenario: ...
    @property
    def counts(self) -> np.ndarray: ...
    @property
    def left_idle(self) -> np.ndarray: ...


@dataclass(frozen=True, order=True)
class CountTip:
    """`worker` should do `subtask` exactly `times` times in a round."""

    worker: str
    subtask: str
    times: int

    def __str__(self) -> str:
        return f"{self.worker}:{self.subtask}:{self.times}"

    @property
    def text(self) -> str:
        if self.times == 0:
            return f"The {self.worker} should never {self.subtask}."
        often = {1: "once", 2: "twice"}.get(self.times, f"{self.times} times")
        return f"The {self.worker} should {self.subtask} {often}."

    def pair(self, scenario: Scenario) -> tuple[int, int]:
        """The worker's and the subtask's numbers."""
        return scenario.workers.index(self.worker), scenario.subtasks.index(self.subtask)

    def quota(self, scenario: Scenario) -> Quota:
        return Quota(*self.pair(scenario), self.times, self.times)

    def matches(self, games: Counted) -> np.ndarray:
        """bool (games,): whether each did as the tip says."""
        return games.counts[:, *self.pair(games.scenario)] == self.times

    def breaks(self, scenario: Scenario, counts: np.ndarray, worker: int, subtask: int) -> bool:
        """Whether this assignment would put the tip out of reach, after the `counts` (workers, subtasks) so far."""
        if np.shape(counts) != scenario.shape or not (0 <= subtask < len(scenario.subtasks)):
            raise InputError(
                f"{scenario.name} has {len(scenario.workers)} workers and {len(scenario.subtasks)} subtasks."
            )
        return breaks_quota(
            pack_quotas([self.quota(scenario)]), scenario.orders, np.array(counts, int), worker, subtask
        )


class GeneralTip(StrEnum):
    LEAVE_IDLE = "leave-idle"
    KEEP_BUSY = "keep-busy"

    @property
    def text(self) -> str:
        return "Strategically leave some workers idle." if self is self.LEAVE_IDLE else "Keep everyone busy."

    def matches(self, games: Counted) -> np.ndarray:
        return games.left_idle == {GeneralTip.LEAVE_IDLE: True, GeneralTip.KEEP_BUSY: False}[self]

    def breaks(self, scenario: Scenario, counts: np.ndarray, worker: int, subtask: int) -> bool:
        """No assignment does: these tips are about waiting."""
        return False


Tip = CountTip | GeneralTip
_GENERAL = {fold(words).removesuffix("."): tip for tip in GeneralTip for words in (tip, tip.text)}


def unknown_kind(tip: Never) -> InputError:
    """For the last branch of code that tells tips apart. Once there is a new kind, mypy points to each such place."""
    return InputError(f"{tip!r} isn't a tip of a known kind. Give a CountTip, leave-idle or keep-busy.")


def count_tips(scenario: Scenario) -> list[CountTip]:
    """Every count tip that a game can match, by worker, then subtask, then times."""
    counts = range(scenario.orders + 1) if len(scenario.workers) > 1 else [scenario.orders]
    return [
        CountTip(worker, subtask, k) for worker in scenario.workers for subtask in scenario.subtasks for k in counts
    ]


@shared_cache(maxsize=64)
def all_tips(scenario: Scenario, general: bool = True) -> tuple[Tip, ...]:
    """The count tips, and then the general ones. A tip's *number* is its place here."""
    return *count_tips(scenario), *(GeneralTip if general else ())


def parse_tip(tip: str | Tip, scenario: Scenario | None = None) -> Tip:
    """Read `WORKER:SUBTASK:TIMES`, `leave-idle`, `keep-busy` or a tip's own `text`, such as "The server should cook
    twice." Check it against the scenario if there is one."""
    if not isinstance(tip, str) and type(tip) is not CountTip:  # its text would leave out whatever makes it different
        raise unknown_kind(tip)  # type: ignore[arg-type]
    if isinstance(tip, CountTip) and scenario and _is_spelled_right(tip, scenario):
        return tip
    if general := _GENERAL.get(fold(str(tip)).removesuffix(".")):
        return general
    parts = _parts_of_sentence(str(tip)) or [part.strip() for part in str(tip).split(":")]
    if len(parts) != 3 or not (parts[2].isdecimal() and len(parts[2]) < 10):
        raise InputError(
            f"{str(tip)!r} isn't a tip. Write WORKER:SUBTASK:TIMES, as in server:cook:2, or leave-idle or keep-busy, "
            'or words such as "The server should cook twice."'
        )
    worker, subtask, times = parts[0], parts[1], int(parts[2])
    if scenario is None:
        return CountTip(worker, subtask, times)
    if times > scenario.orders:
        raise InputError(f"The tip {tip} can't be followed: {scenario.name} has only {scenario.orders} orders.")
    if len(scenario.workers) == 1 and times != scenario.orders:
        raise InputError(f"The tip {tip} can't be followed: the only worker in {scenario.name} must do everything.")
    worker = _spelled_as(f"{scenario.name} worker", worker, scenario.workers)
    return CountTip(worker, _spelled_as(f"{scenario.name} subtask", subtask, scenario.subtasks), times)


def _parts_of_sentence(text: str) -> list[str] | None:
    """The worker, subtask and times, if it is worded as `CountTip.text` is."""
    sentence = _SENTENCE.fullmatch(" ".join(text.split()))
    if not sentence or " should " in sentence["rest"] or not (rest := _HOW_OFTEN.fullmatch(sentence["rest"])):
        return None
    never, subtask, word, number = rest.groups()
    if bool(never) == bool(word or number):
        return None
    return [sentence["worker"], subtask, number or str(_TIMES[fold(never or word)])]


def _is_spelled_right(tip: CountTip, scenario: Scenario) -> bool:
    """A quick test that spares most tips from being read again."""
    is_count = type(tip.times) is int and 0 <= tip.times <= scenario.orders and len(scenario.workers) > 1
    return is_count and tip.worker in scenario.workers and tip.subtask in scenario.subtasks


def _spelled_as(kind: str, name: str, known: tuple[str, ...]) -> str:
    for candidate in known:
        if fold(candidate) == fold(name):
            return candidate
    raise unknown_name(kind, name, known)
