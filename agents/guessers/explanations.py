"""A guesser's explanations: the nearest stored vectors, for evidence, and the words to highlight."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from tipbench.envs.quizbowl.bank import HIGHLIGHT_COUNTS

HIGHLIGHT_THRESHOLD = 0.15
MAX_HIGHLIGHTS = int(HIGHLIGHT_THRESHOLD**-2)  # no more entries of a unit vector can pass the threshold


class CosineIndex:
    def __init__(self, vectors: Any) -> None:
        by_feature = normalize(vectors).T
        self._by_feature = by_feature.tocsr() if sparse.issparse(vectors) else by_feature

    def cosines(self, queries: Any) -> np.ndarray:
        """(queries, stored vectors). Fastest for sparse queries that share features, as one question's prefixes do."""
        queries = normalize(queries)
        if not sparse.issparse(queries):
            return queries @ self._by_feature
        features, columns = np.unique(queries.indices, return_inverse=True)
        dense = sparse.csr_matrix((queries.data, columns, queries.indptr), (queries.shape[0], len(features))).toarray()
        return (self._by_feature[features].T @ dense.T).T


def top(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `count` largest: their columns and their values, best first. Short rows end in -1 and 0."""
    kept = min(count, values.shape[1])
    columns = np.sort(np.argpartition(-np.ascontiguousarray(values), kept - 1, axis=1)[:, :kept], axis=1)
    columns = np.take_along_axis(columns, np.argsort(-np.take_along_axis(values, columns, 1), kind="stable"), 1)
    padding = ((0, 0), (0, count - kept))
    return np.pad(columns, padding, constant_values=-1), np.pad(np.take_along_axis(values, columns, 1), padding)


def highlighted_words(attribution: np.ndarray) -> np.ndarray:
    """The numbers of the words above the threshold, strongest first, once support is scaled to unit length."""
    support = np.maximum(attribution, 0, dtype=float)
    strongest = np.argsort(-support, kind="stable")
    return strongest[support[strongest] > HIGHLIGHT_THRESHOLD * np.linalg.norm(support)]


def highlight_mass(attribution: np.ndarray) -> np.ndarray:
    """The share of all support that the strongest 1, 3, 5 and 10 words hold."""
    held = np.cumsum(np.sort(np.maximum(attribution, 0))[::-1])
    return held[np.minimum(HIGHLIGHT_COUNTS, len(held)) - 1] / (held[-1] or 1)


def share_and_longest_run(passages: list[list[bool]]) -> tuple[float, int]:
    """Of the highlighted words in some passages. A run ends with its passage."""
    return sum(map(sum, passages)) / sum(map(len, passages)), max(map(_longest_run, passages))


def _longest_run(marks: Iterable[bool]) -> int:
    return max((len(list(run)) for marked, run in itertools.groupby(marks) if marked), default=0)
