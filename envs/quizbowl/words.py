"""Comparing words and answers, whatever their letter case, accents and punctuation."""

import functools
import re
import unicodedata

_ARTICLES = ("the", "a", "an")


@functools.lru_cache(maxsize=2**18)
def tokens(word: str) -> tuple[str, ...]:
    """The plain parts of one written word: “Schrödinger's-cat” gives ("schrodinger", "cat")."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word.casefold()))
    return tuple(re.findall(r"[^\W_]+", re.sub(r"['’]s\b", "", unaccented)))


def text_tokens(text: str) -> list[str]:
    return [token for word in text.split() for token in tokens(word)]


def matching_words(words: list[str], sought: list[str]) -> list[bool]:
    """Which of `words` are among `sought`. This carries a question's highlights over to its evidence."""
    wanted = set(map(tokens, sought)) - {()}
    return [tokens(word) in wanted for word in words]


def answer_key(answer: str) -> str:
    """What two spellings of one answer share. Signs that tell answers apart, as in C++ or −1, are kept."""
    spelled = re.sub(r"^[-−](?=\d)", "minus ", answer.strip()).replace("+", " plus ").replace("#", " sharp ")
    parts = text_tokens(re.sub("['’]", "", spelled))
    if len(parts) > 1 and parts[0] in _ARTICLES:
        parts = parts[1:]
    return " ".join(parts) or answer.strip()


def main_answer(answer_line: str) -> str:
    """An answer line without its markup, or its notes to the moderator."""
    return _unmarked(_split_notes(answer_line)[0])


def accepted_answers(name: str, answer_line: str = "") -> list[str]:
    """The keys of what a moderator would take: the name, the line's {required part}, and what it says to accept."""
    main, notes = _split_notes(answer_line)
    forms = [main]
    for note in re.split(r"[;\[\]()]", notes):
        allowed = re.split(r"\b(?:prompt|do not|don't|reject|not accept|before|until)\b", note, flags=re.I)[0]
        if re.match(r"\s*(?:also )?(?:or|accept)\b", allowed, flags=re.I):
            forms += re.split(r"\b(?:or|(?:also )?accept)\b", allowed, flags=re.I)
    required = [" ".join(re.findall(r"\{(.*?)\}", form)) for form in forms]
    without_qualifier = re.sub(r"\s+\(.*\)$", "", name)  # Wikipedia's "Mercury (planet)"
    spellings = [name, without_qualifier, *map(_unmarked, forms), *required]
    return sorted({answer_key(spelling) for spelling in spellings} - {""})


def _split_notes(answer_line: str) -> tuple[str, str]:
    notes = re.search(r"\[|[(;]\s*(?:or|also|accept|prompt|do not)\b", answer_line, flags=re.I)
    return (answer_line[: notes.start()], answer_line[notes.start() :]) if notes else (answer_line, "")


def _unmarked(text: str) -> str:
    return " ".join(re.sub(r"[{}]|</?(?:b|u|i|em|strong)>", "", text).replace("_", " ").split())
