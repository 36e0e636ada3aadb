"""People's answers before any help: how they vary in a log, and simulated ones.

    score = threshold + ease × (the adviser is right) + the person's skill + the item's own ease + noise

An answer is right where its score is positive. The last three terms are normal, and their variances add up to 1.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from tipbench.core.seeding import rng_for
from tipbench.envs.decisions.log import column, context_columns, explanations_in, unaided
from tipbench.synthetic_humans.decisions.parameters import FirstAnswers

LIMITS = {"people": (0, 0.5), "items": (0, 0.45), "ease": (-3, 3), "lure": (0, 1), "insight": (-3, 3)}
USUAL_PEOPLE = 5  # the public studies count as this many people of a user's own log
LEVELS = 5  # of confidence, from a guess to certainty
EDGE = 1e-6  # how near a share may come to 0 or 1


class Answers(NamedTuple):
    """Each is (people, trials)."""

    right: np.ndarray
    agrees: np.ndarray  # with the advice
    belief: np.ndarray  # the chance that they give the advised option


def without_help(log: pd.DataFrame) -> np.ndarray:
    """Whether the trial was answered with neither the advice nor an explanation."""
    plain = np.array([not explanations_in(label) for label in log.explanation.cat.categories])
    return unaided(log) & plain[log.explanation.cat.codes]


def right_alone(log: pd.DataFrame) -> np.ndarray:
    """The first answer, or else a final one that had no help. NaN where a trial has neither."""
    own = column(log, "own_right")
    return np.where(np.isnan(own) & without_help(log), column(log, "final_right"), own)


def measure_first_answers(log: pd.DataFrame) -> dict[str, float]:
    """Each of `FirstAnswers` that the log can tell, by the method of moments."""
    log = log.drop(columns=context_columns(log))
    rows = log.assign(right=right_alone(log), own_agrees=column(log, "own_agrees")).dropna(subset="right")
    if not 0 < rows.right.mean() < 1:
        return {}
    by_advice = rows.right.groupby(rows.advice_right.fillna(-1))
    scores = ndtri((by_advice.sum() + 0.5) / (by_advice.size() + 1))
    slope = np.average(np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi), weights=by_advice.size())  # accuracy for score
    residuals = rows.right - by_advice.transform("mean")
    items = _shared_variance(residuals, rows.item) if "item" in rows else np.nan
    # Two of a person's items are drawn from a finite set, so their own effects cancel a little.
    people = _shared_variance(residuals, rows.person) + (items / max(rows.item.nunique() - 1, 1) if items > 0 else 0)

    erring = rows[(rows.advice_right == 0) & (rows.options > 2)].dropna(subset="own_agrees")
    by_chance = ((1 - erring.right) / (erring.options - 1)).sum()
    beyond_chance = (1 - erring.right).sum() - by_chance
    belief = column(rows, "own_belief")
    sure = (
        pd.Series(np.where(rows.own_agrees == 1, belief, 1 - belief), rows.index)
        .groupby(rows.own_agrees)
        .rank(pct=True)
    )
    sureness = pd.Series(ndtri(sure.clip(0.01, 0.99)))
    found = {
        "people": people / slope**2,
        "items": items / slope**2,
        "ease": scores.get(1, np.nan) - scores.get(0, np.nan),
        "lure": (erring.own_agrees.sum() - by_chance) / beyond_chance if beyond_chance else np.nan,
        "insight": sureness[rows.right == 1].mean() - sureness[rows.right == 0].mean(),
    }
    return {name: float(np.clip(value, *LIMITS[name])) for name, value in found.items() if not np.isnan(value)}


def fit_first_answers(log: pd.DataFrame, usual: FirstAnswers) -> FirstAnswers:
    """The log's own figures, drawn toward the `usual` ones if it has few people."""
    people = log.person[~np.isnan(right_alone(log))].nunique()
    weight, found = people / (people + USUAL_PEOPLE), measure_first_answers(log)
    return FirstAnswers(**{name: round(old + weight * (found.get(name, old) - old), 4) for name, old in usual})


def item_scores(model: FirstAnswers, advice_right: np.ndarray, accuracy: float) -> np.ndarray:
    """Each item's mean score, such that people average `accuracy`. Which items are easy is unknown, and so drawn."""
    own_ease = np.zeros(len(advice_right))
    for alike in (advice_right == 1, advice_right != 1):
        quantiles = ndtri((np.arange(count := alike.sum()) + 0.5) / max(count, 1))
        own_ease[alike] = rng_for("items' ease", int(count)).permutation(quantiles)
    scores, spread = model.ease * advice_right + np.sqrt(model.items) * own_ease, np.sqrt(1 - model.items)
    wanted, reach = np.clip(accuracy, EDGE, 1 - EDGE), np.abs(scores).max() + 6
    return scores + brentq(lambda threshold: ndtr((scores + threshold) / spread).mean() - wanted, -reach, reach)


def draw_first_answers(
    model: FirstAnswers, scores: np.ndarray, advice_right: np.ndarray, options: np.ndarray, rng: np.random.Generator
) -> Answers:
    """The three arrays are (people, trials), and describe each trial's item."""
    skill = np.sqrt(model.people) * rng.standard_normal((len(scores), 1))
    right = scores + skill + np.sqrt(1 - model.people - model.items) * rng.standard_normal(scores.shape) > 0
    lured = rng.random(scores.shape) < model.lure + (1 - model.lure) / (options - 1)
    agrees = np.where(advice_right == 1, right, ~right & lured)
    level = np.floor(LEVELS * ndtr(model.insight * (right - 0.5) + rng.standard_normal(scores.shape)))
    sure = (1 + (options - 1) * np.minimum(level / (LEVELS - 1), 1)) / options
    return Answers(right, agrees, np.where(agrees, sure, (1 - sure) / (options - 1)))


def _shared_variance(residuals: pd.Series, groups: pd.Series) -> float:
    """The mean product of two different residuals of one group."""
    by_group = pd.DataFrame({"sum": residuals, "squares": residuals**2, "rows": 1}).groupby(groups, observed=True).sum()
    pairs = (by_group["rows"] * (by_group["rows"] - 1)).sum()
    return float((by_group["sum"] ** 2 - by_group["squares"]).sum() / pairs) if pairs else np.nan
