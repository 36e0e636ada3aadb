"""A Quizbowl study's design: its questions, rooms, selectors and pay."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tipbench.benchmarks.studies.comparison import control_among
from tipbench.benchmarks.studies.design import MAX_ARMS, MAX_ROUNDS, Money, Name, Pay, SelectorArm, Study
from tipbench.envs.quizbowl.configurations import Arms, standard_arms, teaming_arms


class QuizbowlPay(Pay):
    question: Money = 0  # for each question played
    correct: Money = 0  # on top, for each right answer


class QuizbowlArm(SelectorArm):
    selector: Name


class QuizbowlStudy(Study):
    game: Literal["quizbowl"] = "quizbowl"
    population: Name = "ratios-2019"
    cohort: Literal["crowd", "experts"] = "crowd"  # the simulated players' skill
    bank: Name = "tfidf"
    questions: int = Field(60, ge=1, le=10_000)  # for each player, over all rounds
    teaming: bool = False  # whether selectors may also hand a question over or withhold the guess, as when ranked
    mode: Literal["solo", "rooms"] = "solo"
    rooms: int = Field(3, ge=1, le=100)
    rounds: int = Field(1, ge=1, le=MAX_ROUNDS)  # players move between rooms after each
    words_per_minute: int = Field(180, ge=30, le=6000)  # in the browser
    answer_seconds: int = Field(12, ge=1, le=600)  # to type an answer after buzzing
    pay: QuizbowlPay = QuizbowlPay()
    arms: list[QuizbowlArm] = Field(min_length=1, max_length=MAX_ARMS)

    @model_validator(mode="after")
    def _rounds_are_equal(self) -> Self:
        if self.questions % self.rounds:
            raise ValueError(f"questions: {self.questions} can't be split evenly into {self.rounds} rounds")
        return self

    @property
    def control(self) -> str:
        return control_among([arm.name for arm in self.arms], None)

    @property
    def sources(self) -> list[str]:
        return [self.population, self.bank, *(arm.selector for arm in self.arms)]

    @property
    def choices(self) -> Arms:
        """What its selectors choose among."""
        return teaming_arms() if self.teaming else standard_arms()

    @property
    def notes(self) -> list[str]:
        note = f"Selectors choose among {self.choices.summary}."
        if self.teaming:
            return [f"{note} These are the arms of the leaderboard's task, teaming."]
        return [f"{note} The leaderboard ranks them with both, so to run what it ranks, set teaming = true."]

    def question_pay(self, correct: bool) -> float:
        return self.pay.question + self.pay.correct * correct
