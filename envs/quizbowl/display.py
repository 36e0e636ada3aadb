"""What a player sees of the guesser's work."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.bank import Bank, BankText
from tipbench.envs.quizbowl.configurations import (
    ALTERNATIVES,
    AUTOPILOT,
    EVIDENCE,
    EVIDENCE_HIGHLIGHTS,
    EXPLANATIONS,
    QUESTION_HIGHLIGHTS,
)
from tipbench.envs.quizbowl.words import matching_words


def text_of(bank: Bank) -> BankText:
    if bank.text is None:
        raise InputError("This bank holds numbers only. Use the bank demo, or your own from: tipbench bank build")
    return bank.text


def view(bank: Bank, question: int, update: int, configuration: Sequence[bool] | np.ndarray) -> dict[str, Any]:
    """Plain JSON values, with None for an explanation that is switched off. It holds no unread word, and no verdict."""
    text, at = text_of(bank), (question, update)
    words = text.words(question)[: bank.words_read[at]]
    guesses = [text.answers[number] for number in text.guesses[at] if number >= 0]
    highlights = [number for number in text.highlights[at].tolist() if number >= 0]
    alternatives = [
        {"answer": answer, "confidence": round(confidence, 3)}
        for answer, confidence in zip(guesses, bank.confidence[at].tolist(), strict=False)
    ]
    sought = [words[number] for number in highlights] if configuration[EVIDENCE_HIGHLIGHTS] else None
    return {
        "words": words,
        "guess": guesses[0],
        "alternatives": alternatives if configuration[ALTERNATIVES] else None,
        "evidence": _evidence(text, text.nearest[at], sought) if configuration[EVIDENCE] else None,
        "highlights": sorted(highlights) if configuration[QUESTION_HIGHLIGHTS] else None,
        "autopilot": bool(bank.autopilot[at]) if configuration[AUTOPILOT] else None,
    }


def describe(seen: dict[str, Any]) -> str:
    """A `view` as text for a terminal or a language model. A highlighted word is between asterisks."""
    lines = [f"Question so far: {_marked(seen['words'], seen['highlights'])}", f"Guess: {seen['guess']}"]
    if seen["alternatives"] is not None:
        lines.append("Alternatives:")
        for rank, guess in enumerate(seen["alternatives"], start=1):
            lines.append(f"  {rank}. {guess['answer']} ({guess['confidence']:.0%})")
    if seen["evidence"] is not None:
        lines.append("Evidence:")
        lines += [f"  [{item['answer']}] {_marked(item['words'], item['highlights'])}" for item in seen["evidence"]]
    if seen["autopilot"] is not None:
        lines.append(f"Autopilot: {'buzz' if seen['autopilot'] else 'wait'}")
    return "\n".join(lines)


def describe_numbers(bank: Bank, question: int, update: int, configuration: Sequence[bool]) -> str:
    """As `describe`, for a bank without text. Answers are known by their numbers."""
    at = question, update
    guesses = zip(bank.guess_ids[at], bank.confidence[at], strict=True)
    explanations = (
        ", ".join(f"#{number} ({confidence:.0%})" for number, confidence in guesses),
        f"{bank.evidence_agrees[at].sum()} of {len(bank.evidence_agrees[at])} agree with the guess",
        f"{bank.question_highlight_share[at]:.0%} of the words",
        f"{bank.evidence_highlight_share[at]:.0%} of the words",
        "buzz" if bank.autopilot[at] else "wait",
    )
    lines = [f"Question {question}: {bank.words_read[at]} of {bank.n_words[question]} words"]
    lines.append(f"Guess: #{bank.guess_ids[at][0]}")
    shown = zip(EXPLANATIONS, explanations, configuration, strict=True)
    return "\n".join(lines + [f"{name.capitalize()}: {line}" for name, line, switch in shown if switch])


def _evidence(text: BankText, nearest: np.ndarray, sought: list[str] | None) -> list[dict[str, Any]]:
    evidence = []
    for number in nearest[nearest >= 0]:
        words = text.evidence[number].split()
        highlights = None if sought is None else np.flatnonzero(matching_words(words, sought)).tolist()
        evidence.append({"answer": text.evidence_answers[number], "words": words, "highlights": highlights})
    return evidence


def _marked(words: list[str], highlights: list[int] | None) -> str:
    return " ".join(f"**{word}**" if number in (highlights or ()) else word for number, word in enumerate(words))
