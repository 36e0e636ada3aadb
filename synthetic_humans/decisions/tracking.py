"""Learning who a person is, trial by trial: a normal belief about their traits, updated after each answer.

This is assumed-density filtering, with MacKay's approximation to the mean of a logistic of a normal. The product of
its chances is the likelihood with each person's traits integrated out, so fitting and predicting use the same pass.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tipbench.core.jit import kernel
from tipbench.synthetic_humans.decisions.parameters import AdviceModel
from tipbench.synthetic_humans.decisions.trials import TRAITS, SeenTrials

N_TRAITS = len(TRAITS)
TRUST, ANCHORING, DISCERNMENT = (TRAITS.index(name) for name in ("trust", "anchoring", "discernment"))


class TrackedRows(NamedTuple):
    starts: np.ndarray
    log_odds: np.ndarray  # an average person's, halfway between right and wrong advice
    discernment: np.ndarray
    doubt: np.ndarray
    loadings: np.ndarray  # (rows, traits)
    follows: np.ndarray  # NaN where the trial has no answer
    told: np.ndarray  # by the move in the stated belief


def tracker(model: AdviceModel, trials: SeenTrials) -> Callable[[np.ndarray | float], tuple[np.ndarray, np.ndarray]]:
    """A function of what more to add to each trial's log-odds of following.

    It gives them in the light of the person's earlier trials: for the advice as right or wrong as it really was, and
    for the opposite.
    """
    log_odds, discernment = trials.average_person(model)
    told = model.telling * trials.unusual_move
    rows = TrackedRows(trials.starts, log_odds, discernment, trials.doubt(model), trials.loadings, trials.follows, told)
    spread = np.array([value for _, value in model.spread], dtype=float)
    persistence = float(model.persistence) if trials.ordered else 1.0
    return lambda added: _track(rows._replace(log_odds=log_odds + added), spread, persistence)


def follow_chances(model: AdviceModel, trials: SeenTrials) -> np.ndarray:
    """The chance of ending on the advised option, averaged over whether this trial's advice is right."""
    real, opposite = map(expit, tracker(model, trials)(0.0))
    right, chance_right = trials.advice_right == 1, expit(trials.log_odds(model.setting.advice_right))
    return chance_right * np.where(right, real, opposite) + (1 - chance_right) * np.where(right, opposite, real)


@kernel
def _track(rows: TrackedRows, spread: np.ndarray, persistence: float) -> tuple[np.ndarray, np.ndarray]:
    real, opposite = np.zeros(len(rows.follows)), np.zeros(len(rows.follows))
    mean, covariance = np.zeros(N_TRAITS), np.zeros((N_TRAITS, N_TRAITS))
    loading, reach = np.empty(N_TRAITS), np.empty(N_TRAITS)
    for person in range(len(rows.starts) - 1):
        kept = 0.0
        for row in range(rows.starts[person], rows.starts[person + 1]):
            for i in range(N_TRAITS):
                mean[i] *= kept
                for j in range(N_TRAITS):
                    covariance[i, j] *= kept**2
                covariance[i, i] += (1 - kept**2) * spread[i] ** 2
                loading[i] = rows.loadings[row, i]

            for _ in range(2):  # the opposite, then what really happened
                loading[DISCERNMENT] *= -1
                centre, variance = rows.log_odds[row] + rows.discernment[row] * loading[DISCERNMENT], rows.doubt[row]
                for i in range(N_TRAITS):
                    total = 0.0
                    for j in range(N_TRAITS):
                        total += covariance[i, j] * loading[j]
                    reach[i] = total
                    centre, variance = centre + mean[i] * loading[i], variance + total * loading[i]
                damping = 1 / np.sqrt(1 + np.pi * variance / 8)
                opposite[row], real[row] = real[row], damping * centre

            if np.isnan(rows.follows[row]):
                kept = 1.0
                continue
            kept, chance = persistence, 1 / (1 + np.exp(-real[row]))
            for i in range(N_TRAITS):
                for j in range(N_TRAITS):
                    covariance[i, j] -= reach[i] * reach[j] * damping**2 * chance * (1 - chance)
                mean[i] += reach[i] * damping * (rows.follows[row] - chance)
                mean[i] += (covariance[i, TRUST] - covariance[i, ANCHORING]) * rows.told[row]
    return real, opposite
