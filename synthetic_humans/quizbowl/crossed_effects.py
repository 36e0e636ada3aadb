"""Regression with a random effect for each player and each question, fitted by mean-field variational Bayes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

# (predictor (nodes, rows), shape) -> log-likelihood, and its slopes in the predictor and in the one shape parameter
Likelihood = Callable[[np.ndarray, float], tuple[np.ndarray, np.ndarray, np.ndarray]]

NODES, WEIGHTS = np.array([[-(3**0.5)], [0.0], [3**0.5]]), np.array([1, 4, 1]) / 6  # Gauss-Hermite


@dataclass(frozen=True)
class CrossedFit:
    coefficients: np.ndarray
    shape: float
    player_effects: np.ndarray
    question_effects: np.ndarray
    player_sd: float
    question_sd: float


def fit_crossed(likelihood: Likelihood, design: np.ndarray, player: np.ndarray, question: np.ndarray) -> CrossedFit:
    """Fit `predictor = design @ coefficients + player's effect + question's effect`. Ids count from 0."""
    n_fixed, n_players = design.shape[1], int(player.max()) + 1
    n_effects = n_players + int(question.max()) + 1
    groups, question = (slice(n_players), slice(n_players, None)), question + n_players

    def total_by_effect(values: np.ndarray) -> np.ndarray:
        return np.bincount(player, values, n_effects) + np.bincount(question, values, n_effects)

    # Steps of about one standard error in every direction make the optimiser converge in tens of iterations.
    rows = total_by_effect(np.ones(len(player)))
    units = np.concatenate([np.full(n_fixed + 1, len(player) ** -0.5), (rows + 4) ** -0.5, np.ones(n_effects)])

    def unpack(scaled: np.ndarray) -> tuple[np.ndarray, float, np.ndarray, np.ndarray, np.ndarray]:
        coefficients, shape, means, log_variances = np.split(scaled * units, np.cumsum([n_fixed, 1, n_effects]))
        variances = np.exp(log_variances) / (rows + 4)
        prior = np.empty(n_effects)
        for group in groups:
            prior[group] = np.mean(means[group] ** 2 + variances[group])
        return coefficients, float(shape[0]), means, variances, prior

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients, shape, means, variances, prior = unpack(scaled)
        spread = np.sqrt(variances[player] + variances[question])
        predictor = design @ coefficients + means[player] + means[question] + NODES * spread
        value, slope, shape_slope = likelihood(predictor, shape)
        mean_slope, variance_slope = WEIGHTS @ slope, WEIGHTS @ (slope * NODES) / (2 * spread)
        bound = (WEIGHTS @ value).sum() + np.log(variances / prior).sum() / 2
        gradient = [
            mean_slope @ design,
            [(WEIGHTS @ shape_slope).sum()],
            total_by_effect(mean_slope) - means / prior,
            total_by_effect(variance_slope) * variances + (1 - variances / prior) / 2,
        ]
        return -bound, -np.concatenate(gradient) * units

    best = minimize(loss, np.zeros(len(units)), jac=True, method="L-BFGS-B", options={"maxiter": 300, "ftol": 1e-8})
    coefficients, shape, means, _, prior = unpack(best.x)
    return CrossedFit(coefficients, shape, means[groups[0]], means[groups[1]], prior[0] ** 0.5, prior[-1] ** 0.5)
