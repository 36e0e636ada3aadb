"""What a player sees of a room: the words read so far, their own advice, and the scores."""

import functools
from typing import Any

import numpy as np

from tipbench.envs.quizbowl import display
from tipbench.envs.quizbowl.bank import Bank
from tipbench.envs.quizbowl.configurations import EVIDENCE, EVIDENCE_HIGHLIGHTS, EXPLANATIONS, QUESTION_HIGHLIGHTS
from tipbench.envs.quizbowl.scoring import points
from tipbench.envs.quizbowl.words import answer_key
from tipbench.play.quizbowl.room import Room
from tipbench.play.store import Participant

MAX_COMPLETIONS = 6


def question_view(bank: Bank, room: Room, person: Participant) -> dict[str, Any]:
    attempt = room.attempt(person.number)
    if attempt is None or bank.text is None or room.phase in ("intro", "waiting"):
        return {}
    shown = list(person.state["switches"] if room.practice else attempt.shown)
    shown[EVIDENCE_HIGHLIGHTS] &= shown[EVIDENCE] and shown[QUESTION_HIGHLIGHTS]
    words, over = bank.text.words(room.question), room.phase == "result"
    update = latest_update(bank, room)
    judged = attempt.buzzed_at is not None and room.buzzer != person.number
    own = {"typed": attempt.typed, "correct": attempt.correct, "points": int(points(attempt.correct))}
    return {
        "words": words if over else words[: room.words],
        "plays": attempt.plays,
        "shown": dict(zip(EXPLANATIONS, shown, strict=True)),
        "advice": _advice(bank, room.question, update, tuple(shown))
        if update >= 0 and attempt.plays != "player"
        else None,
        "buzzed_at": attempt.buzzed_at,
        "verdict": own if judged else None,
        "result": {"answer": bank.text.answer(room.question), "heard": room.words} if over else None,
    }


def latest_update(bank: Bank, room: Room) -> int:
    """The guesser's, or -1 before its first."""
    updates = bank.words_read[room.question, : bank.n_updates[room.question]]
    return int(np.searchsorted(updates, room.words, side="right")) - 1


def scores_view(room: Room, person: Participant) -> list[dict[str, Any]]:
    """Rivals appear by number, with what anyone in a real room would know but not what they typed or were shown."""
    scores = []
    for member, earned in zip(room.members, room.points, strict=True):
        attempt = room.attempt(member) if room.phase not in ("intro", "waiting") else None
        status = None
        if attempt and attempt.buzzed_at is not None:
            status = "answering" if room.buzzer == member else "right" if attempt.correct else "wrong"
        name = f"Player {room.contest.index(member) + 1}"
        scores.append({"name": name, "you": member == person.number, "points": earned, "status": status})
    return sorted(scores, key=lambda score: -score["points"])


def complete(bank: Bank, typed: str) -> list[str]:
    """Answers with a word that starts as typed. The order is alphabetical, so it says nothing of the question."""
    key = answer_key(typed)
    matches = [(not known.startswith(f" {key}"), name) for known, name in _answer_keys(bank) if f" {key}" in known]
    return [name for _, name in sorted(matches)[:MAX_COMPLETIONS]] if key else []


@functools.lru_cache(maxsize=2)
def _answer_keys(bank: Bank) -> list[tuple[str, str]]:
    return [(f" {answer_key(name)}", name) for name in bank.text.answers] if bank.text else []


@functools.lru_cache(maxsize=2048)
def _advice(bank: Bank, question: int, update: int, shown: tuple[bool, ...]) -> dict[str, Any]:
    return {name: part for name, part in display.view(bank, question, update, shown).items() if name != "words"}
