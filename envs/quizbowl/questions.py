"""Reading questions from packets, databases' exports or QANTA: JSON, JSON Lines or CSV, gzipped or not."""

import functools
import gzip
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tipbench.core.errors import InputError
from tipbench.core.tables import Table, fold, parse_table
from tipbench.envs.quizbowl.bank import MAX_WORDS
from tipbench.envs.quizbowl.packets.answer_lines import main_answer
from tipbench.envs.quizbowl.packets.markup import spoken_words

MAX_CHARACTERS = 2**29
MAX_ANSWER_CHARACTERS = 2000
MAX_TEXT_CHARACTERS = 30 * MAX_WORDS  # with markup
# Each field's names. The first that is filled in is read.
_TEXT = ("text", "question", "tossup", "question text", "tossup text", "formatted text", "question sanitized")
_LINE = ("formatted answer", "answer formatted", "answer", "answer line", "answerline", "answer sanitized")
_YEAR = ("year", "set year", "setyear")
_HOLDERS = ("questions", "tossups", "question array", "packets", "data")  # the keys that hold questions or packets


@dataclass(frozen=True)
class Question:
    text: str
    answer: str
    answer_line: str = ""  # as the writer gave it, with what else to accept
    year: int | None = None
    is_from_line: bool = False  # `answer` is only the line's first, which other writers may word otherwise
    forms: tuple[str, ...] = field(default=(), compare=False)  # how other questions give this answer


@dataclass(frozen=True)
class QuestionFile:
    source: str
    questions: list[Question]
    skipped: dict[str, list[str]]  # each cause, with the places that it applies to

    def explain_skipped(self) -> list[str]:
        return [
            f"{self.source}: skipped {len(places):,} with {cause} "
            f"({', '.join(places[:3])}{', ...' if len(places) > 3 else ''})"
            for cause, places in self.skipped.items()
        ]


def read_questions(path: Path | str) -> QuestionFile:
    """Each record needs `text` or `question`, and `page` or `answer`. Others are skipped, and their causes kept."""
    questions, skipped = [], defaultdict(list)
    for place, record in _records(Path(path)):
        question = _question(record)
        if isinstance(question, Question):
            questions.append(question)
        else:
            skipped[question].append(place)
    file = QuestionFile(str(path), questions, dict(skipped))
    if not questions:
        needs = f"{path}: no usable questions. Each needs text or question, and page or answer."
        raise InputError("\n".join([needs, *file.explain_skipped()]))
    return file


def _question(record: object) -> Question | str:
    """The record's question, or why it has none."""
    if isinstance(record, json.JSONDecodeError):
        return "invalid JSON"
    if not isinstance(record, dict):
        return "something other than an object"
    cells = _by_key(record)
    text, page, line, year = (_first(cells, names) for names in (_TEXT, ("page",), _LINE, _YEAR))
    year = year or _first(_by_key(cells.get("set") or cells.get("tournament")), _YEAR)
    if len(text) > MAX_TEXT_CHARACTERS:
        return f"more than {MAX_TEXT_CHARACTERS:,} characters"
    words = spoken_words(text)
    if not words:
        return "no text"
    if len(words) > MAX_WORDS:
        return f"more than {MAX_WORDS:,} words"
    if len(page) + len(line) > MAX_ANSWER_CHARACTERS:
        return f"an answer of more than {MAX_ANSWER_CHARACTERS:,} characters"
    answer = " ".join(page.replace("_", " ").split()) or main_answer(line)
    if not answer:
        return "no page or answer"
    written = int(year[:4]) if re.fullmatch(r"\d{4}(\.0*)?", year) else None
    return Question(" ".join(words), answer, line, written, is_from_line=not page)


@functools.lru_cache(maxsize=1024)
def _key(name: str) -> str:
    """The same for "questionArray" and "Question array"."""
    return fold(name).replace("_", "")


def _by_key(record: object) -> dict[str, Any]:
    return {_key(name): value for name, value in record.items()} if isinstance(record, dict) else {}


def _first(cells: dict[str, Any], names: tuple[str, ...]) -> str:
    return next(filter(None, (_cell(cells.get(_key(name))) for name in names)), "")


def _cell(value: object) -> str:
    is_number = type(value) in (int, float) and value == value  # pandas writes a missing value as NaN
    return str(value).strip() if isinstance(value, str) or is_number else ""


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    """Each record, with its place in the file."""
    text = _read(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".csv", ".tsv") or not (suffix.startswith(".json") or re.match(r"\s*[\[{]", text)):
        rows = _table(text, str(path)).rows
        yield from zip((f"line {line}" for line in rows.index), rows.to_dict("records"), strict=True)
        return
    whole = _parse_json(text)
    if isinstance(whole, json.JSONDecodeError):
        lines = [(number, line) for number, line in enumerate(text.split("\n"), start=1) if line.strip()]
        if not any(isinstance(_parse_json(line), dict) for _, line in lines[: 1 if suffix == ".json" else 2]) or (
            text.lstrip().startswith("[")
        ):
            raise InputError(f"{path}, line {whole.lineno}, column {whole.colno}: not valid JSON: {whole.msg}.")
        yield from ((f"line {number}", record) for number, line in lines for record in _unpacked(_parse_json(line)))
        return
    if not isinstance(whole, dict | list) or not isinstance(_by_key(whole).get("questions", []), dict | list):
        raise InputError(f'{path}: the JSON must be a list of questions, or hold one under "questions" or "tossups".')
    yield from ((f"record {number}", record) for number, record in enumerate(_unpacked(whole), start=1))


def _unpacked(value: Any) -> Iterator[Any]:
    """The records in a list, a packet, a list of packets or a database's reply. Bonuses are passed over."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        cells = _by_key(value)
        held = [cells[key] for key in map(_key, _HOLDERS) if isinstance(cells.get(key), dict | list)]
        if isinstance(value, list) or (held and not _first(cells, _TEXT)):
            waiting += reversed(held or value)
        else:
            yield value


def _table(text: str, source: str) -> Table:
    """Its header is the first line with a name for the text, trying each in turn."""
    errors = []
    for name in _TEXT:
        try:
            return parse_table(text, source, (name,), ("page", *_LINE, *_YEAR))
        except InputError as error:
            errors.append(error)
    raise next((error for error in errors if "lacks" not in str(error)), errors[0])


def _parse_json(text: str) -> Any:
    """The value, or the error."""
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        return error
    except (RecursionError, ValueError):
        return json.JSONDecodeError("nested too deeply, or holding too long a number", text, 0)


def _read(path: Path) -> str:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text: str = file.read(MAX_CHARACTERS + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file: {error}.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8; a gzipped file's name must end in .gz.") from error
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path}: the file is over the limit of {MAX_CHARACTERS:,} characters.")
    return text
