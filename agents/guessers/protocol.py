"""What a guesser must do, and stand-ins for the parts that it may leave out."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from tipbench.agents.guessers.tfidf import TfidfGuesser
from tipbench.core.errors import InputError, with_method
from tipbench.core.labelled import by_label

# Wraps a loop to show its progress: track(items, description).
Track = Callable[[Sequence[Any], str], Iterable[Any]]


def untracked(items: Sequence[Any], description: str) -> Iterable[Any]:
    return items


class Guesser(Protocol):
    """Two more methods are optional.

    `represent(texts)` gives a dense or sparse vector for each text, for evidence and the embedding. The default is
    TF-IDF. `attribute(texts, guesses)` gives, for each text, how much each word of `text.split()` supports that guess.
    The default leaves out each word in turn.
    """

    def fit(self, texts: list[str], answers: np.ndarray) -> object:
        """Learn from questions and their answers, numbered from 0. It gets `seed` and `track` too if it names them."""

    def score(self, texts: list[str]) -> np.ndarray:
        """(texts, answers), higher for a likelier answer, on any scale."""


class FittedGuesser:
    """Trains a guesser, checks all that it returns, and fills in what it lacks."""

    def __init__(
        self, guesser: Any, name: str, texts: list[str], answers: np.ndarray, seed: int = 0, track: Track = untracked
    ) -> None:
        self.guesser, self.name, self.n_answers = guesser, name, int(answers.max()) + 1
        for method in ("fit(texts, answers)", "score(texts)"):
            with_method(guesser, f"The guesser {name!r}", method)
        named = inspect.signature(guesser.fit).parameters
        extras = {key: value for key, value in {"seed": seed, "track": track}.items() if key in named}
        guesser.fit(list(texts), answers.copy(), **extras)
        self._representer = guesser if hasattr(guesser, "represent") else TfidfGuesser().fit(texts, answers)

    def score(self, texts: list[str]) -> np.ndarray:
        scores = by_label(self.guesser.score(list(texts)), f"The guesser {self.name!r}", texts, self.n_answers)
        return self._checked("score", scores, (len(texts), self.n_answers))

    def represent(self, texts: list[str]) -> Any:
        vectors = by_label(self._representer.represent(list(texts)), f"The guesser {self.name!r}", texts)
        if sparse.issparse(vectors) and vectors.shape[0] == len(texts):
            vectors = sparse.csr_matrix(vectors, dtype=np.float32)
            self._checked("represent", vectors.data, vectors.data.shape)
            return vectors
        return self._checked("represent", vectors, (len(texts), np.shape(vectors)[-1] if np.ndim(vectors) else 1))

    def attribute(self, texts: list[str], guesses: np.ndarray) -> list[np.ndarray]:
        if not hasattr(self.guesser, "attribute"):
            return [self._leave_one_out(text.split(), guess) for text, guess in zip(texts, guesses, strict=True)]
        rows = list(by_label(self.guesser.attribute(list(texts), guesses.copy()), f"The guesser {self.name!r}", texts))
        if len(rows) != len(texts):
            raise InputError(f"The guesser {self.name!r}: attribute gave {len(rows)} rows for {len(texts)} texts.")
        return [self._checked("attribute", row, (len(text.split()),)) for row, text in zip(rows, texts, strict=True)]

    def _leave_one_out(self, words: list[str], guess: int) -> np.ndarray:
        shortened = [" ".join(words[:gap] + words[gap + 1 :]) for gap in range(len(words))]
        scores = self.score([" ".join(words), *shortened])[:, guess]
        return scores[0] - scores[1:]

    def _checked(self, method: str, values: Any, shape: tuple[int, ...]) -> np.ndarray:
        try:
            array = np.asarray(values.toarray() if sparse.issparse(values) else values, dtype=np.float32)
        except (TypeError, ValueError) as error:
            raise InputError(f"The guesser {self.name!r}: {method} must give an array of numbers: {error}") from error
        if array.shape != shape:
            raise InputError(f"The guesser {self.name!r}: {method} gave shape {array.shape}, and {shape} is needed.")
        if not np.isfinite(array).all():
            raise InputError(f"The guesser {self.name!r}: {method} gave a number that isn't finite.")
        return array
