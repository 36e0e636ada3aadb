"""Whether the advice helped: shown against withheld, and the team against each of its members.

Both take the rows of `rates.trial_measures`, with each one's `arm`.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from tipbench.benchmarks.studies.decisions.rates import Rate, difference, new_items_interval, with_interval
from tipbench.core.statistics import Estimate

BY_CHANCE, WITHIN, BETWEEN = "trials left to chance", "within people", "between people"
ALL_TRIALS, ADVISED_TRIALS = "all", "advised"


def shown_table(trials: pd.DataFrame, arms_are_randomised: bool) -> pd.DataFrame:
    """Accuracy with the advice less accuracy with no help, by each comparison that the log allows.

    Those that are known to be `randomised` come first, the largest foremost. Only there is the `gain` an effect.
    """
    rows, always = [], trials.groupby("arm", observed=True)[["advised", "no_help"]].transform("all").any(axis=1)
    trials = trials.assign(always=always, drawn=_left_to_chance(trials))
    for comparison, shown, withheld in _comparisons(trials[trials.advised | trials.no_help]):
        gain = difference(shown, withheld)
        low, high = gain.interval(within=(-1, 1))
        whole_arms = comparison == BETWEEN and bool(shown.trials.always.all() and withheld.trials.always.all())
        randomised = comparison == BY_CHANCE or (whole_arms and arms_are_randomised)
        row: dict[str, Any] = {"comparison": comparison, "randomised": randomised}
        row |= {"people": len({*shown.trials.person, *withheld.trials.person})}
        row |= {"trials": len(shown.trials) + len(withheld.trials)}
        row |= {"shown": shown.by_person.value, "withheld": withheld.by_person.value}
        row |= {"gain": gain.value, "low": low, "high": high, "p": float(gain.test().p)}
        rows.append(row | new_items_interval(shown, withheld))
    return pd.DataFrame(sorted(rows, key=lambda row: -row["trials"] * row["randomised"]))


def _left_to_chance(trials: pd.DataFrame) -> pd.Series:
    """Whether each trial might have had the advice, and might have had no help.

    A propensity under 1 only says that it might have had some other help. A selector that is sometimes certain, and
    whose chances vary, may have ruled out either side, unless those two are all that it chose from.
    """
    drawn = trials.propensity < 1
    for _, arm in trials.groupby("arm", observed=True):
        has_two_sides = arm.help.nunique() == 2 and arm.advised.any() and arm.no_help.any()
        chances_vary = (arm[arm.propensity < 1].groupby("help").propensity.nunique() > 1).any()
        if (arm.propensity == 1).any() and chances_vary and not has_two_sides:
            drawn[arm.index] = False
    return drawn


def _comparisons(trials: pd.DataFrame) -> Iterator[tuple[str, Rate, Rate]]:
    """Each with the accuracy shown and withheld. `always` marks arms that always, or never, showed the advice."""
    drawn = trials[trials.drawn]
    if drawn.advised.nunique() == 2:
        yield BY_CHANCE, *_sides(drawn, 1 / drawn.propensity)
        trials = trials[~trials.arm.isin(drawn.arm)]
    met_both = trials.groupby("person").advised.transform("nunique") == 2
    if met_both.any():
        # Each person's own difference, weighted by its precision: a regression with a term for each person.
        mixed = trials[met_both]
        yield WITHIN, *_sides(mixed, (mixed.advised - mixed.groupby("person").advised.transform("mean")).abs())
    apart = trials[trials.always & ~met_both]
    if apart.advised.nunique() == 2:
        yield BETWEEN, *_sides(apart)
    elif trials.advised.nunique() == 2 and not met_both.any():
        yield BETWEEN, *_sides(trials)


def _sides(trials: pd.DataFrame, weights: pd.Series | None = None) -> tuple[Rate, Rate]:
    shown, withheld = (
        Rate(trials[side], weights=None if weights is None else weights[side])
        for side in (trials.advised, ~trials.advised)
    )
    return shown, withheld


def team_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Each arm that gave help, beside the person alone and the adviser alone.

    An arm that showed the advice in only some trials has a second row for those, if they were left to chance, or if
    the log has no propensities and no arm that always showed it.
    """
    unhelped = trials[trials.groupby("arm", observed=True).no_help.transform("all")]
    rows, has_advised_arm = [], trials.groupby("arm", observed=True).advised.all().any()
    for arm, all_trials in trials.groupby("arm", observed=True):
        if not (all_trials.advised | all_trials.handed_over).any():
            continue
        is_fair = (all_trials.propensity < 1).all() or (all_trials.propensity.isna().all() and not has_advised_arm)
        is_mixed = is_fair and all_trials.advised.any() and all_trials.no_help.any()
        parts = {ALL_TRIALS: all_trials} | ({ADVISED_TRIALS: all_trials[all_trials.advised]} if is_mixed else {})
        for part, counted in parts.items():
            source, alone = _alone(counted, all_trials, unhelped)
            row = {"arm": str(arm), "trials": part, "alone_from": source}
            rows.append(row | _against_members(counted, alone, _weights(counted) if part == ADVISED_TRIALS else None))
    return pd.DataFrame(rows)


def _alone(counted: pd.DataFrame, arm: pd.DataFrame, unhelped: pd.DataFrame) -> tuple[str, Rate]:
    """The person alone. Help may change the first answers of later trials, so an arm with none is preferred."""
    if len(unhelped):
        return "no-help arm", Rate(unhelped)
    if counted["first"].notna().any():
        return "first answers", Rate(counted, "first", _weights(counted) if len(counted) < len(arm) else None)
    return "withheld trials" * bool(arm.no_help.any()), Rate(arm[arm.no_help], weights=_weights(arm[arm.no_help]))


def _weights(trials: pd.DataFrame) -> pd.Series:
    """So that the trials which got some help stand for all that might have."""
    return 1 / trials.propensity.fillna(1)


def _against_members(trials: pd.DataFrame, alone: Rate, weights: pd.Series | None) -> dict[str, object]:
    team, members = Rate(trials, weights=weights), {"alone": alone, "adviser": Rate(trials, "adviser", weights)}
    row: dict[str, object] = {name: rate.by_person.value for name, rate in {"accuracy": team, **members}.items()}
    leads = {f"over_{name}": difference(team, member) for name, member in members.items()}
    for (name, lead), member in zip(leads.items(), members.values(), strict=True):
        row |= with_interval(name, lead)
        row |= {f"{name}_{end}": value for end, value in new_items_interval(team, member).items()}
    return row | {"beat_both": _verdict(*leads.values())}


def _verdict(*leads: Estimate) -> str:
    """Both leads must be clear, which needs no correction for there being two."""
    intervals = [lead.interval() for lead in leads]
    if all(low > 0 for low, _ in intervals):
        return "yes"
    return "no" if any(high < 0 for _, high in intervals) else "unclear"
