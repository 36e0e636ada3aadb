"""What every job that reports returns: tables of numbers, figures and notes, which are rendered last."""

import io
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tipbench.core.files import write_text
from tipbench.core.report.blocks import Block, Figure, Note, Section, Table, walk
from tipbench.core.report.folder import Out, check_folder, fresh_folder, save_figures
from tipbench.core.report.images import images_of
from tipbench.core.report.text import as_latex, as_markdown, print_blocks
from tipbench.core.tables import write_table

PAGE, LATEX = "report.html", "tables.tex"


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A job's findings. Print it to read it, or leave it last in a notebook's cell to see its plots too.

    `tables` holds its data frames, `figures` its plots and `notes` its caveats. Each of its `values`, `objects` and
    `tables` is also an attribute, such as `result.arms`.
    """

    title: str
    blocks: Sequence[Block] = ()  # what a reader sees, in order
    _: KW_ONLY
    subtitle: str = ""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # each is a key of the JSON, and a CSV file
    long_tables: Collection[str] = ()  # those of the tables that the JSON leaves out
    values: Mapping[str, Any] = field(default_factory=dict)  # the JSON's other keys
    objects: Mapping[str, Any] = field(default_factory=dict)  # only for Python, such as a fitted population
    notes: Sequence[str] = ()  # shown before the first section
    report: Any = None  # the path of the page, if one was written. That of `fit` is a dict of its checks.
    written: Sequence[Path] = ()  # other files that the job wrote

    def __getattr__(self, name: str) -> Any:
        for holder in ("objects", "values", "tables"):
            if name in (held := vars(self).get(holder, ())):
                return held[name]
        raise AttributeError(f"This result has no {name!r}. It has: {', '.join(self._names())}.")

    def __bool__(self) -> bool:
        """False for a check that has not `passed`."""
        return bool(self.values.get("passed", True))

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._names()]

    def _names(self) -> list[str]:
        return sorted({name for holder in ("objects", "values", "tables") for name in vars(self).get(holder, ())})

    @property
    def figures(self) -> list[Figure]:
        """Each has its `data` and `caption`, and `figure.draw(figure.data)` gives it as a matplotlib figure."""
        return [block for block in walk(self.blocks) if isinstance(block, Figure)]

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        tables = {name: table for name, table in self.tables.items() if name not in self.long_tables}
        return plain({**tables, "notes": self.notes, "report": self.report, "written": self.written, **self.values})

    def to_html(self) -> str:
        """A whole page, which needs no other file."""
        return self._page({})

    def to_latex(self) -> str:
        """Every table that the page shows."""
        return as_latex(block for block in walk(self.blocks) if isinstance(block, Table))

    def to_markdown(self) -> str:
        """Every table that the page shows."""
        return as_markdown(block for block in walk(self.blocks) if isinstance(block, Table))

    def print(self, console: Any = None) -> None:
        files = [*(f"Wrote {path}" for path in self.written), f"Report: {self.report}" * isinstance(self.report, Path)]
        print_blocks([*self._with_notes(), *files], console)

    def __repr__(self) -> str:
        from rich.console import Console

        self.print(Console(file=(text := io.StringIO()), force_terminal=False, force_jupyter=False))
        return "\n".join(line.rstrip() for line in text.getvalue().splitlines())

    def _repr_html_(self) -> str:
        return self._page({}, "notebook.html")

    def save(
        self, out: Out = True, overwrite: bool = False, *, name: str = "", inputs: Iterable[object] = ()
    ) -> "Result":
        """Write the page, each table as CSV, the page's tables as LaTeX, and each figure as PDF and SVG with its data.

        `out` is a folder, or True for a new one in `results/` that starts with `name`. None writes nothing. No file
        may land on one of the `inputs`. Returns the result with its `report`.
        """
        if not out:
            return self
        check_folder(out, overwrite, inputs, [PAGE, LATEX, *(f"{table}.csv" for table in self.tables)])
        folder = fresh_folder(name or self.title, out, overwrite)
        for table, rows in self.tables.items():
            write_table(rows, folder / f"{table}.csv")
        return self.write_page(folder)

    def write_page(self, folder: Path) -> "Result":
        """As `save`, without the CSV tables, in a folder that the caller has checked."""
        images = {figure: images_of(figure) for figure in self.figures}
        beside = f"Beside this page, {LATEX} has its tables as LaTeX"
        beside += ", and the figures folder has each plot as PDF and SVG, with its data." if images else "."
        write_text(folder / PAGE, self._page(images, footer=beside))
        write_text(folder / LATEX, self.to_latex())
        save_figures(images, folder)
        return replace(self, report=folder / PAGE)

    def _with_notes(self) -> list[Block]:
        blocks = list(self.blocks)
        first = next((at for at, block in enumerate(blocks) if isinstance(block, Section)), len(blocks))
        return [*blocks[:first], *map(Note, self.notes), *blocks[first:]]

    def _page(self, images: Mapping[Figure, Mapping[str, bytes]], template: str = "page.html", footer: str = "") -> str:
        from tipbench.core.report.page import as_page

        return as_page(self.title, self.subtitle, [*self._with_notes(), footer], images, template)


@dataclass(frozen=True, eq=False, repr=False)
class ListResult(Result, Sequence[Any]):
    """The result of a job that makes or checks several things, which is also the list of them."""

    items: Sequence[Any] = field(default=(), kw_only=True)

    def __getitem__(self, index: Any) -> Any:
        return self.items[index]

    def __len__(self) -> int:
        return len(self.items)


def plain(value: Any) -> Any:
    """For strict JSON: NumPy's values become plain ones, a data frame a list of its rows, and NaN becomes None."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    return value if isinstance(value, int | str) else str(value)
