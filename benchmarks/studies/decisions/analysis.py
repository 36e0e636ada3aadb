"""A decision log's accuracy and reliance, by condition and by explanation, and the differences between conditions."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.comparison import (
    COMPLETION,
    NEW_ITEMS,
    Analysis,
    Measure,
    compare_arms,
    control_among,
    effects_table,
    in_order,
    means_by,
)
from tipbench.benchmarks.studies.decisions.rates import (
    LABELS,
    Rate,
    difference,
    new_items_interval,
    trial_measures,
    with_interval,
)
from tipbench.benchmarks.studies.decisions.team import shown_table, team_table
from tipbench.benchmarks.studies.statuses import STATUS_COLUMN, with_pay, with_statuses
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.statistics import ALPHA, Difference
from tipbench.envs.decisions.log import DEFAULTS, NO_EXPLANATION, answered, column, handed_over

if TYPE_CHECKING:
    from tipbench.benchmarks.studies.decisions.design import DecisionStudy

ACCURACY = Measure("accuracy", LABELS["accuracy"])
TESTED = (
    ACCURACY,
    Measure("over_reliance", "less over-reliance", sign=-1),
    Measure("under_reliance", "less under-reliance", sign=-1),
)
MOST_GROUPS = 200
STRETCHES = 8  # of a person's trials, in the curves
EVERYONE = "(everyone)"

GroupRates = Mapping[str, Mapping[str, Rate]]


def analyze_decisions(
    log: pd.DataFrame, control: str | None = None, study: "DecisionStudy | None" = None, randomised: bool = False
) -> Analysis:
    """`randomised` is whether chance is known to have decided each person's condition."""
    for name in ("condition", "explanation"):
        if (count := log[name].nunique()) > MOST_GROUPS:
            raise InputError(f"The log's {name} column has {count:,} labels, and an analysis takes {MOST_GROUPS}.")
    log = log.assign(arm=_arms_of(log, study))
    trials = trial_measures(log).join(log[["arm", "explanation"]])
    arms, plain_advice = _rates_by(trials, trials.arm), _plain_advice(trials)
    control = _control(trials, list(arms), plain_advice, control, study)
    players = _players(log, trials, study)
    tables = {
        "players": players,
        "arms": _rows("arm", arms).merge(_help_given(log, trials), on="arm", how="left"),
        "overall": _rows("arm", _rates_by(trials, pd.Series(EVERYONE, trials.index))),
        "effects": _effects(arms, [arm for arm in arms if arm != control], control),
        "curves": _curves(trials, "switching" if "switching" in trials else "reliance", "trial" in log),
        "team": team_table(trials),
    }
    optional = {
        "shown": shown_table(trials, randomised),
        "help_effects": _help_effects(arms, control, plain_advice),
        "sensitivity": _sensitivity(log, trials, players, control),
    }
    if (advised := trials[trials.advised]).explanation.nunique() > 1:
        labels = pd.Series(in_order(advised.explanation.astype(str), [NO_EXPLANATION]), advised.index)
        optional["explanations"] = _rows("explanation", _rates_by(advised, labels))
    tables |= {name: table for name, table in optional.items() if len(table)}
    analysis = Analysis("decisions", control, TESTED, tables, _unanswered_notes(log))
    return _with_completion(analysis) if "completed" in players else analysis


def _arms_of(log: pd.DataFrame, study: "DecisionStudy | None") -> pd.Categorical:
    planned = [arm.name for arm in study.arms] if study else []
    arms = in_order(log.condition.astype(str), planned)
    if study and (unplanned := [name for name in arms.categories if name not in (*planned, DEFAULTS["condition"])]):
        raise InputError(f"The log's conditions aren't the study's. {unknown_name('arm', unplanned[0], planned)}")
    return arms.remove_unused_categories()


def _plain_advice(trials: pd.DataFrame) -> list[str]:
    """The arms that always showed the advice, those with no explanation first."""
    flags = trials.assign(explained=trials.explanation != NO_EXPLANATION).groupby("arm", observed=True)
    explained = flags.explained.any()[flags.advised.all()]
    return [str(arm) for arm in explained.sort_values(kind="stable").index]


def _control(
    trials: pd.DataFrame, arms: list[str], plain_advice: Sequence[str], asked: str | None, study: "DecisionStudy | None"
) -> str:
    """Unless it is stated, or named as one, it is the arm with the least help."""
    unhelped = trials.groupby("arm", observed=True).no_help.all()
    planned = study.control if study and study.control in arms else None
    return control_among(list(dict.fromkeys([*unhelped.index[unhelped], *plain_advice, *arms])), asked or planned)


def _rates_by(trials: pd.DataFrame, labels: pd.Series) -> GroupRates:
    groups, measures = trials.groupby(labels, observed=True), [name for name in LABELS if name in trials]
    return {str(label): {name: Rate(rows, name) for name in measures} for label, rows in groups}


def _rows(key: str, groups: GroupRates) -> pd.DataFrame:
    """The group, its `people` and answered `trials`, and each rate with `_low` and `_high`."""
    rows = []
    for label, rates in groups.items():
        accuracy = rates["accuracy"]
        row = {key: label, "people": accuracy.by_person.clusters, "trials": len(accuracy.trials)}
        for name, rate in rates.items():
            row |= with_interval(name, rate.by_person, within=(0, 1))
        if "item" in accuracy.trials:
            ends = accuracy.on_new_items().interval(within=(0, 1))
            row |= {f"accuracy_{name}": end for name, end in zip(NEW_ITEMS, ends, strict=True)}
        rows.append(row)
    return pd.DataFrame(rows)


def _help_given(log: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """The shares of each arm's answered trials that were `advised` and `handed_over`, and people's median `seconds`."""
    table = trials.groupby("arm", observed=True)[["advised", "handed_over"]].mean()
    table["unanswered"] = pd.Series(~answered(log), log.index).groupby(log.arm, observed=True).sum()
    if "seconds" in log:
        table["seconds"] = log[answered(log) & ~handed_over(log)].groupby("arm", observed=True).seconds.median()
    return table.reset_index().astype({"arm": str})


def _effects(arms: GroupRates, rivals: Sequence[str], control: str, tested: Sequence[Measure] = TESTED) -> pd.DataFrame:
    """Reliance is compared only between arms that always gave advice, since others may pick the trials that get it."""

    def compare(measure: Measure, first: str, second: str, alpha: float) -> Difference:
        return difference(arms[first][measure.column], arms[second][measure.column]).test(alpha)

    effects, signs = effects_table(tested, rivals, control, compare), {one.column: one.sign for one in tested}
    always = [arm for arm, rates in arms.items() if rates["accuracy"].trials.advised.all()]
    is_fair = (effects.measure == ACCURACY.column) | (effects.arm.isin(always) & (control in always))
    effects = effects[is_fair].reset_index(drop=True)
    second = []
    for measure, arm in zip(effects.measure, effects.arm, strict=True):
        first, other = (arms[name][measure] for name in (arm, control)[:: signs[measure]])
        second.append(new_items_interval(first, other, ALPHA / len(rivals)))
    return effects.join(pd.DataFrame(second))


def _help_effects(arms: GroupRates, control: str, plain_advice: Sequence[str]) -> pd.DataFrame:
    """Where the control gave no advice, the other arms against the plainest that always did."""
    if not plain_advice or arms[control]["accuracy"].trials.advised.any():
        return pd.DataFrame()
    return _effects(arms, [arm for arm in arms if arm not in (control, plain_advice[0])], plain_advice[0])


def _players(log: pd.DataFrame, trials: pd.DataFrame, study: "DecisionStudy | None") -> pd.DataFrame:
    """A row for each person and arm, even with no answer. A status, or the study's length, says who completed it."""
    measures = [name for name in LABELS if name in trials]
    by_person = trials[measures].reindex(log.index).groupby([log.person, log.arm], observed=True)
    players = by_person.mean().assign(trials=by_person.accuracy.count()).reset_index("arm")
    people = log.groupby("person", observed=True)
    if "checks_failed" in log:
        players["checks_failed"] = people.checks_failed.max().reindex(players.index)
    if study or STATUS_COLUMN in log:
        players["completed"] = people.final_right.count().reindex(players.index) >= (study.trials if study else 0)
        stated = people[STATUS_COLUMN].first().dropna() if STATUS_COLUMN in log else pd.Series()
        players = with_statuses(players, stated.to_dict())
    if study and (study.pay.completion or study.trial_pay(correct=True)):
        from_play = players.trials * (study.pay.trial + study.pay.correct * players.accuracy.fillna(0))
        players = with_pay(players, study.pay, from_play)
    return players.reset_index()


def _with_completion(analysis: Analysis) -> Analysis:
    """With each arm's head count and cost, and a test of dropout, as in the other games."""
    tables = analysis.tables
    counted = compare_arms("decisions", analysis.tables["players"], [ACCURACY], analysis.control)
    counts = counted.tables["arms"].filter(
        ["arm", "players", "completed", "playing", "dropped_out", "cost", "currency"]
    )
    tables["arms"] = tables["arms"].merge(counts, on="arm", how="right")
    if "checks_failed" in (players := tables["players"]):
        failed = (players.checks_failed > 0).groupby(players.arm.astype(str)).sum()
        tables["arms"]["failed_a_check"] = tables["arms"].arm.map(failed)
    if counts.dropped_out.any() and len(tables["effects"]):
        dropout = counted.tables["effects"].query("measure == @COMPLETION.column")
        tables["effects"] = pd.concat([tables["effects"], dropout], ignore_index=True)
    return Analysis("decisions", analysis.control, [*TESTED, COMPLETION], tables, [*analysis.notes, *counted.notes])


def _sensitivity(log: pd.DataFrame, trials: pd.DataFrame, players: pd.DataFrame, control: str) -> pd.DataFrame:
    """The gains in accuracy, had other people or trials been counted."""
    cases = {}
    if not answered(log).all():
        cases["no answer counts as wrong"] = trial_measures(log.fillna({"final_right": 0})).join(log.arm)
    left_out = {
        "only those who completed": ~players.get("completed", pd.Series(True, players.index)),
        "only those who passed every check": column(players, "checks_failed") > 0,
    }
    for name, out in left_out.items():
        if out.any():
            cases[name] = trials[~log.person[trials.index].isin(players.person[out])]
    tables = []
    for name, counted in cases.items():
        arms = _rates_by(counted.drop(columns="item", errors="ignore"), counted.arm)
        if control in arms:
            rivals = [arm for arm in arms if arm != control]
            tables.append(_effects(arms, rivals, control, [ACCURACY]).assign(counting=name))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _unanswered_notes(log: pd.DataFrame) -> list[str]:
    count = int(np.sum(~answered(log)))
    return [f"Trials with no answer, which no rate counts: {count:,} of {len(log):,}."] if count else []


def _curves(trials: pd.DataFrame, measure: str, ordered: bool) -> pd.DataFrame:
    """The mean of people's own rates in each stretch of trials, named by its middle, as far as half of them got."""
    by_person = trials.groupby("person")
    place, length = by_person.cumcount(), int(by_person.size().median())
    width = -(-length // STRETCHES)
    stretches = trials.assign(trial=place // width * width + (width + 1) / 2)[ordered & (place < length)]
    people = stretches.groupby(["arm", "trial", "person"], observed=True)[measure].mean().reset_index()
    curves = means_by(people, ["arm", "trial"], measure)
    return curves.assign(measure=measure, low=curves.low.clip(0), high=curves.high.clip(upper=1))
