"""Reading a rule back from either text that `infer` gives for it: `stock <= 1 -> buy`, or its sentence."""

import math
import re
from collections.abc import Sequence

import pandas as pd

from tipbench.core.errors import InputError, unknown_name
from tipbench.core.numbers import UnclearNumberError, parse_numbers
from tipbench.core.tables import fold
from tipbench.envs.rules.rules import WORDS, Condition, Rule

SENTENCE = r'(?:always|if (?P<when>.+?),) choose (?:action (?=[-\d]))?"?(?P<action>.+?)"?(?: when you can)?\.?'
ARROW = r"(?:always|(?P<when>.+?))\s*(?:->|→)\s*(?P<action>.+)"
SIGNS = {words: sign for sign, words in WORDS.items()} | {"=": "==", "≤": "<=", "≥": ">="}
COMPARISON = r"\s*(==|!=|<=|>=|[=<>≤≥]|(?<=\s)is(?: not| at most| at least| from)?(?=\s))\s*"


def parse_rule(text: str, states: pd.DataFrame, actions: Sequence[str]) -> Rule:
    """Names and labels match whatever their letter case."""
    plain = " ".join(text.split())
    if not (found := re.fullmatch(SENTENCE, plain, re.IGNORECASE) or re.fullmatch(ARROW, plain, re.IGNORECASE)):
        raise InputError(f'{text!r} isn\'t a tip. Write it as infer does, such as "stock <= 1 and step >= 3 -> buy".')
    # A label or a feature's name may hold "and" or "is" too, so a condition starts only at a feature's name.
    names = ("[ _-]".join(map(re.escape, fold(name).split("_"))) for name in sorted(states, key=len, reverse=True))
    start = re.compile(rf"(?:^| and )({'|'.join(names)}){COMPARISON}", re.IGNORECASE)
    unread, *parts = start.split(found["when"] or "")
    if unread:
        name, *compared = re.split(COMPARISON, unread, flags=re.IGNORECASE)
        cause = f"The tip's condition {unread!r} must compare a feature with a value, as in stock <= 1."
        raise unknown_name("feature", name, list(states)) if compared else InputError(cause)
    when = [part for at in range(0, len(parts), 3) for part in _conditions(states, *parts[at : at + 3])]
    return Rule(_among("action", found["action"], actions), tuple(when))


def _conditions(states: pd.DataFrame, name: str, sign: str, value: str) -> list[Condition]:
    clause, feature = f"{name} {sign} {value}", _among("feature", name, list(states))
    sign = SIGNS.get(sign.lower(), sign.lower())
    if not pd.api.types.is_numeric_dtype(states[feature]):
        if sign not in ("==", "!="):
            raise InputError(f"The tip's condition {clause!r} can't be tested: {feature} takes == or != and a label.")
        return [
            Condition(
                feature, sign, _among(f"label of {feature}", value, list(pd.Categorical(states[feature]).categories))
            )
        ]
    if sign == "is from":
        low, _, high = value.lower().partition(" to ")
        return [Condition(feature, ">=", _number(low, clause)), Condition(feature, "<=", _number(high, clause))]
    number = _number(value, clause)
    if sign in "<>":
        sign, number = f"{sign}=", math.nextafter(number, math.inf if sign == ">" else -math.inf)
    return [Condition(feature, sign, number)]


def _among(kind: str, name: str, known: Sequence[str]) -> str:
    for spell in (str, str.casefold, fold):
        for its in known:
            if spell(its) in (spell(name), spell(name.strip("'\""))):
                return its
    raise unknown_name(kind, name, known)


def _number(text: str, clause: str) -> float:
    try:
        if re.match(r"\d{4}-\d\d-\d\d", text):
            return (pd.Timestamp(text) - pd.Timestamp(0)) / pd.Timedelta(days=1)
        if math.isfinite(number := float(parse_numbers([text], ",").values[0])):
            return number
    except (UnclearNumberError, ValueError):
        pass
    raise InputError(f"The tip's condition {clause!r} needs a number, and {text!r} isn't one.")
