"""A decision log as choices to evaluate a selector on. An arm is a set of help, and a reward a right final answer.

A propensity may be the help's chance given the person's condition, as in the logs of `play`, or its chance over all
conditions. Inverse propensities average the number of sets that a trial could have got, which tells the two apart.
The first kind is multiplied by the share of trials in conditions that have that help.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.decisions.choosing import (
    Help,
    configurations_of,
    contexts_for,
    earlier_lead,
    help_name,
    make_chooser,
    scaled,
)
from tipbench.benchmarks.studies.decisions.design import DecisionStudy
from tipbench.benchmarks.studies.off_policy import (
    CERTAIN,
    Decisions,
    check_decisions,
    estimate_value,
    replay,
    require_propensities,
    stated_propensities,
)
from tipbench.core.errors import InputError
from tipbench.core.report.blocks import Block, Column, Table, listed
from tipbench.core.result import Result
from tipbench.core.seeding import rng_for
from tipbench.core.statistics import clustered_mean
from tipbench.core.tables import fold
from tipbench.envs.decisions.items import ADVICE, CONFIDENCE, HAND_OVER
from tipbench.envs.decisions.log import (
    answered,
    column,
    context_columns,
    explanations_in,
    handed_over,
    shown,
    sum_so_far,
    without_row_order,
)


def evaluate_on_decisions(
    log: pd.DataFrame,
    selector: str,
    logging_policy: str | None,
    settings: Mapping[str, Any],
    seed: int,
    study: DecisionStudy | None,
) -> Result:
    notes = list(log.attrs.get("notes", ()))
    log = without_row_order(log)
    log = log.assign(help=_help_in(log), propensity=column(log, "propensity"))
    log = log[log.help.isin(set(log.help[answered(log)]))]
    if not logging_policy:
        log = _usable_conditions(log[answered(log) | log.propensity.notna()], notes)
    choices = _choices(log, study)
    contexts = _contexts(log, study)

    def chances_of(name: str, decisions: Decisions, settings: Mapping[str, Any] = {}) -> np.ndarray:
        players = int(decisions.players.max()) + 1
        return replay(decisions, make_chooser(name, choices, list(contexts), n_players=players, seed=seed, **settings))

    decisions = Decisions(
        configurations_of(choices),
        players=pd.factorize(log.person)[0],
        turns=sum_so_far(log, np.ones(len(log))),
        contexts=contexts.to_numpy(),
        arms=np.array(list(map(choices.index, log.help))),
        rewards=column(log, "final_right"),
        propensities=column(log, "propensity"),
    )
    conditions = log.condition.to_numpy()
    if logging_policy:
        groups = conditions if fold(logging_policy) != "uniform" else np.full(len(log), "all")
        decisions = replace(decisions, propensities=stated_propensities(decisions, groups, logging_policy, chances_of))
        notes.append(f"Help is taken to have been drawn by {logging_policy}. If people chose it, these are biased.")
    require_propensities(decisions, f"the {len(choices)} sets of help")
    decisions = _answered(_across_conditions(decisions, conditions, notes), notes)
    check_decisions(decisions)
    decisions = _without_telling_the_help(decisions, seed, notes)
    chances = chances_of(selector, decisions, settings)

    advice_right = column(log, "advice_right")[answered(log)]
    if not np.isnan(advice_right).any():  # no selector may know it, but the model of rewards may
        decisions = replace(decisions, contexts=np.column_stack([decisions.contexts, advice_right]))
    result = estimate_value(decisions, chances, selector, "accuracy", notes)
    shares = pd.DataFrame({"help": list(map(help_name, choices)), "chosen": chances.mean(axis=0)})
    shares["logged"] = np.bincount(decisions.arms, minlength=len(choices)) / len(chances)
    columns: list[Column | str] = ["help", Column("chosen", "the selector", ".0%"), Column("logged", "the log", ".0%")]
    blocks: list[Block] = [*result.blocks, Table(shares, columns, "The share of trials with each help")]
    return replace(result, blocks=blocks, tables={"help": shares})


def _help_in(log: pd.DataFrame) -> pd.Series:
    columns = {"handed": handed_over(log), "advised": shown(log), "explanation": log.explanation.to_numpy()}
    flags = pd.DataFrame(columns | {"confident": shown(log) & ~np.isnan(column(log, "advice_confidence"))}, log.index)
    flags["confident"] &= not _confidence_is_only_missing(log, flags)
    sets = [
        (HAND_OVER,) if handed else (*[ADVICE] * advised, *[CONFIDENCE] * confident, *explanations_in(label))
        for handed, advised, label, confident in flags.drop_duplicates().itertuples(index=False)
    ]
    kinds = flags.groupby(list(flags), sort=False).ngroup()
    return pd.Series(sets, dtype=object).take(kinds).set_axis(log.index)


def _confidence_is_only_missing(log: pd.DataFrame, flags: pd.DataFrame) -> bool:
    """Whether advice that has no confidence just lacks one, so that leaving it out was nobody's choice.

    That is so if the item settles it, or if the propensities show fewer sets of help than it would make.
    """
    advised = flags.confident[flags.advised]
    if advised.nunique() < 2:
        return False
    if "item" in log and advised.groupby(log["item"], observed=True).nunique().max() == 1:
        return True
    weights = pd.Series(1 / column(log, "propensity"), log.index)
    found = weights.groupby(log.condition, observed=True).mean()
    with_it, without = (
        flags[names].assign(condition=log.condition).drop_duplicates().condition.value_counts()
        for names in (list(flags), list(flags.columns.drop("confident")))
    )
    return bool((found - without).abs().sum() < (found - with_it).abs().sum())


def _usable_conditions(log: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Without those whose help wasn't left to known chances, unless all are like that."""
    by_condition = log.groupby("condition", observed=True)
    faults = {
        "they have no propensities": by_condition.propensity.count() == 0,
        "their help varies, but some trials had no chance of any other": (by_condition.help.nunique() > 1)
        & (by_condition.propensity.max() > CERTAIN),
    }
    for reason, faulty in faults.items():
        left_out = log.condition.isin(faulty.index[faulty])
        if left_out.any() and log.help[~left_out].nunique() > 1:
            notes.append(f"Conditions left out because {reason}: {listed(log.condition[left_out].unique())}.")
            log = log[~left_out]
            if log.groupby("condition", observed=True).help.nunique().max() == 1:
                log = log.assign(propensity=1.0)  # given the condition, as a chance over all of them no longer holds
    return log


def _choices(log: pd.DataFrame, study: DecisionStudy | None) -> list[Help]:
    """From no help to the most, and then handing over. A study's selector keeps the order that it has there."""
    choices = sorted(set(log.help), key=lambda shown: (HAND_OVER in shown, len(shown), shown))
    for arm in study.arms if study else ():
        own = {frozenset(shown): place for place, shown in enumerate(study.choices_of(arm))}  # type: ignore[union-attr]
        if own.keys() == set(map(frozenset, choices)):
            return sorted(choices, key=lambda shown: own[frozenset(shown)])
    return choices


def _contexts(log: pd.DataFrame, study: DecisionStudy | None) -> pd.DataFrame:
    """A column that is mostly blank under some help would give that help away, so it isn't used."""

    def known(name: str) -> np.ndarray | None:
        values = column(log, name)
        is_known = pd.Series(np.isnan(values)).groupby(pd.factorize(log.help)[0]).mean().max() < 0.5
        return np.nan_to_num(values, nan=np.nanmean(values)) if is_known else None

    agrees, belief, own_right, advice_right = map(known, ("own_agrees", "own_belief", "own_right", "advice_right"))
    lead = None
    if own_right is not None and advice_right is not None:
        lead = earlier_lead(sum_so_far(log, own_right - advice_right), sum_so_far(log, np.ones(len(log))))
    if study and "item" in log:
        numbers = pd.Index(study.item_table["item"]).get_indexer(log["item"].astype(str))
        if (strange := (numbers < 0) & answered(log)).any():
            raise InputError(f"The item {log['item'][strange].iloc[0]!r} isn't among those of {study.items}.")
        return contexts_for(study.item_features.iloc[numbers], agrees, belief, lead)
    names = {"advice_confidence": "advice confidence"} | {name: name for name in context_columns(log)}
    features = {feature: column(log, name) for name, feature in names.items() if known(name) is not None}
    return contexts_for(scaled(pd.DataFrame(features, range(len(log)))), agrees, belief, lead)


def _across_conditions(decisions: Decisions, conditions: np.ndarray, notes: list[str]) -> Decisions:
    """With each propensity as the chance of the help over all conditions."""
    codes = pd.factorize(conditions)[0]
    offered = np.zeros((codes.max() + 1, len(decisions.configurations)))
    offered[codes, decisions.arms] = 1
    in_condition = offered[codes].sum(axis=1).mean()
    in_all = offered.shape[1]
    found = np.mean(1 / decisions.propensities)
    if abs(found - in_all) <= abs(found - in_condition):
        return decisions
    notes.append("The conditions differ in their help, and people are taken to have been put in them at random.")
    return replace(decisions, propensities=decisions.propensities * offered[codes].mean(axis=0)[decisions.arms])


def _answered(decisions: Decisions, notes: list[str]) -> Decisions:
    """Under each help, the trials with an answer stand for those without."""
    if (has_answer := ~np.isnan(decisions.rewards)).all():
        return decisions
    notes.append(f"Trials with no answer, which are left out: {np.count_nonzero(~has_answer):,}.")
    weights = 1 / decisions.propensities
    rates = np.bincount(decisions.arms, weights * has_answer) / np.bincount(decisions.arms, weights)
    propensities = np.minimum(decisions.propensities * rates[decisions.arms] / has_answer.mean(), 1)
    return replace(decisions, propensities=propensities).take(has_answer)


def _without_telling_the_help(decisions: Decisions, seed: int, notes: list[str]) -> Decisions:
    """Where help was drawn for a person or a block, their earlier trials would tell a selector what comes next.

    The selector then meets people one at a time, in a random order. That is needed if "the same help as last time" has
    weights that average over 1, which they can't if each trial had a draw of its own.
    """
    later = np.flatnonzero(np.diff(decisions.players) == 0) + 1
    repeats = (decisions.arms[later] == decisions.arms[later - 1]) / decisions.propensities[later]
    mean = clustered_mean(repeats, decisions.players[later])
    if not mean.value - 3 * np.nan_to_num(mean.error) > 1.02:
        return decisions
    notes.append(
        "Help was drawn for each person or block, not each trial. So the selector learns only from other people."
    )
    order = rng_for("order of people", seed).permutation(decisions.players.max() + 1)
    return replace(decisions, turns=order[decisions.players])
