"""A report's folder: choosing it so that nothing is overwritten unasked, and its `figures/` for a paper."""

import itertools
import re
import time
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.files import check_destinations, replacing
from tipbench.core.report.blocks import Figure
from tipbench.core.seeding import digest
from tipbench.core.tables import read_table, write_table

Out = str | Path | bool | None  # a report's folder; True is a new one in results/
FIGURES, INDEX, SUFFIXES = "figures", "captions.csv", (".pdf", ".svg", ".csv")
FIGURE_NAME = re.compile(r"\d+-[^./\\]+")


def check_folder(out: Out, overwrite: bool, inputs: Iterable[object] = (), files: Iterable[str] = ()) -> None:
    """Refuse a folder that `files` and the figures can't safely be written in. Call before the work starts."""
    if not isinstance(out, str | Path):
        return
    inputs, home = list(inputs), Path(out) / FIGURES
    if home.exists() and not home.is_dir():
        raise InputError(f"{home} is a file, and the report's figures need a folder of that name.")
    old_figures = [path for path in home.glob("*") if path.suffix in SUFFIXES and FIGURE_NAME.fullmatch(path.stem)]
    for path in (*(Path(out) / name for name in files), home / INDEX, *old_figures):
        check_destinations([path], inputs, overwrite=True)
    if Path(out).exists():
        fresh_folder("", out, overwrite)


def fresh_folder(name: str, out: Out = None, overwrite: bool = False) -> Path:
    """Create `out`, which must be new or empty unless `overwrite`, or else a new `results/NAME-DATE-TIME`."""
    if isinstance(out, str | Path):
        folder = Path(out)
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, and the results need a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not overwrite:
            raise InputError(f"{folder} already holds files. Choose another folder, or pass --overwrite.")
        return folder
    stem = f"{slug(name)}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in itertools.count(1):
        folder = Path("results") / (stem if attempt == 1 else f"{stem}-{attempt}")
        with suppress(FileExistsError):  # another run started in the same second
            folder.mkdir(parents=True)
            break
    return folder


def slug(text: str) -> str:
    """`text` as a file name that is safe on any system: its letters and digits in any script, or else a hash."""
    folded = unicodedata.normalize("NFC", text.lower())
    words = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in folded).split()
    name = "-".join(words)[:60].encode()[:120].decode(errors="ignore")  # a name's limit is in bytes
    return name if any(map(str.isalnum, name)) else digest(text)[:8]


def save_figures(images: Mapping[Figure, Mapping[str, bytes]], folder: Path) -> None:
    """Each figure in each format, with its data as CSV."""
    remove_figures(folder)
    captions = [figure.caption for figure in images]
    words = [slug(" ".join(re.split(r"[.,:] ", caption)[0].split()[:8])) for caption in captions]
    names = [f"{number:02}-{name.strip('-')}" for number, name in enumerate(words, start=1)]
    if images:
        write_table(pd.DataFrame({"figure": names, "caption": captions}), folder / FIGURES / INDEX)
    for name, figure in zip(names, images, strict=True):
        write_table(figure.data, folder / FIGURES / f"{name}.csv")
        for kind in ("pdf", "svg"):
            with replacing(folder / FIGURES / f"{name}.{kind}") as scratch:
                scratch.write_bytes(images[figure][kind])


def remove_figures(folder: Path) -> None:
    """Remove the figures that an earlier report listed, and nothing else."""
    home = folder / FIGURES
    with suppress(InputError):  # there is no list
        for name in filter(FIGURE_NAME.fullmatch, read_table(home / INDEX, ["figure", "caption"]).rows["figure"]):
            for suffix in SUFFIXES:
                (home / f"{name}{suffix}").unlink(missing_ok=True)
        (home / INDEX).unlink()
        with suppress(OSError):  # unless it is empty
            home.rmdir()
