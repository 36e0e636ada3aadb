"""The statistics on which simulated play with a guess on screen is matched to a log."""

import numpy as np
import pandas as pd
from scipy import sparse

from tipbench.envs.quizbowl.configurations import standard_configurations
from tipbench.envs.quizbowl.logs import SWITCHES
from tipbench.synthetic_humans.quizbowl.fit_unaided import END

FEWEST_SHOWINGS = 30  # with an explanation, and without it, before its effect is fitted
POSITION_BINS = (0.15, 0.3, 0.45, 0.6, 0.8, END)


def varied_switches(rows: pd.DataFrame) -> list[str]:
    showings = standard_configurations()[rows.arm].sum(axis=0)
    return [name for name, n in zip(SWITCHES, showings, strict=True) if min(n, len(rows) - n) >= FEWEST_SHOWINGS]


def switch_regressors(rows: pd.DataFrame, varied: list[str]) -> np.ndarray:
    shown = standard_configurations()[rows.arm][:, [SWITCHES.index(name) for name in varied]]
    return np.column_stack([np.ones(len(rows)), shown - shown.mean(axis=0)])


def moments(rows: pd.DataFrame, varied: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Statistics of the plays, and their standard errors over players.

    They are the rates of right and wrong buzzes in each stretch of the question, each explanation's effect on those
    rates, and how far a player's successive plays are alike.
    """
    player, position = pd.factorize(rows.player)[0], rows.position.to_numpy()
    buzzed, correct = rows.buzzed.to_numpy(), rows.correct.to_numpy()
    stretch = np.eye(len(POSITION_BINS) + 1)[np.digitize(position, POSITION_BINS)]
    outcomes = np.hstack([stretch * correct[:, None], stretch * (buzzed & ~correct)[:, None]])
    regressors = switch_regressors(rows, varied)
    leverage = np.linalg.pinv(regressors.T @ regressors) @ regressors.T
    effects = leverage @ outcomes
    by_player = sparse.csr_array((np.ones(len(rows)), (player, np.arange(len(rows)))))
    residuals = outcomes - regressors @ effects
    influence = np.hstack([by_player @ (weights[:, None] * residuals) for weights in leverage])

    played = np.bincount(player)[:, None]
    centred = np.column_stack([buzzed * (1 - position), buzzed & ~correct])
    centred -= centred.mean(axis=0)
    pairs = ((by_player @ centred) ** 2 - by_player @ centred**2) / np.maximum(played * (played - 1), 1)
    likeness, likeness_error = pairs.mean(axis=0), pairs.std(axis=0) / len(pairs) ** 0.5
    # An outcome that never happened still has the error of one event.
    errors = np.sqrt(np.square(influence).sum(axis=0) + np.repeat(np.square(leverage).max(axis=1), outcomes.shape[1]))
    return np.concatenate([effects.ravel(), likeness]), np.concatenate([errors, likeness_error + 1e-4])
