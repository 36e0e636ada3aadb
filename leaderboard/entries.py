"""Entries: a submission with its author, method and code reference, in a folder of its own."""

import functools
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import tomli_w
from pydantic import AfterValidator, StringConstraints

from tipbench.benchmarks import choices
from tipbench.benchmarks.cells import COLD, WARM
from tipbench.benchmarks.results.folder import COLUMNS
from tipbench.benchmarks.results.statistics import family_of
from tipbench.benchmarks.results.summary import WARM_START
from tipbench.benchmarks.suites import Strict
from tipbench.benchmarks.suites.versions import suite_at
from tipbench.benchmarks.tracks import get_track
from tipbench.core.errors import InputError
from tipbench.core.files import check_destinations, file_hash, read_toml, write_text
from tipbench.core.formats import Format
from tipbench.core.plugins import IN_MEMORY
from tipbench.core.report.folder import slug
from tipbench.core.seeding import digest
from tipbench.core.tables import write_table
from tipbench.leaderboard.checking import Suites, check_run
from tipbench.leaderboard.submissions import REAL_SUITE, Submission

FORMAT = Format("an entry", version=2, key="format")  # version 1 lacks `division`, and its folder choices.jsonl
ENTRIES = Path("leaderboard/entries")  # from the root of a clone
SHIPPED = Path(__file__).parent / "entries"
MAX_CODE_BYTES = 20 * 2**20


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("must be one line of visible text")
    return text


Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(_printable)]


class About(Strict):
    """entry.toml"""

    format: int = FORMAT.version
    name: Annotated[Line, StringConstraints(max_length=60)]
    author: Annotated[Line, StringConstraints(max_length=200)]
    method: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
    code: Annotated[Line, StringConstraints(max_length=500)]
    division: Literal["cold", "warm"] = "cold"


@dataclass(frozen=True)
class Entry(Submission):
    about: About
    namesakes: int = 0  # how many entries before it on the board have its key

    @functools.cached_property
    def key(self) -> str:
        """Its folder's name. Release 0.1.0 kept only a name's ASCII letters and digits, and those folders stand."""
        in_ascii = re.sub(r"[^a-z0-9]+", "-", self.about.name.lower()).strip("-")[:60] or "unnamed"
        if self.manifest.suite == REAL_SUITE:
            return f"{REAL_SUITE}-{self.track}-{slug(self.about.name)}"
        if self.folder.name == f"{self.track}-{in_ascii}":
            return self.folder.name
        return f"{self.track}-{slug(self.about.name)}"

    @property
    def table(self) -> tuple[str, int, str]:
        """Entries that agree in this can be compared."""
        return self.manifest.suite, self.version, self.track

    @property
    def page(self) -> str:
        return f"{self.key}_{self.namesakes + 1}.html" if self.namesakes else f"{self.key}.html"

    def updates(self, other: "Entry") -> bool:
        """Whether it is another run of the same entry, rather than a namesake."""
        return (self.about.name, self.about.author, self.is_built_in) == (
            other.about.name,
            other.about.author,
            other.is_built_in,
        )

    @property
    def content_hash(self) -> str:
        """Of its run, choices and code. run.json holds the code's hashes."""
        paths = [self.folder / name for name in ("run.json", "results.csv", choices.FILE)]
        return digest([file_hash(path) for path in paths if path.is_file()])

    @property
    def command(self) -> str:
        """What repeats its run, from the root of a clone."""
        return self.command_from(ENTRIES / self.key)


def read_entry(folder: Path, suite_of: Suites = suite_at) -> Entry:
    """A checked entry."""
    submissions = check_run(folder, suite_of)
    about = FORMAT.load(folder / "entry.toml", About)
    if len(submissions) != 1:
        raise InputError(f"{folder}: an entry is one algorithm on one track. Make it with: tipbench leaderboard add")
    submission = submissions[0]
    _refuse_unrepeatable(submission)
    if submission.is_current:
        _refuse_wrong_place(submission, about)
    if submission.is_current or "division" in about.model_fields_set:
        submission.rows["division"] = about.division
    return Entry(folder, submission.manifest, submission.rows.assign(algorithm=about.name), about)


def read_entries(folder: Path) -> list[Entry]:
    """Every entry in a folder of them."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    folders = [path for path in sorted(folder.iterdir()) if path.is_dir() and path.name[0] not in "._"]
    suite_of = functools.cache(suite_at)
    entries = [read_entry(path, suite_of) for path in folders]
    for entry in entries:
        if unicodedata.normalize("NFC", entry.folder.name) != entry.key:  # macOS may store accents apart
            raise InputError(f"{entry.folder}: the folder of the entry {entry.about.name!r} must be named {entry.key}.")
    return entries


def read_board(folder: Path | None = None) -> list[Entry]:
    """The entries in `folder`. By default, those that tipbench ships with and any in ./leaderboard/entries."""
    folders = [folder] if folder else {path.resolve(): path for path in (SHIPPED, ENTRIES) if path.is_dir()}.values()
    board: dict[str, Entry] = {}
    for entry in (entry for path in folders for entry in read_entries(path)):
        while (other := board.get(entry.page)) and not (entry.updates(other) and entry.version == other.version):
            entry = replace(entry, namesakes=entry.namesakes + 1)
        if any((one.table, one.name) == (entry.table, entry.name) for one in board.values() if one is not other):
            entry = replace(entry, rows=entry.rows.assign(algorithm=f"{entry.name} ({entry.folder.as_posix()})"))
        board[entry.page] = entry
    return list(board.values())


def read_submissions(folder: Path) -> Sequence[Submission]:
    """What a results folder, an entry or a folder of entries holds, checked."""
    if (folder / "entry.toml").exists():
        return [read_entry(folder)]
    if not (folder / "run.json").exists() and any(folder.glob("*/entry.toml")):
        return read_entries(folder)
    return check_run(folder)


def describe(
    submission: Submission, name: str | None, author: str, method: str, code: str, division: str | None
) -> About:
    """By default, an entry is named as its algorithm is, and is taken to start warm if it carries any data."""
    algorithm = submission.algorithm
    name = name or algorithm.label.replace(algorithm.name, algorithm.name.rpartition(":")[2])[:60]
    has_data = any(path.suffix != ".py" for path in submission.code_files().values())
    division = division or (WARM if has_data else submission.division)
    content = {"name": name, "author": author, "method": method, "code": code, "division": division}
    return FORMAT.parse("The entry", content, About)


def describe_built_in(submission: Submission) -> About:
    name = submission.algorithm.name
    target, description = get_track(submission.track).algorithm.registry.builtins[name]
    return describe(submission, name, "tipbench", description, target, None)


def add_entries(described: Sequence[tuple[Submission, About]], entries: Path, overwrite: bool = False) -> list[Entry]:
    """Write an entry for each, or refuse before writing any."""
    planned: dict[str, Entry] = {}
    for submission, about in described:
        _refuse_unrepeatable(submission)
        _refuse_wrong_place(submission, about)
        entry = Entry(submission.folder, submission.manifest, submission.rows, about)
        if other := planned.get(entry.key):
            raise InputError(f"{other.folder} and {entry.folder} would both give the entry {entry.key}.")
        _refuse_taken_name(entry, entries)
        planned[entry.key] = entry
    inputs = [submission.folder / "run.json" for submission, _ in described]
    check_destinations([entries / key for key in planned], inputs, overwrite)
    entries.mkdir(parents=True, exist_ok=True)
    for key, entry in planned.items():
        with tempfile.TemporaryDirectory(prefix=".", dir=entries) as scratch:
            _write(entry, Path(scratch, "new"))
            read_entry(Path(scratch, "new"))
            if (entries / key).exists():
                shutil.move(entries / key, Path(scratch, "old"))
            shutil.move(Path(scratch, "new"), entries / key)
    return [read_entry(entries / key) for key in planned]


def _refuse_taken_name(entry: Entry, entries: Path) -> None:
    """--overwrite replaces an entry of the same name, and a shipped one only with its own author's."""
    for folder in (SHIPPED / entry.key, entries / entry.key):
        if (folder / "entry.toml").is_file():
            taken = read_toml(folder / "entry.toml")
            is_shipped = folder.parent == SHIPPED
            if taken.get("name") != entry.about.name or (is_shipped and taken.get("author") != entry.about.author):
                raise InputError(
                    f"The name {entry.about.name!r} is taken: the entry {taken.get('name')!r} by {taken.get('author')} "
                    f"already exists as {entry.key}. Choose another with --name."
                )


def _write(entry: Entry, folder: Path) -> None:
    """Paths become the entry's own, so that it runs anywhere and says nothing of its author's machine."""
    copies = {path.relative_to(folder).as_posix(): file_hash(path) for path in entry.copy_code(folder).values()}
    algorithm = entry.algorithm_at(Path()).model_copy(update={"label": entry.key})
    changes = {
        "grids": [grid.model_copy(update={"algorithms": [algorithm]}) for grid in entry.manifest.grids],
        "file_hashes": copies,
        "code": {copy: copy for copy in entry.manifest.code.values() if copy in copies},
    }
    entry.manifest.model_copy(update=changes).save(folder)
    rows = entry.rows[COLUMNS[:-1]].assign(algorithm=entry.key)
    write_table(rows.join(entry.rows.filter(["division", *family_of(entry.rows).kept])), folder / "results.csv")
    if chosen := entry.choices():
        choices.write_choices(folder, (((*key[:4], entry.key, key[5]), one) for key, one in chosen.items()))
    write_text(folder / "entry.toml", tomli_w.dumps(entry.about.model_dump()))


def _refuse_wrong_place(submission: Submission, about: About) -> None:
    """What would put it in a part of the table where it doesn't belong."""
    references, name = get_track(submission.track).references, submission.algorithm.name
    if name in references and about.name != name:
        raise InputError(f"{submission.folder}: {name} is a reference, which is never ranked, and must keep its name.")
    if about.name in references and about.name != name:
        raise InputError(f"{about.name} is the name of a reference, which is never ranked. Choose another with --name.")
    if submission.division == WARM and about.division == COLD:
        raise InputError(f"{submission.folder}: {about.name} {WARM_START}, so its division must be {WARM}.")


def _refuse_unrepeatable(submission: Submission) -> None:
    place, manifest = f"{submission.folder}: {submission.algorithm.label}", submission.manifest
    if submission.algorithm.name.startswith(f"{IN_MEMORY}:"):
        raise InputError(f"{place} existed only in memory, so nobody can run it again. Run it as file.py:Name.")
    if outside := [path for path in submission.paths if path in manifest.file_hashes and path not in manifest.code]:
        raise InputError(f"{place} needs {outside[0]}. Load that from a plug-in file, which lists it in DATA_FILES.")
    if sum(path.stat().st_size for path in submission.code_files().values()) > MAX_CODE_BYTES:
        raise InputError(f"{place} has code and data over the limit of {MAX_CODE_BYTES // 2**20} MiB.")
