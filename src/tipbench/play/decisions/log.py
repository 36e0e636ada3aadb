"""What happens in a trial, and a study's trials as a decision log. The database alone is enough to write it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from tipbench.benchmarks.studies.decisions.design import belief_in_advice
from tipbench.benchmarks.studies.statuses import DROPPED_OUT, STATUS_COLUMN
from tipbench.core.tables import write_table
from tipbench.envs.decisions.items import ADVICE, CONFIDENCE, HAND_OVER, RESERVED, Item
from tipbench.envs.decisions.log import COLUMNS, FORMAT_VERSION, join_explanations
from tipbench.play.store import Participant, Store


@dataclass
class Trial:
    """One person on one item. Each answer has an `option`, a level of `confidence` and the `seconds` until it came."""

    item: str
    started: float
    step: Literal["first", "final", "handed over", "feedback"] = "first"
    own: dict[str, Any] = field(default_factory=dict)
    final: dict[str, Any] = field(default_factory=dict)
    shown: Sequence[str] = ()
    propensity: float | None = None
    context: list[float] = field(default_factory=list)  # these two are a selector's
    chosen: int | None = None

    def seconds(self) -> float:
        return round(max(time.time() - self.started, 0), 3)


def log_row(item: Item, trial: Trial) -> dict[str, Any]:
    """The trial so far. The advice is there even if it was withheld, but its confidence only if that was shown."""
    assert item.advice is not None
    row: dict[str, Any] = {
        "item": item.id,
        "options": len(item.options),
        "advice_right": int(item.advice == item.answer),
        "advice_shown": int(ADVICE in trial.shown),
        "handed_over": int(HAND_OVER in trial.shown),
        "advice_confidence": item.confidence if CONFIDENCE in trial.shown else None,
        "explanation": join_explanations(name for name in trial.shown if name not in RESERVED),
        "propensity": trial.propensity or None,  # a selector that only estimates its chances may put this one at 0
        "seconds": trial.final.get("seconds"),
        "answer": item.options[item.answer],
        "advice": item.options[item.advice],
        "own_seconds": trial.own.get("seconds"),
        **item.contexts,
    }
    for stage, answer in (("own", trial.own), ("final", trial.final)):
        if answer:
            agrees = answer["option"] == item.advice
            row |= {f"{stage}_agrees": int(agrees), f"{stage}_right": int(answer["option"] == item.answer)}
            row[f"{stage}_answer"] = item.options[answer["option"]]
            if answer["confidence"]:
                row[f"{stage}_belief"] = round(
                    float(belief_in_advice(answer["confidence"], agrees, len(item.options))), 6
                )
    return row


def write_log(store: Store, people: Sequence[Participant], statuses: Mapping[str, str], path: Path) -> bool:
    rows = [row for person in people if person.arm for row in _rows(store, person, statuses[person.pseudonym])]
    table = pd.DataFrame(rows, dtype=object).dropna(axis="columns", how="all")
    if "final_right" not in table:
        return False
    known = [name for name in COLUMNS if name in table]
    write_table(table[[*known, *sorted(table.columns.difference(known))]].assign(format=FORMAT_VERSION), path)
    return True


def _rows(store: Store, person: Participant, status: str) -> Iterator[dict[str, Any]]:
    """A dropout's last trial has no answer. Someone who hasn't had a trial has one empty row, so that they count."""
    trials, unanswered = store.events(person, "decided"), person.state.get("unanswered")
    if unanswered and (status == DROPPED_OUT or not trials):
        trials.append(unanswered)
    own = {"person": person.pseudonym, "condition": person.arm, STATUS_COLUMN: status}
    for number, trial in enumerate(trials or [{}], start=1):
        yield own | trial | {"trial": number, "checks_failed": person.state["checks_failed"]}
