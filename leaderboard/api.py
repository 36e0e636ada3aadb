"""The jobs of `tipbench leaderboard`, from Python."""

import secrets
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tipbench.benchmarks.authoring.checker import Finding
from tipbench.benchmarks.results.summary import standings_of
from tipbench.core.errors import InputError
from tipbench.core.result import Result
from tipbench.leaderboard.board import top_table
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
from tipbench.leaderboard.signing import maintainers, own_signer
from tipbench.leaderboard.submissions import Submission, choose
from tipbench.leaderboard.verdicts import record_verdict
from tipbench.leaderboard.verifying import refuse_unverifiable, verify


class Verification(NamedTuple):
    track: str
    algorithm: str
    seed: int  # that drew the cases
    findings: list[Finding]
    recorded: Path | None  # the verdict's file

    @property
    def passed(self) -> bool:
        return all(finding.passed for finding in self.findings)


def check_entries(folder: str | Path) -> Sequence[Submission]:
    """Check a run, an entry or a folder of entries, without running its code. Raises InputError for the first fault."""
    return read_submissions(Path(folder))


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
) -> list[Entry]:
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
    return add_entries(described, Path(entries), overwrite)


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
) -> list[Verification]:
    """Work out every score of a run, an entry or a folder of entries again. **This executes their code.**

    The code runs in every cell, or in a sample of so many `cells`. `record` saves the verdict that ranks an entry.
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
    if record and (signer := own_signer()) not in maintainers():
        said.append(
            f"Your verdicts count only on your own site: your key, {signer}, isn't in leaderboard/signers.toml."
        )
    print(*said, sep="\n", file=sys.stderr)
    verifications = []
    for one, result in zip(submissions, verify(submissions, checks, jobs, on_progress), strict=True):
        recorded = record_verdict(one, *result, checks.seed) if record and isinstance(one, Entry) else None
        verifications.append(Verification(one.track, one.name, checks.seed, result.findings, recorded))
    return verifications


def build_leaderboard(
    out: str | Path = "site", *, entries: str | Path | None = None, top: int = 10, overwrite: bool = False
) -> Result:
    """Write the static site, from a folder of `entries`, or else tipbench's own and any in ./leaderboard/entries."""
    from tipbench.leaderboard.site import build_site

    board = read_board(Path(entries) if entries else None)
    summaries = build_site(board, Path(out), overwrite)
    return Result(
        "The leaderboard",
        [top_table(summary, top) for summary in summaries],
        tables={"standings": standings_of(summaries)},
        values={"out": out, "entries": len(board)},
        report=Path(out, "index.html"),
    )
