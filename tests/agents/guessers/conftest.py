from types import SimpleNamespace

import numpy as np
import pytest

from tipbench.agents.guessers.explanations import highlighted_words
from tipbench.envs.quizbowl.bank import SHIPPED_FOLDER
from tipbench.envs.quizbowl.questions import read_questions


@pytest.fixture(scope="session")
def demo():
    """The demonstration questions, as files, as questions, and as a guesser takes them."""
    files = [SHIPPED_FOLDER.parent / "demo" / f"{name}.json" for name in ("train", "test")]
    train, test = (read_questions(file).questions for file in files)
    names = list(dict.fromkeys(question.answer for question in train))
    return SimpleNamespace(
        options=["--train", files[0], "--test", files[1]],
        train=train,
        test=test,
        texts=[question.text for question in train],
        answers=np.array([names.index(question.answer) for question in train]),
        test_texts=[question.text for question in test],
        test_answers=np.array([names.index(question.answer) for question in test]),
    )


@pytest.fixture(scope="session")
def removal_losses():
    """For each text, its guess's loss of score without the highlighted words, and without as many random ones."""

    def measure(guesser, texts):
        rng, scores = np.random.default_rng(0), guesser.score(texts)
        guesses = scores.argmax(axis=1)
        highlighted = [highlighted_words(row) for row in guesser.attribute(texts, guesses)]
        random = [rng.permutation(len(t.split()))[: len(h)] for t, h in zip(texts, highlighted, strict=True)]

        def loss(removed):
            rest = [" ".join(np.delete(text.split(), gone)) for text, gone in zip(texts, removed, strict=True)]
            return (scores - guesser.score(rest))[np.arange(len(texts)), guesses]

        return loss(highlighted), loss(random)

    return measure
