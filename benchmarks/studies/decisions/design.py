"""A decision study's design: its items, each arm's help, and pay."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from tipbench.agents.selectors.checked import CheckedSelector
from tipbench.benchmarks.studies.comparison import CONTROL, first_named
from tipbench.benchmarks.studies.decisions.choosing import Help, contexts_for, make_chooser, scaled
from tipbench.benchmarks.studies.design import MAX_ARMS, Money, Name, Pay, SelectorArm, Study
from tipbench.core.errors import unknown_name
from tipbench.core.tables import fold
from tipbench.envs.decisions.items import ADVICE, ATTENTION, CONFIDENCE, HAND_OVER, MAIN, Item, Items, read_items

MAX_TRIALS, MAX_CHOICES = 10_000, 100
CONFIDENCE_LEVELS = 5  # evenly spaced, from a guess to certainty


class DecisionPay(Pay):
    trial: Money = 0  # for each trial that counts
    correct: Money = 0  # on top, for each right final answer, the adviser's included where it decided


class DecisionArm(SelectorArm):
    show: list[Name] | None = None
    selector: Name | None = None  # in place of `show`: it picks one of `choices` for each trial
    choices: list[list[Name]] = Field(default=[], max_length=MAX_CHOICES)

    @model_validator(mode="after")
    def _is_fixed_or_chosen(self) -> Self:
        if (self.show is None) == (self.selector is None):
            raise ValueError('give it either `show`, such as [] or ["advice"], or a `selector` with `choices`')
        if self.selector and len(self.choices) < 2:
            raise ValueError('a selector needs two or more `choices`, such as [[], ["advice"], ["hand over"]]')
        if not self.selector and (self.choices or self.settings):
            raise ValueError("`choices` and `settings` are for a selector, and it has none")
        return self


class DecisionStudy(Study):
    game: Literal["decisions"] = "decisions"
    population: Name = "literature"
    items: str  # the table's file
    images: str = ""  # their folder, which by default is the study file's
    question: str = Field("What is your answer?", min_length=1, max_length=2000)
    instructions: str = ""  # about the task; those about the page are added
    adviser: Name = "the AI"  # what the page calls it
    trials: int = Field(30, ge=1, le=MAX_TRIALS)  # items a person, beside practice and attention checks
    first_answer: bool = True  # whether people answer once before any help
    ask_confidence: bool = False
    feedback: bool = False  # whether the right answer follows each trial, as it always does in practice
    unaided_accuracy: float | None = Field(None, ge=0, le=1)  # these two are for `pilot`
    smallest_gain: float | None = Field(None, gt=0, le=1)
    pay: DecisionPay = DecisionPay()
    arms: list[DecisionArm] = Field(min_length=1, max_length=MAX_ARMS)

    @model_validator(mode="after")
    def _items_can_carry_it(self) -> Self:
        if self.trials > len(self.main_items):
            raise ValueError(f"trials: each person needs {self.trials}, but {self.items} has {len(self.main_items)}")
        for arm in self.arms:
            try:
                choices = self.choices_of(arm)
            except ValueError as error:
                raise ValueError(f"arm {arm.name!r}: {error}") from error
            shown = {name for choice in choices for name in choice} - {ADVICE, HAND_OVER}
            for item in (item for item in self.all_items if item.phase != ATTENTION):
                if (
                    lacking := shown
                    - item.explanations.keys()
                    - ({CONFIDENCE} if item.confidence is not None else set())
                ):
                    column = CONFIDENCE if CONFIDENCE in lacking else f"explanation_{min(lacking)}"
                    raise item.error(f"{column} is empty, and the arm {arm.name!r} shows it.")
        return self

    @cached_property
    def _read_items(self) -> Items:
        return read_items(self.items, [Path(self.images)] if self.images else [])

    @property
    def all_items(self) -> list[Item]:
        return self._read_items.rows

    @property
    def notes(self) -> list[str]:
        unused = ", ".join(self._read_items.unused)
        way = "To show one, start its name with fact_ or explanation_."
        return [f"These columns of {Path(self.items).name} aren't used: {unused}. {way}"] if unused else []

    @cached_property
    def main_items(self) -> list[Item]:
        """Those that count. Wherever an item goes by a number, it is its place in this list."""
        return [item for item in self.all_items if item.phase == MAIN]

    @cached_property
    def item_table(self) -> pd.DataFrame:
        """A row for each of the main items: `item`, `options`, `advice_right`, `confidence` and the contexts."""
        rows = [
            {"item": item.id, "options": len(item.options), "advice_right": float(item.advice == item.answer)}
            | {"confidence": np.nan if item.confidence is None else item.confidence, **item.contexts}
            for item in self.main_items
        ]
        return pd.DataFrame(rows)

    @property
    def control(self) -> str:
        """The arm named `control`, or else the first with no help, or else the first."""
        unaided = (arm.name for arm in self.arms if arm.show == [])
        return first_named([arm.name for arm in self.arms], CONTROL) or next(unaided, self.arms[0].name)

    @property
    def sources(self) -> list[str]:
        return [self.population, self.items, *(arm.selector for arm in self.arms if arm.selector)]

    def choices_of(self, arm: DecisionArm) -> list[Help]:
        """The sets of help that the arm may show, spelled and ordered as in the table. A fixed arm has one."""
        choices = [self._help(names) for names in (arm.choices if arm.show is None else [arm.show])]
        if len(set(choices)) < len(choices):
            raise ValueError("two of its choices are the same")
        return choices

    def make_selector(self, arm: DecisionArm, n_players: int, seed: int) -> CheckedSelector:
        """Untrained. Its arms are `choices_of(arm)`, its contexts are `contexts`, and a right answer's reward is 1."""
        features = list(self.contexts([0], [1], [1], [0]))
        return make_chooser(
            str(arm.selector), self.choices_of(arm), features, n_players=n_players, seed=seed, **arm.settings
        )

    def contexts(self, items: ArrayLike, agrees: ArrayLike, belief: ArrayLike, lead: ArrayLike) -> pd.DataFrame:
        """What a selector is told about trials of these items. Whatever this study doesn't ask of people is ignored."""
        features = self.item_features.iloc[np.asarray(items)]
        if not self.first_answer:
            return contexts_for(features)
        return contexts_for(features, agrees, belief if self.ask_confidence else None, lead)

    def trial_pay(self, correct: bool) -> float:
        return self.pay.trial + self.pay.correct * correct

    @cached_property
    def item_features(self) -> pd.DataFrame:
        """What a selector may know of each of the main items."""
        given = self.item_table.drop(columns=["item", "options", "advice_right", "confidence"]).sort_index(axis=1)
        return scaled(pd.concat([self.item_table.confidence.rename("advice confidence"), given], axis=1))

    @cached_property
    def _help_names(self) -> dict[str, str]:
        explanations = dict.fromkeys(name for item in self.all_items for name in item.explanations)
        return {fold(name): name for name in (ADVICE, CONFIDENCE, *explanations, HAND_OVER)}

    def _help(self, names: Sequence[str]) -> Help:
        if unknown := next((name for name in names if fold(name) not in self._help_names), None):
            raise unknown_name("help", unknown, self._help_names.values())
        shown = tuple(name for folded, name in self._help_names.items() if folded in map(fold, names))
        if HAND_OVER in shown and len(shown) > 1:
            raise ValueError("a trial that is handed over shows nothing else")
        if CONFIDENCE in shown and ADVICE not in shown:
            raise ValueError("confidence is the adviser's in its advice, so show `advice` with it")
        return shown


def draw_items(times_drawn: Sequence[np.ndarray], trials: int, rng: np.random.Generator) -> np.ndarray:
    """One person's items, in a random order: those drawn least so far, with ties broken at random.

    `times_drawn` has a count for each item in the person's arm and then, to break its ties, any others.
    """
    rarest = np.lexsort([rng.random(len(times_drawn[0])), *reversed(times_drawn)])[:trials]
    return rng.permutation(rarest)


def belief_in_advice(level: ArrayLike, agrees: ArrayLike, options: ArrayLike) -> np.ndarray:
    """The chance that someone gives the advised option, from their level of confidence in their own, counted from 1."""
    options = np.asarray(options)
    sure = (1 + (options - 1) * (np.asarray(level) - 1) / (CONFIDENCE_LEVELS - 1)) / options
    return np.where(agrees, sure, (1 - sure) / (options - 1))
