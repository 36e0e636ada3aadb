"""The accuracy to expect with each set of help: the literature's forecast, updated by any real pilot.

    accuracy = alone + forecast gain + what this study adds to all advice + what it adds to this set of help

The terms are normal, and what a pilot measures is a sum of them with normal errors, so the update is exact. A pilot on
other items measures them with further errors, which no number of its people removes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.statistics import ClusteredMean, clustered_mean
from tipbench.core.tables import fold_label
from tipbench.envs.decisions.items import ADVICE, CONFIDENCE, HAND_OVER
from tipbench.envs.decisions.log import answered, column, explanations_in, handed_over, shown
from tipbench.synthetic_humans.decisions.first_answers import right_alone
from tipbench.synthetic_humans.decisions.literature import Literature, room
from tipbench.synthetic_humans.decisions.parameters import Evidence, Measurement

Help = tuple[str, ...]

MOST_HELP = 40  # the commonest sets in a log are measured
# A few people can't show how much people vary, so their spread is pooled with a usual one, worth this many more.
USUAL_PEOPLE, TRIAL_VARIANCE, PERSON_VARIANCE = 5, 0.2, 0.06**2
# These are assumed. All but the first two are standard deviations.
USUAL_ALONE = 0.65  # accuracy with no help, before a pilot that measures it
WITHOUT_ADVICE = 0.5  # the share of advice's gain that an explanation has on its own
GUESSED, UNKNOWN = 0.05, 0.2  # of accuracy alone: the user's guess, and before a pilot that measures it
SECOND_LOOK = 0.01  # of what answering again gains with no help
OTHER_FORM = 0.02  # of how a gain changes where only one of the pilot and the study asks for first answers
OTHER_ADVISER = 0.25  # of how it changes, beyond the forecast, for each unit of the adviser's accuracy

ALONE, SHARED, LOOK, GAIN_TRANSFER, ALONE_TRANSFER = TERMS = range(5)  # then each set of help has one of its own


class Accuracies(NamedTuple):
    """The first entry is for no help."""

    help: list[Help]
    mean: np.ndarray
    covariance: np.ndarray

    def doubt(self, weights: np.ndarray) -> float:
        """The standard deviation of a weighted sum of them."""
        return float(np.sqrt(max(weights @ self.covariance @ weights, 0)))


def measure(log: pd.DataFrame) -> Evidence:
    """Accuracy alone and with each set of help, with people as the sample."""
    log = log[answered(log)]
    own, final, codes, sets = column(log, "own_right"), column(log, "final_right"), *_help_in(log)
    weights = _weights(log, codes)
    found: list[tuple[Any, Help, ClusteredMean]] = [("alone", (), clustered_mean(right_alone(log), log.person))]
    for code in np.argsort(-np.bincount(codes), kind="stable")[:MOST_HELP]:
        if (help_ := sets[code]) != (HAND_OVER,):
            here = np.where(codes == code, weights, 0)
            found.append(("gain", help_, clustered_mean(final - own, log.person, here)))
            if help_:
                found.append(("accuracy", help_, clustered_mean(final, log.person, here * np.isnan(own))))
    found = [entry for entry in found if entry[2].clusters]
    trials = len(log) / log.person.nunique()
    return Evidence(
        people=log.person.nunique(),
        adviser=round(log.advice_right.mean(), 4),
        measurements=tuple(
            Measurement(kind=kind, help=help_, value=round(mean.value, 6)) for kind, help_, mean in found
        ),
        covariance=_covariance([mean for _, _, mean in found]).round(10).tolist(),
        items=log.item.value_counts(normalize=True, sort=False).round(8).to_dict() if "item" in log else {},
        trials=round(trials, 2),
    )


def forecast(
    known: Literature,
    evidence: Evidence,
    wanted: Sequence[Help],
    items: pd.DataFrame,
    alone: float | None,
    first_answer: bool,
) -> Accuracies:
    """For a study of these `items`. `alone` is the accuracy that the user expects with no help."""
    measured, adviser = {found.kind: found.value for found in evidence.measurements}, items.advice_right.mean()
    if alone is None and "alone" not in measured:
        raise InputError(
            "The pilot needs people's accuracy with no help. Put your best guess in the study file, as in "
            "unaided_accuracy = 0.62, or give a --population fitted to a log with first or unaided answers."
        )
    alone = USUAL_ALONE if alone is None or "alone" in measured else alone
    wanted = list(dict.fromkeys([(), *wanted]))
    sets = list(dict.fromkeys(map(_key, [*wanted, *(found.help for found in evidence.measurements)])))
    gains, scale = known.gains, float(room(measured.get("alone", alone), adviser))

    def accuracy(help_: Help, adviser: float) -> tuple[float, np.ndarray]:
        """Its expected value, and how much of each term it holds."""
        key, terms = _key(help_), np.zeros(len(TERMS) + len(sets))
        if key == (HAND_OVER,):
            return adviser, terms
        share = 1.0 if ADVICE in key else WITHOUT_ADVICE * bool(key)
        is_explained = ADVICE in key and bool(set(key) - {ADVICE, CONFIDENCE})
        terms[ALONE] = 1 + share * (gains.of_advice(1, adviser) - gains.of_advice(0, adviser))
        terms[SHARED], terms[len(TERMS) + sets.index(key)] = share, bool(key)
        return alone + share * gains.of_advice(alone, adviser) + is_explained * scale * gains.explanation, terms

    def observation(found: Measurement) -> tuple[float, np.ndarray]:
        value, terms = accuracy(found.help, evidence.adviser)
        terms[GAIN_TRANSFER] = bool(found.help)
        if found.kind == "gain":
            terms[ALONE], terms[LOOK] = terms[ALONE] - 1, 1
            return value - alone, terms
        terms[ALONE_TRANSFER] = 1
        return value, terms

    own, whole = (scale * gains.between_help) ** 2 / 2, (scale * gains.between_papers) ** 2
    variances = np.array([*np.zeros(len(TERMS)), *(own if ADVICE in key else whole for key in sets)])
    variances[ALONE] = UNKNOWN**2 if "alone" in measured else GUESSED**2
    variances[SHARED], variances[LOOK] = whole - own, SECOND_LOOK**2
    variances[[GAIN_TRANSFER, ALONE_TRANSFER]] = _transfer_variances(known, evidence, items, scale)
    variances[GAIN_TRANSFER] += OTHER_FORM**2 * (first_answer != ("gain" in measured))
    shift, covariance = np.zeros(len(variances)), np.diag(variances)
    if measured:
        expected, holds = map(np.array, zip(*map(observation, evidence.measurements), strict=True))
        gain = np.linalg.solve(holds @ covariance @ holds.T + evidence.covariance, holds @ covariance).T
        shift = gain @ ([found.value for found in evidence.measurements] - expected)
        covariance = covariance - gain @ holds @ covariance
    expected, holds = map(np.array, zip(*(accuracy(help_, adviser) for help_ in wanted), strict=True))
    return Accuracies(wanted, (expected + holds @ shift).clip(0, 1), holds @ covariance @ holds.T)


def share_on(evidence: Evidence, items: pd.DataFrame) -> float:
    """The share of a pilot's trials that were on these items."""
    return min(sum(evidence.items.get(name, 0.0) for name in items.item), 1.0)


def _transfer_variances(known: Literature, evidence: Evidence, items: pd.DataFrame, scale: float) -> list[float]:
    """Of a gain and of accuracy alone, between the pilot's items and the study's."""
    if evidence.items:
        gaps = pd.Series(evidence.items).sub(pd.Series(1 / len(items), items.item), fill_value=0)
        unshared = float(gaps @ gaps)
    else:
        unshared = 1 / evidence.trials + 1 / len(items)
    # Items that the study lacks may be of another experiment altogether.
    apart = (1 - share_on(evidence, items)) * (scale * known.gains.between_experiments) ** 2
    apart += (OTHER_ADVISER * (evidence.adviser - items.advice_right.mean())) ** 2
    ease = known.first_answers.items / (2 * np.pi)  # as a variance of accuracy, where that is largest
    return [apart + unshared * known.between_items**2, apart + unshared * ease]


def _key(help_: Help) -> Help:
    return help_ if help_ == (HAND_OVER,) else tuple(sorted(map(fold_label, help_)))


def _help_in(log: pd.DataFrame) -> tuple[np.ndarray, list[Help]]:
    """Each trial's set of help, as its place in a list of them."""
    stated = shown(log) & ~np.isnan(column(log, "advice_confidence"))
    flags = pd.MultiIndex.from_arrays([handed_over(log), shown(log), stated, log.explanation.astype(str)])
    codes, kinds = flags.factorize()
    return codes, [
        (HAND_OVER,) if handed else (*[ADVICE] * int(advice), *[CONFIDENCE] * int(confidence), *explanations_in(label))
        for handed, advice, confidence, label in kinds
    ]


def _weights(log: pd.DataFrame, help_: np.ndarray) -> np.ndarray:
    """A selector helps where it expects a gain. Inverse propensities undo that, if it left anything to chance."""
    chances, arms = column(log, "propensity"), log.condition.cat.codes.to_numpy()
    by_person = pd.Series(help_).groupby([arms, log.person.cat.codes.to_numpy()])
    is_chosen = (by_person.transform("nunique") > 1).groupby(arms).transform("any")
    is_certain = pd.Series(chances == 1).groupby(arms).transform("all")
    return np.where(is_chosen & is_certain, 0, 1 / np.nan_to_num(chances, nan=1))


def _covariance(means: Sequence[ClusteredMean]) -> np.ndarray:
    """Each variance is that of Student's t, so that a normal interval from it covers."""
    freedom = np.array([np.nan_to_num(mean.freedom) * (mean.error > 0) for mean in means])
    usual = np.array([TRIAL_VARIANCE / mean.rows + PERSON_VARIANCE / mean.clusters for mean in means])
    seen = np.nan_to_num([mean.error**2 for mean in means])
    variances = (freedom * seen + USUAL_PEOPLE * usual) / (freedom + USUAL_PEOPLE - 2)
    influence = pd.DataFrame([mean.influence for mean in means]).fillna(0.0).to_numpy()
    lengths = np.linalg.norm(influence, axis=1, keepdims=True)
    directions = (
        influence / np.where(lengths > 0, lengths, np.inf) * np.sqrt(freedom / (freedom + USUAL_PEOPLE))[:, None]
    )
    correlation = directions @ directions.T
    np.fill_diagonal(correlation, 1)
    return correlation * np.sqrt(np.outer(variances, variances))
