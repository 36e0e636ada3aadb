"""The words behind a bank's numbers. A bank built on the user's machine keeps them."""

from dataclasses import dataclass

import numpy as np

from tipbench.envs.quizbowl.words import answer_key


@dataclass(frozen=True, eq=False, repr=False)
class BankText:
    questions: list[str]
    truths: list[str]  # each question's answer
    accepted: list[list[str]]  # for each question, the keys of the answers that count as right
    answers: list[str]  # all that the guesser knows, then any others in the bank: a list for completion
    evidence: list[str]  # the training questions that appear as evidence
    evidence_answers: list[str]
    guesses: np.ndarray  # (questions, updates, 5) into `answers`; -1 where the guesser knows fewer than five
    nearest: np.ndarray  # (questions, updates, 4) into `evidence`; -1 likewise
    highlights: np.ndarray  # (questions, updates, any) word numbers, the most important first, then -1

    def words(self, question: int) -> list[str]:
        return self.questions[question].split()

    def answer(self, question: int) -> str:
        return self.truths[question]

    def judge(self, question: int, typed: str) -> bool:
        """Whether `typed` is right. Letter case, accents, punctuation and a leading article don't matter."""
        return answer_key(typed) in self.accepted[question]
