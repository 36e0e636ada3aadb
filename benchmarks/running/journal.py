"""Finished cells: saved as they finish, in a SQLite file that survives a kill or a full disk, and then exported."""

import itertools
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tipbench.benchmarks.choices import KEY, CellKey, write_choices
from tipbench.benchmarks.results.folder import COLUMNS, CURVE_COLUMNS, Manifest
from tipbench.benchmarks.running.local import Record
from tipbench.benchmarks.running.plan import Job, jobs_of
from tipbench.benchmarks.suites import show_setting
from tipbench.core.errors import InputError
from tipbench.core.files import replacing
from tipbench.core.tables import escape_formulas

FILE = "cells.sqlite"

CHUNK_ROWS = 5000


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def add(self, number: int, record: Record) -> None:
        row = (number, record["status"] == "ok", json.dumps(record))
        self.database.execute("INSERT OR REPLACE INTO cells VALUES (?, ?, ?)", row)

    def succeeded(self, size: int) -> np.ndarray:
        """bool (size,): the cells that needn't run again."""
        done = np.zeros(size, dtype=bool)
        for (number,) in self.database.execute("SELECT number FROM cells WHERE ok"):
            done[number] = True
        return done

    def records(self) -> Iterator[Record]:
        """In the order of the cells, one at a time."""
        return (json.loads(text) for (text,) in self.database.execute("SELECT record FROM cells ORDER BY number"))

    def clear(self) -> None:
        self.database.execute("DELETE FROM cells")


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """The folder's journal, locked against any other run until it closes."""
    try:
        with closing(sqlite3.connect(folder / FILE, timeout=0, isolation_level=None)) as database:
            # With the exclusive lock the log needs no shared memory, so it works on network drives too.
            database.executescript("""
                PRAGMA locking_mode = EXCLUSIVE;
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                CREATE TABLE IF NOT EXISTS cells (number INTEGER PRIMARY KEY, ok INTEGER, record TEXT);
            """)
            yield Journal(database)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"{folder}: another run is writing to this folder.") from error
        raise InputError(f"{folder / FILE}: {error}. Is the disk full?") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{folder / FILE}: {error}. Delete it, and --resume runs every cell again.") from error


def export(folder: Path, manifest: Manifest, journal: Journal) -> None:
    """Write results.csv, curves.csv, choices.jsonl and failures.txt, a few cells at a time."""

    def cells() -> Iterator[tuple[Job, Record]]:
        return zip(jobs_of(manifest.grids, manifest.seed), journal.records(), strict=True)

    columns = list(dict.fromkeys(itertools.chain(COLUMNS, (name for cell in cells() for name in _row(*cell)))))
    _write_rows(folder / "curves.csv", CURVE_COLUMNS, _curve_rows(cells()))
    write_choices(folder, ((_key(job), record.get("choices")) for job, record in cells()))
    _write_failures(folder / "failures.txt", cells())
    _write_rows(folder / "results.csv", columns, itertools.starmap(_row, cells()))


def _key(job: Job) -> CellKey:
    return job.cell.track, job.variant, job.cell.task, job.cell.population, job.label, job.cell.seed


def _row(job: Job, record: Record) -> dict[str, Any]:
    settings = {f"setting.{name}": show_setting(value) for name, value in job.cell.settings.items()}
    scores = {name: record[name] for name in COLUMNS if name in record}
    return settings | record.get("details", {}) | dict(zip(KEY, _key(job), strict=True)) | scores


def _curve_rows(cells: Iterable[tuple[Job, Record]]) -> Iterator[tuple]:
    """Each curve's mean over the seeds."""

    def setting_of(cell: tuple[Job, Record]) -> tuple[str, ...]:
        return _key(cell[0])[:4]

    for setting, group in itertools.groupby(cells, setting_of):
        sums: dict[tuple[str, str, int], Any] = defaultdict(float)
        counts: dict[tuple[str, str, int], int] = defaultdict(int)
        for job, record in group:
            for name, values in record.get("curves", {}).items():
                key = (job.label, name, len(values))
                sums[key] = sums[key] + np.asarray(values, dtype=float)
                counts[key] += 1
        for key, total in sums.items():
            for step, value in enumerate(total / counts[key], start=1):
                yield (*setting, *key[:2], step, round(float(value), 5))


def _write_rows(path: Path, columns: Sequence[str], rows: Iterator[Any]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        pd.DataFrame(columns=columns).to_csv(file, index=False, lineterminator="\n")
        while chunk := list(itertools.islice(rows, CHUNK_ROWS)):
            table = escape_formulas(pd.DataFrame(chunk, columns=columns))
            table.to_csv(file, index=False, header=False, lineterminator="\n")


def _write_failures(path: Path, cells: Iterable[tuple[Job, Record]]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as file:
        for job, record in cells:
            if record["status"] != "ok":
                place = f"{job.cell.task}, {job.cell.population}, seed {job.cell.seed}"
                file.write(f"== {job.label} on {place}: {record['error']}\n{record['traceback']}\n")
    if not path.stat().st_size:
        path.unlink()
