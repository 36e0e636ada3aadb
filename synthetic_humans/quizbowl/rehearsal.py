"""Playing out a design that is fixed in advance, as fitting does many times over."""

import numpy as np
import pandas as pd
from scipy import stats

from tipbench.envs.quizbowl.bank import Bank
from tipbench.envs.quizbowl.explain_arms import standard_arms
from tipbench.envs.quizbowl.explain_sitting import Buzzes, Sitting
from tipbench.synthetic_humans.quizbowl.cohort import People
from tipbench.synthetic_humans.quizbowl.parameters import Group


def rehearse(
    group: Group,
    bank: Bank,
    arms: np.ndarray,
    rng: np.random.Generator,
    *,
    cut_at: np.ndarray | None = None,
    sees_guess: bool = True,
) -> pd.DataFrame:
    """New players on random questions. `arms` is int (players, turns), and `cut_at` the shares that they may hear.

    The table has a row for each element of `arms`, in the same order.
    """
    n_players, n_turns = len(arms), arms.shape[1]
    seeds, questions = rng.integers(2**63, size=n_players), rng.integers(len(bank), size=arms.shape)
    cohort = People(crowd=group, experts=group).recruit(bank, seeds, np.zeros(n_players, dtype=bool), sees_guess)
    sitting = Sitting(bank, cohort, questions, standard_arms())
    n_words = bank.n_words[questions]
    words = n_words.astype(np.int64) if cut_at is None else np.rint(cut_at * n_words).astype(np.int64).clip(1)
    buzzed, correct, wins = np.empty(arms.shape, bool), np.empty(arms.shape, bool), np.empty(arms.shape)
    for turn in range(n_turns):
        attempt = sitting.attempt(sitting.everyone, arms[:, turn])
        buzzed[:, turn] = attempt.words <= words[:, turn]
        words[:, turn], correct[:, turn] = np.minimum(attempt.words, words[:, turn]), attempt.correct & buzzed[:, turn]
        wins[:, turn] = sitting.finish(sitting.everyone, arms[:, turn], Buzzes(words[:, turn], correct[:, turn]))
    columns = {"player": np.indices(arms.shape)[0], "question": questions, "arm": arms, "position": words / n_words}
    columns |= {"buzzed": buzzed, "correct": correct, "wins": wins}
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def draw_cuts(plays: pd.DataFrame, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Shares at which questions are cut short, as in `plays`. A buzz hides its cut, so this is a Kaplan-Meier draw."""
    cuts = stats.ecdf(stats.CensoredData.right_censored(plays.position.to_numpy(), plays.buzzed.to_numpy())).cdf
    return np.append(cuts.quantiles, 1.0)[np.searchsorted(cuts.probabilities, rng.random(shape))]
