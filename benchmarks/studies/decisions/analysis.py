"""A decision log's accuracy and reliance, by condition and by explanation."""

from collections.abc import Mapping

import pandas as pd

from tipbench.benchmarks.studies.comparison import Analysis, Measure, control_among, effects_table, in_order, means_by
from tipbench.benchmarks.studies.decisions.rates import DEFINITIONS, LABELS, SWITCHING, trial_measures
from tipbench.core.errors import InputError
from tipbench.core.statistics import ClusteredMean, Difference, clustered_difference, clustered_mean
from tipbench.envs.decisions.log import NO_EXPLANATION

TESTED = (
    Measure("accuracy", LABELS["accuracy"]),
    Measure("over_reliance", "less over-reliance", sign=-1),
    Measure("under_reliance", "less under-reliance", sign=-1),
)
METHOD = "Rates pool the trials. They are compared by t-tests clustered by person, with Bonferroni's correction."
MOST_GROUPS = 200
STRETCHES = 8  # of a person's trials, in the curves
EVERYONE = "(everyone)"

GroupRates = Mapping[str, Mapping[str, ClusteredMean]]


def analyze_decisions(log: pd.DataFrame, control: str | None = None) -> Analysis:
    for name in ("condition", "explanation"):
        if (count := log[name].nunique()) > MOST_GROUPS:
            raise InputError(f"The log's {name} column has {count:,} labels, and an analysis takes {MOST_GROUPS}.")
    trials = trial_measures(log).assign(person=log.person, arm=in_order(log.condition.astype(str)))
    measures = [name for name in LABELS if name in trials]

    def rates_by(labels: pd.Series) -> GroupRates:
        groups = trials.groupby(labels, observed=True)
        return {str(key): {name: clustered_mean(rows[name], rows.person) for name in measures} for key, rows in groups}

    arms = rates_by(trials.arm)
    unexplained = (log.explanation == NO_EXPLANATION).groupby(trials.arm, observed=True).all()
    control = control_among(sorted(arms, key=lambda arm: not unexplained[arm]), control)
    everyone = pd.Series(EVERYONE, log.index)
    by_person = trials.groupby(["person", "arm"], observed=True)
    tables = {
        "players": by_person[measures].mean().assign(trials=by_person.size()).reset_index(),
        "arms": _rows("arm", arms, trials.arm),
        "overall": _rows("arm", rates_by(everyone), everyone),
        "effects": _effects(arms, control),
        "curves": _curves(trials, "switching" if "switching" in trials else "reliance", "trial" in log),
    }
    if log.explanation.nunique() > 1:
        shown = pd.Series(in_order(log.explanation.astype(str), [NO_EXPLANATION]), log.index)
        tables["explanations"] = _rows("explanation", rates_by(shown), shown)
    notes = [f"{DEFINITIONS} {SWITCHING}" if "switching" in trials else DEFINITIONS, *log.attrs.get("notes", ())]
    return Analysis("decisions", control, TESTED, tables, notes)


def _rows(key: str, groups: GroupRates, labels: pd.Series) -> pd.DataFrame:
    """The group, its `people` and `trials`, and each rate with `_low` and `_high`."""
    rows, sizes = [], labels.value_counts()
    for label, rates in groups.items():
        row = {key: label, "people": rates["accuracy"].clusters, "trials": sizes[label]}
        for name, rate in rates.items():
            low, high = rate.interval(within=(0, 1))
            row |= {name: rate.value, f"{name}_low": low, f"{name}_high": high}
        rows.append(row)
    return pd.DataFrame(rows)


def _effects(arms: GroupRates, control: str) -> pd.DataFrame:
    def compare(measure: Measure, first: str, second: str, alpha: float) -> Difference:
        return clustered_difference(arms[first][measure.column], arms[second][measure.column]).test(alpha)

    return effects_table(TESTED, [arm for arm in arms if arm != control], control, compare)


def _curves(trials: pd.DataFrame, measure: str, ordered: bool) -> pd.DataFrame:
    """The mean of people's own rates in each stretch of trials, named by its middle, as far as half of them got."""
    by_person = trials.groupby("person", observed=True)
    place, length = by_person.cumcount(), int(by_person.size().median())
    width = -(-length // STRETCHES)
    stretches = trials.assign(trial=place // width * width + (width + 1) / 2)[ordered & (place < length)]
    people = stretches.groupby(["arm", "trial", "person"], observed=True)[measure].mean().reset_index()
    curves = means_by(people, ["arm", "trial"], measure)
    return curves.assign(measure=measure, low=curves.low.clip(0), high=curves.high.clip(upper=1))
