"""`tipbench.evaluate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from tipbench.benchmarks.studies.off_policy import chances_of, check_decisions, estimate_value
from tipbench.benchmarks.studies.quizbowl.logged_choices import decisions_in, with_propensities
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.result import Result
from tipbench.core.tables import fold_label
from tipbench.core.threads import one_thread
from tipbench.envs.quizbowl.logs import read_log


@one_thread
def evaluate(
    log: str | Path | pd.DataFrame,
    selector: str = "pooled",
    *,
    condition: str | None = None,
    logging_policy: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Result:
    """Estimate what a selector would have earned, from a Quizbowl log of other choices.

    Args:
        log: A log's file, or what `simulate_log` returned.
        selector: A name, `file.py:Name` or `module:Name`. It is judged on each turn before it learns from it.
        condition: Use only this condition's rows, such as `random`.
        logging_policy: For a log without propensities, how its configurations were drawn: `uniform`, `empirical`
            (at random, with each condition's own frequencies as the chances), or a selector.
        settings: The selector's settings.
        seed: The selector's seed.

    Returns:
        Three `estimates` of its mean expected wins, with 95% intervals. Prefer `estimates["doubly robust"]`.
    """
    rows, source = (log, "The log") if isinstance(log, pd.DataFrame) else (read_log(log), log)
    conditions = sorted(rows.condition.unique())
    try:
        if condition is not None:
            rows = rows[rows.condition.isin([name for name in conditions if fold_label(name) == fold_label(condition)])]
            if rows.empty:
                raise unknown_name("condition", condition, conditions)
        decisions = decisions_in(with_propensities(rows, logging_policy, seed))
        check_decisions(decisions)
        return estimate_value(decisions, chances_of(selector, decisions, seed, settings or {}), selector, "mean EW")
    except InputError as error:
        hint = f" --condition picks one of: {', '.join(conditions)}." if condition is None and conditions[1:] else ""
        raise InputError(f"{source}: {error}{hint}") from error
