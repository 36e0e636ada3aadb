"""Tips: what they say, and how they are written."""

from dataclasses import dataclass
from enum import StrEnum

from tipbench.core.errors import InputError, unknown_name
from tipbench.core.tables import fold
from tipbench.envs.kitchen.scenario import Scenario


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


class GeneralTip(StrEnum):
    LEAVE_IDLE = "leave-idle"
    KEEP_BUSY = "keep-busy"

    @property
    def text(self) -> str:
        return "Strategically leave some workers idle." if self is self.LEAVE_IDLE else "Keep everyone busy."


Tip = CountTip | GeneralTip


def count_tips(scenario: Scenario) -> list[CountTip]:
    """Every count tip that a game can match, by worker, then subtask, then times."""
    counts = range(scenario.orders + 1) if len(scenario.workers) > 1 else [scenario.orders]
    return [
        CountTip(worker, subtask, k) for worker in scenario.workers for subtask in scenario.subtasks for k in counts
    ]


def parse_tip(tip: str | Tip, scenario: Scenario | None = None) -> Tip:
    """Read `WORKER:SUBTASK:TIMES`, `leave-idle` or `keep-busy`, and check it against the scenario if there is one."""
    for general in GeneralTip:
        if fold(str(tip)) == fold(general):
            return general
    parts = [part.strip() for part in str(tip).split(":")]
    if len(parts) != 3 or not (parts[2].isdecimal() and len(parts[2]) < 10):
        raise InputError(
            f"{str(tip)!r} isn't a tip. Write WORKER:SUBTASK:TIMES, as in server:cook:2, or leave-idle or keep-busy."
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


def _spelled_as(kind: str, name: str, known: tuple[str, ...]) -> str:
    for candidate in known:
        if fold(candidate) == fold(name):
            return candidate
    raise unknown_name(kind, name, known)
