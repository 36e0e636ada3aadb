"""The study's database. It holds all that the server knows, so that a restart carries on from it."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tipbench.core.errors import InputError
from tipbench.core.formats import Format

SCHEMA_VERSION = 2  # 1 has the same tables, but no decision studies or teaming arms, which its release would misread
APPLICATION_ID = int.from_bytes(b"tipb")
SCHEMA = f"""
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE participants (
    number INTEGER PRIMARY KEY,
    key_hash TEXT UNIQUE,  -- of the secret that their browser holds
    platform_id TEXT UNIQUE COLLATE NOCASE,
    pseudonym TEXT NOT NULL UNIQUE,
    code TEXT NOT NULL,
    study TEXT NOT NULL,
    arm TEXT,
    stage TEXT NOT NULL,
    step INTEGER NOT NULL,  -- how many events they have
    earned REAL NOT NULL,
    joined REAL NOT NULL,
    active REAL NOT NULL,
    state TEXT NOT NULL
);
CREATE INDEX participants_by_stage ON participants (stage);
CREATE INDEX participants_by_arm ON participants (study, arm);
CREATE TABLE events (
    participant INTEGER NOT NULL REFERENCES participants,
    step INTEGER NOT NULL,
    time REAL NOT NULL,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    request TEXT,  -- the browser's id for a move, which makes sending it again harmless
    PRIMARY KEY (participant, step)
) WITHOUT ROWID;
CREATE TABLE rooms (number INTEGER PRIMARY KEY, state TEXT NOT NULL);
CREATE TABLE selector_calls (
    number INTEGER PRIMARY KEY,
    selector TEXT NOT NULL,
    seat INTEGER NOT NULL,
    context TEXT NOT NULL,
    arm INTEGER NOT NULL,
    reward REAL  -- null for a choice
);
CREATE INDEX calls_by_selector ON selector_calls (selector);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


@dataclass
class Participant:
    number: int
    key_hash: str | None
    platform_id: str | None
    pseudonym: str
    code: str
    study: str
    arm: str | None
    stage: str
    step: int
    earned: float
    joined: float
    active: float
    state: dict[str, Any]


class Store:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # it holds participants' ids
        if not path.is_file():
            raise InputError(f"{path}: no such database. `tipbench play --study FILE` makes one, and prints its name.")
        self._connection = sqlite3.connect(path, isolation_level=None, timeout=30)
        try:
            self._prepare(create)
        except sqlite3.DatabaseError as error:
            self.close()
            raise InputError(f"{path}: {error}.") from error
        except InputError:
            self.close()
            raise

    def _prepare(self, create: bool) -> None:
        if create and not self.value("SELECT count(*) FROM sqlite_master"):
            self._connection.executescript(SCHEMA)
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise InputError(f"{self.path}: not a database of `tipbench play`.")
        Format("a study's database", SCHEMA_VERSION).check_version(self.path, self.value("PRAGMA user_version"))
        if create:
            self.execute("PRAGMA journal_mode = WAL")
        self.execute("PRAGMA synchronous = FULL")

    def close(self) -> None:
        self._connection.close()

    @property
    def files(self) -> list[Path]:
        """The database, and those that SQLite and the server keep beside it."""
        return [self.path, *(Path(f"{self.path.resolve()}-{suffix}") for suffix in ("wal", "shm", "lock"))]

    def upgrade(self) -> None:
        """Call before adding to a database that an earlier release made."""
        self.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def fold_log(self) -> None:
        """Move recent commits from SQLite's log into the database file, so that a copy of that file alone has them."""
        self.execute("PRAGMA wal_checkpoint")

    def execute(self, query: str, *values: object) -> sqlite3.Cursor:
        return self._connection.execute(query, values)

    def value(self, query: str, *values: object) -> Any:
        row = self.execute(query, *values).fetchone()
        return row and row[0]

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All of the changes are on the disk when this ends, or none is. With `write=False`, one steady view."""
        self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        with self._connection:
            yield

    def setting(self, name: str) -> Any:
        return json.loads(self.value("SELECT value FROM settings WHERE name = ?", name) or "null")

    def set_setting(self, name: str, value: object) -> None:
        self.execute("REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))

    def participants(self, condition: str = "1", *values: object) -> list[Participant]:
        rows = self.execute(f"SELECT * FROM participants WHERE {condition} ORDER BY number", *values)
        return [Participant(*row[:-1], state=json.loads(row[-1])) for row in rows]  # type: ignore[misc]

    def participant(self, number: int) -> Participant:
        return self.participants("number = ?", number)[0]

    def add(self, person: Participant) -> None:
        *facts, state = vars(person).values()
        self.execute(f"INSERT INTO participants VALUES ({'?, ' * len(facts)}?)", *facts, json.dumps(state))

    def save(self, person: Participant) -> None:
        columns = "key_hash, arm, stage, step, earned, active, state"
        facts = person.key_hash, person.arm, person.stage, person.step, person.earned, person.active
        query = f"UPDATE participants SET ({columns}) = (?, ?, ?, ?, ?, ?, ?) WHERE number = ?"
        self.execute(query, *facts, json.dumps(person.state), person.number)

    def record(self, person: Participant, kind: str, detail: dict[str, Any], request: str | None = None) -> None:
        """Add an event to the participant's history, and save them."""
        event = person.number, person.step, time.time(), kind, json.dumps(detail), request
        self.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", *event)
        person.step += 1
        self.save(person)

    def request_at(self, person: Participant, step: int) -> str | None:
        return self.value("SELECT request FROM events WHERE participant = ? AND step = ?", person.number, step)

    def events(self, person: Participant, kind: str) -> list[dict[str, Any]]:
        query = "SELECT detail FROM events WHERE participant = ? AND kind = ? ORDER BY step"
        return [json.loads(detail) for (detail,) in self.execute(query, person.number, kind)]


@contextmanager
def opened(path: Path | str, *, write: bool = True) -> Iterator[Store]:
    """One transaction on an existing database, which a server may be using."""
    with closing(Store(Path(path))) as store, store.transaction(write=write):
        yield store


@contextmanager
def sole_server(path: Path) -> Iterator[None]:
    """Keep a second server off the database. The system lifts the lock when the process ends, however it ends."""
    with closing(sqlite3.connect(f"{path.resolve()}-lock", isolation_level=None, timeout=0)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise InputError(f"{path}: another `tipbench play` is using it. Stop it, or pass --database.") from error
        yield


def is_served(path: Path) -> bool:
    with suppress(InputError), sole_server(path):
        return False
    return True
