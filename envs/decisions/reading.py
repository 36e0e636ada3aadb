"""Reading a decision log as people save it, and refusing a row that can't have happened."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.formats import Format
from tipbench.core.numbers import MISSING
from tipbench.core.schemas import Schema
from tipbench.core.statistics import clustered_mean
from tipbench.core.tables import Source, Table, fold_label
from tipbench.envs.decisions.log import (
    CHANCES,
    COLUMNS,
    CONTEXT_PREFIX,
    DEFAULTS,
    FLAGS,
    FORMAT_VERSION,
    HELP,
    LABELS,
    REQUIRED,
    STATUSES,
    column,
    explanations_in,
    handed_over,
    join_explanations,
    make_log,
    natural_ranks,
    offered,
)

SCHEMA = Schema(
    REQUIRED,
    [name for name in COLUMNS if name not in REQUIRED],
    aliases={"item_id": "item", "block_id": "block", "propensity_score": "propensity"}
    | {f"{name}_{count}": name for name in ("trial", "block") for count in ("number", "num", "no", "index")},
    numbers=(*CHANCES, "propensity", "seconds"),
    extras=("answer", "advice", "own_answer", "final_answer", "own_seconds"),
    prefix=CONTEXT_PREFIX,
    person="person",
    format=Format("a decision log", FORMAT_VERSION, "format"),
)
NOTHING_SHOWN = (*MISSING, "no", "n", "false", "0", "0.0")
CLEAR = 3  # standard errors
ROUNDING = 0.011  # a third may be typed as 0.33


def read_log(source: Source) -> pd.DataFrame:
    table = SCHEMA.read(source)
    filled = [name for name in table.rows if name in REQUIRED or _is_filled(table, name)]
    log, notes = pd.DataFrame({name: _column(table, name) for name in filled if name != "format"}), list(table.notes)
    if table.unused and "condition" not in log:
        notes.append("If one of them holds the study's arms, name it condition. All trials were taken as one arm.")
    log = _with_only_answers(_with_blocks(table, log, notes), notes)
    _check_help(table, log)
    for stage in ("own", "final"):
        if f"{stage}_agrees" in log and f"{stage}_right" in log:
            _check_answer(table, log, f"{stage}_agrees", f"{stage}_right")
        _check_belief(table, log, f"{stage}_agrees", f"{stage}_belief")
    log = make_log(_with_own_propensities(log, notes))
    log.attrs["notes"] = notes
    return log


def _is_filled(table: Table, name: str) -> bool:
    return bool((table.rows[name] != "").any()) if name in LABELS else not table.is_blank(name)


def _column(table: Table, name: str) -> np.ndarray | pd.Categorical:
    if name == "person":
        return table.ids(name)
    if name in ("item", "block"):
        return table.rows[name].array
    if name == "condition":
        return table.respelled(name, _commonest_spelling(table, name, lambda label: [label])).text(name)
    if name == "explanation":
        spell = _commonest_spelling(table, name, _explanations)
        return table.respelled(name, lambda label: join_explanations(map(spell, _explanations(label)))).text(name)
    if name == "player_status":
        codes = table.choices(name, {status: code for code, status in enumerate(STATUSES)} | {"": -1})
        return pd.Categorical.from_codes(codes, STATUSES)
    if name == "trial":
        return table.integers(name, maximum=10**15)
    if name == "options":
        return table.respelled(name, lambda text: text or str(DEFAULTS[name])).integers(name, minimum=2)
    if name in (*FLAGS, *HELP):
        return table.flags(name, allow_empty=True, shares=name in FLAGS)
    values = table.numbers(name, allow_empty=True)
    if name in CHANCES:
        table.refuse((values < 0) | (values > 1), f"{name} must be a chance from 0 to 1, not a percentage.")
    if name == "propensity":
        table.refuse((values <= 0) | (values > 1), "propensity must be above 0 and at most 1.")
    if name == "seconds":
        in_other_unit = table.unit(name) not in ("", "s", "sec", "secs")
        table.refuse((values < 0) | (in_other_unit & (values > 0)), "seconds must be a plain number, 0 or more.")
    return values


def _explanations(label: str) -> list[str]:
    return [] if label.lower() in NOTHING_SHOWN else list(explanations_in(label))


def _commonest_spelling(table: Table, name: str, parts: Callable[[str], list[str]]) -> Callable[[str], str]:
    """For labels that differ only in case or spacing."""
    counts: Counter[str] = Counter()
    for label, count in table.rows[name].value_counts().items():
        counts.update(dict.fromkeys(parts(label), count))
    spellings = {fold_label(part): part for part in sorted(counts, key=lambda part: (counts[part], part))}
    return lambda part: spellings[fold_label(part)]


def _with_blocks(table: Table, log: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Trial numbers may start again in each block, or in each condition. `block` is kept only if they do."""
    if "trial" not in log or not (repeated := log.duplicated(["person", "trial"])).any():
        return log.drop(columns="block", errors="ignore")
    part = next((name for name in ("block", "condition") if name in log), "trial")
    table.refuse(log.duplicated(["person", part, "trial"]), "this person already has a row for this trial.")
    if part == "condition":
        notes.append(
            "Trial numbers start again in each condition, so the log doesn't say which came first, and they were taken "
            "in order of name. A column named block would give each person's order."
        )
    restarts = repeated.groupby(log.person, observed=True).transform("any")
    return log.assign(block=np.where(restarts, natural_ranks(log[part]) + 1, 1))


def _with_only_answers(log: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A study may ask only once where it gives no advice, and record that as the first answer."""
    withheld = ~offered(log) & ~handed_over(log)
    if log.final_right[withheld].notna().any() or np.isnan(column(log, "own_right")[withheld]).all():
        return log
    notes.append("No trial without advice has a second answer, so their first answers were taken as final.")
    finals = {f"final_{name}": column(log, f"own_{name}") for name in ("agrees", "right")}
    return log.assign(**{name: np.where(withheld, values, log[name]) for name, values in finals.items()})


def _with_own_propensities(log: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A propensity score is often the chance of advice, even on a trial that got none.

    True inverse propensities weight the advised trials, and the others, up to the whole log. That tells the two apart.
    """
    chances = column(log, "propensity")
    withheld, drawn = ~offered(log), chances < 1
    if not (withheld & drawn).any() or handed_over(log).any():
        return log

    def misfit(side: np.ndarray, chances: np.ndarray) -> float:
        mean = clustered_mean(side[drawn] / chances[drawn], log.person[drawn])
        return abs(mean.value - 1) / (mean.error + ROUNDING)

    if not misfit(withheld, chances) > CLEAR > max(misfit(withheld, 1 - chances), misfit(~withheld, chances)):
        return log
    notes.append("propensity holds the chance of advice even where it was withheld, so 1 minus it was taken there.")
    return log.assign(propensity=np.where(withheld & drawn, 1 - chances, chances))


def _check_help(table: Table, log: pd.DataFrame) -> None:
    handed, stated, no_advice = handed_over(log), column(log, "advice_shown"), log.advice_right.isna()
    has_agrees, has_right = log.final_agrees.notna(), log.final_right.notna()
    table.refuse(log.advice_right % 1 > 0, "advice_right must be 0 or 1: only a person's answer can be split.")
    table.refuse(
        no_advice & (handed | (stated == 1) & has_right),
        "advice_right is empty, but the advice was shown or handed over.",
    )
    table.refuse(
        handed & ((log.final_agrees < 1) | has_right & (log.final_right != log.advice_right)),
        "the trial was handed over, so its final answer must be the advised one.",
    )
    table.refuse(
        ~handed & (has_agrees & ~has_right | has_right & ~has_agrees & ~no_advice & (stated != 0)),
        "only one of final_agrees and final_right is filled in. Leave both empty for a trial with no answer, "
        "and set advice_shown to 0 for one with no advice.",
    )
    if not (has_right | handed).any():
        raise InputError(f"{table.source}: no trial has an answer, as final_right is always empty.")


def _check_belief(table: Table, log: pd.DataFrame, agrees: str, belief: str) -> None:
    """Someone who gives the advised option over half seldom chooses another. Real people slip, but not mostly."""
    beliefs = column(log, belief)[column(log, agrees) == 0]
    contradicted, stated = int((beliefs > 0.5).sum()), int((np.abs(beliefs - 0.5) > 0).sum())
    if contradicted > stated / 2 + np.sqrt(stated):  # two standard deviations past a coin's count
        raise InputError(
            f"{table.source}: {belief} contradicts the answers: it is over 0.5 in {contradicted:,} of {stated:,} "
            f"trials where {agrees} is 0. It must be the chance given to the advised option, not confidence in one's "
            f"own answer. With two options, that is 1 minus the confidence where {agrees} is 0."
        )


def _check_answer(table: Table, log: pd.DataFrame, agrees: str, right: str) -> None:
    good_advice, bad_advice, both = log.advice_right == 1, log.advice_right == 0, log[agrees] + log[right]
    differ = (log[agrees] - log[right]).abs() > ROUNDING
    table.refuse(good_advice & differ, f"the advice was right, so {agrees} and {right} must be the same.")
    table.refuse(
        bad_advice & (both > 1 + ROUNDING),
        f"the advice was wrong, so an answer can't both agree with it ({agrees}) and be right ({right}).",
    )
    table.refuse(
        bad_advice & (both < 1 - ROUNDING) & (log.get("options", DEFAULTS["options"]) == 2),
        f"of two options the advised one was wrong, so the other was right, but {agrees} and {right} say that the "
        "person chose neither. If there were more options, give their number in a column named options.",
    )
