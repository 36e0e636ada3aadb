"""A bank: what a guesser made of a set of questions, at each of its updates. docs/quizbowl.md gives the format."""

import functools
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.core.errors import InputError, unknown_name
from tipbench.core.files import replacing
from tipbench.core.formats import Format
from tipbench.core.frozen import frozen, shared_cache
from tipbench.envs.quizbowl.judge import Ruling, stems
from tipbench.envs.quizbowl.scoring import expected_wins, points

FORMAT = Format("a bank from `tipbench bank build`", version=2, key="version")  # 2 adds forms and refusals
SHIPPED_BANKS = ("tfidf", "bert", "demo")
SHIPPED_FOLDER = Path(__file__).parent / "banks"
WORDS_PER_UPDATE, N_GUESSES, N_EVIDENCE, EMBEDDING_SIZE = 4, 5, 4, 8
HIGHLIGHT_COUNTS = (1, 3, 5, 10)
MAX_WORDS = 1000

# What a bank holds for each update: the type in the file, and the shape.
UPDATE_FIELDS: dict[str, tuple[type, tuple[int, ...]]] = {
    "confidence": (np.float16, (N_GUESSES,)),
    "guess_ids": (np.int16, (N_GUESSES,)),
    "correct": (np.bool_, (N_GUESSES,)),
    "question_highlight_share": (np.float16, ()),
    "question_highlight_run": (np.int16, ()),
    "evidence_highlight_share": (np.float16, ()),
    "evidence_highlight_run": (np.int16, ()),
    "highlight_mass": (np.float16, (len(HIGHLIGHT_COUNTS),)),
    "evidence_similarity": (np.float16, (N_EVIDENCE,)),
    "evidence_agrees": (np.bool_, (N_EVIDENCE,)),
}
TEXT_UPDATE_FIELDS = ("guesses", "nearest", "highlights")
QUARTERS = (0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True, eq=False, repr=False)
class BankText:
    """The words behind a bank's numbers. A bank built on the user's machine keeps them."""

    questions: list[str]
    truths: list[str]  # each question's answer
    accepted: list[list[str]]  # for each question, the keys of the answers that count as right
    answers: list[str]  # all that the guesser knows, then any others in the bank: a list for completion
    evidence: list[str]  # the training questions that appear as evidence
    evidence_answers: list[str]
    guesses: np.ndarray  # (questions, updates, 5) into `answers`; -1 where the guesser knows fewer than five
    nearest: np.ndarray  # (questions, updates, 4) into `evidence`; -1 likewise
    highlights: np.ndarray  # (questions, updates, any) word numbers, the most important first, then -1
    forms: Sequence[list[str]] = ()  # for each question, as the judge takes them
    refused: Sequence[list[str]] = ()

    def words(self, question: int) -> list[str]:
        return self.questions[question].split()

    def answer(self, question: int) -> str:
        return self.truths[question]

    def judge(self, question: int, typed: str) -> bool:
        """Whether `typed` is right, by the judge that marked the guesser's own guesses."""
        more = (self.forms[question], self.refused[question]) if self.forms else ()
        return Ruling(self.accepted[question], *more).allows(typed, self._known)

    @functools.cached_property
    def _known(self) -> set[tuple[str, ...]]:
        return set(map(stems, self.answers))


@dataclass(frozen=True, eq=False, repr=False)
class Bank:
    """Arrays are read-only, and (questions, updates, ...) unless noted. A short question repeats its last update."""

    n_words: np.ndarray  # (questions,)
    embedding: np.ndarray  # (questions, 8)
    confidence: np.ndarray  # of the top five guesses, best first
    guess_ids: np.ndarray  # numbered within a question, in order of first appearance
    correct: np.ndarray
    question_highlight_share: np.ndarray
    question_highlight_run: np.ndarray
    evidence_highlight_share: np.ndarray
    evidence_highlight_run: np.ndarray
    highlight_mass: np.ndarray  # the share of attribution in the top HIGHLIGHT_COUNTS words
    evidence_similarity: np.ndarray  # of the four nearest training questions, nearest first
    evidence_agrees: np.ndarray  # whether each of those has the top guess as its answer
    threshold: float
    about: dict[str, Any]
    text: BankText | None = None

    def __len__(self) -> int:
        return len(self.n_words)

    def __repr__(self) -> str:
        return f"<Bank of {len(self)} questions, guesser {self.about.get('guesser')}>"

    def __deepcopy__(self, memo: object) -> "Bank":
        return self  # Gymnasium copies an environment's arguments, and a bank never changes

    @functools.cached_property
    def n_updates(self) -> np.ndarray:
        return frozen(count_updates(self.n_words))

    @functools.cached_property
    def words_read(self) -> np.ndarray:
        return frozen(words_read_by_update(self.n_words))

    @functools.cached_property
    def position(self) -> np.ndarray:
        return frozen(self.words_read / self.n_words[:, None])

    @functools.cached_property
    def margin(self) -> np.ndarray:
        return frozen(autopilot_margin(self.confidence))

    @functools.cached_property
    def autopilot(self) -> np.ndarray:
        return frozen(self.margin > self.threshold)

    @functools.cached_property
    def autopilot_buzz(self) -> np.ndarray:
        """(questions,): the update at which the guesser buzzes when it plays alone."""
        return frozen(first_buzz(self.autopilot, self.n_updates))

    @functools.cached_property
    def halfway(self) -> np.ndarray:
        return self.nearest_update(0.5)

    def nearest_update(self, position: float) -> np.ndarray:
        """(questions,): the update at which the share of words read is nearest `position`."""
        return frozen(np.abs(self.position - position).argmin(axis=1))

    @functools.cached_property
    def content_hash(self) -> str:
        """A hash of the numbers, which is the same with or without the text."""
        content = hashlib.sha256(repr(self.threshold).encode())
        for name in ("n_words", "embedding", *UPDATE_FIELDS):
            content.update(getattr(self, name).astype("<f4").tobytes())
        return content.hexdigest()


def count_updates(n_words: np.ndarray) -> np.ndarray:
    return -(-n_words // WORDS_PER_UPDATE)


def words_read_by_update(n_words: np.ndarray) -> np.ndarray:
    updates = np.arange(1, count_updates(n_words).max() + 1, dtype=np.int32)
    return np.minimum(WORDS_PER_UPDATE * updates, n_words[:, None])


def update_rows(n_words: np.ndarray) -> np.ndarray:
    """(questions, updates): each update's row, when all questions' updates lie end to end."""
    counts = count_updates(n_words)
    return (np.cumsum(counts) - counts)[:, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)


def assemble_bank(
    rows: Mapping[str, np.ndarray], threshold: float, about: dict[str, Any], text: dict[str, Any] | None
) -> Bank:
    """A bank from arrays with a row an update, rounded as its file would round them."""
    n_words = _widen(rows["n_words"])
    if n_words.ndim != 1 or not len(n_words) or n_words.min() < 1 or n_words.max() > MAX_WORDS:
        raise ValueError(f"n_words must list lengths from 1 to {MAX_WORDS}")
    index = update_rows(n_words)
    shapes = {name: (int(index.max()) + 1, *shape) for name, (_, shape) in UPDATE_FIELDS.items()}
    for name, shape in (shapes | {"embedding": (len(n_words), EMBEDDING_SIZE)}).items():
        if rows[name].shape != shape or not np.isfinite(rows[name]).all():
            raise ValueError(f"{name} must be finite numbers of shape {shape}")
    numbers = {name: _widen(rows[name].astype(stored)[index]) for name, (stored, _) in UPDATE_FIELDS.items()}
    embedding = _widen(rows["embedding"].astype(np.float16))
    arrays: dict[str, Any] = {name: frozen(rows[name][index]) for name in TEXT_UPDATE_FIELDS} if text else {}
    words = BankText(**text | arrays) if text else None
    return Bank(n_words, embedding, **numbers, threshold=float(threshold), about=about, text=words)


def save_bank(bank: Bank, path: Path | str) -> None:
    real = np.arange(bank.words_read.shape[1]) < bank.n_updates[:, None]
    header = FORMAT.header | {"threshold": bank.threshold, "about": bank.about}
    arrays = {name: getattr(bank, name)[real].astype(stored) for name, (stored, _) in UPDATE_FIELDS.items()}
    arrays |= {"n_words": bank.n_words, "embedding": bank.embedding.astype(np.float16)}
    if bank.text:
        strings = [field.name for field in fields(BankText) if field.name not in TEXT_UPDATE_FIELDS]
        header["text"] = {name: getattr(bank.text, name) for name in strings}
        arrays |= {name: getattr(bank.text, name)[real] for name in TEXT_UPDATE_FIELDS}
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), dtype=np.uint8)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load_bank(source: Bank | Path | str = "tfidf") -> Bank:
    """A shipped bank by name, or one from `tipbench bank build` by path."""
    if isinstance(source, Bank):
        return source
    path = SHIPPED_FOLDER / f"{source}.npz" if source in SHIPPED_BANKS else Path(source)
    if not path.is_file():
        if str(source) == path.stem:
            raise InputError(f"{unknown_name('bank', str(source), SHIPPED_BANKS)} Or give a bank file's path.")
        raise InputError(f"{source}: no such file.")
    status = path.stat()
    return _read_bank(path.resolve(), (status.st_ino, status.st_mtime_ns, status.st_size))


@shared_cache(maxsize=4)
def _read_bank(path: Path, revision: tuple[int, ...]) -> Bank:
    with FORMAT.arrays(path, header="header") as (header, arrays):
        try:
            return assemble_bank(arrays, header["threshold"], header["about"], header.get("text"))
        except ValueError as error:
            raise InputError(f"{path}: not a whole bank: {error}.") from error


def _widen(array: np.ndarray) -> np.ndarray:
    return frozen(array.astype({"f": np.float32, "b": np.bool_}.get(array.dtype.kind, np.int32)))


def autopilot_margin(confidence: np.ndarray) -> np.ndarray:
    """Autopilot buzzes above a threshold of this: first minus second, after the confidences are scaled to sum to 1."""
    return (confidence[..., 0] - confidence[..., 1]) / np.maximum(confidence.sum(axis=-1), 1e-12)


def first_buzz(says_buzz: np.ndarray, n_updates: np.ndarray) -> np.ndarray:
    """For each row of `says_buzz` (questions, updates), the first update that says so, or else the last."""
    return np.where(says_buzz.any(axis=1), says_buzz.argmax(axis=1), n_updates - 1)


def autopilot_wins(bank: Bank, curve: str = "code") -> np.ndarray:
    """(questions,): the EW of the guesser playing alone."""
    buzz = np.arange(len(bank)), bank.autopilot_buzz
    return expected_wins(bank.correct[..., 0][buzz], bank.position[buzz], curve)


def describe_bank(bank: Bank | Path | str = "tfidf") -> dict[str, Any]:
    """How a bank was built, and how well its guesser plays, as plain values.

    Among them are `accuracy_by_position`, at each quarter of the question, and `expected_wins`, of the autopilot.
    """
    bank = load_bank(bank)
    questions, right = np.arange(len(bank)), bank.correct[..., 0]
    buzz = questions, bank.autopilot_buzz
    return bank.about | {
        "questions": len(bank),
        "final_accuracy": float(right[:, -1].mean()),
        "accuracy_by_position": {str(at): float(right[questions, bank.nearest_update(at)].mean()) for at in QUARTERS},
        "threshold": bank.threshold,
        "autopilot_accuracy": float(right[buzz].mean()),
        "autopilot_position": float(bank.position[buzz].mean()),
        "autopilot_points": float(points(right[buzz]).mean()),
        "expected_wins": float(autopilot_wins(bank).mean()),
        "best_buzz_expected_wins": float(expected_wins(right, bank.position).max(axis=1).mean()),
        "has_text": bank.text is not None,
        "content_hash": bank.content_hash,
    }
