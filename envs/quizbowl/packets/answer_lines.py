"""Reading an answer line as a moderator does: `{sulfuric} acid [or {oleum}; prompt on {acid}]`."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from tipbench.envs.quizbowl.packets.alternatives import alternatives, outside_names, plain, required_parts
from tipbench.envs.quizbowl.packets.markup import with_braces, without_titles
from tipbench.envs.quizbowl.packets.pronunciation import without_guides
from tipbench.envs.quizbowl.words import answer_key

_REFUSE = (
    r"(?:do not|don['’]t|never|not)(?: (?:accept|take|allow|prompt)\b(?:(?: or| nor|/) ?(?:accept|prompt))?)"
    r"|(?:anti-?)?prompt(?: or accept)?|reject|but not|do not|(?<=[,;(\[] )not|(?<=[(\[])not|except"
)
_DIRECTIVE = re.compile(rf"\b(?:(?P<refuse>{_REFUSE})|(?P<accept>(?:also )?accept(?: also)?))\b:?|[;()\[\]]", re.I)
_NOTES_START = re.compile(
    r"(?<![\w}])\[|\[(?![^\]]{1,4}\])|\((?=\s*(?:or|also|not|take)\b|[^()]*\b(?:accept|prompt|reject|do not))"
    r"|;\s*(?=or\b(?!,| (?:the|an?) (?-i:[A-Z])[^{]*$)|also|reject)"
    r"|[,;.]?\s+(?=(?:also |do not |don['’]t )?(?:accept |prompt on ))",
    re.I,
)
# In lower case only, so that "The Night Before Christmas" stays whole.
_CONDITION = re.compile(
    r"\b(?:before|until|after|if|unless|when|since|because|but|as long as|on an early|at any (?:point|time))\b"
    r"|\bearly\W*$|, (?:as|which|just|so|though|I)\b|, \w+ly\W*$| too\W*$"
)
_SUBSTITUTION = re.compile(r" (?:instead of|in place of|in lieu of|(?<=[\"”] )for|for(?= [\"“])) ")
_UNTIL_READ = re.compile(r" (?:before|until) (?:it is |it['’]s |they are )?(?:mention|read)\w*")
_EXAMPLES = re.compile(
    r"(?:\b(?:such as|including"
    r"|(?:equivalents?|answers?|forms|things?|anything|pronunciations?|spellings?|variants?),? like)|e\.g\.)[ ,]"
)
_DESCRIPTION = re.compile(
    r"\b(?:equivalents?|word forms?|synonyms?|underlined|anything|descriptions?|answers?|translations?|thereof)\b"
    r"|either order|^(?:either|any|both|other|similar|just|variations?|it|that|them)\b"
)
_ANY_PART = re.compile(r"\baccept (?:either|any)(?: underlined| (?:name|part|portion|one|answer)s?\b|\s*[,;)\]])", re.I)


class Line(NamedTuple):
    forms: tuple[str, ...]  # each answer that it allows, with braces around what is required
    whole: frozenset[str]  # their keys
    accepted: list[str]  # those, and the keys of their required parts
    refused: frozenset[str]  # the keys of what it prompts on or rejects


@functools.lru_cache(maxsize=2**17)
def main_form(answer_line: str) -> str:
    """The line's first answer, with braces around what is required."""
    main, _ = _main_and_notes(answer_line)
    return without_titles(next(iter(alternatives(main, lists=False)), ""))


def main_answer(answer_line: str) -> str:
    """The line's first answer, without markup or notes."""
    return plain(main_form(answer_line))


@functools.lru_cache(maxsize=2**17)
def read_line(name: str, answer_line: str = "") -> Line:
    """What the line says of the answer called `name`.

    What the line allows only until some clue is read counts throughout. Descriptions ("or equivalents") don't count.
    """
    main, notes = _main_and_notes(answer_line)
    forms = alternatives(main, lists=False, name=name)
    if _ANY_PART.search(plain(notes)):
        forms += required_parts(re.sub(r"\}(-| of | of the )\{", r"\1", main))
    if "<u>" in answer_line.lower():  # a writer who meant one name would have underlined its comma too
        notes = re.sub(r"\}, \{(?![JS]r\b)", "}, or {", notes)
    refused = set()
    for accepts, clause in _clauses(notes):
        listed = _listed(clause, main, name)
        if accepts:
            forms += listed
        else:
            refused |= {answer_key(plain(form)) for form in listed}
    forms += [re.sub(r"[(\[][^()\[\]]*[)\]]", "", form) for form in forms]  # "(John) Calvin {Coolidge}", "{proton}(s)"
    without_qualifier = re.sub(r"\s+\(.*\)$", "", name)  # Wikipedia's "Mercury (planet)"
    shortened = {answer_key(" ".join(required_parts(form))) for form in forms} | {answer_key(without_qualifier)}
    whole = {answer_key(spelling) for spelling in (name, plain(main), *map(plain, forms))}
    accepted = sorted((whole | (shortened - refused)) - {""})
    return Line((without_qualifier, *map(without_titles, forms)), frozenset(whole), accepted, frozenset(refused))


def _listed(clause: str, main: str, name: str) -> list[str]:
    """The answers in one clause. Those offered "in place of" a word take its place in the main answer."""
    offered, *replaced = _SUBSTITUTION.split(clause, maxsplit=1)
    forms = [form for form in alternatives(offered, lists=True, name=name) if not _DESCRIPTION.search(plain(form))]
    if not replaced:
        return forms
    word = plain(replaced[0]).strip('"“” ,.')
    return [main.replace(word, plain(form).strip('"“”')) for form in forms if word and word in main]


def _main_and_notes(answer_line: str) -> tuple[str, str]:
    line = re.sub(r"\{(or|also|take|accept|prompt|do|not|don['’]t)\}", r"\1", with_braces(answer_line), flags=re.I)
    line = re.sub(
        r"^(\w+) [(\[]or (\w+)[)\]] (?=\{)", r"\1 or \2 ", without_guides(line)
    )  # "Max (or Maximilian) {Weber}"
    notes = _NOTES_START.search(line)
    cut = notes.start() if notes else len(line)
    return _UNTIL_READ.sub("", line[:cut]), line[cut:]


def _clauses(notes: str) -> Iterator[tuple[bool, str]]:
    """Whether each list of answers is accepted, and its text. A bare "or" carries on a refusal in the same brackets."""
    directives, depth, refusing = list(_DIRECTIVE.finditer(notes)), 0, False
    for directive, following in zip(directives, [*directives[1:], None], strict=False):
        text = notes[directive.end() : following.start() if following else None]
        depth += (directive[0] in "([") - (directive[0] in ")]")
        refusing = bool(directive["refuse"]) or (refusing and not directive["accept"] and depth > 0)
        opener = re.match(
            r"\s*(?:or|also|take|on)\b:?" if refusing else r"\s*(?:also )?(?:or|also|take)\b:?", text, re.I
        )
        if opener or directive["refuse"] or directive["accept"]:
            for part in _UNTIL_READ.split(text[opener.end() if opener else 0 :])[:1] + _after_conditions(text):
                yield not refusing, _without_remarks(part)


def _after_conditions(text: str) -> list[str]:
    """The B of "A before mentioned, or B"."""
    return [later[1] for part in _UNTIL_READ.split(text)[1:] if (later := re.match(r",? or (.*)", part))]


def _without_remarks(text: str) -> str:
    unbraced = re.sub(r"\{(such|including|e\.g\.|like|before|until|after)( ?)", r"\1\2{", text).replace("{}", "")
    condition = _CONDITION.search(outside_names(unbraced))
    return _EXAMPLES.sub(
        " equivalents or ",
        re.sub(r",? etc\b.*", ", or equivalents", unbraced[: condition.start() if condition else None]),
    )
