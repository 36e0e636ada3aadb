"""Fetching the official QANTA question files. A file appears under its name only once it is whole."""

import functools
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tipbench.core.errors import unknown_name
from tipbench.core.files import Received, download_file
from tipbench.envs.quizbowl.questions import MAX_CHARACTERS

QANTA_ADDRESS = "https://s3-us-west-2.amazonaws.com/pinafore-us-west-2/qanta-jmlr-datasets"
FOLDS = ("train", "dev", "test")


class QantaFiles(NamedTuple):
    files: dict[str, Path]  # by fold
    downloaded: list[Path]  # those that weren't there already


def download_qanta(
    out: Path | str = "qanta",
    *,
    folds: str | Sequence[str] = FOLDS,
    url: str | None = None,
    overwrite: bool = False,
    progress: Callable[[Path, int, int | None], None] = lambda path, received, size: None,
) -> QantaFiles:
    """Download QANTA's official questions (2018.04.18) into the folder `out`, and return their paths.

    `folds` are train, dev and test, and `url` is a mirror's folder. Files that are already there are kept, unless
    `overwrite`. `progress` gets each file's bytes so far, and its size if the server gave one.
    """
    files = {fold: Path(out) / qanta_file_name(fold) for fold in ([folds] if isinstance(folds, str) else folds)}
    missing = [path for path in files.values() if overwrite or not path.is_file()]
    for path in missing:
        address = f"{(QANTA_ADDRESS if url is None else url).rstrip('/')}/{path.name}"
        download_questions(address, path, functools.partial(progress, path))
    return QantaFiles(files, missing)


def qanta_file_name(fold: str) -> str:
    if fold not in FOLDS:
        raise unknown_name("fold", fold, FOLDS)
    return f"qanta.{fold}.2018.04.18.json"


def download_questions(url: str, path: Path, report: Received | None = None) -> None:
    """Save the JSON at `url`."""
    download_file(url, path, MAX_CHARACTERS, _fault, report)


def _fault(content: bytes) -> str | None:
    try:
        json.loads(content, object_hook=lambda record: None)  # checked, and not kept in memory
    except (ValueError, RecursionError):
        return "isn't whole JSON"
    return None
