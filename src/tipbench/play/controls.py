"""What a researcher can see of a study, and do to it, while its server runs."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tipbench.benchmarks.studies.statuses import STATUSES
from tipbench.core.errors import InputError
from tipbench.play import enrolment
from tipbench.play.store import opened


@dataclass(frozen=True)
class ArmProgress:
    arm: str | None  # None holds those who haven't reached the draw
    joined: int
    finished: int
    playing: int
    dropped_out: int


@dataclass(frozen=True)
class StudyProgress:
    joined: int
    arms: list[ArmProgress]
    in_lobby: int
    earned: float
    currency: str
    fault: str | None  # what last held up a game, since the server was started
    coach_failures: int  # rounds that began with old advice, since a coach failed or was late


def study_progress(database: Path | str, *, idle_minutes: float = 30) -> StudyProgress:
    """Count each arm's people in a database of `tipbench play`. Someone silent for `idle_minutes` has dropped out."""
    with opened(database, write=False) as store:
        people, studies = store.participants(), (store.setting("studies") or {}).values()
        fault = store.setting("fault")
    counts = Counter((person.arm, enrolment.status_of(person, idle_minutes)) for person in people)
    arms = []
    for arm in dict.fromkeys([*(arm["name"] for study in studies for arm in study["arms"]), None]):
        by_status = {status: counts[arm, status] for status in STATUSES}
        arms.append(ArmProgress(arm, sum(by_status.values()), **by_status))
    return StudyProgress(
        joined=len(people),
        arms=arms,
        in_lobby=sum(person.stage == "lobby" for person in people),
        earned=round(sum(person.earned for person in people), 2),
        currency=next((study["pay"]["currency"] for study in studies), ""),
        fault=fault,
        coach_failures=sum(person.state.get("coach_failures", 0) for person in people),
    )


def release_participant(database: Path | str, participant: str) -> str:
    """Shut out a participant's browser, so that another can carry on from their place. Returns their pseudonym."""
    with opened(database) as store:
        return enrolment.release(store, participant).pseudonym


def start_tournament(database: Path | str) -> int:
    """Start a Quizbowl tournament without waiting for more people. Returns how many are in the lobby."""
    with opened(database) as store:
        if not (lobby := store.participants("stage = 'lobby'")):
            raise InputError(f"{database}: nobody is in the lobby.")
        store.set_setting("start now", True)
    return len(lobby)
