"""A Quizbowl study's questions, as a Quizbowl log."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from tipbench.benchmarks.studies.statuses import STATUS_COLUMN
from tipbench.envs.quizbowl import logs
from tipbench.envs.quizbowl.configurations import HAND_OVER, WITHHELD
from tipbench.play.store import Participant, Store

NOT_LOGGED = ("shown", "context", "arm", "buzzed_at", "typed")  # or not as they were recorded


def write_log(store: Store, people: Sequence[Participant], statuses: Mapping[str, str], path: Path) -> bool:
    """A study's participants who were given an arm are in it even if they haven't played a question to its end."""
    rows = pd.DataFrame(
        played | {"player": person.pseudonym, "condition": person.arm, "turn": turn}
        for person in people
        for turn, played in enumerate(store.events(person, "played"), start=1)
    )
    if rows.empty:
        return False
    columns = {name: rows[name].to_numpy() for name in rows.columns.difference(NOT_LOGGED)}
    if store.setting("studies")[people[0].study].get("teaming"):
        columns |= {"handed_over": rows["arm"] == HAND_OVER, "guess_shown": rows["arm"] != WITHHELD}
    if "room" in rows:
        columns["tournament"] = rows["player"].map({p.pseudonym: p.state.get("tournament", "") for p in people})
    log = logs.make_log(**columns, shown=rows["shown"].tolist(), contexts=rows["context"].tolist())
    yet_to_play = [(p.pseudonym, p.arm) for p in people if p.platform_id and p.arm and not p.state.get("played")]
    log, others = (
        table.assign(**{STATUS_COLUMN: table["player"].map(statuses)})
        for table in (log, pd.DataFrame(yet_to_play, columns=["player", "condition"]))
    )
    logs.write_log(log, path, others, [STATUS_COLUMN])
    return True
