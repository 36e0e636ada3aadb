"""The public studies: whose they are, where their converted logs are kept, and finding a log by name or path."""

from functools import cache
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from tipbench.core.cache import cache_folder
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.files import read_toml
from tipbench.envs.decisions.converters import convert_cards, convert_exam, convert_pictures
from tipbench.envs.decisions.reading import read_log

CONVERTERS = {"cards": convert_cards, "exam": convert_exam, "pictures": convert_pictures}


class SourceFile(BaseModel, frozen=True):
    path: str
    size: int
    sha256: str


class PublicStudy(BaseModel, frozen=True):
    name: str
    credit: str
    licence: str
    repository: str
    commit: str
    converter: str
    log_hash: str
    files: tuple[SourceFile, ...]

    @property
    def log_path(self) -> Path:
        return cache_folder() / "decisions" / f"{self.name}.csv"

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

    def convert(self, folder: Path) -> pd.DataFrame:
        return CONVERTERS[self.converter](self.find_files(folder))


@cache
def public_studies() -> dict[str, PublicStudy]:
    listed = read_toml(Path(__file__).with_name("studies.toml"))
    return {name: PublicStudy(name=name, **facts) for name, facts in listed.items()}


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


def load_log(source: Path | str | pd.DataFrame) -> pd.DataFrame:
    """A public study by name, or a user's log by path or as a data frame."""
    return read_log(source if isinstance(source, pd.DataFrame) else log_path(source))
