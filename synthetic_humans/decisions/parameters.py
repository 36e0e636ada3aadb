"""The model's named parameters. Weights are in log-odds of ending on the advised option; see docs/decisions.md."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Weight = Annotated[float, Field(ge=-100, le=100)]
Deviation = Annotated[float, Field(ge=0, le=100)]
Rate = Annotated[float, Field(ge=0, le=1)]


class Named(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class AdviceWeights(Named):
    trust: Weight = 0  # with no first answer, and the adviser 75% sure
    anchoring: Weight = 0  # toward the person's first answer
    own_belief: Weight = 0  # for each log-odds over chance that they first gave the advised option
    advice_confidence: Weight = 0  # for each log-odds that the adviser gave it
    discernment: Weight = 0  # right advice against wrong advice that looks the same in the log
    recent_advice: Weight = 0  # for each unit of fading surprise at the advice being right
    record: Weight = 0  # for the adviser's accuracy so far, less the person's own
    rapport: Weight = 0  # for how much more often than usual the two have agreed so far
    practice: Weight = 0  # for log(1 + earlier trials)
    options: Weight = 0  # for the log of the number of other options, over its usual value


class TraitSpread(Named):
    """The standard deviations of five weights between people."""

    trust: Deviation = 0
    anchoring: Deviation = 0
    own_belief: Deviation = 0
    advice_confidence: Deviation = 0
    discernment: Deviation = 0


class ExplanationEffect(Named):
    persuades: Weight = 0  # added to trust, whether or not the advice is right
    informs: Weight = 0  # added to discernment


class Effects(Named):
    """Log-odds, as a sum over what is known of a trial."""

    weights: AdviceWeights = AdviceWeights()
    conditions: dict[str, Weight] = {}
    contexts: dict[str, Weight] = {}  # for each standard deviation


class UsualValue(Named):
    mean: float = 0
    sd: Annotated[float, Field(ge=0)] = 0


class StudySetting(Named):
    """What the fitted log's trials were like, to stand in for whatever a prediction can't be told."""

    accuracy: Rate = 0.5  # the adviser's
    agreement: Rate = 0.5  # of first answers with the advice
    agreement_gap: Annotated[float, Field(ge=-1, le=1)] = 0  # how much higher that is where the advice is right
    right_when_declining: Rate | None = None  # wrong advice, with several options left and no first answer to keep
    cues: dict[str, UsualValue] = {}
    advice_right: Effects = Effects()
    belief_moves: tuple[Weight, Weight, Weight] = (0, 0, 0)  # the usual move, as `trials.belief_moves` explains it


class FirstAnswers(Named):
    """People alone. An answer is right where a normal score with a variance of 1 passes a threshold."""

    people: Annotated[float, Field(ge=0, le=0.5)] = 0  # the share of that variance which lies between people
    items: Annotated[float, Field(ge=0, le=0.45)] = 0  # and between items
    ease: Weight = 0  # added to the score of an item that the adviser gets right
    lure: Rate = 0  # the share of wrong answers that are drawn to the adviser's wrong one, beyond chance
    insight: Weight = 0  # how much surer people are when right, in standard deviations


class Measurement(Named):
    """`alone` is accuracy with no help, `accuracy` that with `help`, and `gain` a final answer's over the first."""

    kind: Literal["alone", "accuracy", "gain"]
    help: tuple[str, ...] = ()
    value: Annotated[float, Field(ge=-1, le=1)]


class Evidence(Named):
    """What a log showed of accuracy. A pilot weighs it against the literature."""

    people: Annotated[int, Field(ge=0)] = 0
    adviser: Rate = 0.5  # its accuracy there
    measurements: tuple[Measurement, ...] = ()
    covariance: tuple[tuple[float, ...], ...] = ()  # of their sampling errors
    items: dict[str, Rate] = {}  # each one's share of the trials, if the log names them
    trials: Annotated[float, Field(ge=1)] = 1  # a person

    @model_validator(mode="after")
    def _has_an_error_for_each(self) -> Self:
        count, rows = len(self.measurements), self.covariance
        if len(rows) != count or any(len(row) != count or row[place] <= 0 for place, row in enumerate(rows)):
            raise ValueError("covariance needs a row and a column for each measurement, and a positive diagonal")
        return self


class AdviceModel(Effects):
    spread: TraitSpread = TraitSpread()
    persistence: Rate = 1  # the correlation of a person's traits from one trial to the next
    telling: Weight = 0  # how much an unusual move in someone's stated belief tells of their trust
    explanations: dict[str, ExplanationEffect] = {}
    setting: StudySetting = StudySetting()
    first_answers: FirstAnswers | None = None  # these two are for simulating a whole study
    evidence: Evidence | None = None
