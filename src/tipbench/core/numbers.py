"""The one rule for a column of numbers. It gives the right values, or says why they are in doubt.

A column has one unit, and one decimal mark: a point, or a comma. The other mark may group thousands. Nearly always only
one mark fits all the cells. Both do where each marked cell is like 1.250, and then the file's separator decides:

- Between commas, the point is decimal and the comma groups thousands.
- Between semicolons the comma is decimal, and between tabs the point, unless the column also holds numbers with no
  mark, as in 3 and 1,125.
- Between semicolons, 968 beside 1.250 shows thousands: as decimals they would be 968.000 and 1.250, or 968 and 1.25.
  So does a decimal comma in another column.
- Anything else is in doubt.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

MISSING = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "-", "."))  # in any letter case
MOSTLY = 0.9  # a column with this share of numbers holds numbers, so anything else in it is a slip
CLOCK = ":"  # the unit of 16:30, which is 16.5
MARKS = {".": "point", ",": "comma"}

_CURRENCY = r"[A-Z]{0,2}[$¢-¥₠-⃀]|USD|EUR|GBP|CHF"
_AMOUNT = re.compile(
    rf"(?P<debt>\()?(?P<sign>[-+]?)(?:(?P<currency>{_CURRENCY}) ?(?P<late_sign>[-+]?))?"
    rf"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<power>[eE][-+]?\d+)?(?P<last_sign>-?)"
    rf" ?(?P<unit>%|{_CURRENCY}|°?[^\W\d_]{{1,4}})?(?(debt)\))"
)
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([ap])\.?m\.?)?", re.IGNORECASE)
_DIGITS = {  # by decimal mark. India groups by hundreds after the first thousand.
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ])\d{3}(\2\d{3})*|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ])\d{3}(\2\d{3})*)(,\d+)?"),
}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_TYPESET = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}", "--'")


class Numbers(NamedTuple):
    values: np.ndarray  # NaN where a text is missing, or isn't a number
    unit: str = ""  # such as $, % or min. 69% is 0.69.
    mark: str = ""  # the decimal mark, if the cells prove it


class UnclearNumberError(ValueError):
    """The text at `place` is in doubt. The message is a clause about that text, and then the way out."""

    def __init__(self, place: int, cause: str) -> None:
        super().__init__(cause)
        self.place = place


class _Cell(NamedTuple):
    readings: dict[str, str]  # as Python would write it, by each decimal mark that fits
    unit: str = ""
    marked: bool = False


def is_missing(texts: Sequence[str]) -> np.ndarray:
    return np.array([text.lower() in MISSING for text in texts], dtype=bool)


def are_numbers(texts: Sequence[str], counts: np.ndarray) -> bool:
    """Whether a column holds numbers rather than labels. `counts` says how often each text occurs."""
    filled = counts[~is_missing(texts)].sum()
    if counts[np.isfinite(_floats(texts))].sum() >= MOSTLY * filled:
        return True
    by_unit: Counter[str] = Counter()  # 1st, 2nd and 3rd are labels
    for cell, count in zip(map(_cell, texts), counts.tolist(), strict=True):
        by_unit[cell.unit if cell.unit.isalpha() else ""] += count * bool(cell.readings)
    return bool(max(by_unit.values()) >= MOSTLY * filled)


def parse_numbers(texts: Sequence[str], separator: str, is_decimal: Callable[[str], bool] = lambda _: False) -> Numbers:
    """Read a column's different texts. `is_decimal` says whether the file's other columns prove a mark decimal."""
    values = _floats(texts)
    if is_missing([texts[place] for place in np.flatnonzero(np.isnan(values)).tolist()]).all():
        proven = any("." in text and not _EITHER.fullmatch(text) for text in texts)
        if proven or separator == "," or not any("." in text for text in texts):
            return Numbers(values, mark="." if proven else "")
    cells = [_cell(text) for text in texts]
    mark, proven = _decimal_mark(cells, texts, separator, is_decimal)
    values = _floats([cell.readings.get(mark, "") for cell in cells])
    unit = _unit(cells, texts, values)
    return Numbers(values / 100 if unit == "%" else values, unit.removesuffix("seconds"), mark if proven else "")


def _floats(texts: Sequence[str]) -> np.ndarray:
    return np.asarray(pd.to_numeric(np.array(texts, dtype=object), errors="coerce"), dtype=float)


def _cell(text: str) -> _Cell:
    text = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TYPESET)
    if found := _AMOUNT.fullmatch(text):
        sign = "-" * bool(found["debt"]) + found["sign"] + (found["late_sign"] or "") + found["last_sign"]
        digits = found["digits"]
        readings = {
            mark: sign + re.sub(rf"[^\d{mark}]", "", digits).replace(mark, ".") + (found["power"] or "")
            for mark, pattern in _DIGITS.items()
            if pattern.fullmatch(digits)
        }
        return _Cell(readings, (found["currency"] or "") + (found["unit"] or ""), "." in digits or "," in digits)
    if found := _CLOCK.fullmatch(text):
        hours, minutes, seconds, half = found.groups()
        whole = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
        value = repr(whole + int(minutes) / 60 + float(seconds or 0) / 3600)
        return _Cell(dict.fromkeys(MARKS, value), CLOCK + "seconds" * bool(seconds))
    return _Cell({})


def _decimal_mark(
    cells: Sequence[_Cell], texts: Sequence[str], separator: str, is_decimal: Callable[[str], bool]
) -> tuple[str, bool]:
    """The mark, and whether the cells alone prove it."""
    proof: dict[str, int] = {}
    for place, cell in enumerate(cells):
        if len(cell.readings) == 1:
            proof.setdefault(next(iter(cell.readings)), place)
    if len(proof) == 2:
        (first, one), (second, other) = proof.items()
        raise UnclearNumberError(
            other,
            f"whose decimal mark is a {MARKS[second]}, but that of {texts[one]!r} is a {MARKS[first]}. "
            "Write all of the column's numbers one way.",
        )
    marked = [place for place, cell in enumerate(cells) if cell.readings and cell.marked]
    if proof or separator == "," or not marked:
        return next(iter(proof), "."), bool(proof)
    marks = {mark for place in marked for mark in MARKS if mark in texts[place]}
    mark = min(mark for mark in marks if mark in texts[marked[0]])
    all_alike = len(marks) == 1 and len(marked) == sum(bool(cell.readings) for cell in cells)
    if all_alike and (mark == ("," if separator == ";" else ".") or is_decimal(mark)):
        return mark, False
    if separator == ";" and marks == {"."}:
        plain = [cell.readings["."] for cell in cells if cell.readings and not cell.marked]
        in_hundreds = any(len(text.lstrip("+-")) == 3 for text in plain)
        if (in_hundreds and any(cells[place].readings["."].endswith("0") for place in marked)) or is_decimal(","):
            return ",", False
    raise UnclearNumberError(
        marked[0],
        f"whose {MARKS[mark]} may mark thousands or decimals, and no other cell says which. "
        "Save the column without thousands separators, or with other than three decimals.",
    )


def _unit(cells: Sequence[_Cell], texts: Sequence[str], values: np.ndarray) -> str:
    """A zero needs no unit, and an amount of money may leave its sign out."""
    first: dict[str, int] = {}
    for place in np.flatnonzero(np.nan_to_num(values)).tolist():
        first.setdefault(cells[place].unit, place)
    if any(re.fullmatch(_CURRENCY, unit) for unit in first):
        first.pop("", None)
    if len(first) > 1:
        one, other, *_ = (first[unit] for unit in sorted(first, key=bool))
        raise UnclearNumberError(other, f"whose unit isn't that of {texts[one]!r}. Write them all in one unit.")
    return next(iter(first), "")
