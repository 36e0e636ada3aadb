"""What a browser may send."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

MAX_REQUEST_BYTES = 2**16
FAULT = (
    "The study has a fault of its own. It isn't you or your connection, and what you have earned is saved. "
    "We are trying again; if this lasts, please tell the researcher."
)

Short = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
Count = Annotated[int, Field(ge=0, le=10**9)]


class RefusedError(Exception):
    """A request that changes nothing. Its message is for the participant."""

    def __init__(self, message: str = "That isn't possible right now.", status: int = 409) -> None:
        super().__init__(message)
        self.status = status


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Join(Message):
    participant: Short = ""  # these two in a study
    agreed: bool = False
    study: Short = ""  # these two in casual play
    arm: Short = ""


class Action(Message):
    """A game's moves are subclasses, each with a literal `kind`."""

    kind: str


class Move(Message):
    request: Annotated[str, StringConstraints(min_length=1, max_length=64)]  # the same each time this move is sent
    step: Count  # the participant's step on the screen that it was made from
    action: dict[str, Any]  # one of the game's actions


class Draft(Message):
    """What is in the answer box so far."""

    step: Count
    text: Short
