"""Fitting advice takers to a decision log, and checking on people left out that they beat a null model."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit, xlogy

from tipbench.core.errors import InputError
from tipbench.core.seeding import rng_for
from tipbench.envs.decisions.log import advised, column, context_columns, person_starts, split_people
from tipbench.synthetic_humans.decisions.estimation import DIGITS, ParameterEstimate, estimate, nested
from tipbench.synthetic_humans.decisions.parameters import AdviceWeights, Effects, StudySetting, UsualValue
from tipbench.synthetic_humans.decisions.people import AdviceTakers
from tipbench.synthetic_humans.decisions.priors import Place, advice_right_priors, following_priors
from tipbench.synthetic_humans.decisions.tracking import tracker
from tipbench.synthetic_humans.decisions.trials import SeenTrials, belief_moves, trial_cues

MOST_ROWS = 100_000  # more would barely move the estimates
FOLDS = 5
ENOUGH_ROWS = 20_000  # once this many are scored, the other folds are skipped


def fit_people(log: pd.DataFrame) -> AdviceTakers:
    return estimate_people(log)[0]


def estimate_people(log: pd.DataFrame) -> tuple[AdviceTakers, dict[Place, ParameterEstimate]]:
    """The population, and an interval for each parameter."""
    log = rows_to_fit(log)
    setting = _setting(log)
    trials = SeenTrials(log, setting)
    contexts: dict[Place, np.ndarray] = {("contexts", name): trials.cues[name] for name in context_columns(log)}

    def rightness(found: dict[str, Any]) -> Callable[[np.ndarray], np.ndarray]:
        return trials.log_odds(Effects(**found)).__add__

    def following(found: dict[str, Any]) -> Callable[[np.ndarray], np.ndarray]:
        track = tracker(AdviceTakers(**found), trials)
        return lambda added: track(added)[0]

    advice_right = estimate(rightness, trials.advice_right, advice_right_priors(log), contexts)
    setting = setting.model_copy(update={"advice_right": Effects(**_values(advice_right))})
    estimates = estimate(following, trials.follows, following_priors(log), contexts)
    return AdviceTakers(**_values(estimates), setting=setting), estimates


def fit_one_rate(log: pd.DataFrame) -> AdviceTakers:
    """The null model: all who first disagreed switch at one rate, and all who agreed stay at another."""
    agrees, follows = (column(log, name)[advised(log)] for name in ("own_agrees", "final_agrees"))
    disputed, agreed = (follows >= 0, follows >= 0) if np.isnan(agrees).all() else (agrees == 0, agrees == 1)
    switch, stay = (logit((follows[rows].sum() + 0.5) / (rows.sum() + 1)) for rows in (disputed, agreed))
    return AdviceTakers(weights=AdviceWeights(trust=(stay + switch) / 2, anchoring=(stay - switch) / 2))


def rows_to_fit(log: pd.DataFrame) -> pd.DataFrame:
    """The trials answered after seeing the advice or, past `MOST_ROWS`, the first ones of people drawn at random."""
    if not (log := log[advised(log)]).size:
        raise InputError("Nobody in the log answered after seeing the advice, so it can't tell how people take it.")
    if len(log) <= MOST_ROWS:
        return log
    starts = person_starts(log)
    sizes = np.diff(starts)
    each = np.minimum(sizes, max(MOST_ROWS // len(sizes), 200))
    order = rng_for("people to fit").permutation(len(sizes))
    each[order[np.cumsum(each[order]) > MOST_ROWS]] = 0
    return log[np.arange(len(log)) < np.repeat(starts[:-1] + each, sizes)]


def _setting(log: pd.DataFrame) -> StudySetting:
    accuracy = round(log.advice_right.mean(), DIGITS)
    agreement = round(log.own_agrees.mean(), DIGITS) if log.get("own_agrees", pd.Series()).count() else 0.5
    cues = {name: values[~np.isnan(values)] for name, values in trial_cues(log, accuracy, agreement).items()}
    moved, reasons = belief_moves(log)
    known = ~np.isnan(moved + reasons.sum(axis=1))
    usual_move = np.linalg.solve(reasons[known].T @ reasons[known] + np.eye(3), moved[known] @ reasons[known])
    agrees, is_right = column(log, "own_agrees"), log.advice_right == 1
    gap = pd.Series(agrees, log.index).groupby(is_right).mean().reindex([False, True]).diff()[True]
    declined = (1 - log.final_agrees) * (~is_right & (log.options > 2) & ~(agrees < 1))
    return StudySetting(
        accuracy=accuracy,
        agreement=agreement,
        agreement_gap=round(np.nan_to_num(gap), DIGITS),
        right_when_declining=_right_when_declining(log[declined > 0]),
        cues={name: _usual(values) for name, values in cues.items() if len(values)},
        belief_moves=usual_move.round(DIGITS).tolist(),
    )


def _right_when_declining(declined: pd.DataFrame) -> float | None:
    """With one guess added, for a log that has few such trials."""
    if declined.empty:
        return None
    guess = (1 / (declined.options - 1)).mean()
    return round(min((declined.final_right.sum() + guess) / ((1 - declined.final_agrees).sum() + 1), 1), DIGITS)


def _usual(values: np.ndarray) -> UsualValue:
    return UsualValue(mean=values.mean(), sd=values.std() if np.ptp(values) else 0)


def _values(estimates: Mapping[Place, ParameterEstimate]) -> dict[str, Any]:
    return nested({place: found.value for place, found in estimates.items()})


def log_losses(log: pd.DataFrame, chances: np.ndarray) -> dict[str, float]:
    """Over `all` advised trials, and any `disputes` among them: where the first answer had no share in the advice."""
    if not (scored := advised(log)).any():
        return {}
    log, chances = log[scored], chances[scored]
    follows, disputed = column(log, "final_agrees"), column(log, "own_agrees") == 0
    chances = chances.clip(1e-12, 1 - 1e-12)
    losses = -xlogy(follows, chances) - xlogy(1 - follows, 1 - chances)
    return {"all": float(losses.mean())} | ({"disputes": float(losses[disputed].mean())} if disputed.any() else {})


def held_out_losses(log: pd.DataFrame, seed: int = 0) -> tuple[int, dict[str, dict[str, float]]]:
    """How many people were held out, and the `log_losses` on them of the `model` and of `one_rate`."""
    log = rows_to_fit(log)
    if (people := log.person.nunique()) < 2:
        return 0, {}
    folds = split_people(log, min(FOLDS, people), rng_for("held-out advice takers", seed))
    folds = folds[: np.searchsorted(np.cumsum([len(fold) for fold in folds]), ENOUGH_ROWS) + 1]
    scored = pd.concat(folds)
    return scored.person.nunique(), {
        name: log_losses(scored, np.concatenate([fit(log.drop(fold.index)).predict(fold) for fold in folds]))
        for name, fit in (("model", fit_people), ("one_rate", fit_one_rate))
    }
