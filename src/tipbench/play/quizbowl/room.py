"""A room: people hearing the same questions at the same time. A solo player has a room alone."""

import json
from dataclasses import dataclass, field
from typing import Literal

from tipbench.envs.quizbowl.configurations import HAND_OVER, WITHHELD
from tipbench.play.store import Store

# intro: before a round in rooms. last call: all words are read. waiting: for the other rooms to end the round.
Phase = Literal["intro", "reading", "last call", "answering", "result", "waiting"]


@dataclass
class Attempt:
    """One player's part in the current question."""

    player: int
    shown: list[bool]
    arm: int | None = None  # these three are the selector's, so practice has none
    propensity: float | None = None
    context: list[float] | None = None
    heard: int = 0  # the words read by the last time that their page was listening
    buzzed_at: int | None = None  # words heard
    typed: str = ""
    correct: bool = False

    @property
    def plays(self) -> Literal["team", "player", "computer"]:
        return "computer" if self.arm == HAND_OVER else "player" if self.arm == WITHHELD else "team"


@dataclass
class Room:
    members: list[int]
    questions: list[int]
    number: int = 0
    practice: bool = False
    contest: list[int] = field(default_factory=list)  # everyone in the tournament, or nobody in solo play
    round: int = 1
    level: int = 1  # 1 is the top room
    points: list[int] = field(default_factory=list)  # in this round, by member
    phase: Phase = "intro"
    turn: int = 0  # questions begun
    words: int = 0
    paused: bool = False
    buzzer: int | None = None
    ready: list[int] = field(default_factory=list)  # who has asked to go on
    attempts: list[Attempt] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.points = self.points or [0] * len(self.members)

    @property
    def question(self) -> int:
        return self.questions[self.turn - 1]

    def attempt(self, player: int) -> Attempt | None:
        return next((attempt for attempt in self.attempts if attempt.player == player), None)

    def can_buzz(self, player: int) -> bool:
        attempt = self.attempt(player)
        is_open = self.words > 0 and self.phase in ("reading", "last call")
        return is_open and attempt is not None and attempt.buzzed_at is None and attempt.plays != "computer"

    def is_answering(self, player: int) -> bool:
        """Whether they have buzzed, rather than the computer for them, and are yet to be judged."""
        attempt = self.attempt(player)
        return self.buzzer == player and attempt is not None and attempt.plays != "computer"


def load_rooms(store: Store, condition: str = "1", *values: object) -> list[Room]:
    rooms = []
    for number, text in store.execute(f"SELECT * FROM rooms WHERE {condition}", *values):
        state = json.loads(text)
        attempts = state.pop("hands", None) or state.get("attempts", [])  # releases up to 0.2.0 stored `hands`
        rooms.append(Room(**state | {"number": number, "attempts": [Attempt(**attempt) for attempt in attempts]}))
    return rooms


def load_room(store: Store, number: int) -> Room:
    return load_rooms(store, "number = ?", number)[0]


def write_room(store: Store, room: Room) -> None:
    """A new room gets its number here."""
    written = store.execute("REPLACE INTO rooms VALUES (?, ?)", room.number or None, json.dumps(room, default=vars))
    room.number = written.lastrowid or 0
