"""A Quizbowl log as choices to evaluate a selector on, with the chances that its logging policy gave them."""

import numpy as np
import pandas as pd
from scipy.stats import binom

from tipbench.benchmarks.studies.off_policy import Decisions, chances_of
from tipbench.core.errors import InputError
from tipbench.core.tables import fold, fold_label
from tipbench.envs.quizbowl.configurations import standard_configurations
from tipbench.envs.quizbowl.logs import log_contexts

IMPLAUSIBLE = 1e-6  # the chance of a count, below which a stated logging policy is refused


def decisions_in(log: pd.DataFrame) -> Decisions:
    columns = (log[name].to_numpy() for name in ("arm", "ew", "propensity"))
    players = pd.factorize(log.player)[0]
    return Decisions(standard_configurations(), players, log.turn.to_numpy(), log_contexts(log), *columns)


def with_propensities(log: pd.DataFrame, logging_policy: str | None, seed: int) -> pd.DataFrame:
    if logging_policy:
        log = log.assign(propensity=_stated_propensities(log, logging_policy, seed))
    if missing := int(log.propensity.isna().sum()):
        raise InputError(
            f"Every row needs a propensity, and {missing:,} have none. If each of the 20 configurations was equally "
            "likely, pass --logging-policy uniform. That option also takes empirical, or a selector."
        )
    return log


def _stated_propensities(log: pd.DataFrame, policy: str, seed: int) -> np.ndarray:
    """Each row's propensity under `policy`, unless some condition's rows can't have come from it."""
    propensities = log.propensity.to_numpy(copy=True)
    for condition, rows in log.groupby(log.condition.map(fold_label)).indices.items():
        decisions = decisions_in(log.iloc[rows])
        counts = np.bincount(decisions.arms, minlength=len(decisions.configurations))
        if fold(policy) == "empirical":
            chances = np.tile(counts / len(rows), (len(rows), 1))
        else:
            chances = chances_of("random" if fold(policy) == "uniform" else policy, decisions, seed, {})
        stated, expected = chances[np.arange(len(rows)), decisions.arms], chances.sum(axis=0)
        # A binomial tail for each configuration's count, which holds however few the rows.
        each = binom(len(rows), (expected / len(rows)).clip(0, 1))
        if stated.min() == 0 or np.minimum(each.cdf(counts), each.sf(counts - 1)).min() < IMPLAUSIBLE:
            worst = int(np.abs(counts - expected).argmax())
            raise InputError(
                f"The condition {condition!r} wasn't logged by {policy}, which would show a configuration in about "
                f"{expected[worst]:,.0f} rows where the log has it in {counts[worst]:,}. If configurations were drawn "
                "at random, with fixed but unequal chances, pass --logging-policy empirical."
            )
        logged = decisions.propensities
        if fold(policy) != "empirical" and (np.abs(logged / stated - 1) > 0.05).any():
            raise InputError(f"The log's own propensities aren't those of {policy}. Leave out --logging-policy.")
        propensities[rows] = np.where(np.isnan(logged), stated, logged)
    return propensities
