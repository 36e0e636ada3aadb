"""Who is owed what. A platform pays the base reward when it approves a submission, so only the rest is a bonus."""

import re
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

import pandas as pd

from tipbench.benchmarks.studies.statuses import FINISHED, PLAYING
from tipbench.core.files import replacing
from tipbench.core.tables import escape_formulas
from tipbench.play.enrolment import status_of
from tipbench.play.store import Participant, Store

FORMAT_VERSION = 2
PLATFORM_ID = r"[A-Za-z0-9][\w.@-]*"  # people can type their own, and nothing else is safe to paste into a payment form


def payments_table(store: Store, idle_minutes: float) -> pd.DataFrame:
    studies = store.setting("studies")
    return pd.DataFrame(_payment(person, studies[person.study], idle_minutes) for person in store.participants())


def prolific_lines(payments: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The lines of Prolific's bulk bonus payment, and notes on who has a cent or more of bonus but is left out."""
    amounts = payments["bonus"].map(_in_cents)
    obstacles = {
        "are still playing": payments["status"] == PLAYING,
        "have an id that no platform gives": ~_is_id(payments["participant"]),
    }
    due, notes = amounts > 0, []
    for reason, blocked in obstacles.items():
        if len(left := amounts[due & blocked]):
            owed = f"{payments['currency'].iloc[0]}{left.sum()}"
            notes.append(f"leaves out those who {reason}: {len(left)}, with {owed} of bonus.")
        due &= ~blocked
    return pd.DataFrame({"participant": payments["participant"], "amount": amounts})[due], notes


def write_privately(rows: pd.DataFrame, path: Path, *, header: bool = True) -> None:
    with replacing(path) as scratch:
        scratch.touch(mode=0o600)
        escape_formulas(rows).to_csv(scratch, header=header, index=False, lineterminator="\n")


def _payment(person: Participant, study: dict[str, Any], idle_minutes: float) -> dict[str, Any]:
    status = status_of(person, idle_minutes)
    base = study["pay"]["completion"] if status == FINISHED else 0.0
    return {
        "participant": person.platform_id,
        "player": person.pseudonym,
        "status": status,
        "completion_code": (study["completion_code"] or person.code) if status == FINISHED else None,
        "base_reward": base,
        "bonus": abs(round(person.earned - base, 6)),
        "earned": round(person.earned, 6),
        "currency": study["pay"]["currency"],
        "assignment_id": person.state.get("assignment"),  # only databases of 0.2.0 hold these
        "format_version": FORMAT_VERSION,
    }


def _is_id(texts: pd.Series) -> pd.Series:
    return texts.map(lambda text: isinstance(text, str) and bool(re.fullmatch(PLATFORM_ID, text))).astype(bool)


def _in_cents(amount: float) -> Decimal:
    return Decimal(str(amount)).quantize(Decimal("0.01"), ROUND_HALF_UP)
