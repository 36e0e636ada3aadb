"""A report's `figures/` folder: each plot as PDF and SVG for a paper, with its data as CSV."""

import hashlib
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from tipbench.core.cache import cached_arrays, read_entry, write_entry
from tipbench.core.errors import InputError
from tipbench.core.files import check_destinations, replacing
from tipbench.core.report.folder import slug
from tipbench.core.tables import read_table, write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FOLDER, INDEX, SUFFIXES = "figures", "captions.csv", (".pdf", ".svg", ".csv")
NAME = re.compile(r"\d+-[^./\\]+")
# Publishers refuse the default Type 3 fonts. With a fixed salt and no dates, the same plot gives the same bytes.
STYLE = {"pdf.fonttype": 42, "svg.hashsalt": "tipbench"}
FORMATS = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


class Plot(NamedTuple):
    caption: str
    images: dict[str, bytes]  # by format
    data: pd.DataFrame


def render(figure: "Figure") -> dict[str, bytes]:
    """The figure in every format, laid out once. Its SVG says all that it shows, and so keys the others' cache."""
    import matplotlib

    figure.set_dpi(130)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    box = figure.get_tightbbox().padded(0.1)

    def draw(kind: str) -> bytes:
        image = io.BytesIO()
        with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
            figure.savefig(image, format=kind, dpi=130, bbox_inches=box, metadata=FORMATS[kind])
        return image.getvalue()

    images = {"svg": draw("svg")}
    for kind in ("png", "pdf"):
        key = [hashlib.sha256(images["svg"]).hexdigest(), kind, STYLE, matplotlib.__version__]
        if not (image := read_entry("figures", key)):
            write_entry("figures", key, image := draw(kind))
        images[kind] = image
    return images


def kept_plot(draw: Callable[[], "Figure"], key: object, caption: str) -> Plot:
    """A slow plot, drawn once for each `key`, which must hold all the data that `draw` reads."""
    from matplotlib import rcParams

    from tipbench.benchmarks.reporting.figure_data import figure_data

    def build() -> dict[str, np.ndarray]:
        figure = draw()
        parts = render(figure) | {"data": json.dumps(figure_data(figure).to_dict("list")).encode()}
        return {name: np.frombuffer(part, np.uint8) for name, part in parts.items()}

    style = [repr(rcParams[name]) for name in rcParams if name != "backend"]  # reading that one would import pyplot
    parts = {name: part.tobytes() for name, part in cached_arrays("plots", [key, style], build, [draw]).items()}
    data = pd.DataFrame(json.loads(parts.pop("data")))
    return Plot(caption, parts, data)


def check_figures(folder: Path, inputs: Iterable[object]) -> None:
    """Refuse a report's folder whose figures can't safely be written. Call before the work starts."""
    if (home := folder / FOLDER).exists() and not home.is_dir():
        raise InputError(f"{home} is a file, and the report's figures need a folder of that name.")
    at_risk = [path for path in home.glob("*") if path.suffix in SUFFIXES and NAME.fullmatch(path.stem)]
    inputs = list(inputs)
    for path in (home / INDEX, *at_risk):
        check_destinations([path], inputs, overwrite=True)


def save_figures(plots: Sequence[Plot], folder: Path) -> None:
    remove_figures(folder)
    words = [slug(" ".join(re.split(r"[.,:] ", plot.caption)[0].split()[:8])) for plot in plots]
    names = [f"{number:02}-{name.strip('-')}" for number, name in enumerate(words, start=1)]
    if plots:
        index = pd.DataFrame({"figure": names, "caption": [plot.caption for plot in plots]})
        write_table(index, folder / FOLDER / INDEX)
    for name, plot in zip(names, plots, strict=True):
        write_table(plot.data, folder / FOLDER / f"{name}.csv")
        for kind in ("pdf", "svg"):
            with replacing(folder / FOLDER / f"{name}.{kind}") as scratch:
                scratch.write_bytes(plot.images[kind])


def remove_figures(folder: Path) -> None:
    """Remove the figures that an earlier report listed, and nothing else."""
    home = folder / FOLDER
    with suppress(InputError):  # there is no list
        for name in filter(NAME.fullmatch, read_table(home / INDEX, ["figure", "caption"]).rows["figure"]):
            for suffix in SUFFIXES:
                (home / f"{name}{suffix}").unlink(missing_ok=True)
        (home / INDEX).unlink()
        with suppress(OSError):  # unless it is empty
            home.rmdir()
