"""Public studies of real people, and getting them into the cache from their pinned commits or from a folder.

Each file here is one study, under the file's name. It defines `STUDY`, and nothing else needs to know of it.
"""

import hashlib
import importlib.util
import pkgutil
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tipbench.core.cache import cache_folder
from tipbench.core.errors import InputError, require, unknown_name
from tipbench.core.files import download_file
from tipbench.core.tables import Source, read_table, write_table
from tipbench.envs.decisions.log import FLAGS, log_hash, make_log, write_log
from tipbench.envs.decisions.reading import read_log

GITHUB_FILES = "https://raw.githubusercontent.com"


class SourceFile(NamedTuple):
    path: str  # in the repository
    size: int
    sha256: str

    def fault(self, content: bytes) -> str | None:
        return None if hashlib.sha256(content).hexdigest() == self.sha256 else "doesn't have the pinned SHA-256 hash"


class LogKind(NamedTuple):
    name: str  # and its folder in the cache
    person: str  # the column of people's ids
    make: Callable[[pd.DataFrame], pd.DataFrame]  # from a converter's rows
    write: Callable[[pd.DataFrame, Path], None]
    read: Callable[[Path], pd.DataFrame]
    hash: Callable[[pd.DataFrame], str]


def _read_episodes(path: Path) -> pd.DataFrame:
    read_table(path, ["player"])  # which explains a missing or damaged file
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def _episodes_hash(rows: pd.DataFrame) -> str:
    return hashlib.sha256(rows.to_csv(index=False, lineterminator="\n", float_format="%.12g").encode()).hexdigest()


DECISIONS = LogKind("decisions", "person", make_log, write_log, read_log, log_hash)
EPISODES = LogKind("episodes", "player", pd.DataFrame, write_table, _read_episodes, _episodes_hash)


@dataclass(frozen=True, kw_only=True)
class PublicStudy:
    credit: str
    licence: str
    repository: str  # on GitHub
    commit: str
    files: Sequence[SourceFile]
    convert: Callable[[Sequence[Path]], pd.DataFrame]  # the files, in that order, as the rows of a log
    log_hash: str  # of the converted log. `download --from` prints it, if given the original files.
    kind: LogKind = DECISIONS
    reader: str | None = None  # a module that `convert` needs, from the extra `data`
    conditions: Mapping[str, str] = field(default_factory=dict)  # what each one was
    cautions: Sequence[str] = ()  # such as which conditions can be compared
    randomised: bool = False  # whether chance decided which condition each person was in
    terms: Mapping[str, str] = field(default_factory=dict)  # of episodes: what some actions and features mean
    tip: str = ""  # of episodes: the rule that is nearest to what people were told
    name: str = ""  # its file's

    @property
    def log_path(self) -> Path:
        return cache_folder() / self.kind.name / f"{self.name}.csv"

    @property
    def acknowledgement(self) -> str:
        return f"Data: {self.credit}. Licence: {self.licence}."

    def check_reader(self) -> None:
        if self.reader:
            require(self.reader, "data")

    def find_files(self, folder: Path) -> list[Path]:
        """The study's files, at any depth under `folder`."""
        if not folder.is_dir():
            raise InputError(f"{folder} isn't a folder.")
        found = []
        for file in self.files:
            name = Path(file.path).name
            matches = sorted(folder.rglob(name), key=lambda path: (not path.match(file.path), len(path.parts), path))
            if not matches:
                raise InputError(f"{folder}: the study {self.name!r} needs {name}, which isn't in this folder.")
            found.append(matches[0])
        return found

    def log_from(self, folder: Path) -> pd.DataFrame:
        """Without the study's own ids or a float's last digits, in which two copies of it may differ."""
        files = self.find_files(folder)
        self.check_reader()
        try:
            rows = self.convert(files)
        except InputError:
            raise
        except Exception as error:  # each library has its own for a file that isn't what it should be
            raise InputError(f"{folder}: the files of {self.name!r} can't be converted: {error!r}") from error
        numbered = rows.assign(**{self.kind.person: pd.factorize(rows[self.kind.person])[0] + 1})
        return self.kind.make(numbered.round(6)).reset_index(drop=True)


@dataclass(frozen=True)
class CachedStudy:
    name: str
    people: int
    trials: int
    credit: str
    licence: str
    source: str
    path: Path
    log_hash: str
    was_cached: bool


@cache
def public_studies() -> dict[str, PublicStudy]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {name: replace(importlib.import_module(f"{__name__}.{name}").STUDY, name=name) for name in names}


def log_path(source: Path | str) -> Path:
    """The file of a public study, by name, or `source` itself. A study's name wins, so write ./cards for a file."""
    if isinstance(source, str) and (study := public_studies().get(source.lower())):
        if not study.log_path.is_file():
            raise InputError(
                f"The study {study.name!r} isn't on this machine yet. Get it with: tipbench download {study.name}"
            )
        return study.log_path
    if str(source).isalnum() and not Path(source).exists():
        raise InputError(f"{source}: there is no such file. {unknown_name('study', str(source), public_studies())}")
    return Path(source)


def study_at(source: object) -> PublicStudy | None:
    """The public study whose file in the cache this is."""
    if not isinstance(source, Path):
        return None
    return next((study for study in public_studies().values() if study.log_path == source), None)


def study_of(log: pd.DataFrame) -> PublicStudy | None:
    """The public study that a decision log is, wherever it was read from."""
    found = log_hash(log)
    return next((study for study in public_studies().values() if study.log_hash == found), None)


def read_rda(file: Path) -> dict[str, Any]:
    """The objects in an R data file. Tibbles become data frames."""
    with warnings.catch_warnings(action="ignore"):  # one for each tibble
        return dict(require("rdata", "data").read_rda(file))


def two_answers(advice: ArrayLike, truth: ArrayLike, own: ArrayLike, final: ArrayLike) -> dict[str, np.ndarray]:
    """A decision log's five flags, from the options that were advised, right, chosen first and chosen last."""
    advice, truth, own, final = map(np.asarray, (advice, truth, own, final))
    flags = (advice == truth, own == advice, own == truth, final == advice, final == truth)
    return dict(zip(FLAGS, flags, strict=True))


def belief_in_advice(agrees: ArrayLike, confidence: ArrayLike) -> np.ndarray:
    """Of two options, from confidence in one's own: 0 for a guess, and 1 for certainty."""
    return 0.5 + np.where(agrees, 0.5, -0.5) * np.asarray(confidence, dtype=float)


def load_log(source: Source) -> pd.DataFrame:
    """A public study by name, or a user's decision log by path or as a data frame."""
    study = public_studies().get(source.lower()) if isinstance(source, str) else None
    read = study.kind.read if study else read_log
    return read_log(source) if isinstance(source, pd.DataFrame) else read(log_path(source))


def download_studies(
    names: str | Sequence[str] = (), *, folder: Path | str | None = None, url: str | None = None
) -> list[CachedStudy]:
    """Put public studies of real people in the cache as logs.

    With no names, that is all which can be had: some need the extra `data`, and a folder may hold only a few.
    With `folder`, their files are looked for there and nothing is downloaded. `url` is a mirror that serves
    `OWNER/REPOSITORY/COMMIT/PATH`. A study that is already in the cache, and whole, is kept.
    """
    known = public_studies()
    asked = dict.fromkeys(name.lower() for name in ([names] if isinstance(names, str) else names))
    for name in asked.keys() - known.keys():
        raise unknown_name("study", name, known)
    if folder is not None and url is not None:
        raise InputError("Give a folder or an address to take the studies from, not both.")
    address = GITHUB_FILES if url is None else url
    place = None if folder is None else Path(folder)
    wanted = [known[name] for name in asked] or [study for study in known.values() if _can_be_had(study, place)]
    if not wanted:
        raise InputError(f"{folder} isn't a folder that holds the files of a public study: {', '.join(known)}.")
    return [cache_study(study, place, address) for study in wanted]


def _can_be_had(study: PublicStudy, folder: Path | None) -> bool:
    is_there = folder is None or any(any(folder.rglob(Path(file.path).name)) for file in study.files)
    return is_there and (not study.reader or importlib.util.find_spec(study.reader) is not None)


def cache_study(study: PublicStudy, folder: Path | None, url: str) -> CachedStudy:
    log = cached = _cached(study) if folder is None else None
    if log is None:
        log = _fetched(study, url) if folder is None else _from_folder(study, folder)
        study.kind.write(log, study.log_path)
    return CachedStudy(
        name=study.name,
        people=log[study.kind.person].nunique(),
        trials=len(log),
        credit=study.credit,
        licence=study.licence,
        source=f"https://github.com/{study.repository}/tree/{study.commit}",
        path=study.log_path,
        log_hash=study.kind.hash(log),
        was_cached=cached is not None,
    )


def _cached(study: PublicStudy) -> pd.DataFrame | None:
    with suppress(InputError):
        log = study.kind.read(study.log_path)
        return log if study.kind.hash(log) == study.log_hash else None
    return None


def _fetched(study: PublicStudy, url: str) -> pd.DataFrame:
    study.check_reader()
    with tempfile.TemporaryDirectory() as folder:  # the originals hold people's ids and comments, so they aren't kept
        for file in study.files:
            address = f"{url.rstrip('/')}/{study.repository}/{study.commit}/{file.path}"
            download_file(address, Path(folder, file.path), file.size, file.fault)
        return study.log_from(Path(folder))


def _from_folder(study: PublicStudy, folder: Path) -> pd.DataFrame:
    """The original files will do, and so will any copy that converts to the same log."""
    log, paths = study.log_from(folder), study.find_files(folder)
    altered = any(file.fault(path.read_bytes()) for file, path in zip(study.files, paths, strict=True))
    if altered and study.kind.hash(log) != study.log_hash:
        raise InputError(
            f"{folder}: these files aren't the study {study.name!r} as published: their {len(log):,} rows have "
            f"another hash. Take them from commit {study.commit[:7]} of {study.repository}, with their rows in order."
        )
    return log
