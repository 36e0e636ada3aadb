"""What describes a kind of player. docs/people.md says which values are fitted and which assumed."""

from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field

ADVICE_FILE = Path(__file__).with_name("advice.toml")

LogOdds = Annotated[float, Field(ge=-20, le=20)]
Size = Annotated[float, Field(ge=0, le=20)]
Share = Annotated[float, Field(ge=0, le=1)]


class PlayerParameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def changed(self, **changes: Any) -> Self:
        return self.model_validate(dict(self) | changes)


class Unaided(PlayerParameters):
    """Play with no guess on screen. A player is ready to buzz at a log-logistic share of the question."""

    ready_at: Annotated[float, Field(gt=0, le=100)]  # the median share; past 1, the player waits for the end
    player_sd: Size  # of log(ready_at), between players
    question_sd: Size  # of log(ready_at), between questions
    luck: Size  # the logistic scale of what is left
    caution: LogOdds  # of being right, that a player wants before buzzing halfway through
    caution_slope: LogOdds  # its change from the first word to the last
    caution_sd: Size  # between players
    caution_by_slowness: LogOdds  # its change with a player's own log(ready_at)
    growth: Size  # log-odds that the player's own answer gains with log(words read)


class ByExplanation(PlayerParameters):
    alternatives: Size
    evidence: Size
    question_highlights: Size
    evidence_highlights: Size
    autopilot: Size

    def in_order(self) -> list[float]:
        return [value for _, value in self]

    def times(self, factors: ArrayLike) -> Self:
        return self.changed(**dict(zip(dict(self), np.multiply(self.in_order(), factors), strict=True)))


class Weighing(PlayerParameters):
    """Choosing between the guess and one's own answer, as in `decisions.weighing`. The defaults are Bayes' rule."""

    own_belief: Size = 1
    advice_confidence: Size = 1
    doubt: Annotated[float, Field(ge=0, le=0.5)] = 0  # the least chance that either answer is felt to have
    whim: Size = 0  # the logistic scale of what else sways the choice
    memory: Share = 1  # the share of a surprise that is left one question later


class Response(PlayerParameters):
    """What a player makes of the guess and its explanations."""

    insight: ByExplanation  # how much the player gets from each, given full attention
    effort: ByExplanation  # the attention that each takes; at a total of 1, half of everything is missed
    insight_sd: Size  # of log(insight), between players, for each explanation apart
    effort_sd: Size  # of log(effort), between players
    trust: LogOdds  # added to the guesser's true record, at first
    trust_sd: Size
    trust_rate: Share  # trust gained for each unit of surprise at the guess being right
    persuasion: LogOdds  # trust that each explanation adds, whatever it says
    first_persuasion: LogOdds = 0  # further trust, once there is any explanation at all
    weighing: Weighing = Weighing()
    familiarity: Share  # with each explanation, after the practice
    familiarity_rate: Share  # of the way to fully familiar, each time that it is shown


class Group(PlayerParameters):
    unaided: Unaided
    response: Response
