"""A log's trials as the model sees them, and an average person's log-odds of following in each.

No cue holds a trial's own outcome, or anything later.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from tipbench.core.jit import kernel
from tipbench.core.tables import fold_label
from tipbench.envs.decisions.log import (
    CONTEXT_PREFIX,
    column,
    context_columns,
    explanations_in,
    person_starts,
    sum_so_far,
)
from tipbench.synthetic_humans.decisions.parameters import (
    AdviceModel,
    Effects,
    ExplanationEffect,
    StudySetting,
    TraitSpread,
    UsualValue,
)
from tipbench.synthetic_humans.decisions.weighing import confidence_cue, felt, lean, remember

TRAITS = tuple(TraitSpread.model_fields)
LARGEST_MOVE = 0.4  # a stated belief that moves further than this past the usual is more likely a slip
FURTHEST_CONTEXT = 5  # standard deviations
SETTLING_TRIALS = 10  # a person's record counts half after this many

_folded = lru_cache(maxsize=2**17)(fold_label)


class SeenTrials:
    """Trials whose advice was shown, answered or not.

    A cue that a row lacks takes its usual value in `setting`, and leaves a doubt as large as its usual spread.
    """

    def __init__(self, log: pd.DataFrame, setting: StudySetting) -> None:
        self.condition, self.explanation, self.ordered = log.condition.array, log.explanation.array, "trial" in log
        self.follows, self.advice_right = column(log, "final_agrees"), np.nan_to_num(column(log, "advice_right"))
        self.starts = person_starts(log)
        self.cues: dict[str, np.ndarray] = {}
        self.unknown: dict[str, np.ndarray] = {}  # variances
        for name, values in trial_cues(log, setting.accuracy, setting.agreement).items():
            usual, missing = setting.cues.get(name, UsualValue()), np.isnan(values)
            self.cues[name] = np.where(missing, usual.mean, values)
            if name.startswith(CONTEXT_PREFIX):
                standard = (self.cues[name] - usual.mean) / (usual.sd or np.inf)
                self.cues[name] = standard.clip(-FURTHEST_CONTEXT, FURTHEST_CONTEXT)
            elif usual.sd and missing.any():
                self.unknown[name] = missing * usual.sd**2
        self.cues["options"] = self.cues["options"] - setting.cues.get("options", UsualValue()).mean
        # A first answer that wasn't recorded still agrees more often with right advice, and so adds to discernment.
        self.unseen_agreement = 2 * setting.agreement_gap * np.isnan(column(log, "own_agrees"))
        self.cues["anchoring"] = self.cues["anchoring"] + self.unseen_agreement * (0.5 - setting.accuracy)
        moved, reasons = belief_moves(log)
        self.unusual_move = np.nan_to_num(moved - reasons @ setting.belief_moves).clip(-LARGEST_MOVE, LARGEST_MOVE)
        loadings = self.cues | {"trust": np.ones(len(log)), "discernment": self.advice_right - 0.5}
        self.loadings = np.column_stack([loadings[name] for name in TRAITS])

    def log_odds(self, effects: Effects) -> np.ndarray:
        """A condition or context that `effects` doesn't know adds nothing."""
        cues, weights = self.cues, effects.weights
        total = lean(weights, cues["anchoring"], cues["own_belief"], cues["advice_confidence"], cues["recent_advice"])
        total += weights.record * cues["record"] + weights.rapport * cues["rapport"]
        total += weights.practice * cues["practice"] + weights.options * cues["options"]
        for name in sorted(effects.contexts.keys() & cues.keys()):
            total += effects.contexts[name] * cues[name]
        known = {_folded(label): value for label, value in effects.conditions.items()}
        return total + _by_label(self.condition, lambda label: known.get(_folded(label), 0.0))

    def average_person(self, model: AdviceModel) -> tuple[np.ndarray, np.ndarray]:
        """The log-odds of following, halfway between right and wrong advice, and the difference between those two."""
        persuades, informs = (
            _by_label(self.explanation, partial(explained, model, effect)) for effect in ExplanationEffect.model_fields
        )
        discernment = model.weights.discernment + model.weights.anchoring * self.unseen_agreement
        return self.log_odds(model) + persuades, discernment + informs

    def doubt(self, model: AdviceModel) -> np.ndarray:
        """The variance that missing cues leave in the log-odds."""
        parts = (getattr(model.weights, name) ** 2 * variance for name, variance in self.unknown.items())
        return sum(parts, np.zeros(len(self.follows)))


def explained(model: AdviceModel, effect: str, label: str) -> float:
    """Joined explanations add up. One that the model hasn't met does what those that it has met do on average."""
    known = {_folded(name): getattr(effects, effect) for name, effects in model.explanations.items()}
    if _folded(label) in known:
        return known[_folded(label)]
    usual = sum(known.values()) / max(len(known), 1)
    return sum(known.get(_folded(name), usual) for name in explanations_in(label))


def _by_label(labels: pd.Categorical, value_of: Callable[[str], float]) -> np.ndarray:
    return np.array([value_of(label) for label in labels.categories.tolist()], dtype=float)[labels.codes]


def trial_cues(log: pd.DataFrame, accuracy: float, agreement: float) -> dict[str, np.ndarray]:
    """Each cue, under its weight's name, and NaN where the log is silent. The two rates are what people expect."""
    agrees, belief, chance = column(log, "own_agrees"), column(log, "own_belief"), 1 / column(log, "options")
    contradicts = ((agrees == 0) & (belief > 0.5)) | ((agrees == 1) & (belief < chance))
    counts = np.where(np.isnan(column(log, "final_agrees")), np.nan, 1)  # a trial with no answer leaves no trace
    right = counts * column(log, "advice_right")
    experience = {
        "recent_advice": _recent(right - accuracy, person_starts(log)),
        "record": _average_so_far(log, right - column(log, "own_right")),
        "rapport": _average_so_far(log, counts * agrees - agreement),
        "practice": np.log1p(sum_so_far(log, counts)),
    }
    # Experience bears on whether to give up one's own answer. A file with no order has none, since it may be sorted by
    # anything, such as whether the advice was right.
    at_stake = 1 - np.nan_to_num(agrees) if "trial" in log else np.nan
    return {
        "anchoring": 2 * agrees - 1,
        "own_belief": np.where(contradicts, 0, felt(belief) - felt(chance)),
        "advice_confidence": confidence_cue(column(log, "advice_confidence")),
        "options": np.log(column(log, "options") - 1),
        **{name: at_stake * values for name, values in experience.items()},
        **{name: column(log, name) for name in context_columns(log)},
    }


def belief_moves(log: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """How far each stated belief moved toward the adviser's, and (rows, 3) what would explain that for anyone.

    These are known only once the trial is over, and are NaN where the log lacks a belief or a first answer.
    """
    before, switched = column(log, "own_belief"), column(log, "final_agrees") - column(log, "own_agrees")
    gap = np.nan_to_num(column(log, "advice_confidence"), nan=1.0) - before
    toward = np.sign(gap)
    moved = toward * (column(log, "final_belief") - before)
    return moved, np.column_stack([np.abs(gap), toward * switched, np.abs(gap) * switched])


def _average_so_far(log: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    known = ~np.isnan(values)
    return sum_so_far(log, values) / (sum_so_far(log, known) + SETTLING_TRIALS) if known.any() else values


@kernel
def _recent(surprises: np.ndarray, starts: np.ndarray) -> np.ndarray:
    recent = np.zeros(len(surprises))
    for person in range(len(starts) - 1):
        for row in range(starts[person] + 1, starts[person + 1]):
            surprise = surprises[row - 1]
            recent[row] = recent[row - 1] if np.isnan(surprise) else remember(recent[row - 1], surprise)
    return recent
