"""`tipbench.evaluate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from tipbench.benchmarks.studies.api.study_file import AnyStudy, load_study
from tipbench.benchmarks.studies.decisions.design import DecisionStudy
from tipbench.benchmarks.studies.decisions.logged_choices import evaluate_on_decisions
from tipbench.benchmarks.studies.design import SET_BY_STUDY
from tipbench.benchmarks.studies.games import COLUMNS
from tipbench.benchmarks.studies.quizbowl.logged_choices import evaluate_on_quizbowl
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.result import Result
from tipbench.core.tables import fold_label, kind_of_table
from tipbench.core.threads import one_thread
from tipbench.envs.decisions import reading
from tipbench.envs.public_studies import log_path
from tipbench.envs.quizbowl import logs


@one_thread
def evaluate(
    log: str | Path | pd.DataFrame,
    selector: str = "pooled",
    *,
    condition: str | None = None,
    logging_policy: str | None = None,
    settings: Mapping[str, Any] | None = None,
    study: str | Path | AnyStudy | None = None,
    seed: int = 0,
) -> Result:
    """Estimate what a selector would have earned, from a decision log or a Quizbowl log of other choices.

    Args:
        log: A log's file, or a data frame.
        selector: A name, `file.py:Name` or `module:Name`. It is judged on each turn before it learns from it.
        condition: Use only this condition's rows, such as `random`.
        logging_policy: For a log without propensities, how its configurations were drawn: `uniform`, `empirical`
            (at random, with each condition's own frequencies as the chances), or a selector.
        settings: The selector's settings.
        study: A decision log's study, whose items tell the selector all that they would in `play`.
        seed: The selector's seed.

    Returns:
        Three `estimates` of its accuracy, or its mean expected wins, with 95% intervals. Prefer
        `estimates["doubly robust"]`.
    """
    design, settings = load_study(study) if study else None, settings or {}
    if taken := settings.keys() & set(SET_BY_STUDY):
        raise InputError(f"{min(taken)} isn't a setting that can be changed.")
    table, source = (log, "The log") if isinstance(log, pd.DataFrame) else (log_path(log), log)
    usable = {game: COLUMNS[game] for game in ("quizbowl", "decisions")}  # these come first, and so win a tie
    if (game := kind_of_table(table, {**usable, **COLUMNS})) not in usable:
        raise InputError(
            f"{source} looks like a log for `infer` or `analyze`. `evaluate` needs a selector's choices, in a decision "
            "log or a Quizbowl log."
        )
    if design and design.game != game:
        raise InputError(f"{source} is a {game} log, but the study is of the {design.game} game.")
    if game == "decisions":
        rows = reading.read_log(table)
    else:
        rows = table if isinstance(table, pd.DataFrame) and "arm" in table and "ew" in table else logs.read_log(table)
    conditions = sorted(rows.condition.unique())
    try:
        if condition is not None:
            rows = rows[rows.condition.isin([name for name in conditions if fold_label(name) == fold_label(condition)])]
            if rows.empty:
                raise unknown_name("condition", condition, conditions)
        if game == "quizbowl":
            return evaluate_on_quizbowl(rows, selector, logging_policy, settings, seed)
        return evaluate_on_decisions(
            rows, selector, logging_policy, settings, seed, design if isinstance(design, DecisionStudy) else None
        )
    except InputError as error:
        hint = f" --condition picks one of: {', '.join(conditions)}." if condition is None and conditions[1:] else ""
        raise InputError(f"{source}: {error}{hint}") from error
