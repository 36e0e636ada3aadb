"""The way through a Quizbowl study: instructions, practice, and then solo play or the lobby and a tournament."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tipbench.agents.selectors import make_selector
from tipbench.benchmarks.studies.design import Study
from tipbench.benchmarks.studies.quizbowl.design import QuizbowlStudy
from tipbench.envs.quizbowl.bank import load_bank
from tipbench.envs.quizbowl.configurations import EXPLANATIONS
from tipbench.envs.quizbowl.context import FEATURES
from tipbench.envs.quizbowl.scoring import RIGHT_POINTS, WRONG_POINTS
from tipbench.play import enrolment
from tipbench.play.flow import Flow
from tipbench.play.messages import FAULT, Action, Draft, RefusedError, Short
from tipbench.play.presence import Presence
from tipbench.play.quizbowl.banks import check_bank, usable_questions
from tipbench.play.quizbowl.clocks import LAST_CALL_SECONDS
from tipbench.play.quizbowl.log import write_log
from tipbench.play.quizbowl.moderator import Moderator
from tipbench.play.quizbowl.room import Room, load_room, load_rooms
from tipbench.play.quizbowl.rooms import Lobby, Rooms
from tipbench.play.quizbowl.screen import complete, question_view, scores_view
from tipbench.play.selectors import Selectors
from tipbench.play.store import Participant, Store

CASUAL_QUESTIONS = 10
CASUAL_SELECTORS = ("pooled", "linucb", "random", "everything", "autopilot", "none")


class Press(Action):
    kind: Literal["continue", "buzz", "pause", "resume", "end practice"]


class Switch(Action):
    kind: Literal["switch"]
    explanation: Short
    on: bool


class Answer(Action):
    kind: Literal["answer"]
    text: Short


class QuizbowlFlow(Flow[QuizbowlStudy]):
    actions = (Press, Switch, Answer)
    reported = ("played", "right", "points")
    live_stages = ("room", "lobby")
    write_log = staticmethod(write_log)

    def __init__(self, store: Store, study: QuizbowlStudy, casual: bool, presence: Presence) -> None:
        super().__init__(store, study, casual, presence)
        make = partial(make_selector, configurations=study.choices.configurations, n_features=len(FEATURES))
        makers = {arm.name: partial(make, arm.selector, **arm.settings) for arm in study.arms}
        self.moderator = Moderator(self, Selectors(self, makers))
        self.rooms = Rooms(self, self.moderator)
        self.lobby = Lobby(self.rooms)
        self._stuck: dict[int, Room] = {}  # the rooms that a fault kept from going on, as they were then

    @classmethod
    def playable(cls, study: QuizbowlStudy, source: str, bank: str | None) -> QuizbowlStudy:
        study = study.model_copy(update={"bank": bank or study.bank})
        check_bank(study, source)
        return study

    @classmethod
    def design(cls, study: QuizbowlStudy) -> dict[str, Any]:
        design = super().design(study)
        design["bank"] = load_bank(study.bank).content_hash
        for arm in design["arms"]:
            arm["selector"] = Path(arm["selector"]).name
        return design

    @staticmethod
    def casual_studies(bank: str | None = None, selectors: Sequence[str] = (), **_: Any) -> dict[str, Study]:
        document = {
            "title": "Quizbowl",
            "bank": bank or "demo",
            "questions": min(CASUAL_QUESTIONS, usable_questions(bank or "demo", practice=True)),
            "arms": [{"name": name, "selector": name} for name in dict.fromkeys([*selectors, *CASUAL_SELECTORS])],
        }
        return {"quizbowl": QuizbowlStudy.parse(document)}

    def reload(self) -> None:
        self.rooms.clocks.keep_only(load_rooms(self.store))

    def menu(self) -> dict[str, Any]:
        arms = [arm.name for arm in self.study.arms]
        return {"game": "quizbowl", "arms": arms, "questions": self.study.questions, "demo": self.study.bank == "demo"}

    def act(self, person: Participant, action: Action) -> None:
        if person.stage == "room":
            self._act_in_room(person, load_room(self.store, person.state["room"]), action)
        elif person.stage == "instructions" and action.kind == "continue":
            switches = [True] * len(EXPLANATIONS)
            person.state |= {"switches": switches, "practice_wins": {}, "played": 0, "right": 0, "points": 0}
            (self.rooms.open_practice if self.study.practice else self._start)(person)
        elif person.stage == "ended" and action.kind == "continue":
            enrolment.finish(self.study, person)
            self.store.save(person)
        else:
            raise RefusedError

    def pass_time(self, seconds: float) -> None:
        due, faults = self.rooms.clocks.run(seconds), []
        if reading := [room for room in due if room.phase == "reading"]:
            with self.store.transaction():  # all rooms' next words share one write to the disk
                for room in reading:
                    self.rooms.time_up(load_room(self.store, room.number))
        # The rest can fail in a selector, so each goes alone. One may also end another's wait.
        for room in filter(self.rooms.clocks.is_timing, (room for room in due if room.phase != "reading")):
            try:
                with self.store.transaction():
                    self.rooms.time_up(load_room(self.store, room.number))
            except Exception as error:
                self._stuck[room.number] = load_room(self.store, room.number)
                faults.append(error)
        if faults:
            raise faults[0]
        if self.study.mode == "rooms":
            self.lobby.pass_time(seconds)

    def view(self, person: Participant) -> dict[str, Any]:
        study, state = self.study, person.state
        if person.stage == "instructions":
            rules = study.model_dump(include={"questions", "rounds", "mode", "practice", "answer_seconds", "teaming"})
            scoring = {"right": RIGHT_POINTS, "wrong": WRONG_POINTS, "bonus": study.pay.correct}
            return {"rules": rules | scoring | {"last_call_seconds": LAST_CALL_SECONDS}}
        view: dict[str, Any] = {"totals": {name: state[name] for name in ("points", "right", "played")}}
        if person.stage == "lobby":
            view["lobby"] = self.lobby.view()
        elif person.stage == "room":
            room = load_room(self.store, state["room"])
            view |= question_view(self.moderator.bank, room, person)
            view["room"] = self._room_view(room, person)
            view["scores"] = scores_view(room, person) if room.contest else None
            view["fault"] = FAULT if self._stuck.get(room.number) == room else None
        return view

    def take_draft(self, person: Participant, draft: Draft) -> list[str]:
        """Keep what they have typed, which is their answer if the time runs out. Returns its completions."""
        if person.stage != "room" or draft.step != person.step:
            return []
        if not load_room(self.store, person.state["room"]).is_answering(person.number):
            return []
        self.moderator.drafts[person.number] = draft.text
        return complete(self.moderator.bank, draft.text)

    def _start(self, person: Participant) -> None:
        if self.study.mode == "solo":
            self.rooms.open_solo(person)
        else:
            person.stage = "lobby"
            self.store.save(person)

    def _can_start(self, room: Room, person: Participant) -> bool:
        """A study's participants first play one practice question to its end."""
        return room.practice and (self.casual or bool(person.state["practice_wins"]))

    def _act_in_room(self, person: Participant, room: Room, action: Action) -> None:
        match action:
            case Press(kind="buzz"):
                self.moderator.buzz(room, person.number)
            case Answer(text=text) if room.is_answering(person.number):
                self.moderator.drafts[person.number] = text
                self.moderator.judge(room)
            case Press(kind="continue") if room.phase in ("intro", "result"):
                room.ready = sorted({*room.ready, person.number})
                if all(member in room.ready for member in room.members if self.presence.around(member)):
                    return self.rooms.go_on(room)
            case Press(kind="pause" | "resume") if room.practice:
                room.paused = action.kind == "pause"
            case Switch(explanation=name, on=on) if room.practice and name in EXPLANATIONS:
                person.state["switches"][EXPLANATIONS.index(name)] = on
                self.store.save(person)
            case Press(kind="end practice") if self._can_start(room, person):
                self.rooms.close(room)
                return self._start(person)
            case _:
                raise RefusedError
        return self.rooms.save(room)

    def _room_view(self, room: Room, person: Participant) -> dict[str, Any]:
        view = {
            "phase": room.phase,
            "practice": room.practice,
            "can_start": self._can_start(room, person),
            "paused": room.paused,
            "turn": room.turn,
            "of": len(room.questions),
            "can_buzz": room.can_buzz(person.number),
            "answering": room.is_answering(person.number),
            "ready": person.number in room.ready,
            "timer": self.rooms.clocks.timer(room),
            "switches": dict(zip(EXPLANATIONS, person.state["switches"], strict=True)) if room.practice else None,
        }
        if room.contest:
            levels = {"level": room.level, "last_level": person.state["last_level"]}
            view["contest"] = {"round": room.round, "rounds": self.study.rounds, **levels}
        return view
