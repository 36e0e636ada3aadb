"""Dividing questions into three sets that share no question: to train on, to tune on, and to play."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer

from tipbench.core.errors import InputError
from tipbench.core.seeding import rng_for
from tipbench.envs.quizbowl.merging import merge_answers
from tipbench.envs.quizbowl.questions import Question
from tipbench.envs.quizbowl.words import answer_key, text_tokens

TUNING_SHARE, MIN_TUNING, MAX_TUNING = 0.1, 30, 500
# Two questions are near-duplicates when they share this many phrases, and this share of the shorter one's.
PHRASE_WORDS, MIN_SHARED_PHRASES, MIN_SHARED_SHARE = 5, 8, 0.25
STOCK_PHRASE_USES = 20  # a phrase in more questions than this, like "for 10 points name this", shows no copying


@dataclass(frozen=True)
class Split:
    train: list[Question]
    tune: list[Question]
    test: list[Question]
    counts: dict[str, int]  # what was left out, and why


def split_questions(
    train: list[Question],
    test: list[Question],
    *,
    tune: list[Question] | None = None,
    test_year: int | None = None,
    min_questions: int = 1,
    known_answers_only: bool = False,
    sample: int | None = None,
    seed: int = 0,
) -> Split:
    """Without `tune`, a tenth of `train` is held out for it, up to 500 questions.

    The forms of one answer are first merged under one name.
    `sample` keeps that many test questions, drawn at random, and leaves the other two sets as they would have been.
    """
    merged = iter(merge_answers([*train, *test, *(tune or ())]))
    train, test, tune = [next(merged) for _ in train], [next(merged) for _ in test], tune and list(merged)
    if test_year is not None:
        train = [question for question in train if question.year is not None and question.year < test_year]
        test = [question for question in test if question.year == test_year]
        if not (train and test):
            raise InputError(f"--test-year needs training questions with a year before {test_year}, and tests of it.")
    uses = Counter(answer_key(question.answer) for question in train)
    common = [question for question in train if uses[answer_key(question.answer)] >= min_questions]
    counts = {"rare_answer": len(train) - len(common)}
    if not common:
        raise InputError(f"No answer has {min_questions} training questions. Lower --min-questions.")

    if known_answers_only:
        test = [question for question in test if uses[answer_key(question.answer)] >= min_questions]
        if not test:
            raise InputError("No test question has an answer that is among the training questions' answers.")
    train = _without_near_duplicates(common, test)
    if tune is None:
        train, tune = _hold_out(train, seed)
        held_out = len(tune)
    else:
        tune, held_out = _without_near_duplicates(tune, test), 0
    train = _without_near_duplicates(train, tune)
    counts["near_duplicate"] = len(common) - held_out - len(train)

    if sample is not None:
        test = [test[number] for number in sorted(rng_for("test questions", seed).permutation(len(test))[:sample])]
    known = {answer_key(question.answer) for question in train}
    if len(known) < 2:
        raise InputError(
            f"A guesser needs training questions for two answers or more, and has {len(known)} once "
            f"{counts['near_duplicate']:,} near-duplicates of test and tuning questions are left out."
        )
    counts["unknown_answer"] = sum(answer_key(question.answer) not in known for question in test)
    return Split(train, tune, test, counts)


def near_duplicates(texts: list[str], references: list[str]) -> np.ndarray:
    """Which of `texts` repeat one of `references`, whole or in large part."""
    plain = [" ".join(text_tokens(text)) for text in (*texts, *references)]
    phrases = HashingVectorizer(
        tokenizer=str.split,
        token_pattern=None,
        ngram_range=(PHRASE_WORDS, PHRASE_WORDS),
        n_features=2**31 - 1,
        binary=True,
        norm=None,
        dtype=np.float32,
    ).transform(plain)
    sizes = np.diff(phrases.indptr)
    _, columns, uses = np.unique(phrases.indices, return_inverse=True, return_counts=True)
    distinctive = (uses <= STOCK_PHRASE_USES)[columns].astype(np.float32)
    phrases = type(phrases)((distinctive, columns, phrases.indptr), shape=(len(plain), len(uses) + 1))
    phrases.eliminate_zeros()
    shared = (phrases[: len(texts)] @ phrases[len(texts) :].T).tocoo()
    shorter = np.minimum(sizes[shared.row], sizes[len(texts) + shared.col])
    exact = set(plain[len(texts) :])
    found = np.array([text in exact for text in plain[: len(texts)]], dtype=bool)
    found[shared.row[shared.data >= np.maximum(MIN_SHARED_PHRASES, MIN_SHARED_SHARE * shorter)]] = True
    return found


def _without_near_duplicates(questions: list[Question], references: list[Question]) -> list[Question]:
    if not (questions and references):
        return questions
    repeats = near_duplicates([question.text for question in questions], [other.text for other in references])
    return [question for question, repeat in zip(questions, repeats, strict=True) if not repeat]


def _hold_out(questions: list[Question], seed: int) -> tuple[list[Question], list[Question]]:
    """Every answer keeps a training question. None is held out if too few could be: tuning would follow luck."""
    left = Counter(answer_key(question.answer) for question in questions)
    wanted = min(MAX_TUNING, int(TUNING_SHARE * len(questions)))
    held: set[int] = set()
    for number in rng_for("tuning questions", seed).permutation(len(questions)).tolist():
        if len(held) == wanted:
            break
        key = answer_key(questions[number].answer)
        if left[key] > 1:
            left[key] -= 1
            held.add(number)
    if len(held) < MIN_TUNING:
        return questions, []
    train = [question for number, question in enumerate(questions) if number not in held]
    return train, [questions[number] for number in sorted(held)]
