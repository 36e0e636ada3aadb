"""Reading questions from QANTA's JSON, JSON Lines or CSV, gzipped or not."""

import gzip
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tipbench.core.errors import InputError
from tipbench.core.tables import fold, parse_table
from tipbench.envs.quizbowl.bank import MAX_WORDS
from tipbench.envs.quizbowl.words import main_answer

MAX_CHARACTERS = 2**29
MAX_ANSWER_CHARACTERS = 2000
_POWER_MARK = re.compile(r"\(\*\)|\[\*\]|\(\+\)")  # for the moderator's eyes, and not read out


@dataclass(frozen=True)
class Question:
    text: str
    answer: str
    answer_line: str = ""  # as the writer gave it, with what else to accept
    year: int | None = None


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
    """Each record needs `text`, and `page` or `answer`. One that can't be used is skipped, with its cause kept."""
    questions, skipped = [], defaultdict(list)
    for place, record in _records(Path(path)):
        question = _question(record)
        if isinstance(question, Question):
            questions.append(question)
        else:
            skipped[question].append(place)
    file = QuestionFile(str(path), questions, dict(skipped))
    if not questions:
        needs = f"{path}: no usable questions. Each needs text, and page or answer."
        raise InputError("\n".join([needs, *file.explain_skipped()]))
    return file


def _question(record: object) -> Question | str:
    """The record's question, or why it has none."""
    if isinstance(record, json.JSONDecodeError):
        return "invalid JSON"
    if not isinstance(record, dict):
        return "something other than an object"
    cells = {fold(key): _cell(value) for key, value in record.items() if key.strip().lower() in _KEYS}
    words = _POWER_MARK.sub(" ", cells.get("text", "")).split()
    page, line, year = (cells.get(key, "") for key in ("page", "answer", "year"))
    if not words:
        return "no text"
    if len(words) > MAX_WORDS:
        return f"more than {MAX_WORDS:,} words"
    if len(page) + len(line) > MAX_ANSWER_CHARACTERS:
        return f"an answer of more than {MAX_ANSWER_CHARACTERS:,} characters"
    answer = " ".join(page.replace("_", " ").split()) or main_answer(line)
    if not answer:
        return "no page or answer"
    return Question(" ".join(words), answer, line, int(year[:4]) if re.fullmatch(r"\d{4}(\.0*)?", year) else None)


_KEYS = ("text", "page", "answer", "year")


def _cell(value: object) -> str:
    is_number = type(value) in (int, float) and value == value  # pandas writes a missing value as NaN
    return str(value).strip() if isinstance(value, str) or is_number else ""


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    """Each record, with its place in the file."""
    text = _read(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".csv", ".tsv") or not (suffix.startswith(".json") or re.match(r"\s*[\[{]", text)):
        rows = parse_table(text, str(path), _KEYS[:1], _KEYS[1:]).rows
        yield from zip((f"line {line}" for line in rows.index), rows.to_dict("records"), strict=True)
        return
    whole = _parse_json(text)
    if isinstance(whole, json.JSONDecodeError):
        lines = [(number, line) for number, line in enumerate(text.split("\n"), start=1) if line.strip()]
        if not any(isinstance(_parse_json(line), dict) for _, line in lines[: 1 if suffix == ".json" else 2]) or (
            text.lstrip().startswith("[")
        ):
            raise InputError(f"{path}, line {whole.lineno}, column {whole.colno}: not valid JSON: {whole.msg}.")
        yield from ((f"line {number}", _parse_json(line)) for number, line in lines)
        return
    records = whole.get("questions", [whole]) if isinstance(whole, dict) else whole
    if not isinstance(records, list):
        raise InputError(f'{path}: the JSON must be a list of questions, or an object with one under "questions".')
    yield from ((f"record {number}", record) for number, record in enumerate(records, start=1))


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
