"""A Quizbowl log as choices to evaluate a selector on, with the chances that its logging policy gave them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from tipbench.benchmarks.studies.off_policy import (
    Decisions,
    chances_of,
    check_decisions,
    estimate_value,
    require_propensities,
    stated_propensities,
)
from tipbench.core.result import Result
from tipbench.core.tables import fold_label
from tipbench.envs.quizbowl.logs import arms_in, log_contexts


def evaluate_on_quizbowl(
    log: pd.DataFrame, selector: str, logging_policy: str | None, settings: Mapping[str, Any], seed: int
) -> Result:
    decisions = decisions_in(log)
    if logging_policy:
        conditions = log.condition.map(fold_label).to_numpy()
        chances_under = partial(chances_of, seed=seed, settings={})
        decisions = replace(
            decisions, propensities=stated_propensities(decisions, conditions, logging_policy, chances_under)
        )
    require_propensities(decisions, f"the {len(decisions.configurations)} configurations")
    check_decisions(decisions)
    notes = [f"The selector chose among the log's {arms_in(log)[0].summary}.", *log.attrs.get("notes", ())]
    return estimate_value(decisions, chances_of(selector, decisions, seed, settings), selector, "mean EW", notes)


def decisions_in(log: pd.DataFrame) -> Decisions:
    (choices, arms), players = arms_in(log), pd.factorize(log.player)[0]
    outcomes = log.ew.to_numpy(), log.propensity.to_numpy()
    return Decisions(choices.configurations, players, log.turn.to_numpy(), log_contexts(log), arms, *outcomes)
