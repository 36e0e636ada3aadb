"""Dividing "A, B, or C" into answers, and leaving whole a name that has an "or" or a comma in it."""

import difflib
import itertools
import re

from tipbench.envs.quizbowl.packets.markup import TITLE_END, TITLE_START, without_titles
from tipbench.envs.quizbowl.words import answer_key

_NAME = re.compile(rf"{TITLE_START}[^{TITLE_END}]*{TITLE_END}|\{{[^{{}}]*\}}|\([^()]*\)|“[^“”]*”|\"[^\"]*\"")
_ENCLOSED = re.compile(rf"[\"“{TITLE_START}].*[\"”{TITLE_END}]")
_OR = re.compile(r"(?:^|\s)(?:or|OR)(?:\s|$)")
_SUBTITLE = re.compile(r"[,:;] [Oo]r,? | [Oo]r, ")
# These join opposites, and not two names for one thing.
_SET_PHRASE = re.compile(
    r"(?:\S+ or (?:not|nothing|never|die(?! )|alive|consequences|perish|bust|else|without)|fight or flight"
    r"|trick or treat|sink or swim|truth or dare|rain or shine|heads or tails|friend or foe|feast or famine"
    r"|sooner or later|better or worse|more or less|win or lose|make or break|hit or miss|true or false|right or wrong"
    r"|it or leave|fact or fiction|hell or high|(?:life|liberty|victory|cake) or death|yes or no|double or quits"
    r"|give or take)\b"
)
# What follows a comma within a name.
_CONTINUATION = re.compile(
    r"(?:[JS]r|Inc|Ltd|Op|Opus|No|[DKS](?=\.)|BWV|Volume|Part|[IVX]+|\d+(?:st|nd|rd|th)?)\b(?!-)"
    r"|(?:of|with|in|on|from|for|de|ou|oder|ossia) |(?i:(?:the )?(?:first |second |third )?"
    r"(?:baron|count|comte|conte|f[uü]rst|duke|duc|earl|graf|king|lord|marqu[ei]s|prince|queen|viscount)(?:ess|s)?\b)"
)
# "Doppler effect or shift" allows "Doppler shift", and not "shift".
_KIND = re.compile(
    "effect|shift|law|rule|principle|equation|theory|theorem|model|hypothesis|reaction|process|cycle|force|interaction"
    "|radiation|method|algorithm|experiment|paradox|constant|number|system|test|argument|proof|war|rebellion|revolt"
    "|riot|empire|dynasty",
    re.I,
)
# "King or Queen of Spain" allows "King of Spain", and not "King".
_HEADS = ("king", "queen", "ruler", "monarch", "president", "emperor", "battle", "siege", "treaty", "peace")


def alternatives(text: str, lists: bool, name: str = "") -> list[str]:
    """`lists` says that commas usually part answers here, as they do after "accept". `name` is the answer's own."""
    text = re.sub(r"([,;])\s*([\"”])(?=\s|$)", r"\2\1", text).strip(" ,;:")
    subtitled = _split(text, _SUBTITLE)
    if len(subtitled) == 2 and _is_subtitle(text, subtitled[0], subtitled[1], lists):
        return [subtitled[0], text, *([subtitled[1]] if _all_required(subtitled[1]) else [])]
    runs: list[str] = []
    for run in _split(text, _OR):
        if runs and _or_is_in_a_name(runs[-1], run, name):
            runs[-1] += f" or {run}"
        else:
            runs.append(run)
    forms = [form for run in runs for form in _listed(run, lists, name, more_follow=run is not runs[-1])]
    return _completed([form for form in forms if plain(form)], name)


def outside_names(text: str) -> str:
    """`text` with the insides of braces, parentheses, quotes and italics blanked, letter for letter."""
    return _NAME.sub(lambda name: name[0][0] + "X" * (len(name[0]) - 2) + name[0][-1], text)


def required_parts(form: str) -> list[str]:
    return [plain(part) for part in re.findall(r"\{([^{}]*)\}", form)]


def plain(form: str) -> str:
    return " ".join(re.sub("[{}]", "", without_titles(form)).replace("_", " ").split())


def _split(text: str, separator: re.Pattern[str]) -> list[str]:
    cuts = [0, *(place for found in separator.finditer(outside_names(text)) for place in found.span()), len(text)]
    return [text[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def _is_subtitle(text: str, title: str, rest: str, lists: bool) -> bool:
    """As in "Frankenstein, or The Modern Prometheus", and not in "A, B, or C"."""
    if re.search(r"[:;] [Oo]r\b| [Oo]r,|, Or ", outside_names(text)):
        return True
    if re.search(r",|\bor\b", outside_names(title)) or _OR.search(outside_names(rest)) or plain(title).islower():
        return False
    return not lists or ("{" in title and "{" not in rest)


def _all_required(form: str) -> bool:
    return "{" in form and not re.search(r"\w{4}", re.sub(r"\{[^{}]*\}", "", form))


def _or_is_in_a_name(left: str, right: str, name: str) -> bool:
    before, after = answer_key(plain(left)).split()[-1:], answer_key(plain(right)).split()[:1]
    if (
        before
        and after
        and re.search(rf"\b{re.escape(before[0])} or (?:the |an? )?{re.escape(after[0])}\b", answer_key(name))
    ):
        return True
    words = plain(right).lower()
    return bool(
        before
        and _SET_PHRASE.match(f"{before[0]} or {words}")
        and not left.endswith(",")
        and (len(words.split()) < 3 or words.startswith("not to"))
    )


def _listed(run: str, lists: bool, name: str, more_follow: bool) -> list[str]:
    """The answers in a stretch that has no "or" of its own."""
    pieces: list[str] = []
    for piece in filter(None, _split(run, re.compile(r",(?:\s|$)"))):
        if pieces and _CONTINUATION.match(plain(piece)) and not _ENCLOSED.fullmatch(piece):
            pieces[-1] += f", {piece}"
        else:
            pieces.append(piece)
    bare = [piece.removeprefix("and ") for piece in pieces]
    whole, marked = run.rstrip(" ,"), ["{" in piece for piece in pieces]
    if (
        len(pieces) < 2
        or answer_key(plain(whole)) in answer_key(name)
        or (lists and answer_key(plain(pieces[0])) == answer_key(name) and len(pieces) == 2)
    ):
        return [whole]
    if all(map(_ENCLOSED.fullmatch, bare)):
        return bare
    lower_case = all(plain(piece)[:1].islower() for piece in pieces)
    if bare != pieces:
        return bare if lists and lower_case else [whole]
    if more_follow and run.endswith(",") and (all(marked) or (not any(marked[1:]) and (lower_case or not any(marked)))):
        return pieces
    if all(_KIND.fullmatch(plain(piece)) for piece in pieces[1:]):
        return pieces
    if more_follow and len(set(marked)) == 1 and (lower_case or all(" " not in plain(piece) for piece in pieces)):
        return [*pieces, whole]  # "A, B or C"
    return [*pieces, whole] if lists and (lower_case or _look_like_a_list(pieces)) else [whole]


def _look_like_a_list(pieces: list[str]) -> bool:
    """Names with only commas between them: "Cnut, Knut" is a list, and "Church of Christ, Scientist" isn't."""
    if len({"{" in piece for piece in pieces}) > 1:
        return False
    keys = [answer_key(plain(piece)) for piece in pieces]
    if all(" " not in plain(piece) for piece in pieces):
        return len(pieces) > 2 or "{" in pieces[0] or _alike(*keys)
    if len(pieces) > 2 and all(re.fullmatch(r"(?:The )?\{[^{}]*\}", piece) for piece in pieces):
        return True
    return any(_alike(*pair) for pair in itertools.combinations(keys, 2))


def _alike(first: str, second: str) -> bool:
    shared = any(len(word) > 3 for word in set(first.split()) & set(second.split()))
    return shared or difflib.SequenceMatcher(None, first, second).ratio() >= 0.55


def _completed(forms: list[str], name: str) -> list[str]:
    """Restore the words that neighbours share, as in "Baruch or Benedict {Spinoza}" and "{Doppler} effect or shift"."""
    for at, form in enumerate(forms):
        if " " in form:
            continue
        earlier, later = forms[at - 1] if at else "", forms[at + 1] if at + 1 < len(forms) else ""
        ending = re.fullmatch(r"(.*\S) ([^\s{}]+)", earlier)
        if ending and (_KIND.fullmatch(plain(form)) or ("{" in earlier and "{" not in form and form.islower())):
            forms[at] = f"{ending[1]} {plain(form)}"
        elif (shared := re.fullmatch(r"\{?[A-Z][^\s{}]{2,}\}? (.*\{.*)", later)) and (
            ("{" not in form and later[0] != "{" and not later.startswith("The "))
            or (plain(form).lower() in _HEADS and shared[1].startswith("of "))
            or answer_key(f"{plain(form)} {plain(later).split()[-1]}") == answer_key(name)
        ):
            forms[at] = f"{form} {shared[1]}"
    return forms
