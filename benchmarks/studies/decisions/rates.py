"""Rates over a log's trials."""

import numpy as np
import pandas as pd

from tipbench.envs.decisions.log import advised, column

LABELS = {
    "alone": "accuracy alone",
    "accuracy": "accuracy advised",
    "adviser": "adviser's accuracy",
    "reliance": "reliance",
    "over_reliance": "over-reliance",
    "under_reliance": "under-reliance",
    "switching": "switching",
}
DEFINITIONS = (
    "Reliance is the share of final answers that were the advised one. Over-reliance is that share when the advice was "
    "wrong, and under-reliance is the share of right advice turned down."
)
SWITCHING = "Switching is reliance among those who first disagreed."


def trial_measures(log: pd.DataFrame) -> pd.DataFrame:
    """A column for each rate that the log can give, NaN in the trials that don't count toward it."""
    follows, right = np.where(advised(log), column(log, "final_agrees"), np.nan), column(log, "advice_right")
    measures = {
        "alone": column(log, "own_right"),
        "accuracy": column(log, "final_right"),
        "adviser": right,
        "reliance": follows,
        "over_reliance": np.where(right == 0, follows, np.nan),
        "under_reliance": np.where(right == 1, 1 - follows, np.nan),
        "switching": np.where(column(log, "own_agrees") == 0, follows, np.nan),
    }
    absent = [name for name, needs in (("alone", "own_right"), ("switching", "own_agrees")) if needs not in log]
    return pd.DataFrame(measures, index=log.index).drop(columns=absent)
