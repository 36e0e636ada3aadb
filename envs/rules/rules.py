"""If-then rules: what they say, and where they hold."""

import operator
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError, unknown_name
from tipbench.core.numbers import CLOCK

OPERATORS = {"==": operator.eq, "!=": operator.ne, "<=": operator.le, ">=": operator.ge}
WORDS = {"==": "is", "!=": "is not", "<=": "is at most", ">=": "is at least"}
DATE = "date"  # the unit of a feature in days since 1970


class Condition(NamedTuple):
    feature: str
    op: str
    value: float | str

    def __str__(self) -> str:
        return f"{self.feature} {self.op} {self.value}"

    @property
    def text(self) -> str:
        return _in_words((self,), {})

    def holds(self, states: pd.DataFrame) -> np.ndarray:
        """For each row. No condition holds on an empty cell."""
        if self.feature not in states:
            raise unknown_name("feature", self.feature, states.columns)
        column = states[self.feature]
        is_label = not pd.api.types.is_numeric_dtype(column)
        if is_label != isinstance(self.value, str) or (is_label and self.op not in ("==", "!=")):
            wanted = "== or != and a label" if is_label else "a number"
            raise InputError(f"The condition {self} can't be tested: {self.feature} takes {wanted}.")
        return np.asarray(OPERATORS[self.op](column, self.value) & column.notna())


@dataclass(frozen=True)
class Rule:
    """Take `action` wherever all of `when` hold. Where the action isn't legal, the rule asks for nothing."""

    action: str
    when: tuple[Condition, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "action", str(self.action))
        object.__setattr__(self, "when", tuple(map(_condition, self.when)))

    def __str__(self) -> str:
        return f"{' and '.join(map(str, self.when)) or 'always'} -> {self.action}"

    def sentence(self, *, always_possible: bool = True, units: Mapping[str, str] | None = None) -> str:
        action = f"action {self.action}" if re.fullmatch(r"-?[\d.]+", self.action) else f'"{self.action}"'
        ending = "." if always_possible else " when you can."
        if not self.when:
            return f"Always choose {action}{ending}"
        return f"If {_in_words(self.when, units or {})}, choose {action}{ending}"

    def holds(self, states: pd.DataFrame) -> np.ndarray:
        return np.logical_and.reduce([np.ones(len(states), bool), *(part.holds(states) for part in self.when)])


def plain_number(value: float) -> float:
    """A Python number, which prints with no decimal point if it is whole."""
    return int(value) if float(value).is_integer() and abs(value) < 2**53 else float(value)


def readable(value: float | str, unit: str = "") -> str:
    """As the log wrote it, and without the last digits that arithmetic leaves, as in 0.30000000000000004."""
    if isinstance(value, str):
        return value
    if unit == DATE:
        return str(pd.Timestamp(round(value * 86400), unit="s")).removesuffix(" 00:00:00")
    if unit == CLOCK:
        minutes, seconds = divmod(round(value * 3600), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds)
    number = plain_number(float(f"{value * (100 if unit == '%' else 1):.14g}"))
    if unit and unicodedata.category(unit[-1]) == "Sc":
        return f"{'-' * (number < 0)}{unit}{abs(number)}"
    return f"{number}{' ' * unit.isalpha()}{unit}"


def _in_words(when: tuple[Condition, ...], units: Mapping[str, str]) -> str:
    match sorted(when, key=lambda part: part.op):
        case [(feature, "<=", high), (other, ">=", low)] if feature == other:
            unit = units.get(feature, "")
            return f"{feature.replace('_', ' ')} is from {readable(low, unit)} to {readable(high, unit)}"
    return " and ".join(
        f"{feature.replace('_', ' ')} {WORDS[op]} {readable(value, units.get(feature, ''))}"
        for feature, op, value in when
    )


def _condition(given: Any) -> Condition:
    feature, op, value = Condition(**given) if isinstance(given, Mapping) else given
    if op not in OPERATORS:
        raise unknown_name("comparison", str(op), OPERATORS)
    return Condition(str(feature), op, str(value) if isinstance(value, str) else plain_number(value))
