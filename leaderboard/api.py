"""The jobs of `tipbench leaderboard`, from Python."""

import secrets
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from tipbench.benchmarks.authoring.checker import findings_table
from tipbench.benchmarks.results.summary import standings_of
from tipbench.core.errors import InputError
from tipbench.core.result import ListResult, Result
from tipbench.leaderboard.board import listings_of, top_table
from tipbench.leaderboard.cases import Checks
from tipbench.leaderboard.checking import check_run
from tipbench.leaderboard.entries import (
    ENTRIES,
    Entry,
    add_entries,
    describe,
    describe_built_in,
    read_board,
    read_submissions,
)
from tipbench.leaderboard.submissions import Submission, choose
from tipbench.leaderboard.verdicts import record_verdict
from tipbench.leaderboard.verifying import refuse_unverifiable, verify

VERDICTS = {True: "verified", False: "NOT verified"}


def check_entries(folder: str | Path) -> ListResult:
    """Check a run, an entry or a folder of entries, without running its code. Raises InputError for the first fault."""
    found = read_submissions(Path(folder))
    checked = [
        {"track": one.track, "algorithm": one.name, "cells": len(one.rows), "ranked": not one.why_unranked}
        | {"suite_version": one.version, "current": one.is_current, "note": one.why_unranked}
        for one in found
    ]
    lines = [f"ok  {one.name} ({one.track}, {len(one.rows)} cells). {_standing(one)}." for one in found]
    return ListResult("Checked", lines, tables={"checked": pd.DataFrame(checked)}, values={"passed": True}, items=found)


def add_entry(
    folders: str | Path | Sequence[str | Path],
    *,
    author: str | None = None,
    method: str | None = None,
    code: str | None = None,
    name: str | None = None,
    division: str | None = None,
    algorithm: str | None = None,
    track: str | None = None,
    built_in: bool = False,
    entries: str | Path = ENTRIES,
    overwrite: bool = False,
) -> ListResult:
    """Check a run, and make a leaderboard entry of it in `entries`. With `built_in`, one for each built-in.

    `division` is "warm" for an algorithm that learned from earlier data or simulated people, and else "cold". By
    default it is warm if the run says so, or the code has data files.
    """
    if built_in and (author or method or code or name or division):
        raise InputError(
            "With --built-in, each entry describes itself. Leave out --author, --method, --code, --name and --division."
        )
    if not (built_in or (author and method and code)):
        raise InputError("An entry needs --author, --method (what it does) and --code (where its code is).")
    runs = [folders] if isinstance(folders, str | Path) else folders
    found = choose([one for folder in runs for one in check_run(Path(folder))], track, algorithm, built_in)
    described = [
        (
            one,
            describe_built_in(one) if built_in else describe(one, name, str(author), str(method), str(code), division),
        )
        for one in found
    ]
    added = add_entries(described, Path(entries), overwrite)
    lines = [f"Wrote {one.folder}, in the {one.about.division} division. {_standing(one)}." for one in added]
    if len(added) == 1 and not added[0].why_unranked:
        lines.append(f"Verify it with: tipbench leaderboard verify {shlex.quote(str(added[0].folder))} --record")
    lines.append("See it on the site with: tipbench leaderboard build")
    table = pd.DataFrame([{"folder": one.folder, "ranked": not one.why_unranked} for one in added])
    return ListResult("New entries", lines, tables={"entries": table}, items=added)


def verify_entries(
    folder: str | Path,
    *,
    bank: str | Path | None = None,
    cells: int | None = None,
    kitchens: int | None = None,
    seed: int | None = None,
    record: bool = False,
    jobs: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> ListResult:
    """Work out every score of a run, an entry or a folder of entries again. **This executes their code.**

    The code runs in every cell, or in a sample of so many `cells`. `record` saves the verdict that ranks an entry.
    The result is true if all passed, and lists each one's `algorithm`, `findings` and whether it `passed`.
    """
    submissions = read_submissions(Path(folder))
    checks = Checks(secrets.randbelow(2**31) if seed is None else seed, cells, kitchens, Path(bank) if bank else None)
    refuse_unverifiable(submissions, checks)
    if record and not isinstance(submissions[0], Entry):
        raise InputError(f"--record needs an entry, and {folder} is a run. Make one with: tipbench leaderboard add")
    if record and cells is not None and any(cells < len(one.rows) for one in submissions):
        raise InputError("A recorded verdict covers every cell. Leave out --cells or --record.")
    said = [f"This executes the code of {folder}, with your permissions. (--seed {checks.seed})"]
    said += dict.fromkeys(one.unpublished.risk for one in submissions if one.unpublished and not bank)
    print(*said, sep="\n", file=sys.stderr)
    found = [
        done._replace(recorded=record_verdict(one, done.findings, done.seconds, checks.seed))
        if record and isinstance(one, Entry)
        else done
        for one, done in zip(submissions, verify(submissions, checks, jobs, on_progress), strict=True)
    ]
    verdicts = [
        {"track": one.track, "algorithm": one.algorithm, "passed": one.passed}
        | {"findings": [finding._asdict() for finding in one.findings]}
        for one in found
    ]
    return ListResult(
        "Verification",
        [findings_table(one.findings, f"{one.algorithm} ({one.track}): {VERDICTS[one.passed]}") for one in found],
        values={"passed": all(one.passed for one in found), "seed": checks.seed, "verdicts": verdicts},
        written=[one.recorded for one in found if one.recorded],
        items=found,
    )


def build_leaderboard(
    out: str | Path = "site", *, entries: str | Path | None = None, top: int = 10, overwrite: bool = False
) -> Result:
    """Write the static site, from a folder of `entries`, or else tipbench's own and any in ./leaderboard/entries."""
    from tipbench.leaderboard.site import build_site

    board = listings_of(read_board(Path(entries) if entries else None))
    summaries = build_site(board, Path(out), overwrite)
    left = [one for one in board if one.why_unranked]
    unranked: dict[str, list[str]] = {}
    for one in left:
        unranked.setdefault(one.why_unranked, []).append(one.entry.key)
    tables = [top_table(summary, top) for summary in summaries]
    notes = [
        f"{summary.title}, also on the site: {', '.join(rest)}."
        for summary, table in zip(summaries, tables, strict=True)
        if len(rest := summary.standings.index.drop(table.data["algorithm"]))
    ]
    return Result(
        "The leaderboard",
        tables,
        tables={"standings": standings_of(summaries)},
        values={"out": out, "entries": len(board), "unranked": {one.entry.key: one.why_unranked for one in left}},
        notes=notes + [f"Not ranked: {', '.join(keys)}. For each, {why}." for why, keys in unranked.items()],
        report=Path(out, "index.html"),
    )


def _standing(submission: Submission) -> str:
    listing = listings_of([submission])[0] if isinstance(submission, Entry) else None
    if listing and listing.verdict:
        return f"It isn't ranked: {listing.why_unranked}" if listing.why_unranked else "It is verified and ranked"
    why = submission.why_unranked
    return f"It won't be ranked: {why}" if why else "It can be ranked, once verified"
