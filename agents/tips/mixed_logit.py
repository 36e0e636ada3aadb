"""A conditional logit in which each player has their own weights, drawn around the cohort's: a mixed logit.

The fit is empirical Bayes with a Laplace approximation for each player. The weights and their mean take Newton steps
together, and the variances between players follow MacKay's fixed-point rule.
"""

from typing import NamedTuple

import numpy as np

from tipbench.core.jit import summing_kernel

MEAN_VARIANCE = 4.0  # the prior on each of the cohort's mean weights, around 0
USUAL_VARIANCE, LEAST_VARIANCE, MOST_VARIANCE = 0.5, 0.01, 9.0  # between players
LONGEST_STEP = 2.0
STEPS, STEPS_TO_REFIT = 8, 3
ROWS_AT_ONCE, SIDE_BY_SIDE = 256, 64


class Data(NamedTuple):
    features: np.ndarray  # float32, one row an option
    taken: np.ndarray  # bool: the choice was one of the options marked
    first: np.ndarray  # choice c has the rows `first[c] : first[c + 1]`
    player: np.ndarray  # one a choice


class LogitFit(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray  # between players, of each weight
    weights: np.ndarray  # (players, features): each player's likeliest
    mean_covariance: np.ndarray
    reliance: np.ndarray  # (players, features, features): how a player's weights move with the mean
    pull: np.ndarray  # (players, features): each player's part in the gradient for the mean

    def resampled(self, players: np.ndarray) -> np.ndarray:
        """Everyone's weights, had the cohort been these players instead: one Newton step towards that fit."""
        surplus = np.bincount(players, minlength=len(self.weights)) - 1
        return self.weights + self.reliance @ (self.mean_covariance @ (surplus @ self.pull))


def fit(data: Data, used: np.ndarray, players: int, *, alike: bool = False, start: LogitFit | None = None) -> LogitFit:
    """Fit the choices that are `used`, bool (choices,). If players are `alike`, this is a plain conditional logit."""
    size = data.features.shape[1]
    weights = start.weights if start else np.zeros((players, size))
    variance = start.variance if start else np.full(size, 1e-5 if alike else USUAL_VARIANCE)
    for step in range(STEPS_TO_REFIT if start else STEPS):
        _, gradient, information = _evaluate(data, used, weights)
        information.reshape(players, -1)[:, :: size + 1] += 1 / variance
        covariance = _inverses(information)
        own = weights + (covariance @ (gradient - weights / variance)[..., None])[..., 0]
        total_reliance = covariance.sum(axis=0) / variance
        precision = np.eye(size) / MEAN_VARIANCE + (players * np.eye(size) - total_reliance) / variance[:, None]
        mean_covariance = np.linalg.inv((precision + precision.T) / 2)
        mean = mean_covariance @ (own.sum(axis=0) / variance)
        aim, used_variance = own + covariance @ (mean / variance), variance
        change, pull = aim - weights, (aim - mean) / variance
        weights = weights + change / np.maximum(1, np.abs(change).max(axis=1, keepdims=True) / LONGEST_STEP)
        if not alike and (start or step >= 2):
            measured = players - total_reliance.diagonal()  # how many players' worth the data pin down
            spread = (((aim - mean) ** 2).sum(axis=0) + USUAL_VARIANCE) / (measured + 1)
            variance = np.clip(spread, LEAST_VARIANCE, MOST_VARIANCE)
    return LogitFit(mean, variance, weights, mean_covariance, covariance / used_variance, pull)


def log_likelihoods(data: Data, weights: np.ndarray) -> np.ndarray:
    """One a choice."""
    by_choice, _, _ = _evaluate(data, np.zeros(len(data.player), bool), weights)
    return by_choice


@summing_kernel
def _evaluate(data: Data, used: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log-likelihood of each choice not used, and each player's gradient and Fisher information from the rest."""
    (features, taken, first, player), (players, size) = data, weights.shape
    log_likelihood = np.zeros(len(used))
    gradient, information = np.zeros((players, size)), np.zeros((players, size, size))
    most_options = 0
    for choice in range(len(player)):  # np.diff takes seconds to compile
        most_options = max(most_options, first[choice + 1] - first[choice])
    odds, centre = np.empty(most_options), np.zeros(size)
    # The information is the Gram matrix of these rows, which BLAS takes a player at a time.
    spreads, waiting, gram = np.empty((ROWS_AT_ONCE + most_options, size)), 0, np.empty((size, size))
    for choice in range(len(player)):
        who, top, options = np.uint64(player[choice]), np.uint64(first[choice]), first[choice + 1] - first[choice]
        highest, total, chosen = -1e300, 0.0, 0.0
        for option in range(np.uint64(options)):
            utility = 0.0
            for i in range(size):
                utility += features[top + option, i] * weights[who, i]
            odds[option], highest = utility, max(highest, utility)
        for option in range(np.uint64(options)):
            odds[option] = np.exp(max(odds[option] - highest, -50))
            total, chosen = total + odds[option], chosen + odds[option] * taken[top + option]
        if used[choice]:
            centre.fill(0)
            for option in range(np.uint64(options)):
                predicted = odds[option] / total
                for i in range(size):
                    centre[i] += predicted * features[top + option, i]
            for option in range(np.uint64(options)):
                scale, observed = np.sqrt(odds[option] / total), odds[option] * taken[top + option] / chosen
                for i in range(size):
                    offset = features[top + option, i] - centre[i]
                    gradient[who, i] += observed * offset
                    spreads[waiting, i] = scale * offset
                waiting += 1
        else:
            log_likelihood[choice] = np.log(chosen / total)
        is_their_last = choice + 1 == len(player) or player[choice + 1] != player[choice]
        if waiting and (is_their_last or waiting >= ROWS_AT_ONCE):
            np.dot(spreads[:waiting].T, spreads[:waiting], gram)
            for i in range(size):
                for j in range(size):
                    information[who, i, j] += gram[i, j]
            waiting = 0
    return log_likelihood, gradient, information


@summing_kernel
def _inverses(matrices: np.ndarray) -> np.ndarray:
    """Invert positive definite matrices in place, by the sweep operator, `SIDE_BY_SIDE` at a time.

    They are small, so LAPACK would spend several times as long getting ready for each.
    """
    count, size, _ = matrices.shape
    lower, column = np.empty((size, size, SIDE_BY_SIDE)), np.empty((size, SIDE_BY_SIDE))
    scaled = np.empty_like(column)
    for begin in range(0, count, SIDE_BY_SIDE):
        lanes = min(SIDE_BY_SIDE, count - begin)
        for lane in range(lanes):
            for i in range(size):
                for j in range(i + 1):
                    lower[i, j, lane] = matrices[begin + lane, i, j]
        for pivot in range(size):
            for i in range(size):
                for lane in range(lanes):
                    column[i, lane] = lower[max(i, pivot), min(i, pivot), lane]
                    scaled[i, lane] = column[i, lane] / lower[pivot, pivot, lane]
            for i in range(size):
                for j in range(i + 1):
                    for lane in range(lanes):
                        lower[i, j, lane] -= scaled[i, lane] * column[j, lane]
            for i in range(size):
                for lane in range(lanes):
                    lower[max(i, pivot), min(i, pivot), lane] = -1 / column[i, lane] if i == pivot else scaled[i, lane]
        for lane in range(lanes):
            for i in range(size):
                for j in range(i + 1):
                    matrices[begin + lane, i, j] = matrices[begin + lane, j, i] = -lower[i, j, lane]
    return matrices
