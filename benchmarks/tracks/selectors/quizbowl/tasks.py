"""The selectors track's tasks and options."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tipbench.core.errors import unknown_name
from tipbench.envs.quizbowl.bank import Bank, load_bank
from tipbench.envs.quizbowl.configurations import Arms, handover_arms, highlight_count_arms, standard_arms, teaming_arms
from tipbench.envs.quizbowl.session import QUESTIONS_PLAYED, Split

MAX_PLAYS = 2_000_000  # players × questions in one cell


@dataclass(frozen=True)
class Design:
    name: str
    description: str
    experts: tuple[bool, ...] | None = (False,)  # repeated along the cohort. With None, each cohort draws its share.
    players: int = 20
    questions: int = QUESTIONS_PLAYED["crowd"]
    arms: Callable[[], Arms] = standard_arms
    chooses_again: bool = False
    deals_by_turn: bool = False  # or else each player has their own draw, and a question may recur in another's


DESIGNS = {
    design.name: design
    for design in (
        Design(
            "teaming",
            "60 players of drawn skill, 150 questions each; two more arms hand over or withhold the guess",
            experts=None,
            players=60,
            questions=150,
            arms=teaming_arms,
            deals_by_turn=True,
        ),
        Design("crowd", "the paper's crowdworkers, 60 questions each"),
        Design(
            "experts", "the paper's experts, 144 questions each", experts=(True,), questions=QUESTIONS_PLAYED["experts"]
        ),
        Design("mid-question", "variant: choose again a third of the way through a question", chooses_again=True),
        Design("handover", "variant: one more arm hands the question to the guesser", arms=handover_arms),
        Design("highlight-count", "variant: 68 arms also set how many words to highlight", arms=highlight_count_arms),
        Design("mixed", "variant: crowdworkers and experts in one cohort, unlabelled", experts=(False, True)),
    )
}


class QuizbowlOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    players: Annotated[int, Field(ge=1, le=100_000)] | None = None
    questions: Annotated[int, Field(ge=1, le=100_000)] | None = None
    curve: Literal["code", "text"] = "code"
    split: Split = "scoring"
    population_settings: dict[str, Any] = {}


def parse_task(task: str) -> tuple[Design, Bank]:
    """`NAME` or `NAME@BANK`."""
    name, _, bank = task.partition("@")
    if name not in DESIGNS:
        raise unknown_name("selectors task", name, [*DESIGNS, "decisions@LOG", "disputes@LOG"])
    return DESIGNS[name], load_bank(bank or "tfidf")
