"""A log's columns of dates, and of labels, which are sorted so that the order of the rows changes nothing."""

import re
import unicodedata

import numpy as np
import pandas as pd

from tipbench.core.numbers import MOSTLY, is_missing
from tipbench.core.tables import Table, fold
from tipbench.envs.rules.rules import plain_number

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY_AND_MONTH = r"(\d\d?)([-/.])(\d\d?)\2(?:\d{4}|\d\d)"  # in either order
DATE_FORMS = (
    r"\d{4}([-/.])\d\d?\1\d\d?",
    r"(?:19|20)\d\d[-/](?:0\d|1[0-2])",
    r"\d\d?([-/.])\d\d?\2(?:\d{4}|\d\d)",
    rf"(?:[a-z]+,? )?(?:\d\d?(?:st|nd|rd|th)?[- ]{MONTH}|{MONTH} \d\d?(?:st|nd|rd|th)?),?[- ](?:\d{{4}}|\d\d)",
    rf"{MONTH}[- ]\d{{4}}",
)
DATE = rf"(?i)(?:{'|'.join(DATE_FORMS)})(?:,?[ T]\d\d?:\d\d.*)?"
NAMES = ("date", "datetime", "date_time", "timestamp", "time_stamp")
UNIX_DAYS, SPREADSHEET_ORIGIN = (7_000, 50_000), 25_569  # 1989 to 2106; 1970 as a spreadsheet counts days


def read_dates(table: Table, name: str) -> np.ndarray | None:
    """Days since 1970, with NaN for an empty cell. None if the column doesn't hold dates."""
    if fold(name) in NAMES and table.holds_numbers(name):
        return _from_numbers(table.numbers(name, allow_empty=True))
    if not isinstance(cells := table.rows[name].array, pd.Categorical):
        return None
    texts = pd.Series(cells.categories, dtype=object)
    stated, dated = ~is_missing(texts.tolist()), texts.str.fullmatch(DATE).to_numpy(bool)
    if not dated.any() or dated[cells.codes].sum() < MOSTLY * stated[cells.codes].sum():
        return None
    readings = [_days(texts.where(dated), day_first) for day_first in _orders(texts[dated])]
    unread = (np.isnan(readings[0]) & stated)[cells.codes]
    table.refuse(unread, f"{name} holds dates, but {cells[unread.argmax()]!r} isn't one written like the others.")
    if not np.array_equal(np.argsort(readings[0], kind="stable"), np.argsort(readings[-1], kind="stable")):
        unclear = ((readings[0] != readings[-1]) & stated)[cells.codes]
        cause = f"{name} is {cells[unclear.argmax()]!r}, and no date shows whether the day or the month comes first."
        table.refuse(unclear, f"{cause} Write them as 2024-01-31.")
    return min(readings, key=lambda days: np.nanmax(days) - np.nanmin(days))[cells.codes]


def _orders(texts: pd.Series) -> list[bool]:
    """Whether the day comes first: each answer that the dates allow."""
    parts = texts.str.extract(f"^{DAY_AND_MONTH}").dropna()
    if parts.empty:
        return [False]
    firsts, seconds = (parts[place].astype(int) > 12 for place in (0, 2))
    if firsts.any() or seconds.any() or (parts[1] == ".").all():
        return [bool(firsts.sum() >= seconds.sum())]
    return [True, False]


def _days(texts: pd.Series, day_first: bool) -> np.ndarray:
    year_first = texts.str.match(r"\d{4}", na=False)
    if day_first:  # pandas takes this for a preference, so it is given the month first
        texts = texts.where(year_first, texts.str.replace(r"^(\d\d?)[-/.](\d\d?)[-/.]", r"\2/\1/", regex=True))
    texts = texts.mask(texts.str.match(r"(1[3-9]|[23]\d)[-/.]\d", na=False))
    return _since_1970(pd.to_datetime(texts, format="mixed", errors="coerce", utc=True))


def _from_numbers(numbers: np.ndarray) -> np.ndarray | None:
    """As 20240131, as Unix time in seconds or finer, or as a spreadsheet's count of days."""
    if np.isnan(numbers).all():
        return None
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    if low > 19e6 and high < 22e6:
        texts = pd.Series(numbers).round().astype("Int64").astype(str)
        return _since_1970(pd.to_datetime(texts, format="%Y%m%d", errors="coerce", utc=True))
    for per_day, origin in ((1, SPREADSHEET_ORIGIN), *((86400 * 1000**power, 0) for power in range(4))):
        if UNIX_DAYS[0] < low / per_day - origin and high / per_day - origin < UNIX_DAYS[1]:
            return numbers / per_day - origin
    return None


def _since_1970(moments: pd.Series) -> np.ndarray:
    return ((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)


def one_spelling(labels: pd.Categorical) -> pd.Categorical:
    """Labels that differ only in letter case, width, spacing or a final full stop take their commonest spelling."""

    def plain(label: str) -> str:
        return " ".join(unicodedata.normalize("NFKC", label).casefold().removesuffix(".").split())

    spellings = pd.Series(labels).value_counts().sort_index().sort_values(kind="stable").index
    commonest = {plain(label): label for label in spellings}
    return _renamed(labels, [commonest[plain(label)] for label in labels.categories])


def ordered(labels: pd.Categorical, *, naturally: bool = False) -> pd.Categorical:
    """If all are numbers, then by value, and 1.0 is 1. `naturally`, shift2 comes before shift10."""
    numbers = pd.to_numeric(labels.categories, errors="coerce")
    if not np.isfinite(numbers).all() or np.abs(numbers).max() >= 2**53:
        return labels.reorder_categories(sorted(labels.categories, key=_padded if naturally else None))
    plain = _renamed(labels, [str(plain_number(number)) for number in numbers])
    return plain.reorder_categories(sorted(plain.categories, key=float))


def _padded(label: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), label), label


def _renamed(labels: pd.Categorical, names: list[str]) -> pd.Categorical:
    codes, distinct = pd.factorize(pd.Index(names))
    return pd.Categorical.from_codes(np.append(codes, -1)[labels.codes], distinct)
