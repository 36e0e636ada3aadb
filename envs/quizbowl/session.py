"""A session: a cohort of simulated players working through its questions, and what that asks of the players.

The environments, the track and the studies all step one. Neither protocol needs inheriting.
"""

from typing import Literal, NamedTuple, Protocol, get_args

import numpy as np

from tipbench.core.errors import InputError, unknown_name
from tipbench.core.labelled import by_label
from tipbench.envs.quizbowl import context
from tipbench.envs.quizbowl.bank import Bank
from tipbench.envs.quizbowl.configurations import Arms
from tipbench.envs.quizbowl.scoring import expected_wins

QUESTIONS_PLAYED = {"crowd": 60, "experts": 144}  # in the paper's study
Split = Literal["scoring", "training", "all"]


class QuizbowlCohort(Protocol):
    """Some players, numbered from 0. In each method, row i is about `players[i]` on the bank's `questions[i]`.

    `shown` is bool (n, 9): the five explanations, then whether the highlights are cut to 1, 3, 5 or 10 words.

    Two more methods are optional. `attempt_alone(players, questions, after_word)` is `attempt` with no guess on screen.
    `traits_on(players, questions)` gives the oracle float (n, any) about each player on their question.
    """

    def attempt(
        self, players: np.ndarray, questions: np.ndarray, shown: np.ndarray, after_word: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """When each would buzz, in words read, and whether they would be right: int (n,) and bool (n,).

        A buzz comes later than `after_word` (usually 0), and at the last word at the latest. Nothing changes, and a
        player's luck on a question is the same whatever is shown. A player may appear in several rows.
        """

    def learn(self, players: np.ndarray, questions: np.ndarray, shown: np.ndarray, words: np.ndarray) -> None:
        """Each player has heard `words` words with `shown` on screen, and then the answer."""

    def traits(self) -> np.ndarray:
        """float (players, any): what sets the players apart just now. Only the oracle sees it."""


class QuizbowlPopulation(Protocol):
    """One whose cohorts differ also has `draw_cohort(seed)`, which gives the population that one cohort comes from."""

    def recruit(self, bank: Bank, seeds: np.ndarray, experts: np.ndarray) -> QuizbowlCohort:
        """A player for each seed, who depends on that seed alone: an expert where `experts`, else a crowdworker."""


class Buzzes(NamedTuple):
    words: np.ndarray  # read when the player buzzed, or when the question was cut short
    correct: np.ndarray  # false without a buzz


def split_questions(bank: Bank, split: Split) -> np.ndarray:
    """Those with an odd number of words are scored, so a question is on the same side in every guesser's bank.

    A bank with none on one side isn't split.
    """
    if split not in get_args(Split):
        raise unknown_name("split", split, get_args(Split))
    is_scored = bank.n_words % 2 == 1
    is_whole = split == "all" or is_scored.all() or not is_scored.any()
    return np.flatnonzero(is_whole | (is_scored == (split == "scoring")))


def deal_questions(pool: np.ndarray, n_questions: int, rng: np.random.Generator) -> np.ndarray:
    """Questions in a random order, with no repeat until the pool runs out."""
    drawn = pool[rng.choice(len(pool), min(n_questions, len(pool)), replace=False)]
    return drawn if n_questions <= len(pool) else np.resize(drawn, n_questions)


def deal_by_turn(pool: np.ndarray, n_players: int, n_questions: int, rng: np.random.Generator) -> np.ndarray:
    """(players, turns). Each turn has questions of its own, so nothing learned about one is of use later."""
    dealt = deal_questions(pool, int(np.clip(len(pool), n_questions, n_players * n_questions)), rng)
    by_turn = [np.resize(dealt[turn::n_questions], n_players) for turn in rng.permutation(n_questions)]
    return rng.permuted(np.column_stack(by_turn), axis=0)


class Session:
    """`questions` is int (players, turns). Every method takes the players that it is about."""

    def __init__(
        self, bank: Bank, cohort: QuizbowlCohort, questions: np.ndarray, arms: Arms, curve: str = "code"
    ) -> None:
        self.bank, self.cohort, self.questions, self.arms, self.curve = bank, cohort, questions, arms, curve
        self.everyone = np.arange(len(questions))
        self.history = context.History(len(questions))
        self._current = questions[:, 0].copy()
        self._best_wins = context.best_wins(bank, curve)

    def current(self, players: np.ndarray) -> np.ndarray:
        """The question that each is on. One who has finished stays on their last."""
        return self._current[players]

    def n_words(self, players: np.ndarray) -> np.ndarray:
        return self.bank.n_words[self.current(players)]

    def contexts(self, players: np.ndarray, at: float = 0.5) -> np.ndarray:
        return context.contexts(self.bank, self.current(players), self.history, players, at)

    def traits(self, players: np.ndarray) -> np.ndarray:
        """For the oracle alone."""
        own = np.array(by_label(self.cohort.traits(), "traits()", self.everyone), dtype=float)[players]
        on_question = getattr(self.cohort, "traits_on", None)
        return np.column_stack([on_question(players, self.current(players)), own]) if on_question else own

    def attempt(self, players: np.ndarray, arms: np.ndarray, after_word: np.ndarray | None = None) -> Buzzes:
        """How each would play their question, left alone with it. Nothing changes."""
        questions = self.current(players)
        after_word = np.zeros(len(players), dtype=np.int64) if after_word is None else after_word
        answers = self.cohort.attempt(players, questions, self.arms.shown.take(arms, 0), after_word)
        words, correct = (np.array(by_label(answer, "attempt()", players)) for answer in answers)
        if (alone := self.arms.withholds[arms]).any() and hasattr(self.cohort, "attempt_alone"):
            answers = self.cohort.attempt_alone(players[alone], questions[alone], after_word[alone])
            words[alone], correct[alone] = (by_label(answer, "attempt_alone()", players[alone]) for answer in answers)
        if not (
            words.shape == correct.shape == players.shape
            and (words.dtype.kind, correct.dtype.kind) == ("i", "b")
            and ((words > after_word) & (words <= self.bank.n_words[questions])).all()
        ):
            raise InputError(
                f"{type(self.cohort).__name__}.attempt must return an int array of words read, each above after_word "
                "and at most the question's length, and a bool array, both with an entry for each row."
            )
        if (handed := self.arms.hands_over[arms]).any():
            buzz = questions[handed], self.bank.autopilot_buzz[questions[handed]]
            words[handed], correct[handed] = self.bank.words_read[buzz], self.bank.correct[..., 0][buzz]
        return Buzzes(words, correct)

    def wins(self, players: np.ndarray, buzzes: Buzzes) -> np.ndarray:
        return expected_wins(buzzes.correct, buzzes.words / self.n_words(players), self.curve)

    def finish(self, players: np.ndarray, arms: np.ndarray, buzzes: Buzzes) -> np.ndarray:
        """End the question as `buzzes` says, move on to the next, and return the EW earned."""
        questions, played = self.current(players), ~(self.arms.hands_over | self.arms.withholds)[arms]
        position = buzzes.words / self.bank.n_words[questions]
        wins = expected_wins(buzzes.correct, position, self.curve)
        shown = self.arms.shown.take(arms[played], 0)
        self.cohort.learn(players[played], questions[played], shown, buzzes.words[played])
        self.history.record(players, buzzes.correct, position, wins, self._best_wins[questions])
        turns = np.minimum(self.history.played[players], self.questions.shape[1] - 1)
        self._current[players] = self.questions[players, turns]
        return wins
