"""A figure as images: SVG for a page, a narrower SVG for a phone, and PDF for a paper."""

import atexit
import functools
import hashlib
import inspect
import io
import json
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.core.cache import cached_arrays, read_entry, write_entry
from tipbench.core.report.blocks import Figure
from tipbench.core.report.phone import WIDEST, fit_to_phone

# Publishers refuse the default Type 3 fonts. With a fixed salt and no dates, the same plot gives the same bytes.
STYLE = {"pdf.fonttype": 42, "svg.hashsalt": "tipbench"}
METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
PAD = 0.1  # inches
FONT, LATIN_FONT = "DejaVu Sans", "tipbench-latin"
LATIN = [*range(32, 256), *map(ord, "–−“”←→")]


def images_of(figure: Figure, with_pdf: bool = True) -> dict[str, bytes]:
    """By format. Those of our own plots are kept, so a report that shows the same again needs no matplotlib."""
    if (recipe := _recipe(figure.draw)) is None:
        return _draw(figure, with_pdf)

    def build() -> dict[str, np.ndarray]:
        return {kind: np.frombuffer(image, np.uint8) for kind, image in _draw(figure, with_pdf).items()}

    kinds = [list(map(str, getattr(kind, "categories", [kind]))) for kind in figure.data.dtypes]
    key = [figure.data.to_csv(), kinds, recipe, with_pdf, _users_style()]
    return {kind: image.tobytes() for kind, image in cached_arrays("plots", key, build).items()}


def _recipe(draw: Any) -> str | None:
    """Its name and arguments, if they say all that it draws besides the data."""
    function, given = (draw.func, [draw.args, draw.keywords]) if isinstance(draw, functools.partial) else (draw, [])
    if (
        inspect.isfunction(function)
        and function.__module__.startswith("tipbench.")
        and "<" not in function.__qualname__
    ):
        with suppress(TypeError):  # an argument isn't plain data
            return json.dumps([function.__module__, function.__qualname__, given])
    return None


def _users_style() -> list[str]:
    """How matplotlib's settings differ from its defaults. It is imported only if it may have been given some."""
    homes = [Path(os.environ.get(name, "")) for name in ("MPLCONFIGDIR", "XDG_CONFIG_HOME", "LOCALAPPDATA")]
    with suppress(RuntimeError):  # there is no home folder
        homes += [Path.home() / ".config", Path.home() / ".matplotlib"]
    files = (home / name for home in (Path(), *homes) for name in ("matplotlibrc", "matplotlib/matplotlibrc"))
    if not ("matplotlib" in sys.modules or "MATPLOTLIBRC" in os.environ or any(map(os.path.exists, files))):
        return []
    from matplotlib import rcParams, rcParamsDefault

    names = [name for name in rcParams if name != "backend"]  # reading that one would import pyplot
    return [f"{name}: {rcParams[name]!r}" for name in names if rcParams[name] != rcParamsDefault[name]]


def _draw(figure: Figure, with_pdf: bool) -> dict[str, bytes]:
    """The SVG says all that the figure shows, and so keys the cache of its other images."""
    import matplotlib

    with matplotlib.rc_context(STYLE | _font_style()):  # type: ignore[arg-type]
        drawing = figure.draw(figure.data)
        engine = drawing.get_layout_engine()

        def lay_out() -> None:
            """Once for all formats, and not as each is saved."""
            drawing.set_layout_engine(engine)
            if engine:
                engine.execute(drawing)
            drawing.set_layout_engine(None)

        def save(kind: str, box: Any = None) -> bytes:
            image = io.BytesIO()
            drawing.savefig(image, format=kind, dpi=130, bbox_inches=box, metadata=METADATA[kind])
            return image.getvalue()

        def for_phone() -> bytes:
            fit_to_phone(drawing)
            lay_out()
            return save("svg")

        lay_out()
        box = drawing.get_tightbbox().padded(PAD)
        images = {"svg": save("svg", box)}
        others = {"pdf": lambda: save("pdf", box)} if with_pdf else {}
        others |= {"phone": for_phone} if box.width > WIDEST + 2 * PAD else {}
        for kind, make in others.items():
            key = [kind, hashlib.sha256(images["svg"]).hexdigest(), matplotlib.__version__]
            if not (image := read_entry("figures", key)):
                write_entry("figures", key, image := make())
            images[kind] = image
    return images


def _font_style() -> dict[str, Any]:
    """Embedding a few of the default font's letters in a PDF takes as long as all the rest of a figure. From a copy
    that has only the Latin ones, it takes no time. A font that the user chose is left alone."""
    from matplotlib import rcParams

    if rcParams["font.family"] != ["sans-serif"] or rcParams["font.sans-serif"][:1] != [FONT]:
        return {}
    _add_latin_font()
    return {"font.family": [LATIN_FONT, FONT]}


@functools.cache
def _add_latin_font() -> None:
    import matplotlib
    from matplotlib.font_manager import findfont, fontManager

    def cut() -> dict[str, np.ndarray]:
        from fontTools import subset

        options = subset.Options(hinting=False, legacy_kern=True, name_IDs=["*"])
        options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
        with subset.load_font(str(findfont(FONT)), options) as font:
            subsetter = subset.Subsetter(options)
            subsetter.populate(unicodes=LATIN)
            subsetter.subset(font)
            for name in font["name"].names:
                if name.nameID in (1, 4, 6, 16):  # of the family and the face
                    name.string = LATIN_FONT
            font.save(file := io.BytesIO())
        return {"file": np.frombuffer(file.getvalue(), np.uint8)}

    path = Path(tempfile.mkdtemp(), "latin.ttf")  # matplotlib reads it by its path, and the cache may be cleared
    atexit.register(shutil.rmtree, path.parent, ignore_errors=True)
    path.write_bytes(cached_arrays("fonts", matplotlib.__version__, cut)["file"].tobytes())
    fontManager.addfont(path)
