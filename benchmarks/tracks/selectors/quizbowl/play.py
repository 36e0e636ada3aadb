"""Running a selector through a session, and the log that it leaves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tipbench.benchmarks.tracks.selectors.driving import Driver
from tipbench.core.threads import one_thread
from tipbench.core.timing import Stopwatch
from tipbench.envs.quizbowl.session import Buzzes, Session

# Choosing again in mid-question: when, and the updates that the first and second contexts describe.
SECOND_CHOICE_AT = 1 / 3
CONTEXTS_AT = (0.25, 0.5)


@dataclass(frozen=True)
class Log:
    # A row a decision, in order.
    players: np.ndarray
    turns: np.ndarray
    questions: np.ndarray
    contexts: np.ndarray
    arms: np.ndarray
    rewards: np.ndarray
    propensities: np.ndarray  # NaN unless asked for, and the selector gives them
    # Only with `every_arm`. No selector may see these.
    arm_rewards: np.ndarray  # (decisions, arms): what each arm would have earned, if kept to the end of the question
    traits: np.ndarray
    # (players, turns)
    wins: np.ndarray
    correct: np.ndarray
    words_read: np.ndarray
    n_words: np.ndarray
    last_arms: np.ndarray

    @property
    def score(self) -> float:
        return float(self.wins.mean())

    @property
    def position(self) -> np.ndarray:
        return self.words_read / self.n_words


class FixedArms:
    """A selector that gives each player one arm, or everyone the same."""

    def __init__(self, arms: np.ndarray | int) -> None:
        self.arms = np.asarray(arms)

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        return self.arms[players] if self.arms.ndim else np.full(len(players), self.arms)

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        pass


@one_thread
def play(
    session: Session,
    selector: Any,
    *,
    chooses_again: bool = False,
    propensities: bool = False,
    every_arm: bool = False,
    referee: Callable[[int, Buzzes], Buzzes] | None = None,
    stopwatch: Stopwatch | None = None,
) -> Log:
    """Play every question. `referee(turn, attempts)` says what becomes of the attempts when players compete."""
    everyone, driver = session.everyone, Driver(selector, len(session.arms), propensities, stopwatch)
    decisions: list[dict[str, np.ndarray]] = []
    results = []

    def decide(players: np.ndarray, turn: int, stage: int, after_word: np.ndarray) -> tuple[np.ndarray, Buzzes]:
        contexts = session.contexts(players, CONTEXTS_AT[stage] if chooses_again else 0.5)
        if chooses_again:
            contexts = np.column_stack([contexts, np.full(len(players), stage)])
        arms, chances = driver.choose(players, contexts)
        unknown = np.empty((len(players), 0))
        decisions.append(
            {
                "players": players,
                "turns": np.full(len(players), turn),
                "questions": session.current(players),
                "contexts": contexts,
                "arms": arms,
                "propensities": chances,
                "arm_rewards": _every_arm(session, players, after_word) if every_arm else unknown,
                "traits": session.traits(players) if every_arm else unknown,
            }
        )
        return arms.copy(), session.attempt(players, arms, after_word)

    for turn in range(session.questions.shape[1]):
        first_decision, n_words = len(decisions), session.n_words(everyone)
        arms, buzzes = decide(everyone, turn, 0, np.zeros_like(everyone))
        if chooses_again:
            switch = (SECOND_CHOICE_AT * n_words).astype(np.int64)
            if len(reading := everyone[buzzes.words > switch]):
                arms[reading], later = decide(reading, turn, 1, switch[reading])
                buzzes.words[reading], buzzes.correct[reading] = later
        if referee:
            buzzes = referee(turn, buzzes)
        wins = session.finish(everyone, arms, buzzes)
        for decision in decisions[first_decision:]:
            decision["rewards"] = wins[decision["players"]]
            driver.teach(*(decision[name] for name in ("players", "contexts", "arms", "rewards")))
        results.append((wins, buzzes.correct, buzzes.words, n_words, arms))

    by_turn = zip(("wins", "correct", "words_read", "n_words", "last_arms"), zip(*results, strict=True), strict=True)
    return Log(
        **{name: np.concatenate([decision[name] for decision in decisions]) for name in decisions[0]},
        **{name: np.column_stack(columns) for name, columns in by_turn},
    )


def play_fixed(session: Session, arms: np.ndarray) -> np.ndarray:
    """(players, turns): the EW when each player keeps one arm. Quicker than `play`, as it builds no contexts."""
    everyone = session.everyone
    return np.column_stack(
        [session.finish(everyone, arms, session.attempt(everyone, arms)) for _ in session.questions.T]
    )


def _every_arm(session: Session, players: np.ndarray, after_word: np.ndarray) -> np.ndarray:
    rows, arms = np.indices((len(players), len(session.arms))).reshape(2, -1)
    return session.wins(players[rows], session.attempt(players[rows], arms, after_word[rows])).reshape(len(players), -1)
