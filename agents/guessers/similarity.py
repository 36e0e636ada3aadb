"""Finding the stored vectors nearest to a question's prefixes."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize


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
