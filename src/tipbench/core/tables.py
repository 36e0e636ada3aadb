"""Reading a table as people really save it, and writing one that a spreadsheet shows as text."""

import csv
import io
import itertools
import re
import unicodedata
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tipbench.core.errors import InputError
from tipbench.core.files import read_text, replacing
from tipbench.core.numbers import Numbers, UnclearNumberError, are_numbers, is_missing, parse_numbers

SEPARATORS = ",;\t|"
HEADER_SEARCH_LINES = 50
TEXT = pd.Index([""]).dtype  # which differs between versions of pandas
OTHER_FORMATS = (".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".xls", ".xlsx", ".parquet")
LARGE = 2**20  # characters, from which it pays to have pandas read plain numbers, and to store each text once
BLANK = ("", "NA")  # where a label may be left empty; R writes an empty cell as NA
FLAG_WORDS = dict.fromkeys(("true", "t", "yes", "y"), "1") | dict.fromkeys(("false", "f", "no", "n"), "0")
# Spreadsheets run a cell that starts with one of these. A quote in front stops that; reading takes it off again.
FORMULA = r"'*[=+\-@\t\r]"
NEGATIVE_NUMBER = r"-\d+(\.\d+)?(e[+-]?\d+)?"  # runs nothing, and must stay a number

Source: TypeAlias = Path | str | pd.DataFrame


@dataclass(frozen=True)
class Table:
    """Columns of trimmed text, as categoricals, indexed by each row's line in the file.

    A column that was asked for as numbers may hold floats instead.
    """

    source: str
    rows: pd.DataFrame
    place: str = "line"  # what the index counts
    separator: str = ","
    unused: tuple[str, ...] = ()  # the file's other columns
    notes: tuple[str, ...] = ()  # how the header was understood

    def __contains__(self, column: str) -> bool:
        return column in self.rows.columns

    def take(self, rows: np.ndarray) -> "Table":
        """Some of the rows, by mask, with their line numbers."""
        kept = {name: _take(column.array, np.asarray(rows)) for name, column in self.rows.items()}
        return replace(self, rows=pd.DataFrame(kept, self.rows.index[rows], copy=False))

    def without_empty_rows(self, also: np.ndarray | bool = False) -> "Table":
        filled = np.logical_or.reduce([_is_filled(column.array) for _, column in self.rows.items()])
        if not (kept := filled & np.logical_not(also)).any():
            raise InputError(f"{self.source}: there are no rows under the header.")
        return self if kept.all() else self.take(kept)

    def respelled(self, column: str, spell: Callable[[str], str]) -> "Table":
        """The one column, with each text replaced."""
        cells = self.rows[column].array
        if isinstance(cells, pd.Categorical):
            codes, spellings = pd.factorize(pd.Index([spell(text) for text in cells.categories.tolist()], dtype=TEXT))
            cells = pd.Categorical.from_codes(codes[cells.codes], spellings, validate=False)
        return replace(self, rows=pd.DataFrame({column: cells}, self.rows.index))

    def error(self, row: int, cause: str) -> InputError:
        """The error for the row at position `row`."""
        return InputError(f"{self.source}, {self.place} {self.rows.index[row]}: {cause}")

    def refuse(self, wrong: ArrayLike, cause: str) -> None:
        """Raise the error for the first row that is `wrong`, if any is."""
        if np.any(wrong):
            raise self.error(int(np.argmax(wrong)), cause)

    def missing(self, column: str) -> np.ndarray:
        """Which cells are empty, or say so as R, pandas and databases do."""
        cells = self.rows[column].array
        if not isinstance(cells, pd.Categorical):
            return np.isnan(cells.to_numpy(float))
        return is_missing(cells.categories.tolist())[cells.codes]

    def is_blank(self, column: str) -> bool:
        """Whether the column is absent, or all of its cells are missing."""
        return column not in self or bool(self.missing(column).all())

    def text(self, column: str) -> pd.Categorical:
        """A column in which no cell is empty."""
        values = self.rows[column].array
        self._refuse(column, np.asarray(values == ""), "filled in")
        return values

    def ids(self, column: str) -> pd.Categorical:
        """A column of people's ids. Two that differ only in case or spacing may be one person, and are refused."""
        values = self.text(column)
        plain = values.categories.str.casefold().str.replace(r"\s+", "", regex=True)
        if plain.has_duplicates:
            twins = values.categories[plain == plain[plain.duplicated()][0]]
            (_, first), (row, second), *_ = sorted((int((values == twin).argmax()), twin) for twin in twins)
            raise self.error(
                row,
                f"the {column} ids {first!r} and {second!r} differ only in case or spacing, and may be one person. "
                "Spell them alike if so, and otherwise rename one.",
            )
        return values

    def holds_numbers(self, column: str) -> bool:
        """Whether the column holds numbers rather than labels."""
        cells = self.rows[column].array
        if not isinstance(cells, pd.Categorical):
            return True
        return are_numbers(cells.categories.tolist(), np.bincount(cells.codes, minlength=len(cells.categories)))

    def numbers(self, column: str, *, allow_empty: bool = False) -> np.ndarray:
        """Finite floats, by the rule in numbers.py. A missing cell, where allowed, is NaN."""
        numbers = self._parse(column).values
        if (wrong := ~np.isfinite(numbers)).any():
            self._refuse(column, wrong & ~self.missing(column) if allow_empty else wrong, "a number")
        return numbers

    def unit(self, column: str) -> str:
        """What the column's numbers are written in, such as $, % or min. It is a colon for 16:30."""
        return self._parse(column).unit

    def flags(self, column: str, *, allow_empty: bool = False, shares: bool = False) -> np.ndarray:
        """Floats: 1 for yes and 0 for no, however they are spelled. With `shares`, also anything between."""
        spelled = self.respelled(column, lambda text: FLAG_WORDS.get(text.lower(), text))
        flags = spelled._parse(column).values
        fine = (flags >= 0) & (flags <= 1) if shares else (flags == 0) | (flags == 1)
        expected = "0, 1 or a share between them" if shares else "0 or 1 (or no or yes)"
        self._refuse(column, ~(fine | self.missing(column) if allow_empty else fine), expected)
        return flags

    def integers(self, column: str, minimum: int = 0, maximum: int = 10**9) -> np.ndarray:
        numbers = self.numbers(column)
        wrong = (numbers % 1 != 0) | (numbers < minimum) | (numbers > maximum)
        self._refuse(column, wrong, f"a whole number from {minimum} to {maximum:,}")
        return numbers.astype(np.int64)

    def choices(self, column: str, codes: Mapping[str, int]) -> np.ndarray:
        """Each cell's code, whatever its letter case."""
        values = self.rows[column].array
        blanks = dict.fromkeys(BLANK, codes[""]) if "" in codes else {}
        known = {fold(name): code for name, code in {**blanks, **codes}.items()}
        names = [fold(name) for name in values.categories]
        unknown = np.array([name not in known for name in names], dtype=bool)[values.codes]
        self._refuse(column, unknown, f"one of {', '.join(filter(None, codes))}")
        return np.array([known.get(name, 0) for name in names], dtype=np.int64)[values.codes]

    def _parse(self, column: str) -> Numbers:
        cells = self.rows[column].array
        if not isinstance(cells, pd.Categorical):
            return Numbers(cells.to_numpy(float))
        try:
            found = parse_numbers(cells.categories.tolist(), self.separator, self._is_decimal)
        except UnclearNumberError as error:
            row, text = int((cells.codes == error.place).argmax()), cells.categories[error.place]
            raise self.error(row, f"{column} must be a number that reads one way, but is {text!r}, {error}") from error
        return found._replace(values=found.values[cells.codes])

    def _is_decimal(self, mark: str) -> bool:
        """Whether some column of numbers proves that `mark` is decimal."""
        for name, column in self.rows.items():
            if column.dtype.kind == "f":
                if mark == _usual_mark(self.separator) and (column % 1 > 0).any():
                    return True
            elif self.holds_numbers(name):
                with suppress(UnclearNumberError):
                    if parse_numbers(column.array.categories.tolist(), self.separator).mark == mark:
                        return True
        return False

    def _refuse(self, column: str, wrong: np.ndarray, expected: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            value = self.rows[column].iloc[row]
            value = "" if pd.isna(value) else str(value)
            raise self.error(row, f"{column} must be {expected}, but is {repr(value) if value else 'empty'}.")


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]
    missing: list[str]  # of the required ones


def fold(name: str) -> str:
    """A name without the differences that people don't mean: letter case, and spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFC", name).strip().casefold())


def fold_label(label: str) -> str:
    """As `fold`, for names that users make up, such as arms. A hyphen may be a sign, unless it joins two letters."""
    plain = label.replace("\N{MINUS SIGN}", "-").replace("_", " ")
    return "-".join(map(fold, re.split(r"(?<![^\W\d])-|-(?![^\W\d])", plain)))


def read_table(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    others: bool = False,
    is_number: Callable[[str], bool] = lambda _: False,
    called: str = "The data frame",
) -> Table:
    """The named columns of a file or data frame, and with `others` every other one that has a name, as it is spelled.

    A column for which `is_number` holds may come as floats, which is quicker. Its `numbers` are the same either way.
    """
    if isinstance(source, pd.DataFrame):
        return _table_of_frame(source, called, required, optional, others, is_number)
    return parse_table(read_text(source), str(source), required, optional, others=others, is_number=is_number)


def kind_of_table(source: Source, kinds: Mapping[str, Sequence[str]]) -> str:
    """Of several kinds, each with its required columns, the one that the header comes nearest to."""
    text = _with_index(source).head(0).to_csv(index=False) if isinstance(source, pd.DataFrame) else read_text(source)
    return min(kinds, key=lambda kind: len(_likeliest_header(text, kinds[kind]).missing) / len(kinds[kind]))


def parse_table(
    text: str,
    source: str,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    others: bool = False,
    is_number: Callable[[str], bool] = lambda _: False,
) -> Table:
    """As `read_table`, from delimited text. Its header is the first line that has every required column."""
    header = _likeliest_header(text, required)
    _refuse_lacking(f"{source}: the header", header.missing, required, header.names)
    places, unused = _place_columns(header.names, (*required, *optional), others, f"{source}, line {header.line}")
    cells = _read_cells(text, source, header, [place for name, place in places.items() if is_number(name)])
    rows = pd.DataFrame({name: tidy(cells[place]) for name, place in places.items()}, index=cells.index, copy=False)
    table = Table(source, rows, separator=header.separator, unused=unused)
    table.refuse(_is_filled(tidy(cells[len(header.names)])), "the row has more cells than the header.")
    del cells
    texts = [rows[name].array for name in required if rows[name].dtype.kind != "f"]
    repeats_header = np.logical_and.reduce([cells.codes == cells.codes[0] for cells in texts]) if texts else False
    return table.without_empty_rows(repeats_header)


def _table_of_frame(
    frame: pd.DataFrame,
    source: str,
    required: Sequence[str],
    optional: Sequence[str],
    others: bool,
    is_number: Callable[[str], bool],
) -> Table:
    frame = _with_index(frame)
    header = list(map(str, frame.columns))
    places, unused = _place_columns(header, (*required, *optional), others, source)
    _refuse_lacking(source, [name for name in required if name not in places], required, header)
    columns = {}
    for name, place in places.items():
        column = frame.iloc[:, place]
        columns[name] = tidy(column.astype(float if is_number(name) and column.dtype.kind in "iuf" else "category"))
    rows = pd.DataFrame(columns, frame.index.to_flat_index(), copy=False)
    return Table(source, rows, "row", unused=unused).without_empty_rows()


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Levels of the index that have names count as columns."""
    return frame.reset_index([name for name in frame.index.names if name is not None and name not in frame])


def _refuse_lacking(subject: str, missing: Sequence[str], required: Sequence[str], header: Sequence[str]) -> None:
    if missing:
        found = f" It has {', '.join(header[:30])}." if header else ""
        raise InputError(f"{subject} lacks {', '.join(missing)}. It needs the columns {', '.join(required)}.{found}")


def _place_columns(
    header: Sequence[str], asked: Sequence[str], others: bool, where: str
) -> tuple[dict[str, int], tuple[str, ...]]:
    """Where each wanted column is, and the names of the rest."""
    known = {fold(name): name for name in asked}
    names = [known.get(fold(cell), cell.strip() if others else "") for cell in header]
    wanted = [name for name in dict.fromkeys([*known.values(), *names]) if name and name in names]
    for name in wanted:
        if names.count(name) > 1:
            raise InputError(f"{where}: the column {name!r} appears more than once.")
    unused = (cell.strip() for cell, name in zip(header, names, strict=True) if cell.strip() and not name)
    return {name: names.index(name) for name in wanted}, tuple(unused)


def _read_cells(text: str, source: str, header: _Header, numeric: Collection[int]) -> pd.DataFrame:
    """Every column by its place, and every row by its line, from the header on."""
    *_, body = text.split("\n", header.line - 1)
    places, numeric = range(len(header.names) + 1), numeric if len(body) > LARGE else ()
    # The header is read as a row and one spare column is added, so that pandas never guesses at an index.
    options = {"sep": header.separator, "names": places, "skip_blank_lines": False, "skipinitialspace": True}
    kind, content = "category" if len(body) > LARGE else object, body.encode()
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                io.BytesIO(content),
                dtype={place: kind for place in places if place not in numeric} if numeric else kind,
                na_filter=bool(numeric),
                na_values={place: [header.names[place], *BLANK] for place in numeric},
                keep_default_na=False,
                decimal=_usual_mark(header.separator),
                **options,
            )
        if unsure := [place for place in numeric if not _is_plain(cells[place], header.separator)]:
            options["names"] = places[:-1]
            again = pd.read_csv(io.BytesIO(content), usecols=unsure, dtype=kind, na_filter=False, **options)
            cells[list(again)] = again
    except pd.errors.ParserError as error:
        cause = re.sub(r"line (\d+)", lambda found: f"line {int(found[1]) + header.line - 1}", str(error))
        cause = re.sub(r"Expected \d+", f"Expected {len(header.names)}", cause.rpartition("error: ")[2].strip())
        raise InputError(f"{source}: {cause}.") from error
    texts = (pd.Categorical(column) for _, column in cells.items() if column.dtype.kind != "f")
    breaks = sum(_where(column, lambda text: text.count("\n"), int) for column in texts) if '"' in body else 0
    cells.index = pd.Index(header.line + np.arange(len(cells)) + np.cumsum(breaks) - breaks)
    return cells


def _usual_mark(separator: str) -> str:
    return "," if separator == ";" else "."


def _is_plain(column: pd.Series, separator: str) -> bool:
    """Whether pandas read floats that the rule for numbers would have read too, as none can have had thousands."""
    if column.dtype.kind != "f":
        return False
    sizes = np.abs(column.to_numpy())
    return separator == "," or bool(((sizes > 0) & (sizes < 1) | (np.round(sizes, 3) != sizes) & (sizes > 0)).any())


def write_table(rows: pd.DataFrame, path: Path | str) -> None:
    """Write a CSV file whole or not at all."""
    if Path(path).suffix.lower() in OTHER_FORMATS:
        raise InputError(f"{path}: this is written as plain CSV, so give it a name that ends in .csv.")
    with replacing(path) as scratch:
        escape_formulas(rows).to_csv(scratch, index=False, lineterminator="\n")


def escape_formulas(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows`, with a quote before any text that a spreadsheet would run."""

    def escape(value: object) -> object:
        runs = isinstance(value, str) and re.match(FORMULA, value) and not re.fullmatch(NEGATIVE_NUMBER, value)
        return f"'{value}" if runs else value

    def escaped(cells: pd.Series) -> pd.Series:
        if cells.dtype == object:  # `map` would make floats of whole numbers that have a blank among them
            return pd.Series(map(escape, cells), cells.index, object)
        return cells.map(escape) if any(escape(value) is not value for value in cells.unique()) else cells

    text_columns = [name for name in rows if not pd.api.types.is_numeric_dtype(rows[name])]
    return rows.assign(**{name: escaped(rows[name]) for name in text_columns})


def unescape_formulas(texts: pd.Series | pd.Index) -> pd.Series | pd.Index:
    return texts.str.replace(f"^'(?={FORMULA})", "", regex=True)


def _likeliest_header(text: str, required: Sequence[str]) -> _Header:
    """The first line, and its separator, that lacks the fewest of the required columns."""
    best = _Header(1, SEPARATORS[0], [], list(required))
    for number, line in enumerate(itertools.islice(io.StringIO(text[: 2**17]), HEADER_SEARCH_LINES), start=1):
        for separator in SEPARATORS:
            names = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            folded = set(map(fold, names))
            missing = [name for name in required if fold(name) not in folded]
            if len(missing) < len(best.missing):
                best = _Header(number, separator, names, missing)
            if not missing:
                return best
    return best


def tidy(column: pd.Series) -> pd.Categorical | np.ndarray:
    """Floats stay. Texts that look alike become the same, however their accents are encoded and their ends padded."""
    if column.dtype.kind == "f":
        return column.to_numpy(float, na_value=np.nan)
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, texts = column.array.codes, column.array.categories.tolist()
    else:
        codes, found = pd.factorize(column.to_numpy(object))
        texts = found.tolist()
    texts = [str(int(text) if isinstance(text, float) and text.is_integer() else text) for text in texts]
    texts += [""] * bool((codes < 0).any())  # a missing cell's code is -1
    trimmed = [unicodedata.normalize("NFC", text).rstrip("\0").strip() for text in texts]
    plain = [text[1:] if text[:1] == "'" and re.match(FORMULA, text[1:]) else text for text in trimmed]
    places = {text: place for place, text in enumerate(sorted(set(plain)))}
    renumbered = np.array([places[text] for text in plain], dtype=np.int32)
    return pd.Categorical.from_codes(renumbered[codes], pd.Index(list(places), dtype=TEXT), validate=False)


def _where(values: pd.Categorical, holds: Callable[[str], object], kind: type = bool) -> np.ndarray:
    """For each cell, worked out once for each text. On a small file, pandas' own text methods cost far more."""
    return np.array([kind(holds(text)) for text in values.categories.tolist()], dtype=kind)[values.codes]


def _is_filled(values: Any) -> np.ndarray:
    return _where(values, bool) if isinstance(values, pd.Categorical) else ~np.isnan(values.to_numpy())


def _take(values: Any, rows: np.ndarray) -> Any:
    """Some of a column's cells, without the texts that none of them has."""
    if not isinstance(values, pd.Categorical):
        return values.to_numpy()[rows]
    used = np.bincount(codes := values.codes[rows], minlength=len(values.categories)) > 0
    return pd.Categorical.from_codes((used.cumsum() - 1)[codes], values.categories[used], validate=False)
