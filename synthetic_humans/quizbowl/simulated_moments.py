"""Simulated play of a design that is fixed in advance, and the statistics on which it is matched to a log."""

import numpy as np
import pandas as pd
from scipy import sparse, stats

from tipbench.envs.quizbowl.bank import Bank
from tipbench.envs.quizbowl.configurations import teaming_arms
from tipbench.envs.quizbowl.logs import SWITCHES
from tipbench.envs.quizbowl.session import Buzzes, Session
from tipbench.synthetic_humans.quizbowl.cohort import People
from tipbench.synthetic_humans.quizbowl.fit_unaided import END
from tipbench.synthetic_humans.quizbowl.parameters import Group

FEWEST_SHOWINGS = 30  # with an explanation, and without it, before its effect is fitted
POSITION_BINS = (0.15, 0.3, 0.45, 0.6, 0.8, END)


def simulate_design(
    group: Group, bank: Bank, arms: np.ndarray, rng: np.random.Generator, cut_at: np.ndarray | None = None
) -> pd.DataFrame:
    """New players on random questions. `arms` is int (players, turns), of `teaming`'s arms.

    `cut_at` holds the shares that they may hear. The table has a row for each element of `arms`, in the same order.
    """
    n_players, n_turns = len(arms), arms.shape[1]
    seeds, questions = rng.integers(2**63, size=n_players), rng.integers(len(bank), size=arms.shape)
    cohort = People(crowd=group, experts=group).recruit(bank, seeds, np.zeros(n_players, dtype=bool))
    session = Session(bank, cohort, questions, teaming_arms())
    n_words = bank.n_words[questions]
    words = n_words.astype(np.int64) if cut_at is None else np.rint(cut_at * n_words).astype(np.int64).clip(1)
    buzzed, correct, wins = np.empty(arms.shape, bool), np.empty(arms.shape, bool), np.empty(arms.shape)
    for turn in range(n_turns):
        attempt = session.attempt(session.everyone, arms[:, turn])
        buzzed[:, turn] = attempt.words <= words[:, turn]
        words[:, turn], correct[:, turn] = np.minimum(attempt.words, words[:, turn]), attempt.correct & buzzed[:, turn]
        wins[:, turn] = session.finish(session.everyone, arms[:, turn], Buzzes(words[:, turn], correct[:, turn]))
    columns = {"player": np.indices(arms.shape)[0], "question": questions, "arm": arms, "position": words / n_words}
    columns |= {"buzzed": buzzed, "correct": correct, "wins": wins}
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def draw_cuts(plays: pd.DataFrame, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Shares at which questions are cut short, as in `plays`. A buzz hides its cut, so this is a Kaplan-Meier draw."""
    cuts = stats.ecdf(stats.CensoredData.right_censored(plays.position.to_numpy(), plays.buzzed.to_numpy())).cdf
    return np.append(cuts.quantiles, 1.0)[np.searchsorted(cuts.probabilities, rng.random(shape))]


def varied_switches(rows: pd.DataFrame) -> list[str]:
    showings = teaming_arms().shown[rows.arm, : len(SWITCHES)].sum(axis=0)
    return [name for name, n in zip(SWITCHES, showings, strict=True) if min(n, len(rows) - n) >= FEWEST_SHOWINGS]


def switch_regressors(rows: pd.DataFrame, varied: list[str]) -> np.ndarray:
    shown = teaming_arms().shown[rows.arm][:, [SWITCHES.index(name) for name in varied]]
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
