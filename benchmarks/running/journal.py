"""Finished cells, each saved as it finishes, in a SQLite file that survives a kill or a full disk."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from tipbench.benchmarks.running.local import Record
from tipbench.core.errors import InputError

FILE = "cells.sqlite"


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
