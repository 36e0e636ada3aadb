"""Each room's timer. It starts afresh after a restart."""

from dataclasses import dataclass

from tipbench.benchmarks.studies.quizbowl.design import QuizbowlStudy
from tipbench.play.presence import Presence
from tipbench.play.quizbowl.room import Room

FIRST_WORD_SECONDS, LAST_CALL_SECONDS = 1.0, 5.0
TOURNAMENT_SECONDS = {"intro": 15.0, "result": 8.0, "waiting": 30.0}  # the last is for a room that has been deserted
TRAVEL_SECONDS = 1.5  # past the deadline that a player sees, for an answer that is still on its way
RETRY_SECONDS = 3.0
COMPUTER_SECONDS = 1.5  # from its buzz to its answer


@dataclass
class _Clock:
    room: Room
    left: float
    late: float = 0  # by how much it overran, which comes off the next wait to keep the pace


class Clocks:
    def __init__(self, study: QuizbowlStudy, presence: Presence) -> None:
        self._study, self._presence = study, presence
        self._clocks: dict[int, _Clock] = {}

    def timer(self, room: Room) -> dict[str, float] | None:
        """The countdown that the room's players see, if there is one."""
        seconds, clock = self._duration(room), self._clocks.get(room.number)
        if not (seconds and clock) or room.phase in ("reading", "waiting") or _has_computer_buzzed(room):
            return None
        hidden = TRAVEL_SECONDS * (room.phase == "answering")
        return {"seconds": seconds - hidden, "left": 0 if clock.late else max(0, round(clock.left - hidden, 2))}

    def set(self, room: Room) -> None:
        """Start the room's timer, unless it is already timing this moment."""
        seconds, clock = self._duration(room), self._clocks.get(room.number)
        if seconds is None:
            self.stop(room.number)
        elif not self.is_timing(room):
            self._clocks[room.number] = _Clock(room, seconds - (min(clock.late, seconds) if clock else 0))

    def is_timing(self, room: Room) -> bool:
        return room.number in self._clocks and _moment(self._clocks[room.number].room) == _moment(room)

    def stop(self, number: int) -> None:
        self._clocks.pop(number, None)

    def keep_only(self, rooms: list[Room]) -> None:
        self._clocks = {room.number: self._clocks[room.number] for room in rooms if room.number in self._clocks}
        for room in rooms:
            self.set(room)

    def run(self, seconds: float) -> list[Room]:
        """The rooms whose time is up, as they were when it began. Any that then stays as it is comes up again.

        A room waits while nobody in it can hear, unless someone has buzzed: leaving mustn't buy time to answer.
        """
        due = []
        for clock in self._clocks.values():
            if clock.room.phase == "answering" or any(map(self._presence.hearing, clock.room.members)):
                clock.left -= seconds
                if clock.left < 0:
                    clock.left, clock.late = RETRY_SECONDS, -clock.left
                    due.append(clock.room)
        return due

    def _duration(self, room: Room) -> float | None:
        """How long the room stays as it is, or None if it waits for a player."""
        if _has_computer_buzzed(room):
            return COMPUTER_SECONDS
        if room.phase == "answering":
            return None if room.practice else self._study.answer_seconds + TRAVEL_SECONDS
        if room.phase in ("reading", "last call"):
            word = 60 / self._study.words_per_minute if room.words else FIRST_WORD_SECONDS
            return None if room.paused else word if room.phase == "reading" else LAST_CALL_SECONDS
        return TOURNAMENT_SECONDS[room.phase] if room.contest else None


def _has_computer_buzzed(room: Room) -> bool:
    return room.buzzer is not None and not room.is_answering(room.buzzer)


def _moment(room: Room) -> tuple[object, ...]:
    return room.round, room.turn, room.phase, room.words, room.buzzer
