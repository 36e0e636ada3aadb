"""Selectors that outlive the server.

Every call is written down in the transaction of the move that caused it. Making the same calls again rebuilds what
a selector had learned, and its random state, whether or not it can save itself.
"""

import functools
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from tipbench.agents.selectors import SELECTORS
from tipbench.agents.selectors.checked import CheckedSelector
from tipbench.benchmarks.studies.design import MAX_ARMS
from tipbench.core.seeding import derive_seed
from tipbench.play.enrolment import places_in_arm
from tipbench.play.flow import Flow
from tipbench.play.store import Participant

REST_SECONDS = 3  # after a failure, since each new try rebuilds the selector while every other game waits


@dataclass
class _Slot:
    selector: CheckedSelector | None = None
    calls: int = 0  # more than the database holds if a move was undone
    failure: str = ""
    rests_until: float = 0


class Selectors:
    """One for each arm of a study, or for each casual player. It knows a person by the `seat` in their state.

    `makers` has, by the arm's name, a function that makes its selector given `n_players` and `seed`.
    """

    def __init__(self, flow: Flow, makers: Mapping[str, Callable[..., CheckedSelector]]) -> None:
        self._store, self._casual, self._presence, self._makers = flow.store, flow.casual, flow.presence, makers
        self._places = 1 if flow.casual else places_in_arm(flow.study)
        self._slot = functools.lru_cache(maxsize=MAX_ARMS)(lambda name: _Slot())
        for arm in makers:
            spare = self._make(arm, "rehearsal")
            if not flow.casual and callable(SELECTORS.load(spare.name)):  # a ready-made object has no spare copy
                blank = [0.0] * spare.n_features
                spare.update([0], [blank], [_ask(spare, 0, blank)[0]], [0.0])  # finds faults, and compiles, before play
                self._up_to_date(arm, arm)

    def choose(self, person: Participant, context: list[float]) -> tuple[int, float | None]:
        """The number of a configuration, and its propensity if the selector gives one."""
        with self._one_call(person) as selector:
            chosen, propensity = _ask(selector, person.state["seat"], context)
        self._write(person, context, chosen, None)
        return chosen, propensity

    def learn(self, person: Participant, context: list[float], chosen: int, reward: float) -> None:
        with self._one_call(person) as selector:
            selector.update([person.state["seat"]], [context], [chosen], [reward])
        self._write(person, context, chosen, reward)

    @contextmanager
    def _one_call(self, person: Participant) -> Iterator[CheckedSelector]:
        slot = self._slot(self._name(person))
        if self._presence.now < slot.rests_until:
            raise RuntimeError(slot.failure)
        try:
            selector = self._up_to_date(str(person.arm), self._name(person))
            slot.calls += 1
            yield selector
        except Exception as error:
            slot.failure = f"The selector of the arm {person.arm!r} raised {type(error).__name__}: {error}"
            slot.rests_until = self._presence.now + REST_SECONDS
            raise RuntimeError(slot.failure) from error

    def _up_to_date(self, arm: str, name: str) -> CheckedSelector:
        slot = self._slot(name)
        recorded = self._store.value("SELECT count(*) FROM selector_calls WHERE selector = ?", name)
        if slot.selector is None or slot.calls != recorded:
            slot.selector, slot.calls = self._rebuild(arm, name), recorded
        return slot.selector

    def _name(self, person: Participant) -> str:
        return person.pseudonym if self._casual else str(person.arm)

    def _write(self, person: Participant, context: list[float], chosen: int, reward: float | None) -> None:
        call = self._name(person), person.state["seat"], json.dumps(context), chosen, reward
        self._store.execute("INSERT INTO selector_calls VALUES (NULL, ?, ?, ?, ?, ?)", *call)

    def _make(self, arm: str, name: str) -> CheckedSelector:
        seed = derive_seed(self._store.setting("secret"), "selector", name)
        return self._makers[arm](n_players=self._places, seed=seed)

    def _rebuild(self, arm: str, name: str) -> CheckedSelector:
        selector = self._make(arm, name)
        query = "SELECT seat, context, arm, reward FROM selector_calls WHERE selector = ? ORDER BY number"
        for seat, context, chosen, reward in self._store.execute(query, name):
            if reward is None:
                _ask(selector, seat, json.loads(context))
            else:
                selector.update([seat], [json.loads(context)], [chosen], [reward])
        return selector


def _ask(selector: CheckedSelector, seat: int, context: list[float]) -> tuple[int, float | None]:
    """An arm, and its propensity if the selector gives one. That too may draw on the selector's random state."""
    chances = selector.probabilities([seat], [context])[0] if selector.supports("probabilities") else None
    arm = int(selector.select([seat], [context])[0])
    return arm, None if chances is None else float(chances[arm])
