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
    clauses: list[str] = []
    for part in re.split("(?i) and ", found["when"]) if found["when"] else ():
        clauses.append(part)
        # A label or a feature's name may hold "and" too.
        if len(clauses) > 1 and not all(re.search(COMPARISON, clause) for clause in clauses[-2:]):
            clauses[-2:] = [" and ".join(clauses[-2:])]
    when = [condition for clause in clauses for condition in _conditions(clause, states)]
    return Rule(_among("action", found["action"], actions), tuple(when))


def _conditions(clause: str, states: pd.DataFrame) -> list[Condition]:
    splits = [(clause[: sign.start()], sign[1], clause[sign.end() :]) for sign in re.finditer(COMPARISON, clause)]
    if not splits:
        raise InputError(f"The tip's condition {clause!r} must compare a feature with a value, as in stock <= 1.")
    name, sign, value = next((split for split in splits if fold(split[0]) in map(fold, states)), splits[0])
    feature, sign = _among("feature", name, list(states)), SIGNS.get(sign, sign)
    if not pd.api.types.is_numeric_dtype(states[feature]):
        if sign not in ("==", "!="):
            raise InputError(f"The tip's condition {clause!r} can't be tested: {feature} takes == or != and a label.")
        return [Condition(feature, sign, _among(f"label of {feature}", value, list(states[feature].cat.categories)))]
    if sign == "is from":
        low, _, high = value.partition(" to ")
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
