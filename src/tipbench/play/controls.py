"""What a researcher can see of a study, and do to it, while its server runs."""

from collections import Counter
from pathlib import Path

import pandas as pd

from tipbench.benchmarks.studies.statuses import STATUSES
from tipbench.core.errors import InputError
from tipbench.core.report.blocks import Block, Table
from tipbench.core.result import Result
from tipbench.play import enrolment
from tipbench.play.store import is_served, opened


def study_progress(database: Path | str, *, idle_minutes: float = 30) -> Result:
    """Count each arm's people in a database of `tipbench play`. Someone silent for `idle_minutes` has dropped out.

    The last of the result's `arms`, whose name is None, holds those who haven't been given one yet. `fault` is what
    last held up a game, `coach_failures` counts the rounds that began with old advice, and `cost` is what people have
    `earned` with the platform's fee.
    """
    with opened(database, write=False) as store:
        people, studies = store.participants(), (store.setting("studies") or {}).values()
        fault = store.setting("fault")
    counts = Counter((person.arm, enrolment.status_of(person, idle_minutes)) for person in people)
    names = list(dict.fromkeys([*(arm["name"] for study in studies for arm in study["arms"]), None]))
    arms = pd.DataFrame({status: [counts[arm, status] for arm in names] for status in STATUSES})
    arms = pd.concat([pd.Series(names, dtype=object, name="arm"), arms.sum(axis=1).rename("joined"), arms], axis=1)
    rows = list(arms.itertuples(index=False, name="Arm"))
    values = {
        "joined": len(people),
        "in_lobby": (in_lobby := sum(person.stage == "lobby" for person in people)),
        "earned": (earned := round(sum(person.earned for person in people), 2)),
        "cost": (cost := round(earned * (1 + (fee := next((study["pay"]["fee"] for study in studies), 0))), 2)),
        "currency": (currency := next((study["pay"]["currency"] for study in studies), "")),
        "fault": fault,
        "coach_failures": (failures := sum(person.state.get("coach_failures", 0) for person in people)),
    }
    notes = []
    if without_arm := rows[-1].joined:
        notes.append(f"The {without_arm:,} with no arm yet aren't in the game's log, so `analyze` doesn't count them.")
    if fault:
        notes.append(f"A fault has held up a game. Fix it, and start the server again: {fault}")
    if failures:
        notes.append(f"Rounds in which a coach failed or was late: {failures:,}. The server's log says why.")
    if in_lobby:
        notes.append(f"In the lobby: {in_lobby}. To go ahead without more: tipbench play start {database}")
    blocks: list[Block] = [Table(arms.fillna({"arm": "(no arm yet)"})), f"Earned so far: {currency}{earned:,.2f}"]
    if fee:
        blocks.append(f"With the platform's fee of {100 * fee:g}%, that costs {currency}{cost:,.2f}, as in `analyze`.")
    return Result("Progress", blocks, tables={"arms": arms}, values=values, objects={"arms": rows}, notes=notes)


def release_participant(database: Path | str, participant: str) -> str:
    """Shut out a participant's browser, so that another can carry on from their place. Returns their pseudonym."""
    with opened(database) as store:
        return enrolment.release(store, participant).pseudonym


def start_tournament(database: Path | str) -> int:
    """Start a Quizbowl tournament without waiting for more people. Returns how many are in the lobby."""
    with opened(database) as store:
        if not (lobby := store.participants("stage = 'lobby'")):
            raise InputError(f"{database}: nobody is in the lobby.")
        if not is_served(store.path):
            raise InputError(
                f"{database}: no server is running, so no tournament can start. Run `tipbench play` first."
            )
        store.set_setting("start now", True)
    return len(lobby)
