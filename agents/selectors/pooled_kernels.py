"""`pooled`'s loops over rows. A player's `sums` are of their own terms times [own terms, shared terms, reward]."""

import numpy as np

from tipbench.core.jit import kernel, summing_kernel


@kernel
def standardise(values: np.ndarray, moments: np.ndarray, rows: float, learn: bool) -> np.ndarray:
    """Clipped z-scores. `moments` holds the running means and sums of squares, and `rows` counts these if `learn`."""
    scores = np.zeros(values.shape)
    for column in range(values.shape[1]):
        mean, squares = moments[0, column], moments[1, column]
        for row in range(len(values) if learn else 0):
            offset = values[row, column] - mean
            mean += offset / (rows - len(values) + row + 1)
            squares += offset * (values[row, column] - mean)
        moments[0, column], moments[1, column] = mean, squares
        sd = np.sqrt(max(squares, 0.0) / max(rows, 1.0))
        for row in range(len(values) if sd > 1e-12 * abs(mean) else 0):
            scores[row, column] = min(max((values[row, column] - mean) / sd, -4.0), 4.0)
    return scores


@summing_kernel
def own_weights(
    sums: np.ndarray,
    precision: np.ndarray,
    players: np.ndarray,
    shared: np.ndarray,
    normals: np.ndarray,
    draws: np.ndarray,
) -> np.ndarray:
    """(n, k, own): each player's weights in their k `draws`, which are rows of `shared` and of `normals`."""
    size = len(precision)
    weights, covariance = np.zeros((len(players), draws.shape[1], size)), np.empty((size, size))
    root, left = np.zeros((size, size)), np.empty(size)
    for row in range(len(players)):
        own = sums[players[row]]
        for i in range(size):
            for j in range(size):
                covariance[i, j] = own[i, j] + precision[i, j]
        _invert(covariance)
        _cholesky(covariance, root)
        for place in range(draws.shape[1]):
            draw = draws[row, place]
            for i in range(size):
                total = 0.0
                for j in range(shared.shape[1]):
                    total += own[i, size + j] * shared[draw, j]
                left[i] = own[i, -1] - total
            for i in range(size):
                for j in range(size):
                    weights[row, place, i] += covariance[i, j] * left[j] + root[i, j] * normals[draw, j]
    return weights


@summing_kernel
def add_to_players(sums: np.ndarray, players: np.ndarray, own: np.ndarray, terms: np.ndarray) -> None:
    for row in range(len(players)):
        player = sums[players[row]]
        for i in range(own.shape[1]):
            for j in range(terms.shape[1]):
                player[i, j] += own[row, i] * terms[row, j]


@kernel
def first_alike(contexts: np.ndarray) -> np.ndarray:
    """For each row, the first of which at least half of the features are exactly equal."""
    first = np.zeros(len(contexts), np.int64)
    for row in range(len(contexts)):
        for other in range(row + 1):
            equal = 0
            for column in range(contexts.shape[1]):
                equal += contexts[row, column] == contexts[other, column]
            if 2 * equal >= contexts.shape[1]:
                first[row] = other
                break
    return first


@kernel
def _invert(matrix: np.ndarray) -> None:
    """In place, by Gauss and Jordan. It is positive definite, and so needs no pivoting."""
    for k in range(len(matrix)):
        pivot, matrix[k, k] = matrix[k, k], 1.0
        for j in range(len(matrix)):
            matrix[k, j] /= pivot
        for i in range(len(matrix)):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(len(matrix)):
                    matrix[i, j] -= factor * matrix[k, j]


@kernel
def _cholesky(matrix: np.ndarray, root: np.ndarray) -> None:
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= root[i, k] * root[j, k]
            root[i, j] = np.sqrt(max(rest, 1e-300)) if i == j else rest / root[j, j]
