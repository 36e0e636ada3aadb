"""How far a study has got."""

import time
from collections import Counter
from typing import Any

from tipbench.play.store import Participant, Store

STATUSES = ("finished", "playing", "dropped_out")


def status_of(person: Participant, idle_minutes: float) -> str:
    if person.stage == "done":
        return "finished"
    has_gone = person.stage == "missed" or time.time() - person.active >= 60 * idle_minutes
    return "dropped_out" if has_gone else "playing"


def count_progress(store: Store, idle_minutes: float) -> dict[str, Any]:
    """Counts by arm. Those who haven't reached the draw are under the arm None."""
    people, studies = store.participants(), (store.setting("studies") or {}).values()
    counts = Counter((person.arm, status_of(person, idle_minutes)) for person in people)
    arms = []
    for arm in dict.fromkeys([*(arm["name"] for study in studies for arm in study["arms"]), None]):
        by_status = {status: counts[arm, status] for status in STATUSES}
        arms.append({"arm": arm, "joined": sum(by_status.values()), **by_status})
    return {
        "joined": len(people),
        "arms": arms,
        "in_lobby": sum(person.stage == "lobby" for person in people),
        "earned": round(sum(person.earned for person in people), 2),
        "currency": next((study["pay"]["currency"] for study in studies), ""),
    }
