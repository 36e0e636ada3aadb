"""One question in one room, from the selector's choice to its reward."""

import secrets
import time

import numpy as np

from tipbench.benchmarks.studies.quizbowl.design import QuizbowlStudy
from tipbench.envs.quizbowl.bank import load_bank
from tipbench.envs.quizbowl.configurations import EXPLANATIONS
from tipbench.envs.quizbowl.context import History, best_wins, contexts
from tipbench.envs.quizbowl.display import text_of
from tipbench.envs.quizbowl.scoring import expected_wins, points
from tipbench.play.flow import Flow
from tipbench.play.messages import RefusedError
from tipbench.play.quizbowl.room import Attempt, Room
from tipbench.play.quizbowl.screen import complete, latest_update
from tipbench.play.selectors import Selectors
from tipbench.play.store import Participant

ONLY = np.array([0])  # the one player in a History


class Moderator:
    """Changes the room that it is given, which the caller saves."""

    def __init__(self, flow: Flow[QuizbowlStudy], selectors: Selectors) -> None:
        self.store, self.study, self.presence, self.selectors = flow.store, flow.study, flow.presence, selectors
        self.bank, self.shown = load_bank(flow.study.bank), flow.study.choices.shown[:, : len(EXPLANATIONS)]
        self.text = text_of(self.bank)
        self.drafts: dict[int, str] = {}  # what each player has typed since their last buzz

    def begin(self, room: Room, players: list[int]) -> None:
        room.turn, room.phase, room.words, room.ready, room.attempts = room.turn + 1, "reading", 0, [], []
        room.paused = False
        for person in map(self.store.participant, players):
            if room.practice:
                room.attempts.append(Attempt(person.number, []))
            else:
                context = contexts(self.bank, np.array([room.question]), _history(person), ONLY)[0].tolist()
                arm, propensity = self.selectors.choose(person, context)
                room.attempts.append(Attempt(person.number, self.shown[arm].tolist(), arm, propensity, context))
            person.active = time.time()  # in a tournament, one can listen for long without a move
            self.store.record(person, "question", {"question": room.question})

    def read_on(self, room: Room, words: int = 1) -> None:
        """The computer buzzes, as its autopilot would, for those whose question it was handed."""
        room.words += words
        room.phase = "reading" if room.words < self.bank.n_words[room.question] else "last call"
        self._note_listeners(room)
        handed_over = [a for a in room.attempts if a.plays == "computer" and a.heard and a.buzzed_at is None]
        if handed_over and latest_update(self.bank, room) >= self.bank.autopilot_buzz[room.question]:
            _give_the_floor(room, secrets.choice(handed_over))

    def buzz(self, room: Room, player: int) -> None:
        attempt = room.attempt(player)
        if attempt is None or not room.can_buzz(player):
            raise RefusedError("Someone else buzzed first." if room.buzzer else "You can't buzz now.")
        _give_the_floor(room, attempt)
        self.drafts.pop(player, None)

    def judge(self, room: Room) -> None:
        """A right answer ends the question for everyone. After a wrong one, the others hear the rest."""
        attempt = next(attempt for attempt in room.attempts if attempt.player == room.buzzer)
        attempt.typed, attempt.correct = self._answer(room, attempt)
        room.buzzer = None
        if not room.practice:
            person, scored = self.store.participant(attempt.player), int(points(attempt.correct))
            room.points[room.members.index(attempt.player)] += scored
            person.state["points"] += scored
            self.store.save(person)
        if attempt.correct or all(other.buzzed_at is not None for other in room.attempts):
            self.end(room)
        else:
            self.read_on(room, 0)

    def end(self, room: Room) -> None:
        """A question isn't logged, paid or learned from for someone who heard none of it."""
        room.phase = "result"
        self._note_listeners(room)
        for attempt in room.attempts:
            if not (heard := attempt.buzzed_at or attempt.heard):
                continue
            person, buzzed = self.store.participant(attempt.player), attempt.buzzed_at is not None
            words = int(self.bank.n_words[room.question])
            position = heard / words
            wins = float(expected_wins(attempt.correct, position))
            if room.practice:
                person.state["practice_wins"].setdefault(str(room.question), wins)  # a repeat shows no skill
                self.store.record(person, "practised", {"question": room.question, "wins": wins})
                continue
            self.selectors.learn(person, attempt.context, attempt.arm, wins)  # type: ignore[arg-type]
            history = _history(person)
            outcome = attempt.correct, position, wins, best_wins(self.bank)[room.question]
            history.record(ONLY, *(np.array([part]) for part in outcome))
            person.state |= {"played": int(history.played[0]), "totals": history.totals[0].tolist()}
            person.state["right"] += attempt.correct
            person.earned += self.study.question_pay(attempt.correct)
            place = {"round": room.round, "room": room.level} if room.contest else {}
            played = {"question": room.question, "words": words, "heard": heard, "buzzed": buzzed, "ew": wins}
            self.store.record(person, "played", vars(attempt) | played | place)

    def _answer(self, room: Room, attempt: Attempt) -> tuple[str, bool]:
        """The computer's guess, the player's draft, or else the one answer that it can be completed to."""
        if attempt.plays == "computer":
            guess = room.question, latest_update(self.bank, room), 0
            return self.text.answers[self.text.guesses[guess]], bool(self.bank.correct[guess])
        typed = self.drafts.get(attempt.player, "")
        if len(offered := complete(self.bank, typed)) == 1 and not self.text.judge(room.question, typed):
            typed = offered[0]
        return typed, self.text.judge(room.question, typed)

    def _note_listeners(self, room: Room) -> None:
        for attempt in room.attempts:
            if self.presence.hearing(attempt.player):
                attempt.heard = room.words


def _give_the_floor(room: Room, attempt: Attempt) -> None:
    attempt.buzzed_at, room.phase, room.buzzer, room.paused = room.words, "answering", attempt.player, False


def _history(person: Participant) -> History:
    history = History(1)
    history.played[0], history.totals[0] = person.state["played"], person.state.get("totals", 0)
    return history
