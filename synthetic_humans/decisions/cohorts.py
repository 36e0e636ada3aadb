"""Simulated people on a study's own items, with the answer that each would give under every set of help."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from tipbench.core.seeding import rng_for
from tipbench.envs.decisions.items import ADVICE, CONFIDENCE, HAND_OVER
from tipbench.envs.decisions.log import NO_EXPLANATION, context_columns, join_explanations
from tipbench.synthetic_humans.decisions.first_answers import Answers, draw_first_answers, item_scores
from tipbench.synthetic_humans.decisions.forecast import Help
from tipbench.synthetic_humans.decisions.literature import literature
from tipbench.synthetic_humans.decisions.people import AdviceTakers
from tipbench.synthetic_humans.decisions.trials import explained
from tipbench.synthetic_humans.decisions.weighing import confidence_cue

CALIBRATING_TRIALS, FURTHEST_SHIFT = 100_000, 100


@dataclass(frozen=True)
class Cohort:
    """Each array is (people, trials)."""

    items: np.ndarray  # places in the table of items
    advice_right: np.ndarray
    own: Answers
    log_odds: np.ndarray  # of following bare advice
    right_if_declining: np.ndarray
    luck: np.ndarray  # uniform, and the same under any help

    def take(self, people: slice) -> "Cohort":
        parts = {name: values[people] for name, values in vars(self).items() if name != "own"}
        return Cohort(**parts, own=Answers(*(values[people] for values in self.own)))


class Outcome(NamedTuple):
    """Of a cohort under one set of help."""

    agrees: np.ndarray
    right: np.ndarray
    chance_right: np.ndarray


class Participants:
    """A population on one table of items, whose accuracy with no help is `alone`.

    With `accuracies`, the log-odds of following are shifted under each set of help until people reach its accuracy.
    """

    def __init__(
        self,
        people: AdviceTakers,
        items: pd.DataFrame,
        trials: int,
        alone: float,
        accuracies: Mapping[Help, float] | None = None,
    ) -> None:
        first_answers = people.first_answers or literature().first_answers
        self.people, self.items, self.trials, self.first_answers = people, items, trials, first_answers
        self.scores = item_scores(first_answers, items.advice_right.to_numpy(), alone)
        cue = confidence_cue(items.confidence)
        self.confidence = people.weights.advice_confidence * (cue - cue.mean()).fillna(0.0).to_numpy()
        # A shift raises following of right advice and lowers that of wrong, mostly where more is at stake.
        rescues, harms = items.advice_right.mean() * (1 - alone), alone * (1 - items.advice_right.mean())
        self.right_share = float(np.clip(rescues / max(rescues + harms, 1e-9), 0.2, 0.8))
        self.shifts: dict[Help, float] = {}
        self.reference = self.draw(max(CALIBRATING_TRIALS // trials, 100), rng_for("calibrating cohort"))
        unaided = self.reference.own.right.mean()
        for help_, accuracy in (accuracies or {}).items():
            if help_ and help_ != (HAND_OVER,):
                self.shifts[help_] = self._shift_for(help_, accuracy - alone + unaided)

    def draw(self, size: int, rng: np.random.Generator, trials: int | None = None) -> Cohort:
        items = draw_balanced(len(self.items), size, trials or self.trials, rng)
        advice_right, options = (self.items[name].to_numpy()[items] for name in ("advice_right", "options"))
        own = draw_first_answers(self.first_answers, self.scores[items], advice_right, options, rng)
        person, trial = np.indices(items.shape).reshape(2, -1)
        given = {"advice_right": advice_right, "options": options, "final_agrees": own.agrees}
        given |= {"own_right": own.right, "own_agrees": own.agrees, "own_belief": own.belief}
        contexts = [name for name in context_columns(self.items) if name in self.people.contexts]
        given |= {name: self.items[name].to_numpy()[items] for name in contexts}
        log = pd.DataFrame({name: values.ravel().astype(float) for name, values in given.items()})
        same = pd.Categorical.from_codes(np.zeros(len(log), int), [NO_EXPLANATION])
        log = log.assign(person=pd.Categorical(person), trial=trial, condition=same, explanation=same)
        log = log.drop(columns=self._unrecorded())
        log_odds, declining = self.people.draw_log_odds(log, rng), self.people.right_if_declining(log, rng)
        shaped = log_odds.reshape(items.shape), declining.reshape(items.shape)
        return Cohort(items, advice_right == 1, own, *shaped, rng.random(items.shape))

    def outcome(self, cohort: Cohort, help_: Help, shift: float | None = None) -> Outcome:
        own, shift = cohort.own, self.shifts.get(help_, 0.0) if shift is None else shift
        if help_ == (HAND_OVER,):
            return Outcome(np.ones_like(own.agrees), cohort.advice_right, cohort.advice_right.astype(float))
        if ADVICE not in help_:  # an explanation on its own changes a share of the wrong answers, or of the right ones
            changes = np.tanh(abs(shift)) * (own.right != (shift > 0))
            changed = cohort.luck < changes
            right = own.right ^ changed
            is_other = ~cohort.advice_right & (self.items.options.to_numpy()[cohort.items] == 2)
            agrees = np.where(changed, np.where(right, cohort.advice_right, is_other), own.agrees)
            return Outcome(agrees, right, np.abs(own.right - changes))
        label = join_explanations(name for name in help_ if name not in (ADVICE, CONFIDENCE))
        persuades, informs = (explained(self.people, effect, label) for effect in ("persuades", "informs"))
        if_right = persuades + informs / 2 + shift * self.right_share
        if_wrong = persuades - informs / 2 - shift * (1 - self.right_share)
        log_odds = cohort.log_odds + np.where(cohort.advice_right, if_right, if_wrong)
        chance = expit(log_odds + self.confidence[cohort.items] if CONFIDENCE in help_ else log_odds)
        follows = cohort.luck < chance
        right = np.where(cohort.advice_right, follows, ~follows & (cohort.right_if_declining > 0))
        return Outcome(follows, right, np.where(cohort.advice_right, chance, (1 - chance) * cohort.right_if_declining))

    def _unrecorded(self) -> list[str]:
        """What the fitted log lacked, and its other weights have therefore taken up."""
        cues = self.people.setting.cues
        needs = {"own_right": "anchoring", "own_agrees": "anchoring", "own_belief": "own_belief", "trial": "practice"}
        return [name for name, cue in needs.items() if cues and cue not in cues]

    def _shift_for(self, help_: Help, accuracy: float) -> float:
        def excess(shift: float) -> float:
            return self.outcome(self.reference, help_, shift).chance_right.mean() - accuracy

        toward = -FURTHEST_SHIFT * np.sign(start := excess(0))
        return toward if start * excess(toward) >= 0 else brentq(excess, 0, toward, xtol=1e-3)


def draw_balanced(items: int, people: int, trials: int, rng: np.random.Generator) -> np.ndarray:
    """(people, trials): each person's own items in their own order, dealt from shuffled packs so all are seen alike."""
    hands = min(items // trials, people)
    packs = rng.permuted(np.tile(np.arange(items), (-(-people // hands), 1)), axis=1)
    return packs[:, : hands * trials].reshape(-1, trials)[:people]
