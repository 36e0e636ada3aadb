"""Fitting unaided play: a survival model of when players buzz, and a logistic model of whether they are right.

Each function takes a table of plays with the columns `player`, `question`, `position` (the share of the question
heard), `buzzed` (false where it was cut short or passed) and `correct`.
"""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_expit, logit

from tipbench.synthetic_humans.quizbowl.crossed_effects import CrossedFit, fit_crossed
from tipbench.synthetic_humans.quizbowl.parameters import Unaided

END = 0.95  # a buzz after this is an answer at the end, which says only that the player wasn't ready before
CHECKPOINTS = (0.25, 0.5, 0.75, 0.9)
FEWEST_END_ANSWERS = 50


def fit_unaided(plays: pd.DataFrame, growth: float | None = None) -> Unaided:
    """`growth` shows only in answers forced at the end. Give it where the log has none."""
    player, question = pd.factorize(plays.player)[0], pd.factorize(plays.question)[0]
    position, correct, ready = plays.position.to_numpy(), plays.correct.to_numpy(), is_ready(plays)
    timing = _fit_timing(np.log(np.minimum(position, END)), ready, player, question)
    slowness = timing.player_effects[player]
    terms = {"caution": np.ones(len(plays)), "caution_slope": position - 0.5, "caution_by_slowness": slowness}
    design = np.column_stack([*terms.values()])
    accuracy = _fit_accuracy(correct[ready], design[ready], player[ready])
    if growth is None:
        forced = plays.buzzed.to_numpy() & ~ready
        typical = timing.coefficients[0] + slowness + timing.question_effects[question]
        own_caution = np.pad(accuracy.player_effects, (0, player.max() + 1 - len(accuracy.player_effects)))
        caution = design @ accuracy.coefficients + own_caution[player]
        growth = _fit_growth(correct[forced], caution[forced], typical[forced], np.exp(timing.shape))
    return Unaided(
        ready_at=min(np.exp(timing.coefficients[0]), 100),
        player_sd=timing.player_sd,
        question_sd=timing.question_sd,
        luck=np.exp(timing.shape),
        caution_sd=accuracy.player_sd,
        growth=growth,
        **dict(zip(terms, np.clip(accuracy.coefficients, -20, 20), strict=True)),
    )


def is_ready(plays: pd.DataFrame) -> np.ndarray:
    return (plays.buzzed & (plays.position < END)).to_numpy()


def describe(plays: pd.DataFrame) -> dict[str, float]:
    """The figures on which real and simulated plays are compared. Shares buzzed are Kaplan-Meier estimates."""
    ready = is_ready(plays)
    times = stats.CensoredData.right_censored(plays.position.to_numpy(), ~ready)
    buzzed_by = stats.ecdf(times).cdf.evaluate(CHECKPOINTS)
    by_player = plays.assign(ready=ready).groupby("player", observed=True).ready.agg(["mean", "size"])
    figures = {
        **{f"buzzed by {point:.0%}": share for point, share in zip(CHECKPOINTS, buzzed_by, strict=True)},
        "right, first half": plays.correct[ready & (plays.position <= 0.5)].mean(),
        "right, second half": plays.correct[ready & (plays.position > 0.5)].mean(),
        "right at the end": plays.correct[plays.buzzed & ~ready].mean(),
        "sd of players' buzz rates": by_player["mean"][by_player["size"] >= 20].std(),
    }
    return {name: float(value) for name, value in figures.items()}


def _fit_timing(log_position: np.ndarray, ready: np.ndarray, player: np.ndarray, question: np.ndarray) -> CrossedFit:
    def likelihood(typical: np.ndarray, log_luck: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        lateness = (log_position - typical) / np.exp(log_luck)
        log_survival = log_expit(-lateness)
        slope = ready + (1 + ready) * np.expm1(log_survival)
        value = (1 + ready) * log_survival + ready * (lateness - log_luck)
        return value, -slope / np.exp(log_luck), -slope * lateness - ready

    return fit_crossed(likelihood, np.ones((len(player), 1)), player, question)


def _fit_accuracy(correct: np.ndarray, design: np.ndarray, player: np.ndarray) -> CrossedFit:
    def likelihood(log_odds: np.ndarray, _: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return log_expit(np.where(correct, log_odds, -log_odds)), correct - expit(log_odds), np.zeros_like(log_odds)

    # As in the simulated players, a question has no effect on accuracy at the buzz: all rows share one.
    return fit_crossed(likelihood, design, player, np.zeros_like(player))


def _fit_growth(correct: np.ndarray, caution: np.ndarray, typical: np.ndarray, luck: float) -> float:
    """The further a player was from ready at the end, the less often they are right."""
    not_ready = expit((typical - np.log(END)) / luck)
    quantiles = (np.arange(16)[:, None] + 0.5) / 16
    log_ready_at = typical - luck * logit(not_ready * quantiles)

    def loss(growth: float) -> float:
        right = expit(caution - growth * log_ready_at).mean(axis=0)
        return -np.log(np.where(correct, right, 1 - right) + 1e-12).sum()

    return float(minimize_scalar(loss, bounds=(0, 20)).x)
