"""What a selector is told about a trial. All of it is known before the final answer, whichever arms were played before.

So there is nothing of this trial's outcome, no item (others' outcomes on it would give its answer away), and no record
of following advice, which a person who was left alone wouldn't have.
"""

import numpy as np
import pandas as pd

from tipbench.envs.decisions.log import column, context_columns, sum_so_far

MOST_LABELS = 12  # the commonest conditions, and explanations, get a feature each
PRIOR_TRIALS = 4  # a record starts as this many average trials
RECORDS = {"earlier accuracy": "own_right", "earlier agreement": "own_agrees"}


def turns(log: pd.DataFrame) -> np.ndarray:
    """How many trials each row's person had before it."""
    return sum_so_far(log, np.ones(len(log))).astype(np.int64)


def describe_trials(log: pd.DataFrame, scaled_on: np.ndarray) -> dict[str, np.ndarray]:
    """A value within ±1 for each row, by the feature's name. The rows `scaled_on` decide the features and their scales.

    The first is `disagreement`. Where a person agrees the arms hardly differ, so each other feature is its distance
    from the average dispute's, times the disagreement. What the log doesn't give counts as average.
    """
    disagreement = 1 - column(log, "own_agrees")
    weights = disagreement * scaled_on
    given = {name.replace("_", " "): column(log, name) for name in ("own_belief", "advice_confidence")}
    given["options"] = -1 / column(log, "options")
    given |= {name: column(log, name) for name in context_columns(log)} | _labels(log, scaled_on)
    features = {
        name: _centred(_ranks(values, weights) if name in context_columns(log) else values, weights)
        for name, values in given.items()
        if pd.Series(values[weights > 0]).nunique() > 1
    }
    features |= {name: _record(log, column(log, flag), scaled_on) for name, flag in RECORDS.items()}
    return {"disagreement": disagreement} | {name: disagreement * values for name, values in features.items()}


def _ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A user's numbers may have any scale and any outliers, so only their order counts. Ties share a middle rank."""
    distinct, counts = np.unique(values[np.isfinite(values) & (weights > 0)], return_counts=True)
    return np.interp(values, distinct, counts.cumsum() - counts / 2) if len(distinct) > 1 else np.zeros(len(values))


def _centred(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    known = np.isfinite(values) & (weights > 0)
    if not known.any() or np.ptp(values[known]) == 0:
        return np.zeros(len(values))
    offsets = np.nan_to_num(values - np.average(values[known], weights=weights[known]))
    return (offsets / np.abs(offsets[known]).max()).clip(-1, 1)


def _record(log: pd.DataFrame, flags: np.ndarray, scaled_on: np.ndarray) -> np.ndarray:
    """How far the person's earlier trials were above the average at the same turns. No later outcome enters."""
    turn = turns(log)
    average = np.bincount(turn[scaled_on], flags[scaled_on]) / np.bincount(turn[scaled_on])
    average = np.append(average, flags[scaled_on].mean())  # for whoever stays longer than any of them
    return sum_so_far(log, flags - average.take(turn, mode="clip")) / (turn + PRIOR_TRIALS)


def _labels(log: pd.DataFrame, scaled_on: np.ndarray) -> dict[str, np.ndarray]:
    """A flag for each condition, and for each explanation unless the condition settles it. Two labels need only one."""
    settled = (log[scaled_on].groupby("condition", observed=True).explanation.nunique() == 1).all()
    flags: dict[str, np.ndarray] = {}
    for name in ("condition",) if settled else ("condition", "explanation"):
        codes, labels = pd.factorize(log[name].astype(str), sort=True)
        counts = np.bincount(codes[scaled_on])
        met = np.flatnonzero(counts)
        flagged = met[:1] if len(met) == 2 else np.sort(met[np.argsort(-counts[met], kind="stable")[:MOST_LABELS]])
        flags |= {f"{name} {labels[code]}": 1.0 * (codes == code) for code in flagged}
    return flags
