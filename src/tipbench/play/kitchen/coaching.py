"""A coached arm. Its coach thinks on a thread of its own, so that a slow or failing one holds up nobody's game.

The coach is briefed from the database, so a restart keeps what it learned from games. A plug-in's attributes are
stored there too.
"""

import base64
import copy
import logging
import pickle
import queue
import secrets
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

import cloudpickle
import numpy as np

from tipbench.agents.coaches import COACHES
from tipbench.agents.coaches.from_tips import OneTip
from tipbench.agents.coaches.protocol import Briefing, get_advice
from tipbench.benchmarks.studies.kitchen.design import KitchenArm, KitchenStudy
from tipbench.benchmarks.studies.kitchen.simulated import coach_of
from tipbench.core.errors import InputError
from tipbench.envs.kitchen.advice import Advice
from tipbench.play.kitchen.records import games_played, rehearse
from tipbench.play.store import Participant, Store

PATIENCE = 8.0  # the seconds that someone waits for advice. Their page asks again after ten.
WARM_UP_SECONDS = 60  # the longest that a plug-in holds up the start


@dataclass
class AdviceRequest:
    """One person's advice for one round."""

    player: str
    number: int
    arm: Sequence[Participant]  # as they stood when it was asked for
    answer: Future[Advice] = field(default_factory=Future)
    deadline: float | None = None

    def seconds_left(self) -> float:
        """Counted from when the person first had to wait."""
        self.deadline = self.deadline or time.monotonic() + PATIENCE
        return max(self.deadline - time.monotonic(), 0)


class CoachedArm:
    def __init__(self, store: Store, study: KitchenStudy, arm: KitchenArm) -> None:
        self.store, self.name, self.rounds = store, arm.name, study.open_rounds
        self.kitchen = study.rounds_of(arm)[self.rounds[0] - 1].scenario
        self.coach = coach_of(study, arm)
        self._is_built_in = arm.coach in COACHES.builtins
        self._setting, self._memory = f"coach of {arm.name}", ""
        self._restore()
        self._open: dict[tuple[int, int], AdviceRequest] = {}
        self._waiting: queue.SimpleQueue[AdviceRequest] = queue.SimpleQueue()
        self._reported: set[str] = set()
        self._thread: threading.Thread | None = None
        self._starting = threading.Lock()
        self._warm_up(study, arm)

    def ask(self, person: Participant, number: int) -> AdviceRequest:
        """Have the coach start on this round's advice, if it hasn't."""
        if (person.number, number) not in self._open:
            others = self.store.participants("arm = ? AND number != ?", self.name, person.number)
            own = copy.deepcopy(person)
            self._open[person.number, number] = AdviceRequest(person.pseudonym, number, [*others, own])
            with self._starting:
                self._waiting.put(self._open[person.number, number])
                if self._thread is None:
                    self._thread = threading.Thread(target=self._work, daemon=True)  # a hung coach mustn't block exit
                    self._thread.start()
        return self._open[person.number, number]

    def advice(self, person: Participant, number: int) -> str:
        """If the coach fails or is late, the person keeps what it last gave them, and that is counted."""
        request = self.ask(person, number)
        wait([request.answer], request.seconds_left())
        del self._open[person.number, number]
        if self._memory:
            self.store.set_setting(self._setting, self._memory)
        failed = not request.answer.done() or bool(request.answer.exception())
        person.state["rounds"][number]["coach_failed"] = failed
        if not failed:
            return str(request.answer.result() or "")
        if not request.answer.done():
            if request.answer.cancel():
                request.arm = ()
            self._report(TimeoutError(f"It took over {PATIENCE:g} seconds."))
        person.state["coach_failures"] = person.state.get("coach_failures", 0) + 1
        place = self.rounds.index(number)
        return person.state["rounds"][self.rounds[place - 1]]["tip"] if place else ""

    def _warm_up(self, study: KitchenStudy, arm: KitchenArm) -> None:
        """Compile and import all that advising needs, before anyone is waiting.

        A plug-in may learn from a call, or pay for it, so a spare copy gets just one.
        """
        if self._is_built_in:
            return rehearse(self.coach, self.kitchen, len(self.rounds))

        def try_a_spare() -> None:
            try:
                rehearse(coach_of(study, arm), self.kitchen, len(self.rounds), most_calls=1)
            except BaseException as error:
                self._report(error, "failed on made-up games, so it may fail with people")

        if callable(COACHES.load(str(arm.coach))):  # a ready-made object has no spare copy
            (thread := threading.Thread(target=try_a_spare, daemon=True)).start()
            thread.join(WARM_UP_SECONDS)
        return None

    def _work(self) -> None:
        """Answers all who are waiting at once, and ends when nobody is."""
        while True:
            with self._starting:
                batch = [self._waiting.get() for _ in range(self._waiting.qsize())]
                if not batch:
                    self._thread = None
                    return
            if not (batch := [asked for asked in batch if asked.answer.set_running_or_notify_cancel()]):
                continue
            try:
                answers = get_advice(self.coach, self._briefing(batch), secrets.randbits(31))
            except BaseException as error:  # also a plug-in's sys.exit()
                self._report(error)
                for asked in batch:
                    asked.answer.set_exception(RuntimeError("The coach failed."))
            else:
                self._remember()
                for asked, advice in zip(batch, answers, strict=True):
                    asked.answer.set_result(advice)
            for asked in batch:
                asked.arm = ()

    def _briefing(self, batch: Sequence[AdviceRequest]) -> Briefing:
        coached = np.array([self.rounds.index(asked.number) for asked in batch])
        records = {person.pseudonym: person.state.get("rounds", [])[1:] for person in batch[-1].arm}
        games = games_played(records, self.kitchen)
        return Briefing(games, [asked.player for asked in batch], coached, len(self.rounds) - coached)

    def _remember(self) -> None:
        if not (self._is_built_in or isinstance(self.coach, OneTip)):
            try:
                self._memory = base64.b64encode(cloudpickle.dumps(getattr(self.coach, "__dict__", {}))).decode()
            except Exception as error:
                self._report(error, "can't be saved, so a restart would lose what it keeps on itself")

    def _restore(self) -> None:
        if not self._is_built_in and (stored := self.store.setting(self._setting)):
            try:
                getattr(self.coach, "__dict__", {}).update(pickle.loads(base64.b64decode(stored)))
            except Exception as error:
                raise InputError(f"{self.store.path}: the coach of {self.name} can't be restored: {error}") from error

    def _report(self, error: BaseException, what: str = "failed, so someone kept their last advice") -> None:
        if repr(error) not in self._reported:
            self._reported.add(repr(error))
            logging.getLogger("uvicorn.error").error(f"The coach of {self.name} {what}.", exc_info=error)
