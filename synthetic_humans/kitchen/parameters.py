"""The parameters of the `calibrated` model. The defaults are neutral guesses, from which a fit starts."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, le=1)]


def parameter(default: float, low: float, high: float, step: float, meaning: str) -> Any:
    """`step` is a change that is small but visible: the unit in which a fit measures this parameter."""
    return Field(default, ge=low, le=high, description=meaning, json_schema_extra={"step": step})


class ParameterSet(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Parameters(ParameterSet):
    foresight: float = parameter(0.2, 0, 10, 0.015, "median log-odds against a move, per tick it loses, in round 1")
    learning: float = parameter(1, -1, 4, 0.1, "foresight grows as (1 + rounds of practice) to this power")
    transfer: float = parameter(0.5, 0, 1, 0.08, "share of practice that survives a change of kitchen")
    speed: float = parameter(1, 0, 20, 0.12, "median log-odds against a worker, per log of time over the fastest")
    attention_spread: float = parameter(
        1, 0, 4, 0.1, "spread of the log of attention, which scales foresight and speed"
    )
    hunch: float = parameter(0.5, 0, 1, 0.06, "how far an untried skill is guessed, from typical (0) to true (1)")
    impatience: float = parameter(1, -1, 20, 0.1, "log-odds against waiting, per tick until a worker is free")
    busyness_spread: float = parameter(2, 0, 10, 0.25, "spread of the log-odds of assigning rather than waiting")
    routine: float = parameter(2, 0, 12, 0.25, "log-odds for a worker, per share of that subtask they had last round")
    habit_slack: float = parameter(
        0, -3, 10, 0.05, "mean allowance over the slowest worker's share of the long subtask"
    )
    habit_spread: float = parameter(0.5, 0, 3, 0.04, "spread of that allowance")
    openness: float = parameter(
        -1, -8, 8, 0.12, "log-odds of taking up, in one round, a tip that seems to cost nothing"
    )
    scepticism: float = parameter(0.5, 0, 4, 0.06, "log-odds against taking it up, per tick of work it seems to add")
    self_reliance: float = parameter(
        0, -4, 4, 0.15, "log-odds against taking it up, per standard deviation of attention"
    )
    pacing: float = parameter(
        2, 0, 8, 0.3, "a follower's log-odds for the tip's assignment, per extra time it asks for"
    )
    rethink: float = parameter(0.5, -2, 4, 0.12, "log of the rise in foresight when a tip changes what one does")
    general_pull: float = parameter(1, 0, 10, 0.3, "log-odds by which a general tip moves its followers' busyness")
    # At 0 these two do nothing, so a file of format 1, which lacks them, plays as it always did.
    revelation: float = parameter(0, -4, 5, 0.15, "log of a further rise in foresight when a tip overturns the habit")
    muddle: float = parameter(0, 0, 1, 0.03, "chance in a round that a follower keeps to neither the tip nor the habit")
