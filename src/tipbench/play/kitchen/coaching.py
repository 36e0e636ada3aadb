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
from typing import Any

import cloudpickle
import numpy as np

from tipbench.agents.coaches import COACHES
from tipbench.agents.coaches.from_tips import OneTip
from tipbench.agents.coaches.protocol import Briefing, get_advice
from tipbench.benchmarks.studies.kitchen.design import KitchenArm, KitchenStudy
from tipbench.benchmarks.studies.kitchen.simulated import coach_of
from tipbench.core.errors import InputError
from tipbench.envs.kitchen.advice import Advice, parse_advice
from tipbench.envs.kitchen.games import Ending, Games
from tipbench.envs.kitchen.replay import check_moves
from tipbench.envs.kitchen.results import in_order, no_moves
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.trace_kitchens import scenario_hash
from tipbench.play.store import Participant, Store

PATIENCE = 8.0  # the seconds that someone waits for advice. Their page asks again after ten.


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
        if request.answer.done() and not request.answer.exception():
            return str(request.answer.result() or "")
        if not request.answer.done():
            if request.answer.cancel():
                request.arm = ()
            self._report(TimeoutError(f"It took over {PATIENCE:g} seconds."))
        person.state["coach_failures"] = person.state.get("coach_failures", 0) + 1
        place = self.rounds.index(number)
        return person.state["rounds"][self.rounds[place - 1]]["tip"] if place else ""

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
        games = games_played(batch[-1].arm, self.kitchen)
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


def games_played(people: Sequence[Participant], kitchen: Scenario) -> Games:
    """Those that they have played out in this kitchen."""
    here = scenario_hash(kitchen)
    played: list[tuple[str, int, dict[str, Any]]] = [
        (person.pseudonym, number, record)
        for person in sorted(people, key=lambda person: person.pseudonym)
        for number, record in enumerate(person.state.get("rounds", [])[1:], start=1)
        if record["outcome"] and record["scenario_hash"] == here
    ]
    moves = no_moves(len(played), kitchen.n_assignments)
    for row, (*_, record) in enumerate(played):
        for column, (tick, worker, order, subtask) in enumerate(record["moves"]):
            moves[row, column] = tick, kitchen.workers.index(worker), order - 1, kitchen.subtasks.index(subtask)
    results = check_moves(kitchen, in_order(moves))
    return Games(
        **vars(results),
        player=np.array([player for player, *_ in played], object),
        round=np.array([number for _, number, _ in played], int),
        outcome=np.where(results.finished, Ending.FINISHED, Ending.TIMED_OUT).astype(np.int8),
        tip=np.fromiter((parse_advice(record["tip"]) for *_, record in played), object),
        votes={},
    )
