"""A kitchen study's games, as a trace file."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from tipbench.benchmarks.studies.kitchen.logs import COACH_FAILED
from tipbench.benchmarks.studies.statuses import DROPPED_OUT, PLAYING, STATUS_COLUMN
from tipbench.core.tables import write_table
from tipbench.envs.kitchen import traces
from tipbench.envs.kitchen.games import Ending
from tipbench.play.store import Participant, Store


def write_log(store: Store, people: Sequence[Participant], statuses: Mapping[str, str], path: Path) -> bool:
    rows = [row for person in people for row in _rows(person, statuses.get(person.pseudonym))]
    if rows:
        columns = [*traces.REQUIRED, "arm", *traces.OPTIONAL, STATUS_COLUMN]
        columns += [COACH_FAILED] * any(COACH_FAILED in row for row in rows)
        write_table(pd.DataFrame(rows, columns=columns, dtype=object), path)
    return bool(rows)


def _rows(person: Participant, status: str | None) -> Iterator[dict[str, Any]]:
    """The rounds that they played out, and the one at which they stopped."""
    stopped = Ending.DROPPED_OUT if status == DROPPED_OUT else Ending.UNFINISHED
    own = {"player": person.pseudonym, "arm": person.arm, "vote": person.state.get("vote"), STATUS_COLUMN: status}
    for number, played in enumerate(person.state.get("rounds", [])[1:], start=1):
        if status == PLAYING and number > person.state["current"]:
            return  # they are resting between rounds
        if person.platform_id is None and not (played["moves"] or played["outcome"]):
            return  # a casual player may stop after any round
        game = {"round": number} | {name: played.get(name) for name in ("scenario", "scenario_hash", "tip")}
        ending = {"outcome": played["outcome"] or stopped.label, "format_version": traces.FORMAT_VERSION}
        if "coach_failed" in played:
            game[COACH_FAILED] = int(played["coach_failed"])
        for move in played["moves"] or [[]]:
            yield own | game | ending | dict(zip(traces.MOVE_COLUMNS, move, strict=False))
        if not played["outcome"]:
            return
