"""`tipbench.inspect_cell`: run one row's cell again, and keep what it saw and did."""

import base64
import dataclasses
import math
import pickle
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from tipbench.benchmarks.cells import Cell, Evidence
from tipbench.benchmarks.results.folder import COHORT, COPY, Manifest, open_results, read_manifest
from tipbench.benchmarks.results.summary import worst_cells
from tipbench.benchmarks.running.local import Record, Worker
from tipbench.benchmarks.suites.user_files import is_file, portable, relocate
from tipbench.benchmarks.tracks import get_track
from tipbench.core import VERSION
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.files import file_hash
from tipbench.core.plugins import IN_MEMORY, pack_objects
from tipbench.core.report.blocks import number
from tipbench.core.result import Result

NAMES = [*COHORT, "algorithm"]
CHECKED = {"score": "score", "oracle_score": "oracle's score", "unaided_score": "score with no advice"}
TOLERANCE = 1e-9  # results.csv holds decimals, and may have been through a spreadsheet
TIME_FACTOR = 10  # gathering the evidence may take longer than the cell did


def inspect_cell(row: pd.Series | pd.DataFrame | Mapping[str, Any], folder: str | Path | None = None) -> Result:
    """What the cell behind a row of `run` or `read_results` saw and did. **This executes the run's plug-ins.**

    The cell runs again with its settings and options, and with the run's copy of a plug-in that has changed since.
    Raises InputError, with the likely cause, unless that gives the row's scores. `folder` is the run's, for a row
    that doesn't carry it. The result has `findings`, short `tables`, `logs` with a row for each move or decision,
    and the `games` that the algorithm was given.
    """
    folder = folder or getattr(row, "attrs", {}).get("folder")
    if isinstance(row, pd.DataFrame):
        if len(row) != 1:
            raise InputError(f"inspect_cell takes one row, such as rows.iloc[0], and was given {len(row):,}.")
        row = row.iloc[0]
    row = dict(row._asdict() if hasattr(row, "_asdict") else row)
    if missing := [name for name in (*NAMES, "status", *CHECKED) if name not in row]:
        raise InputError(f"The row lacks {', '.join(missing)}. Give a whole row of results.")
    if not folder:
        raise InputError("The row doesn't say which run it is from. Give that too: inspect_cell(row, folder).")
    folder, place = Path(folder), "{algorithm} on {task}, {population}, seed {seed}".format(**row)
    if row["status"] != "ok":
        raise InputError(f"{place} has no score: {row.get('error')} Its traceback is in {folder / 'failures.txt'}.")

    manifest = read_manifest(folder)
    changed = [
        name for name, saved in manifest.file_hashes.items() if not is_file(name) or file_hash(Path(name)) != saved
    ]
    cell = _cell_of(row, manifest, folder)
    ran = _with_copies(cell, manifest, folder) if changed else cell
    record = _run_again(ran, manifest, place)
    if fault := _fault(record, row):
        raise InputError(f"{place} can't be reproduced: {fault} {_causes(cell, manifest, changed)}")

    evidence: Evidence = pickle.loads(base64.b64decode(record["evidence"]))
    family = get_track(cell.track).family(cell.task)
    score, oracle = (number(row[name], family.digits) for name in ("score", "oracle_score"))
    against = "" if math.isnan(row["oracle_score"]) else f", and the oracle {oracle}"
    said = [f"{place} scored {score}{against} ({family.score}). Running it again gave the same."]
    if ran != cell:
        said.append(f"This used the run's own copy of the plug-in, in {folder / 'code'}.")
    tables, findings = evidence.tables | evidence.logs, [*said, *evidence.findings]
    return Result(
        place,
        [*said, *evidence.blocks],
        tables=tables,
        long_tables=tables,
        values={"cell": vars(cell), "score": float(row["score"]), "findings": findings, "tables": evidence.tables},
        objects={"cell": cell, "logs": evidence.logs, "games": evidence.games},
    )


def find_row(folder: Path, position: int | None, wanted: Mapping[str, object]) -> pd.Series:
    """The row at `position`, or else the worst of those with the `wanted` values."""
    rows = open_results(folder).rows
    if position is not None:
        if not 0 <= position < len(rows):
            raise InputError(f"{folder} has rows 0 to {len(rows) - 1:,}, and no row {position:,}.")
        rows = rows.iloc[[position]]
    for name, value in wanted.items():
        if value is not None:
            if not (rows[name] == value).any():
                raise unknown_name(name, str(value), list(map(str, rows[name].unique())))
            rows = rows[rows[name] == value]
    if rows["algorithm"].nunique() > 1:
        raise InputError(
            f"Choose a cell with --row, or --algorithm and one of: {', '.join(rows['algorithm'].unique())}."
        )
    first_table = rows[(rows["track"] == rows["track"].iloc[0]) & (rows["status"] == "ok")]
    return (worst_cells(first_table, 1) if len(first_table) else rows).iloc[0]


def _cell_of(row: Mapping[str, Any], manifest: Manifest, folder: Path) -> Cell:
    variant = row["variant"] if isinstance(row["variant"], str) else ""  # pandas reads an empty cell as NaN
    for grid in manifest.grids:
        holds = row["task"] in grid.tasks and row["population"] in grid.populations
        if (
            (grid.track, grid.variant) == (row["track"], variant)
            and holds
            and row["seed"] in grid.cell_seeds(manifest.seed)
        ):
            for algorithm in grid.algorithms:
                if algorithm.label == row["algorithm"]:
                    return grid.cell(row["task"], row["population"], int(row["seed"]), algorithm)
    raise InputError(f"The run in {folder} has no such cell. Is the row from another run, or was this one replaced?")


def _with_copies(cell: Cell, manifest: Manifest, folder: Path) -> Cell:
    def move(path: str) -> str:
        copy = manifest.code.get(portable(path), "")
        return str(folder / copy) if COPY.fullmatch(copy) and is_file(folder / copy) else path

    name, settings = relocate([cell.algorithm, dict(cell.settings)], move)
    return dataclasses.replace(cell, algorithm=name, settings=settings)


def _run_again(cell: Cell, manifest: Manifest, place: str) -> Record:
    """In a child process, as in the run, since threads, hashing and global generators can all move a score."""
    names = [cell.algorithm, cell.population]
    for module, _, name in (name.partition(":") for name in names):
        if module == IN_MEMORY and not hasattr(sys.modules.get(module), name):
            raise InputError(
                f"{place} can't be reproduced: {name} existed only in the Python session that ran it. "
                "Inspect it there, or run it as file.py:Name."
            )
    with closing(Worker(pack_objects(names))) as worker:
        return worker.run(cell, TIME_FACTOR * manifest.time_limit, evidence=True)


def _fault(record: Record, row: Mapping[str, Any]) -> str:
    if record["status"] != "ok":
        return f"it now fails with “{record['error']}”."
    for name, words in CHECKED.items():
        then, now = float(row[name]), record[name]
        if not (
            math.isclose(then, now, rel_tol=TOLERANCE, abs_tol=TOLERANCE) or (math.isnan(then) and math.isnan(now))
        ):
            return f"its {words} was {then:.10g}, and is now {now:.10g}."
    return ""


def _causes(cell: Cell, manifest: Manifest, changed: list[str]) -> str:
    causes = [
        f"{name} has changed since the run." if is_file(name) else f"{name} isn't there, from this working folder."
        for name in changed
        if name not in manifest.code
    ]
    if (version := manifest.packages.get("tipbench")) != VERSION:
        causes.append(f"The run was made with tipbench {version}, and this is {VERSION}.")
    usual = f"The row or a library may have changed, or {cell.algorithm} may use a clock, a file or unseeded draws."
    return " ".join(causes[:5]) or usual
