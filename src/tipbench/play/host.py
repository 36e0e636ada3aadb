"""Runs a server's studies: applies each move in one transaction, and says what each participant may see.

Nothing here awaits, so on the server's one thread every change is whole before anything else looks.
"""

import functools
import logging
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any, Union

from pydantic import Field, TypeAdapter, ValidationError

from tipbench.core.errors import invalid
from tipbench.play import enrolment
from tipbench.play.flow import View, flow_of
from tipbench.play.messages import FAULT, Action, Join, Move, RefusedError
from tipbench.play.presence import Presence
from tipbench.play.store import Participant, Store
from tipbench.play.studies import STUDY, Studies, adopt


class Host:
    def __init__(self, store: Store, studies: Studies) -> None:
        self.store, self.studies, self.presence = store, studies, Presence()
        with store.transaction():
            adopt(store, studies)
            store.upgrade()
            store.set_setting("fault", None)
            if store.setting("secret") is None:
                store.set_setting("secret", secrets.token_hex(16))  # seeds the question order and the selectors
                store.set_setting("site", secrets.token_hex(8))  # tells this study from others in a browser's storage
        self._reported: set[str] = set()
        self.flows = {
            name: flow_of(study.game)(store, study, studies.casual, self.presence)
            for name, study in studies.named.items()
        }

    def front_page(self) -> View:
        site = {"site": self.store.setting("site"), "casual": self.studies.casual}
        if self.studies.casual:
            return site | {"menu": [{"study": name, **flow.menu()} for name, flow in self.flows.items()]}
        study = self.studies.named[STUDY]
        return site | {"title": study.title, "consent": study.consent}

    def join(self, key: str, request: Join) -> View:
        with self.store.transaction():
            person = enrolment.join(self.store, self.studies, key, request)
        return self.view(person)

    def recognise(self, key: str) -> Participant:
        person = enrolment.find(self.store, key)
        if person is None:
            raise RefusedError("This browser hasn't joined. Reload the page.", 401)
        return person

    def action_in(self, move: Move, person: Participant) -> Action:
        try:
            return _action_reader(self.flows[person.study].actions).validate_python(move.action)
        except ValidationError as error:
            raise RefusedError(str(invalid("The move", error)), 400) from error

    def move(self, key: str, move: Move) -> View:
        with self._surviving_faults(), self.store.transaction():
            person = self.recognise(key)
            self.presence.hear_from(person.number)
            if move.step == person.step:
                action, person.active = self.action_in(move, person), time.time()
                self.store.record(person, action.kind, action.model_dump(exclude={"kind"}), move.request)
                self.flows[person.study].act(person, action)
            elif self.store.request_at(person, move.step) != move.request:
                raise RefusedError("The game had already moved on, so that was ignored.")
        self.presence.wake([person.number])
        return self.view(self.store.participant(person.number))

    def view(self, person: Participant) -> View:
        study = self.studies.named[person.study]
        view = {
            "serial": time.time_ns() // 1000,  # lets a page tell the newer of two views
            "step": person.step,
            "stage": person.stage,
            "game": study.game,
            "title": study.title,
            "casual": self.studies.casual,
            "currency": study.pay.currency,
            "earned": round(person.earned, 6),
        }
        if self.studies.casual:
            view["arm"] = person.arm
        elif person.stage == "done":
            view |= {"code": study.completion_code or person.code, "completion_url": study.completion_url}
        return view | self.flows[person.study].view(person)

    def pass_time(self, seconds: float) -> None:
        self.presence.now += seconds
        for flow in self.flows.values():
            with suppress(RefusedError), self._surviving_faults():
                flow.pass_time(seconds)

    @contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        """A fault, such as a selector that raises, undoes its move. The participant and the researcher are told."""
        try:
            yield
        except RefusedError:
            raise
        except Exception as error:
            for flow in self.flows.values():
                flow.reload()
            self._report(error)
            raise RefusedError(FAULT, 500) from error

    def _report(self, error: Exception) -> None:
        cause = str(error) or type(error).__name__
        if cause not in self._reported:
            self._reported.add(cause)
            logging.getLogger("uvicorn.error").error("A game can't go on. Nothing is lost.", exc_info=error)
            with suppress(sqlite3.Error):  # the fault may be a full disk
                self.store.set_setting("fault", cause)


@functools.cache
def _action_reader(actions: tuple[type[Action], ...]) -> TypeAdapter[Action]:
    any_of_them: Any = Annotated[Union[*actions], Field(discriminator="kind")]
    return TypeAdapter(any_of_them)
