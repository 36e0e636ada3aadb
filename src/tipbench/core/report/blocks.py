"""What a report is made of: tables of numbers, figures, sentences and sections. Numbers become text only here."""

import math
import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    import matplotlib.figure

MISSING = "–"
MOST_NAMES = 5
Format = str | Callable[[Any], str]  # a format spec, such as ".2f" or ".1%", or a function of the value


def number(value: float | None, digits: int = 2) -> str:
    return formatted(value, f".{digits}f")


def percent(value: float | None, digits: int = 1) -> str:
    return formatted(value, f".{digits}%")


def digits_for(value: float) -> int:
    """Decimals that show about three figures of it."""
    return min(max(2 - math.floor(math.log10(abs(value) or 1)), 0), 12)


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else number(value, 3)


def formatted(value: Any, format: Format = "") -> str:
    """With no format, whole numbers stay whole and others get three decimals."""
    if value is None or value is pd.NA or (isinstance(value, numbers.Real) and not math.isfinite(value)):
        return MISSING
    if callable(format):
        return format(value)
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if not isinstance(value, numbers.Real):
        return str(value)
    return f"{value:,}" if isinstance(value, numbers.Integral) and not format else f"{value:z,{format or '.3f'}}"


def with_interval(value: float, low: float, high: float, format: Format = ".2f") -> str:
    """Such as "1.20 (1.15 to 1.25)", for a sentence."""
    return str(Cell(formatted(value, format), interval(low, high, format)))


def count_of(count: int, noun: str) -> str:
    """Such as "1 episode" or "1,200 episodes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    """Such as "a, b and c", or "a, b, c, d and 9 others"."""
    names = list(names)
    if len(names) > MOST_NAMES:
        names = [*names[: MOST_NAMES - 1], f"{len(names) - MOST_NAMES + 1:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def interval(low: float, high: float, format: Format = ".2f") -> str:
    """Such as "(1.15 to 1.25)", or nothing if there is none."""
    start, end = formatted(low, format), formatted(high, format)
    return "" if start == end == MISSING else f"({start} to {end})"


class Cell(NamedTuple):
    text: str
    detail: str = ""  # what follows it, such as an interval
    is_number: bool = False
    is_best: bool = False
    tone: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.detail}".strip()


@dataclass(frozen=True)
class Column:
    """How to show one column of a table's data. The keyword arguments name other columns of that data."""

    name: str
    label: str = ""  # the heading; by default the name, with spaces
    format: Format = ""
    _: KW_ONLY
    interval: tuple[str, str] | bool = False  # the ends; True is NAME_low and NAME_high
    detail: str = ""  # shown in brackets after the value
    formats: str = ""  # each row's own format, where rows differ in their units
    best: str = ""  # true in the rows to set in bold
    tone: str = ""  # "good", "bad" or "" in each row, for a badge

    @property
    def heading(self) -> str:
        return self.label or self.name.replace("_", " ")

    def cell(self, row: Mapping[str, Any]) -> Cell:
        value, format = row[self.name], row[self.formats] if self.formats else self.format
        text, detail = formatted(value, format), ""
        if self.interval and text != MISSING:
            ends = (f"{self.name}_low", f"{self.name}_high") if self.interval is True else self.interval
            detail = interval(row[ends[0]], row[ends[1]], format)
        elif self.detail and (extra := formatted(row[self.detail], format)) not in ("", MISSING):
            detail = f"({extra})"
        is_number = text == MISSING or (isinstance(value, numbers.Real) and not isinstance(value, bool))
        return Cell(text, detail, is_number, bool(self.best and row[self.best]), row[self.tone] if self.tone else "")


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers, and how to show them. The index isn't shown. By default every column is, in its plain format."""

    data: pd.DataFrame
    columns: Sequence[Column | str] = ()
    caption: str = ""
    most_rows: int | None = None  # the rest are left out, and the caption says so
    caveat: str = ""  # joins the caption where the table travels without its report, as LaTeX or Markdown

    @property
    def shown(self) -> list[Column]:
        return [one if isinstance(one, Column) else Column(str(one)) for one in self.columns or self.data.columns]

    @property
    def headings(self) -> list[str]:
        return [column.heading for column in self.shown]

    @property
    def title(self) -> str:
        if self.most_rows is None or len(self.data) <= self.most_rows:
            return self.caption
        return f"{self.caption.removesuffix('.')} (the first {self.most_rows:,} of {len(self.data):,} rows)".strip()

    def cells(self) -> list[list[Cell]]:
        columns, rows = self.shown, self.data.iloc[: self.most_rows].rename(columns=str).to_dict("records")
        return [[column.cell(row) for column in columns] for row in rows]


@dataclass(frozen=True, eq=False)
class Figure:
    """A plot of `data`, which is saved beside it. It is drawn, by `draw(data)`, only when it is to be seen."""

    data: pd.DataFrame
    draw: Callable[[pd.DataFrame], "matplotlib.figure.Figure"]
    caption: str


class Lead(str):
    """The finding that a report opens with."""


class Note(str):
    """A caveat that the reader shouldn't miss. A plain string is a paragraph."""


class Code(str):
    """Text to copy as it is, such as a command."""


class Bullets(tuple[str, ...]):
    """A list of sentences."""


@dataclass(frozen=True, eq=False)
class Section:
    title: str  # may be empty
    blocks: Sequence["Block"]
    _: KW_ONLY
    folded: bool = False  # on a page, it shows once the reader opens it. It isn't printed.
    printed: bool = True  # whether a terminal shows it too


Block = Table | Figure | Section | Bullets | str


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Every block, at any depth."""
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)
