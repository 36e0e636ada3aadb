"""From the database to the logs that `analyze`, `infer` and `fit` read. None of them names anyone."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.files import check_destinations
from tipbench.core.report.folder import fresh_folder
from tipbench.core.result import Result
from tipbench.core.tables import write_table
from tipbench.play.enrolment import status_of
from tipbench.play.flow import FLOWS, flow_of
from tipbench.play.payments import payments_table, prolific_lines, write_privately
from tipbench.play.store import Participant, Store, opened

FORMAT_VERSION = 1  # of the participants file
LOGS = (*FLOWS, "participants")


def export_study(
    database: Path | str,
    out: Path | str | None = None,
    *,
    payments: Path | str | None = None,
    prolific_bonuses: Path | str | None = None,
    idle_minutes: float = 30,
    overwrite: bool = False,
) -> Result:
    """Write a study's logs under pseudonyms to the folder `out`. The other files say who is owed what.

    The result's `files` has the path of each, by name.
    """
    asked = {"payments": payments, "prolific_bonuses": prolific_bonuses}
    private = {name: Path(path) for name, path in asked.items() if path}
    with opened(database, write=False) as store:
        if not store.value("SELECT count(*) FROM participants"):
            raise InputError(f"{database}: nobody has joined yet, so there is nothing to export.")
        destinations = [*(Path(out, f"{name}.csv") for name in LOGS if out), *private.values()]
        check_destinations(destinations, store.files, overwrite)
        if blocked := next((path for path in destinations if path.exists() and not path.is_file()), None):
            raise InputError(f"{blocked} can't be written: it exists, and isn't an ordinary file.")
        owed = payments_table(store, idle_minutes)
        files = export_logs(store, fresh_folder("play", out, overwrite), idle_minutes)
    notes = []
    if payments:
        write_privately(owed, private["payments"])
        notes.append(f"A platform pays base_reward when you approve a submission. From {payments}, pay only the bonus.")
    if prolific_bonuses:
        lines, left_out = prolific_lines(owed)
        write_privately(lines, private["prolific_bonuses"], header=False)
        notes += [f"{prolific_bonuses} {note}" for note in left_out]
    steps = [f"Next: tipbench analyze {shlex.quote(str(files[game]))}" for game in FLOWS if game in files]
    files |= private
    return Result("Export", steps, values={"files": files}, notes=notes, written=list(files.values()))


def export_logs(store: Store, folder: Path, idle_minutes: float) -> dict[str, Path]:
    """A game's log is written once anyone has a row in it. A casual player may stop at will, so has no status there."""
    people = sorted(store.participants(), key=lambda person: person.pseudonym)  # not in the order of arrival
    statuses = {person.pseudonym: status_of(person, idle_minutes) for person in people if person.platform_id}
    games = {name: study["game"] for name, study in store.setting("studies").items()}
    files, reported = {}, list[str]()
    for game in dict.fromkeys(games.values()):
        flow, path = flow_of(game), folder / f"{game}.csv"
        reported += flow.reported
        if flow.write_log(store, [person for person in people if games[person.study] == game], statuses, path):
            files[game] = path
    files["participants"] = folder / "participants.csv"
    write_table(_participants(people, reported, idle_minutes), files["participants"])
    return files


def _participants(people: Sequence[Participant], reported: Sequence[str], idle_minutes: float) -> pd.DataFrame:
    rows = [
        {
            "player": person.pseudonym,
            "arm": person.arm,
            "status": status_of(person, idle_minutes),
            "stage": person.stage,
            "minutes": round((person.active - person.joined) / 60, 1),
            **{name: person.state.get(name) for name in reported},
            "format_version": FORMAT_VERSION,
        }
        for person in people
    ]
    table = pd.DataFrame(rows, dtype=object)
    return table.drop(columns=[name for name in reported if table[name].isna().all()])
