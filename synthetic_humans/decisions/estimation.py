"""The most probable parameters of any model that gives log-odds, with their standard errors."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, log_expit

from tipbench.core.statistics import t_margin
from tipbench.synthetic_humans.decisions.priors import NormalPrior, Place

DIGITS = 4


class ParameterEstimate(NamedTuple):
    value: float
    low: float  # of a 95% interval that treats the posterior as normal
    high: float
    fitted: bool  # or else the log says nothing about it, and this is its prior


def nested(values: Mapping[Place, float]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for (*branches, name), value in values.items():
        table = tree
        for branch in branches:
            table = table.setdefault(branch, {})
        table[name] = value
    return tree


def estimate(
    log_odds: Callable[[dict[str, Any]], np.ndarray], outcomes: np.ndarray, priors: Mapping[Place, NormalPrior]
) -> dict[Place, ParameterEstimate]:
    """Fisher scoring in SciPy's trust region. `log_odds` takes the parameters as nested tables."""

    def linked(scores: np.ndarray) -> dict[Place, float]:
        """The optimiser moves in standard deviations of the prior."""
        pairs = zip(priors.items(), scores.clip(-8, 8), strict=True)
        return {place: float(prior.link(prior.mean + prior.sd * score)) for (place, prior), score in pairs}

    def predicted(scores: np.ndarray) -> np.ndarray:
        return log_odds(nested(linked(scores)))

    def loss(scores: np.ndarray) -> float:
        found = predicted(scores)
        return scores @ scores / 2 - (log_expit(found) - (1 - outcomes) * found).sum()

    @lru_cache(maxsize=2)
    def derivatives(at: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
        scores = np.array(at)
        chances, slopes = expit(predicted(scores)), approx_fprime(scores, predicted, 1e-6).reshape(len(outcomes), -1)
        information = (slopes.T * (chances * (1 - chances))) @ slopes
        return scores + (chances - outcomes) @ slopes, information + np.eye(len(scores))

    best = minimize(
        loss,
        np.zeros(len(priors)),
        method="trust-exact",
        jac=lambda scores: derivatives(tuple(scores))[0],
        hess=lambda scores: derivatives(tuple(scores))[1],
        options={"gtol": 0.002 * len(outcomes) ** 0.5, "initial_trust_radius": 2.0, "maxiter": 30},
    )
    margins = t_margin(np.sqrt(np.diag(np.linalg.inv(best.hess))), np.inf)
    value, low, high = (
        {place: round(end, DIGITS) for place, end in linked(best.x + side * margins).items()} for side in (0, -1, 1)
    )
    return {
        place: ParameterEstimate(value[place], low[place], high[place], bool(informed))
        for place, informed in zip(priors, np.diag(best.hess) > 1 + 1e-6, strict=True)
    }
