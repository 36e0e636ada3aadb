"""Rates over a log's trials, and differences between them.

People are the sample and the items are fixed, so every standard error is clustered by person. A second interval, for
new people on new items, is clustered by item too.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.comparison import NEW_ITEMS
from tipbench.core.statistics import ALPHA, ClusteredMean, Estimate, clustered_difference, clustered_mean, crossed
from tipbench.envs.decisions.log import HELP, NO_EXPLANATION, advised, answered, column, handed_over, unaided

LABELS = {
    "alone": "accuracy alone",
    "accuracy": "final accuracy",
    "adviser": "adviser's accuracy",
    "reliance": "reliance",
    "over_reliance": "over-reliance",
    "under_reliance": "under-reliance",
    "switching": "switching",
}


def trial_measures(log: pd.DataFrame) -> pd.DataFrame:
    """A row for each answered trial: its rates, NaN where it doesn't count toward one, its kind and its clusters.

    `alone` is the first answer, or else the final one of a trial with no help. Where a whole condition had none, the
    others' such trials don't count, since they may have been picked for being easy.
    """
    follows, right = np.where(advised(log), column(log, "final_agrees"), np.nan), column(log, "advice_right")
    no_help = unaided(log) & (log.explanation == NO_EXPLANATION).to_numpy()
    no_help = no_help if no_help.any() else unaided(log)  # a log may record what was withheld
    final, first = column(log, "final_right"), column(log, "own_right")
    unhelped = pd.Series(no_help | ~answered(log)).groupby(log.condition.cat.codes.to_numpy()).transform("all")
    is_alone = no_help & unhelped.to_numpy() if (no_help & unhelped).any() else no_help
    shows_confidence = advised(log) & ~np.isnan(column(log, "advice_confidence"))
    trials = {
        "alone": np.where(np.isnan(first) & is_alone, final, first),
        "accuracy": final,
        "adviser": right,
        "reliance": follows,
        "over_reliance": np.where(right == 0, follows, np.nan),
        "under_reliance": np.where(right == 1, 1 - follows, np.nan),
        "switching": np.where(column(log, "own_agrees") == 0, follows, np.nan),
        "first": first,
        "advised": advised(log),
        "no_help": no_help,
        "handed_over": handed_over(log),
        "help": log.groupby([*log.filter(HELP), "explanation", shows_confidence], observed=True).ngroup(),
        "propensity": column(log, "propensity").round(9),  # a sum of chances may fall just short of 1
        "person": log.person.cat.codes.to_numpy(np.int64),
    }
    if "item" in log:
        item = np.where(log["item"] == "", -1 - np.arange(len(log)), log["item"].cat.codes)  # a blank one is no other's
        trials |= {"item": item, "pair": item * (len(log) + 1) + trials["person"]}
    absent = ["switching"] * ("own_agrees" not in log) + ["alone"] * bool(np.isnan(trials["alone"]).all())
    return pd.DataFrame(trials, log.index).drop(columns=absent)[answered(log)]


@dataclass(frozen=True, eq=False)
class Rate:
    """The mean of one of `trial_measures` over some trials."""

    trials: pd.DataFrame
    measure: str = "accuracy"
    weights: pd.Series | None = None

    @cached_property
    def by_person(self) -> ClusteredMean:
        return self._clustered("person")

    @cached_property
    def by_item(self) -> ClusteredMean:
        return self._clustered("item")

    @cached_property
    def by_pair(self) -> ClusteredMean:
        return self._clustered("pair")

    def _clustered(self, by: str) -> ClusteredMean:
        return clustered_mean(self.trials[self.measure], self.trials[by], self.weights)

    def on_new_items(self) -> Estimate:
        return crossed(self.by_person, self.by_item, self.by_pair)


def difference(first: Rate, second: Rate) -> Estimate:
    """First minus second. People who count in both are paired."""
    return clustered_difference(first.by_person, second.by_person)


def difference_on_new_items(first: Rate, second: Rate) -> Estimate:
    by_item = clustered_difference(first.by_item, second.by_item)
    by_pair = clustered_difference(first.by_pair, second.by_pair)
    return crossed(difference(first, second), by_item, by_pair)


def new_items_interval(first: Rate, second: Rate, alpha: float = ALPHA) -> dict[str, float]:
    """Of the difference. It is empty if the log doesn't name its items."""
    if "item" not in first.trials:
        return {}
    return dict(zip(NEW_ITEMS, difference_on_new_items(first, second).interval(alpha, (-1, 1)), strict=True))


def with_interval(name: str, estimate: Estimate, within: tuple[float, float] = (-1, 1)) -> dict[str, float]:
    low, high = estimate.interval(within=within)
    return {name: estimate.value, f"{name}_low": low, f"{name}_high": high}
