"""One question in one room, from the selector's choice to its reward."""

import time

import numpy as np

from tipbench.benchmarks.studies.quizbowl.design import QuizbowlStudy
from tipbench.envs.quizbowl.bank import load_bank
from tipbench.envs.quizbowl.configurations import standard_configurations
from tipbench.envs.quizbowl.context import History, best_wins, contexts
from tipbench.envs.quizbowl.display import text_of
from tipbench.envs.quizbowl.scoring import expected_wins, points
from tipbench.play.messages import RefusedError
from tipbench.play.quizbowl.room import Hand, Room
from tipbench.play.quizbowl.screen import complete
from tipbench.play.selectors import Selectors
from tipbench.play.store import Participant, Store

CONFIGURATIONS = standard_configurations()
ONLY = np.array([0])  # the one player in a History


class Moderator:
    """Changes the room that it is given, which the caller saves."""

    def __init__(self, store: Store, study: QuizbowlStudy, selectors: Selectors) -> None:
        self.store, self.study, self.selectors = store, study, selectors
        self.bank = load_bank(study.bank)
        self.text = text_of(self.bank)
        self.drafts: dict[int, str] = {}  # what each player has typed since their last buzz

    def begin(self, room: Room, players: list[int]) -> None:
        room.turn, room.phase, room.words, room.ready, room.hands = room.turn + 1, "reading", 0, [], []
        room.paused = False
        for person in map(self.store.participant, players):
            if room.practice:
                room.hands.append(Hand(person.number, []))
            else:
                context = contexts(self.bank, np.array([room.question]), _history(person), ONLY)[0].tolist()
                arm, propensity = self.selectors.choose(person, context)
                room.hands.append(Hand(person.number, CONFIGURATIONS[arm].tolist(), arm, propensity, context))
            person.active = time.time()  # in a tournament, one can listen for long without a move
            self.store.record(person, "question", {"question": room.question})

    def read_on(self, room: Room, words: int = 1) -> None:
        room.words += words
        room.phase = "reading" if room.words < self.bank.n_words[room.question] else "last call"

    def buzz(self, room: Room, player: int) -> None:
        hand = room.hand(player)
        if hand is None or not room.can_buzz(player):
            raise RefusedError("Someone else buzzed first." if room.buzzer else "You can't buzz now.")
        hand.buzzed_at, room.phase, room.buzzer, room.paused = room.words, "answering", player, False
        self.drafts.pop(player, None)

    def judge(self, room: Room) -> None:
        """Take the buzzer's draft as their answer, or else the one answer that it can be completed to.

        A right answer ends the question for everyone. After a wrong one, the others hear the rest.
        """
        hand = next(hand for hand in room.hands if hand.player == room.buzzer)
        typed = self.drafts.get(hand.player, "")
        if len(offered := complete(self.bank, typed)) == 1 and not self.text.judge(room.question, typed):
            typed = offered[0]
        hand.typed, hand.correct, room.buzzer = typed, self.text.judge(room.question, typed), None
        if not room.practice:
            person, scored = self.store.participant(hand.player), int(points(hand.correct))
            room.points[room.members.index(hand.player)] += scored
            person.state["points"] += scored
            self.store.save(person)
        if hand.correct or all(other.buzzed_at is not None for other in room.hands):
            self.end(room)
        else:
            self.read_on(room, 0)

    def end(self, room: Room) -> None:
        room.phase = "result"
        for hand in room.hands:
            person, buzzed = self.store.participant(hand.player), hand.buzzed_at is not None
            heard = room.words if hand.buzzed_at is None else hand.buzzed_at
            words = int(self.bank.n_words[room.question])
            position = heard / words
            wins = float(expected_wins(hand.correct, position))
            if room.practice:
                person.state["practice_wins"].setdefault(str(room.question), wins)  # a repeat shows no skill
                self.store.record(person, "practised", {"question": room.question, "wins": wins})
                continue
            self.selectors.learn(person, hand.context, hand.arm, wins)  # type: ignore[arg-type]
            history = _history(person)
            outcome = hand.correct, position, wins, best_wins(self.bank)[room.question]
            history.record(ONLY, *(np.array([part]) for part in outcome))
            person.state |= {"played": int(history.played[0]), "totals": history.totals[0].tolist()}
            person.state["right"] += hand.correct
            person.earned += self.study.question_pay(hand.correct)
            place = {"round": room.round, "room": room.level} if room.contest else {}
            played = {"question": room.question, "words": words, "heard": heard, "buzzed": buzzed, "ew": wins}
            self.store.record(person, "played", vars(hand) | played | place)


def _history(person: Participant) -> History:
    history = History(1)
    history.played[0], history.totals[0] = person.state["played"], person.state.get("totals", 0)
    return history
