"""Running a guesser over questions, four words at a time, to make a bank."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize, scale

from tipbench.agents.guessers.calibration import N_CANDIDATES, BestAnswers, Calibration, tune_threshold
from tipbench.agents.guessers.explanations import (
    MAX_HIGHLIGHTS,
    CosineIndex,
    highlight_mass,
    highlighted_words,
    share_and_longest_run,
    top,
)
from tipbench.agents.guessers.protocol import FittedGuesser, Guesser, Track, untracked
from tipbench.agents.guessers.splits import Split
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.bank import (
    EMBEDDING_SIZE,
    N_EVIDENCE,
    N_GUESSES,
    WORDS_PER_UPDATE,
    Bank,
    assemble_bank,
    autopilot_margin,
    count_updates,
    update_rows,
    words_read_by_update,
)
from tipbench.envs.quizbowl.judge import stems
from tipbench.envs.quizbowl.merging import ruling_on
from tipbench.envs.quizbowl.questions import Question
from tipbench.envs.quizbowl.scoring import expected_wins
from tipbench.envs.quizbowl.words import answer_key, matching_words

MAX_TEST_QUESTIONS = 20_000
UNTUNED_THRESHOLD = 0.5
_BATCH = 1000


def build_bank(
    split: Split,
    guesser: Guesser,
    *,
    name: str = "",
    settings: dict[str, Any] | None = None,
    keep_text: bool = True,
    seed: int = 0,
    track: Track = untracked,
) -> Bank:
    """Train on `split.train`, tune confidence and autopilot on `split.tune`, and record the play of `split.test`.

    `name` and `settings` are only noted in the bank.
    """
    if len(split.test) > MAX_TEST_QUESTIONS:
        raise InputError(f"There are {len(split.test):,} test questions, and a bank holds {MAX_TEST_QUESTIONS:,}.")
    name = name or type(guesser).__name__
    reader = _Reader(split.train, guesser, name, seed, track)
    test = _joined([reader.explain(question) for question in track(split.test, "Playing")])
    if split.tune:
        tuning = _joined([reader.guess(question) for question in track(split.tune, "Tuning autopilot")])
        calibration, threshold = _tune(_candidates(tuning), _lengths(split.tune))
    else:
        calibration, threshold = Calibration.untuned(_candidates(test)), UNTUNED_THRESHOLD

    shown, nearest = np.unique(np.append(test["nearest"], -1), return_inverse=True)  # -1, for no evidence, sorts first
    unknown = {key: q.answer for q in split.test if (key := answer_key(q.answer)) not in reader.numbers}
    names = reader.names + sorted(unknown.values())
    rows = test | {
        "n_words": _lengths(split.test),
        "embedding": _embedding(reader.represent(split.test)),
        "confidence": calibration.confidence(_candidates(test))[:, :N_GUESSES],
        "correct": _judged(split.test, test["answers"][:, :N_GUESSES], names),
        "guesses": test["answers"][:, :N_GUESSES].astype(np.int32),
        "nearest": (nearest[:-1] - 1).reshape(-1, N_EVIDENCE).astype(np.int32),
        "highlights": test["highlights"][:, : (test["highlights"] >= 0).sum(axis=1).max()],
    }
    about = {"guesser": name, "settings": settings or {}, "seed": seed, "answers": len(reader.names)}
    about |= {"training_questions": len(split.train), "tuning_questions": len(split.tune), **split.counts}
    return assemble_bank(rows, threshold, about, reader.text(split.test, shown[1:], names) if keep_text else None)


def prefixes(question: Question) -> list[str]:
    """What has been read at each update."""
    words = question.text.split()
    return [" ".join(words[: start + WORDS_PER_UPDATE]) for start in range(0, len(words), WORDS_PER_UPDATE)]


class _Reader:
    """A trained guesser with its training questions. For a question, it gives named arrays with a row an update."""

    def __init__(self, train: list[Question], guesser: Guesser, name: str, seed: int, track: Track) -> None:
        self.train = train
        self.labels, keys = pd.factorize(np.array([answer_key(question.answer) for question in train], dtype=object))
        self.numbers = {key: number for number, key in enumerate(keys)}
        self.names = [train[first].answer for first in np.unique(self.labels, return_index=True)[1]]
        self.guesser = FittedGuesser(guesser, name, [question.text for question in train], self.labels, seed, track)
        self.evidence = CosineIndex(self.represent(train))

    def represent(self, questions: list[Question]) -> Any:
        texts = [question.text for question in questions]
        batches = [self.guesser.represent(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)]
        return sparse.vstack(batches, format="csr") if sparse.issparse(batches[0]) else np.concatenate(batches)

    def guess(self, question: Question) -> dict[str, np.ndarray]:
        answers, scores = top(self.guesser.score(prefixes(question)), N_CANDIDATES)
        return {
            "answers": answers,
            "scores": scores,
            "correct": answers == self.numbers.get(answer_key(question.answer), len(self.names)),
            "words_read": words_read_by_update(_lengths([question]))[0],
        }

    def explain(self, question: Question) -> dict[str, np.ndarray]:
        rows, read = self.guess(question), prefixes(question)
        guesses = rows["answers"][:, :N_GUESSES]
        nearest, similarity = top(self.evidence.cosines(self.guesser.represent(read)), N_EVIDENCE)
        columns = defaultdict(list)
        for text, attribution, near in zip(read, self.guesser.attribute(read, guesses[:, 0]), nearest, strict=True):
            for name, value in self._highlight(text.split(), attribution, near).items():
                columns[name].append(value)
        return (
            rows
            | {name: np.array(values) for name, values in columns.items()}
            | {
                "guess_ids": pd.factorize(guesses.ravel())[0].reshape(guesses.shape),
                "nearest": nearest,
                "evidence_similarity": similarity,
                "evidence_agrees": (nearest >= 0) & (self.labels[nearest] == guesses[:, :1]),
            }
        )

    def text(self, test: list[Question], shown: np.ndarray, names: list[str]) -> dict[str, Any]:
        rulings = [ruling_on(question) for question in test]
        return {
            "questions": [question.text for question in test],
            "truths": [question.answer for question in test],
            **{part: [getattr(ruling, part) for ruling in rulings] for part in ("accepted", "forms", "refused")},
            "answers": names,
            "evidence": [self.train[number].text for number in shown],
            "evidence_answers": [self.names[self.labels[number]] for number in shown],
        }

    def _highlight(self, words: list[str], attribution: np.ndarray, nearest: np.ndarray) -> dict[str, Any]:
        chosen = highlighted_words(attribution).tolist()
        sought = [words[number] for number in chosen]
        in_question = share_and_longest_run([[number in chosen for number in range(len(words))]])
        in_evidence = share_and_longest_run(
            [matching_words(self.train[number].text.split(), sought) for number in nearest if number >= 0]
        )
        return {
            "highlights": np.array(chosen + [-1] * (MAX_HIGHLIGHTS - len(chosen)), dtype=np.int16),
            "highlight_mass": highlight_mass(attribution),
            "question_highlight_share": in_question[0],
            "question_highlight_run": in_question[1],
            "evidence_highlight_share": in_evidence[0],
            "evidence_highlight_run": in_evidence[1],
        }


def _judged(questions: list[Question], guesses: np.ndarray, names: list[str]) -> np.ndarray:
    """Which guesses are right, by the judge that people get. `guesses` has a row for each update of each question."""
    known, marks = set(map(stems, names)), []
    for question, its in zip(
        questions, np.split(guesses, count_updates(_lengths(questions)).cumsum()[:-1]), strict=True
    ):
        ruling = ruling_on(question)
        marks.append(np.isin(its, [guess for guess in np.unique(its[its >= 0]) if ruling.allows(names[guess], known)]))
    return np.concatenate(marks)


def _tune(candidates: BestAnswers, n_words: np.ndarray) -> tuple[Calibration, float]:
    calibration = Calibration.fit(candidates)
    index = update_rows(n_words)
    margins = autopilot_margin(calibration.confidence(candidates)[:, :N_GUESSES])[index]
    wins = expected_wins(candidates.correct[:, 0][index], candidates.words_read[index] / n_words[:, None])
    return calibration, tune_threshold(margins, wins, count_updates(n_words))


def _embedding(vectors: Any) -> np.ndarray:
    """The leading principal components, each with unit variance. Too few questions leave the last ones 0."""
    if sparse.issparse(vectors) and vectors.nnz:
        vectors = vectors[:, np.unique(vectors.indices)]
    embedding = np.zeros((vectors.shape[0], EMBEDDING_SIZE))
    size, vectors = min(EMBEDDING_SIZE, min(vectors.shape) - 1), normalize(vectors.astype(float))
    if size > 0 and abs(vectors[1:] - vectors[:-1]).max() > 0:
        components = PCA(size, svd_solver="arpack", random_state=0).fit_transform(vectors)
        embedding[:, :size] = scale(components) * (components.std(axis=0) > 1e-6)
    return embedding


def _candidates(rows: dict[str, np.ndarray]) -> BestAnswers:
    return BestAnswers(rows["answers"], rows["scores"], rows["correct"], rows["words_read"])


def _joined(parts: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _lengths(questions: list[Question]) -> np.ndarray:
    return np.array([len(question.text.split()) for question in questions])
