"""Judging a reply as a moderator would, for the guesser and for people alike.

A *form* is one way to give an answer, with its required words in braces: `Wolfgang Amadeus {Mozart}`. A reply is right
if it has a form's required words, and adds only words that the forms have, their initials, or a title. So "Wolfgang
Mozart" is right, and "Leopold Mozart" isn't. A full name may also gain or lose a middle name, or a country its official
style. But no name is taken for another that is an answer in its own right.
"""

import difflib
import functools
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tipbench.envs.quizbowl.words import answer_key

_SMALL_WORDS = frozenset(("of", "the", "a", "an", "and", "de", "von", "van", "sir", "dame", "dr", "st", "saint"))
_ARTICLES = (["The"], ["A"])
_NUMERAL = re.compile(r"\d+(st|nd|rd|th)?|(?=.)x{0,3}(ix|iv|v?i{0,3})")
_NO_NUMERAL = re.compile(r"\b([IVX])\.|^(?!Pope|King|Queen)[^{]+ [^{]+ \{\w+\},? (III?)$")  # an initial, or a son's
_STYLE = re.compile(
    r"^(?:\w+ ){0,3}(?:republic|kingdom|commonwealth|union|confederation|principality|duchy|sultanate) of (?:the )?"
    r"|^house of | (?:dynasty|empire|family|clan|people|civilization|faith|galaxy)$"
)
_SPELLINGS, _LETTERS = str.maketrans("ywc", "ivk"), str.maketrans("øłđıðþ", "oldidt")
ALIKE = 0.7  # difflib's ratio, for two spellings of a word that isn't required


class Form(NamedTuple):
    words: tuple[str, ...]  # as `stems` gives them
    required: frozenset[str]
    is_marked: bool  # by braces. If not, every word is required.
    is_name: bool  # of two to six capitalised words, as a person's is

    @property
    def joined(self) -> str:
        return _stem("".join(self.words))

    @property
    def ends(self) -> tuple[str, str]:
        return self.words[0], self.words[-1]


class Ruling(NamedTuple):
    """What counts for one question. `accepted` and `refused` hold keys."""

    accepted: Sequence[str]
    forms: Sequence[str] = ()  # that its line allows, and that other questions give the same answer
    refused: Sequence[str] = ()

    def allows(self, reply: str, answers: Collection[tuple[str, ...]] = ()) -> bool:
        """`answers` holds the stems of every answer that is known."""
        key, words = answer_key(reply), stems(reply)
        if key in self.accepted:
            return True
        if not words or key in self.refused:
            return False
        forms = [form for form in map(read_form, self.forms) if form.words]
        if any(form.joined == read_form(reply).joined for form in forms):
            return True
        if words in answers and read_form(reply).is_name and any(form.is_name for form in forms):
            return False  # as John Adams is, for John Quincy {Adams}
        if any(_gives(words, form, forms) for form in forms):
            return True
        marked = {form.words for form in forms if form.is_marked}
        texts = (text for text in self.forms if read_form(text).is_marked or read_form(text).words not in marked)
        return words not in answers and any(is_restyled(reply, text) for text in texts)


@functools.lru_cache(maxsize=2**16)
def stems(text: str) -> tuple[str, ...]:
    """The words that matter, without plurals or the ways in which transliterations differ."""
    words = answer_key(text).translate(_LETTERS).split()
    return tuple(map(_stem, [word for word in words if word not in _SMALL_WORDS] or words))


@functools.lru_cache(maxsize=2**16)
def read_form(text: str) -> Form:
    plain = re.sub("[{}]", "", text)
    words = stems(plain)
    marked = {word for part in re.findall(r"\{([^{}]*)\}", text) for word in stems(part)}
    initials = {letters.lower() for found in _NO_NUMERAL.findall(text) for letters in found}
    required = {word for word in words if word in marked or (_NUMERAL.fullmatch(word) and word not in initials)}
    is_marked, written = bool(marked) and marked <= set(words), plain.split()
    written = [word for word in written if word not in ("de", "von", "van", "der")]
    is_name = len(written) <= 6 and all(word[0].isupper() for word in written) and plain.split()[:1] not in _ARTICLES
    return Form(words, frozenset(required if is_marked else words), is_marked, is_name and len(words) > 1)


def is_restyled(one: str, other: str) -> bool:
    """Whether two forms differ only by a person's further names, or by a country's or a dynasty's style."""
    short, long = sorted((read_form(one), read_form(other)), key=lambda form: len(form.words))
    if not short.words or (len(long.required) < len(long.words) and not long.required <= set(short.words)):
        return False
    if len(short.words) > 1 and (short.is_name or long.is_name) and is_within(short.words, long.words):
        has_surname = any(form.is_marked and form.words[0] not in form.required for form in (short, long))
        ends_alike = short.words[-1] == long.words[-1] or (has_surname and long.required <= set(short.words))
        numerals = {word for word in long.required ^ short.required if _NUMERAL.fullmatch(word)}
        if (has_surname or is_within(short.words[:1], long.words[:1])) and ends_alike and not numerals:
            return True
    keys = [answer_key(re.sub("[{}]", "", text)) for text in (one, other)]
    return any(stems(_STYLE.sub("", key)) == short.words != stems(key) for key in keys)


def is_within(words: Sequence[str], others: Collection[str]) -> bool:
    """Whether each of `words` is among `others`, perhaps as an initial or in another spelling."""
    return all(word in others or any(_is_like(word, other) for other in others) for word in words)


def _is_like(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    if word[0] != other[0] or _NUMERAL.fullmatch(long) or (len(short) > 1 and _NUMERAL.fullmatch(short)):
        return False
    return (len(short) != 2 and long.startswith(short)) or difflib.SequenceMatcher(None, word, other).ratio() >= ALIKE


def _gives(words: tuple[str, ...], form: Form, forms: Sequence[Form]) -> bool:
    spellings = {word for other in forms if other.required & form.required for word in other.words}
    return form.required <= set(words) and is_within(words, spellings)


def _stem(word: str) -> str:
    if len(word) > 3 and not word.endswith(("ss", "us", "is")):
        word = re.sub(r"(?<=[sxz])es$|(?<=[cs]h)es$|s$", "", re.sub(r"ies$", "y", word))
    word = re.sub(r"(?<=\w{3}a)n$|(?<=ss)s$", "", word)  # Incan, and Gauss's
    respelled = word[:1] + word[1:].translate(_SPELLINGS).replace("ie", "e")
    return re.sub(r"([a-z])\1", r"\1", respelled) if len(word) > 6 else word
