"""A kitchen study's design: its rounds, tips and pay."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from tipbench.benchmarks.studies.comparison import CONTROL, first_named
from tipbench.benchmarks.studies.design import MAX_ARMS, MAX_ROUNDS, DesignPart, Money, Name, Study, StudyArm
from tipbench.core.tables import fold
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.cohorts import Round
from tipbench.envs.kitchen.tips import Tip, parse_tip


class Bonus(DesignPart):
    within: int = Field(ge=1)  # ticks
    pay: Money


class KitchenRound(DesignPart):
    scenario: Name
    repeat: int = Field(1, ge=1, le=MAX_ROUNDS)
    tip: Name | None = None  # shown in every arm in place of its own; "none" shows no tip
    pay: Money = 0
    bonuses: list[Bonus] = Field(default=[])

    def earnings(self, ticks: ArrayLike, finished: ArrayLike = True) -> np.ndarray:
        """The round's pay plus the best bonus reached. Only a finished round is paid."""
        bonus = np.zeros(np.shape(ticks))
        for step in self.bonuses:
            bonus = np.maximum(bonus, step.pay * (np.asarray(ticks) <= step.within))
        return (self.pay + bonus) * np.asarray(finished)


class KitchenArm(StudyArm):
    tip: Name | None = None
    coach: Name | None = None  # in place of a tip: it advises each person before every round that has none of its own
    settings: dict[str, Any] = Field(default={})  # the coach's


class KitchenStudy(Study):
    game: Literal["kitchen"] = "kitchen"
    population: Name = "calibrated"
    vote: bool = True  # whether the closing survey asks for the best tip
    rounds: list[KitchenRound] = Field(min_length=1)
    arms: list[KitchenArm] = Field([KitchenArm(name=CONTROL)], min_length=1, max_length=MAX_ARMS)

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        if sum(block.repeat for block in self.rounds) > MAX_ROUNDS:
            raise ValueError(f"rounds: the limit is {MAX_ROUNDS}")
        if all(block.tip for block in self.rounds) and any(arm.tip or arm.coach for arm in self.arms):
            raise ValueError("rounds: every round has a tip of its own, so the arms' tips would never be shown")
        for arm in self.arms:
            try:
                self._check_coaching(arm, self.rounds_of(arm))
            except ValueError as error:
                raise ValueError(f"arm {arm.name!r}: {error}") from error
        return self

    def _check_coaching(self, arm: KitchenArm, rounds: list[Round]) -> None:
        if not arm.coach:
            if arm.settings:
                raise ValueError("settings are for a coach, and it has none")
            return
        if arm.tip:
            raise ValueError("give it a tip or a coach, not both")
        first, *later = (rounds[number - 1].scenario for number in self.open_rounds)
        if any(kitchen != first for kitchen in later):
            raise ValueError('a coach advises in one kitchen, so give the rounds in the others a tip, or tip = "none"')
        if Round(first) not in rounds[: self.open_rounds[0] - 1]:
            raise ValueError(f'a coach must watch first, so add an earlier round of {first.name} with tip = "none"')

    @property
    def open_rounds(self) -> list[int]:
        """The numbers, from 1, of those in which each arm has its own tip or coach."""
        return [number for number, block in enumerate(self.schedule, start=1) if not block.tip]

    @property
    def control(self) -> str | None:
        """The arm named `control`, or else the first without a tip or a coach."""
        unadvised = (arm.name for arm in self.arms if fold(arm.tip or "none") == "none" and not arm.coach)
        return first_named([arm.name for arm in self.arms], CONTROL) or next(unadvised, None)

    @property
    def sources(self) -> list[str]:
        coaches = (arm.coach.rpartition(":")[0] for arm in self.arms if arm.coach and ":" in arm.coach)
        return [self.population, *(block.scenario for block in self.rounds), *coaches]

    @property
    def schedule(self) -> list[KitchenRound]:
        """One entry for each round played."""
        return [block for block in self.rounds for _ in range(block.repeat)]

    def rounds_of(self, arm: KitchenArm) -> list[Round]:
        """Each round's kitchen, and the tip that this arm sees in it. A coach's advice is left as None."""
        rounds = []
        for block in self.rounds:
            kitchen, tip = load_scenario(block.scenario), block.tip or arm.tip or "none"
            rounds += [Round(kitchen, None if fold(tip) == "none" else parse_tip(tip, kitchen))] * block.repeat
        return rounds

    def rounds_with(self, tip: Tip | str | None = None, phase: int = 2) -> list[Round]:
        """The rounds of an arm that sees `tip`, or else of the control. Phase 1 shows no tip in any round."""
        tip = tip or next((arm.tip for arm in self.arms if arm.name == self.control), None)
        study = self.revised(arms=[{"name": str(tip or CONTROL), "tip": str(tip) if tip else None}])
        return [Round(round_.scenario) if phase == 1 else round_ for round_ in study.rounds_of(study.arms[0])]

    def round_pay(self, number: int, ticks: int, finished: bool = True) -> float:
        """What one player earns in the round `number`, counted from 1."""
        return round(float(self.schedule[number - 1].earnings(ticks, finished)), 6)
