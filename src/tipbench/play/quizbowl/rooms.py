"""All of a study's rooms: opening them, moving them on, and moving people to them from the lobby and between them."""

import secrets
import time

from tipbench.benchmarks.studies.quizbowl.design import QuizbowlStudy
from tipbench.core.seeding import rng_for
from tipbench.envs.quizbowl.tournament import next_rooms, seed_rooms
from tipbench.play import enrolment
from tipbench.play.flow import Flow
from tipbench.play.quizbowl.banks import PRACTICE_QUESTIONS
from tipbench.play.quizbowl.clocks import Clocks
from tipbench.play.quizbowl.moderator import Moderator
from tipbench.play.quizbowl.room import Room, load_room, load_rooms, write_room
from tipbench.play.store import Participant

SHARE_TO_COMPLETE = 0.5  # of a tournament's questions, which go on without an absent player
LOOK_SECONDS = 0.5
ACTIVE_SECONDS = 30  # how often waiting is noted, so that it isn't taken for dropping out


class Rooms:
    """Methods save the rooms and the people that they change."""

    def __init__(self, flow: Flow[QuizbowlStudy], moderator: Moderator) -> None:
        self.store, self.study, self.casual, self.presence = flow.store, flow.study, flow.casual, flow.presence
        self.moderator, self.clocks = moderator, Clocks(flow.study, flow.presence)
        self.clocks.keep_only(load_rooms(self.store))

    def open_practice(self, person: Participant) -> None:
        self._open(Room([person.number], self._questions(person)[0], practice=True), [person])

    def open_solo(self, person: Participant) -> None:
        person.state["seat"] = enrolment.assign_arm(self.store, self.study, person)
        shuffled = rng_for(self.store.setting("secret"), person.pseudonym).permutation(self._questions(person)[1])
        self._open(Room([person.number], shuffled.tolist()), [person])

    def open_tournament(self, people: list[Participant]) -> None:
        """Rooms are seeded by the practice questions, with space for every arm. Arms are then drawn room by room."""
        shuffled = secrets.SystemRandom().sample
        people = shuffled(people, len(people))  # ties go to the first listed
        self.store.set_setting("tournaments", number := (self.store.setting("tournaments") or 0) + 1)
        for person in people:
            person.state["tournament"] = number
        n_rooms = min(self.study.rooms, max(1, len(people) // len(self.study.arms)))
        levels = seed_rooms([sum(person.state["practice_wins"].values()) for person in people], n_rooms).tolist()
        for level in range(n_rooms):
            seated = [person for person, place in zip(people, levels, strict=True) if place == level]
            for person in shuffled(seated, len(seated)):
                person.state["seat"] = enrolment.assign_arm(self.store, self.study, person, beside=seated)
        self._open_round(people, levels, 1)

    def save(self, room: Room) -> None:
        write_room(self.store, room)
        self.clocks.set(room)
        self.presence.wake(room.members)

    def close(self, room: Room) -> None:
        self.store.execute("DELETE FROM rooms WHERE number = ?", room.number)
        self.clocks.stop(room.number)
        self.presence.wake(room.members)

    def time_up(self, room: Room) -> None:
        if room.phase in ("intro", "result"):
            return self.go_on(room)
        if room.phase == "waiting":
            return self._leave_deserted_rooms(room)
        if room.phase == "reading":
            self.moderator.read_on(room)
        elif room.phase == "answering":
            self.moderator.judge(room)
        else:
            self.moderator.end(room)
        return self.save(room)

    def go_on(self, room: Room) -> None:
        """The next question, for those who are there to hear it, or the end of the round."""
        players = [member for member in room.members if not room.contest or self.presence.around(member)]
        if room.practice:
            room.turn %= len(room.questions)  # practice goes round until the player ends it
        if room.turn < len(room.questions):
            self.moderator.begin(room, players)
            self.save(room)
        elif room.contest and room.round < self.study.rounds:
            room.phase = "waiting"
            self.save(room)
            self._promote(room)
        else:
            self._finish(room)

    def _questions(self, person: Participant) -> tuple[list[int], list[int]]:
        """Those for practice and those that count. A study's are the same for everyone."""
        stream = self.store.setting("secret"), "questions", person.pseudonym if self.casual else ""
        order = rng_for(*stream).permutation(len(self.moderator.bank)).tolist()
        return order[:PRACTICE_QUESTIONS], order[-self.study.questions :]

    def _open(self, room: Room, people: list[Participant]) -> None:
        write_room(self.store, room)
        for person in people:
            person.stage, person.state["room"] = "room", room.number
            self.store.record(person, "seated", {"practice": room.practice, "round": room.round, "room": room.level})
        if room.contest:
            self.save(room)
        else:
            self.go_on(room)

    def _open_round(self, people: list[Participant], levels: list[int], number: int) -> None:
        size = self.study.questions // self.study.rounds
        questions = self._questions(people[0])[1][(number - 1) * size : number * size]
        contest = [person.number for person in people]
        for level in sorted(set(levels)):
            seated = [person for person, place in zip(people, levels, strict=True) if place == level]
            for person in seated:
                person.state |= {"last_level": person.state.get("level"), "level": level + 1}
            members = [person.number for person in seated]
            self._open(Room(members, questions, contest=contest, round=number, level=level + 1), seated)

    def _rooms_beside(self, room: Room) -> list[Room]:
        """All the rooms of its tournament, itself included."""
        return load_rooms(self.store, "json_extract(state, '$.contest[0]') = ?", room.contest[0])

    def _leave_deserted_rooms(self, waiting: Room) -> None:
        """Each becomes a tournament of its own, and keeps its questions until its players are back."""
        rooms = self._rooms_beside(waiting)
        deserted = [r for r in rooms if r.phase != "waiting" and not any(map(self.presence.around, r.members))]
        gone = {member for room in deserted for member in room.members}
        for room in rooms if deserted else ():
            room.contest = room.members if room in deserted else [n for n in room.contest if n not in gone]
            self.save(room)
        self._promote(load_room(self.store, waiting.number))

    def _promote(self, room: Room) -> None:
        """Once every room of the tournament has ended the round, seat everyone for the next."""
        rooms = self._rooms_beside(room)
        if any(other.phase != "waiting" for other in rooms):
            return
        points = {member: score for other in rooms for member, score in zip(other.members, other.points, strict=True)}
        people = list(map(self.store.participant, room.contest))
        for other in rooms:
            self.close(other)
        levels = next_rooms([p.state["level"] - 1 for p in people], [points[p.number] for p in people])
        self._open_round(people, levels.tolist(), room.round + 1)

    def _finish(self, room: Room) -> None:
        self.close(room)
        for person in map(self.store.participant, room.members):
            if person.state["played"] < SHARE_TO_COMPLETE * self.study.questions:
                person.stage = "missed"
            elif self.presence.connected(person.number):
                enrolment.finish(self.study, person)
            else:
                person.stage = "ended"  # they finish only if they come back for their code
            self.store.record(person, "ended", {})


class Lobby:
    """Where people wait until there are enough of them for a tournament."""

    def __init__(self, rooms: Rooms) -> None:
        self._rooms, self._store, self._presence = rooms, rooms.store, rooms.presence
        self._needed = rooms.study.players * len(rooms.study.arms)
        self._here, self._since_look = 0, 0.0

    def view(self) -> dict[str, int]:
        return {"here": max(self._here, 1), "needed": self._needed}

    def pass_time(self, seconds: float) -> None:
        self._since_look += seconds
        if self._since_look >= LOOK_SECONDS:
            self._since_look = 0
            with self._store.transaction():
                self._look()

    def _look(self) -> None:
        """Start a tournament once enough people are waiting, or the researcher has said to go ahead with fewer."""
        lobby, now = self._store.participants("stage = 'lobby'"), time.time()
        waiting = [person for person in lobby if self._presence.connected(person.number)]
        for person in waiting:
            if now - person.active >= ACTIVE_SECONDS:
                person.active = now
                self._store.save(person)
        if len(waiting) != self._here:
            self._here = len(waiting)
            self._presence.wake(person.number for person in waiting)
        if go_ahead := self._store.setting("start now"):
            self._store.set_setting("start now", False)
        if waiting and (go_ahead or len(waiting) >= self._needed):
            self._rooms.open_tournament(waiting[: self._needed])
