"""The most probable parameters of any model that gives log-odds, with their standard errors."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from tipbench.core.statistics import t_margin
from tipbench.synthetic_humans.decisions.priors import NormalPrior, Place

DIGITS, STEP = 4, 1e-6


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
    model: Callable[[dict[str, Any]], Callable[[np.ndarray], np.ndarray]],
    outcomes: np.ndarray,
    priors: Mapping[Place, NormalPrior],
    columns: Mapping[Place, np.ndarray],
) -> dict[Place, ParameterEstimate]:
    """Fisher scoring in SciPy's trust region.

    Some parameters, of which there may be hundreds, only weigh one of the `columns`. `model` takes the others as nested
    tables, and returns the log-odds as a function of those columns' weighted sum.
    """
    places = [*(place for place in priors if place not in columns), *columns]
    count = len(places) - len(columns)
    matrix = np.reshape([priors[place].sd * values for place, values in columns.items()], (-1, len(outcomes)))

    def linked(scores: np.ndarray) -> dict[Place, float]:
        """The optimiser moves in standard deviations of the prior."""
        moved = zip(places, scores.clip(-8, 8), strict=False)
        return {at: float(priors[at].link(priors[at].mean + priors[at].sd * score)) for at, score in moved}

    def model_at(scores: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        return model(nested(linked(scores[:count])))

    def loss(scores: np.ndarray) -> float:
        found = model_at(scores)(scores[count:] @ matrix)
        return scores @ scores / 2 - (log_expit(found) - (1 - outcomes) * found).sum()

    @lru_cache(maxsize=2)
    def derivatives(at: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
        scores = np.array(at)
        log_odds, added = model_at(scores), scores[count:] @ matrix
        stepped = [model_at(scores[:count] + step)(added) for step in STEP * np.eye(count)]
        stepped += [log_odds(added + STEP * values) for values in matrix]
        chances, slopes = expit(log_odds(added)), (np.array(stepped) - log_odds(added)) / STEP
        information = (slopes * (chances * (1 - chances))) @ slopes.T
        return scores + slopes @ (chances - outcomes), information + np.eye(len(scores))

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
        for place, informed in zip(places, np.diag(best.hess) > 1 + 1e-6, strict=True)
    }
