"""The TF-IDF guesser: each answer is one document, and the guess is the document nearest by cosine."""

import itertools
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.preprocessing import normalize

from tipbench.agents.guessers.explanations import CosineIndex
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.words import tokens

_BATCH = 2000  # questions turned into terms at a time, to bound memory


class TfidfGuesser:
    """Terms are tokens and adjacent pairs of them. A term counts once in a question.

    `ignore_stop_words` helps with a few hundred questions, too few to show by their counts that "the" means nothing.
    Terms are numbered with array arithmetic, as a dictionary of millions of pairs would take gigabytes.
    """

    def __init__(self, pair_weight: float = 0.5, ignore_stop_words: bool = False) -> None:
        if not (isinstance(pair_weight, int | float) and 0 <= pair_weight <= 100):
            raise InputError(f"pair_weight must be a number from 0 to 100, not {pair_weight!r}.")
        self.pair_weight, self._ignored = pair_weight, ENGLISH_STOP_WORDS if ignore_stop_words else frozenset()

    def fit(self, texts: list[str], answers: np.ndarray) -> Self:
        vocabulary = sorted(
            {token for text in texts for word in text.split() for token in tokens(word)} - self._ignored
        )
        if not vocabulary:
            raise InputError("The training questions hold no words.")
        self._token_ids = {token: number for number, token in enumerate(vocabulary)}
        batches = [texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]
        codes = np.sort(np.concatenate([self._occurrences(batch)[0] for batch in batches]))
        self._codes = codes[np.diff(codes, prepend=-1) > 0]
        self._weights = np.ones(len(self._codes), dtype=np.float32)  # until the documents below give the real ones

        questions_of = sparse.csr_matrix((np.ones(len(texts), dtype=np.float32), (answers, np.arange(len(texts)))))
        documents = questions_of @ sparse.vstack([self.represent(batch) for batch in batches], format="csr")
        rarity = np.log((1 + documents.shape[0]) / np.bincount(documents.indices))
        self._weights = (rarity * np.where(self._codes < len(vocabulary), 1, self.pair_weight)).astype(np.float32)
        documents.data = (1 + np.log(documents.data)) * self._weights[documents.indices]
        documents.sort_indices()
        self._documents = normalize(documents, copy=False)
        self._index = CosineIndex(self._documents)
        return self

    def score(self, texts: list[str]) -> np.ndarray:
        return self._index.cosines(self.represent(texts))

    def represent(self, texts: list[str]) -> sparse.csr_matrix:
        terms, rows, _ = self._known_terms(texts)
        vectors = sparse.csr_matrix((np.ones(len(terms)), (rows, terms)), shape=(len(texts), len(self._codes)))
        vectors.data = self._weights[vectors.indices]
        return vectors

    def attribute(self, texts: list[str], guesses: np.ndarray) -> list[np.ndarray]:
        """Each term's part of the dot product with the guess's document, shared equally among the words it is in."""
        terms, rows, words = self._known_terms(texts)
        ends = np.cumsum([len(text.split()) for text in texts])
        attribution = np.zeros(ends[-1])
        if len(terms):
            _, group, repeats = np.unique(rows * len(self._codes) + terms, return_inverse=True, return_counts=True)
            in_document = np.asarray(self._documents[guesses[rows], terms]).ravel()
            for first_or_last in words:
                np.add.at(attribution, first_or_last, self._weights[terms] * in_document / repeats[group] / 2)
        return np.split(attribution, ends[:-1])

    def _known_terms(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `_occurrences`, for the terms seen in training, with each one's column in place of its code."""
        codes, rows, words = self._occurrences(texts)
        terms = np.minimum(np.searchsorted(self._codes, codes), len(self._codes) - 1)
        known = self._codes[terms] == codes
        return terms[known], rows[known], words[:, known]

    def _occurrences(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each use of a term: its code, its text, and its first and last word (2, uses), counting across texts."""
        split = [text.split() for text in texts]
        parts = list(map(tokens, itertools.chain.from_iterable(split)))
        ids = np.fromiter(map(self._token_ids.get, itertools.chain.from_iterable(parts), itertools.repeat(-1)), int)
        words = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        rows = np.repeat(np.arange(len(texts)), list(map(len, split)))[words]
        single = np.flatnonzero(ids >= 0)
        pair = np.flatnonzero((ids[:-1] >= 0) & (ids[1:] >= 0) & (rows[:-1] == rows[1:]))
        codes = np.concatenate([ids[single], (ids[pair] + 1) * len(self._token_ids) + ids[pair + 1]])
        first, last = np.concatenate([single, pair]), np.concatenate([single, pair + 1])
        return codes, rows[first], np.stack([words[first], words[last]])
