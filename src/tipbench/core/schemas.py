"""The one reader of logs. A schema names the columns of a kind of log, and reads a file or a data frame of it."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.files import read_text
from tipbench.core.formats import Format
from tipbench.core.tables import BLANK, HEADER_SEARCH_LINES, Source, Table, fold, parse_table, read_table

CONDITION_SYNONYMS = ("arm", "treatment")
FILLER_WORDS = {"id", "name", "label", "number", "num", "no", "nr", "index", "idx", "is", "was", "flag"}
SAME_WORDS = {"correct": "right", "ai": "advice", "adviser": "advice", "advisor": "advice", "initial": "own"}
NEARLY = 0.87  # difflib's ratio: one letter more or less in a name of four


@dataclass(frozen=True)
class Schema:
    """Names match whatever their letter case and spacing. A column nearly named as an absent one is refused."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)  # other names for optional columns that are absent
    numbers: Collection[str] = ()  # which may come as floats, as may the columns of `prefix` and `others`
    prefix: str | None = None  # of any number of further columns, whose names are folded
    extras: Collection[str] = ()  # that tipbench itself writes for the user, and so doesn't report as unused
    others: bool = False  # whether every other column is kept, as it is spelled
    person: str | None = None  # the column of people, in a log whose `condition` may go by a synonym
    format: Format | None = None  # whose key is the column of its version
    max_rows: int | None = None

    def read(self, source: Source, called: str = "The data frame", ignore: Collection[str] = ()) -> Table:
        """`ignore` names columns that the user knows to be none of the schema's."""
        table = self._cells(source, called)
        if self.format and self.format.key in table:
            versions = table.numbers(self.format.key, allow_empty=True)
            self.format.check_version(table.source, np.nanmax(versions, initial=0))
        names = self._names(table)
        for name, count in pd.Series(list(names.values())).value_counts().items():
            if count > 1:
                raise InputError(f"{table.source}: the column {name!r} appears more than once.")
        rest = [name for name in (*table.rows, *table.unused) if name not in names and not name.startswith("Unnamed: ")]
        rest = [name for name in rest if not (name in self.extras and self.format and self.format.key in table)]
        absent = [name for name in self.optional if name not in names.values()]
        unused = () if self.others else tuple(rest)
        _refuse_near_names(table.source, [name for name in rest if fold(name) not in map(fold, ignore)], absent, unused)

        notes = [f"The column {old} was read as {new}." for old, new in names.items() if fold(old) != fold(new)]
        if unused:
            notes.append(f"These columns weren't used: {', '.join(unused)}.")
        rows = table.rows[[*names, *(rest if self.others else ())]].rename(columns=names)
        return replace(table, rows=rows, unused=unused, notes=tuple(notes)).without_empty_rows()

    def _cells(self, source: Source, called: str) -> Table:
        optional = [*self.optional, *self.aliases, *(CONDITION_SYNONYMS if self.person else ())]
        optional += [self.format.key] if self.format else ()
        texts, others = {*self.required, *optional} - set(self.numbers), self.others or bool(self.prefix)

        def is_number(name: str) -> bool:
            return name not in texts and (self.others or name in self.numbers or self._has_prefix(name))

        if isinstance(source, pd.DataFrame):
            self._refuse_long(called, len(source), "rows")
            return read_table(source, self.required, optional, others=others, is_number=is_number, called=called)
        text = read_text(source)
        self._refuse_long(str(source), text.count("\n"), "lines", HEADER_SEARCH_LINES)
        return parse_table(text, str(source), self.required, optional, others=others, is_number=is_number)

    def _names(self, table: Table) -> dict[str, str]:
        """The schema's name for each of the table's columns that it knows."""
        known = {*self.required, *self.optional, *([self.format.key] if self.format else ())}
        names = {name: name for name in table.rows if name in known}
        names |= {name: fold(name) for name in table.rows if self._has_prefix(name)}
        conditions = [name for name in CONDITION_SYNONYMS if self.person and _is_condition(table, name, self.person)]
        for alias, name in (dict.fromkeys(conditions, "condition") | dict(self.aliases)).items():
            if alias in table and name not in names.values():
                names[alias] = name
        return names

    def _has_prefix(self, name: str) -> bool:
        return bool(self.prefix and fold(name).startswith(self.prefix))

    def _refuse_long(self, source: str, count: int, what: str, spare: int = 0) -> None:
        if self.max_rows and count > self.max_rows + spare:
            raise InputError(f"{source}: it has {count:,} {what}, and the limit is {self.max_rows:,} rows.")


def _is_condition(table: Table, name: str, person: str) -> bool:
    """A synonym stands for `condition`, unless it is a number that varies for one person, as a bandit's arm does."""
    if name not in table:
        return False
    stated = table.rows[~table.rows[name].isin(BLANK)]
    varies = stated.drop_duplicates([person, name])[person].duplicated().any()
    return bool(len(stated)) and not (varies and stated[name].str.isdecimal().all())


def _refuse_near_names(source: str, names: Sequence[str], absent: Sequence[str], unused: Sequence[str]) -> None:
    stems = {_stem(name): name for name in absent}
    for name in names:
        stem = _stem(name)
        swaps = (stem[:at] + stem[at + 1] + stem[at] + stem[at + 2 :] for at in range(len(stem) - 1) if len(stem) > 4)
        near = difflib.get_close_matches(stem, stems, 1, NEARLY) or [swap for swap in swaps if swap in stems]
        if near:
            rest = [other for other in unused if other != name]
            raise InputError(
                f"{source}: the column {name!r} is nearly {stems[near[0]]!r}. Rename it so if that is what it holds, "
                "and otherwise to something unlike it." + f" These aren't used either: {', '.join(rest)}." * bool(rest)
            )


def _stem(name: str) -> str:
    """A name without its words' order, and without words that add nothing, as in `TrialNumber`."""
    words = re.split(r"[\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return "".join(sorted(SAME_WORDS.get(word, word) for word in words if word not in FILLER_WORDS))
