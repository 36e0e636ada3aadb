"""What a selector is told before a question: the features of Feng and Boyd-Graber's study.

They come from the guesser's output and from the player's finished questions. They never hold the answer, whether a
guess on this question is right, or a simulated player's traits.
"""

import numpy as np

from tipbench.core.frozen import shared_cache
from tipbench.envs.quizbowl.bank import EMBEDDING_SIZE, Bank
from tipbench.envs.quizbowl.scoring import expected_wins

TOP = 3  # how many of the top guesses are described
LONG_RUN = 10  # highlighted words in a row that count as 1
# A question's terms, with the number of columns of those that have several.
_TERMS = {"embedding": EMBEDDING_SIZE, "confidence": TOP, "previous confidence": TOP, "change": TOP, "gap": TOP - 1}
_TERMS |= {"kept rank": TOP, "appeared before": TOP}
_HIGHLIGHTS = [f"{text} highlight {measure}" for text in ("question", "evidence") for measure in ("share", "run")]
QUESTION_FEATURES = (*(f"{term} {n + 1}" for term, columns in _TERMS.items() for n in range(columns)), *_HIGHLIGHTS)
PLAYER_FEATURES = ("accuracy", "mean position", "mean EW", "mean EW gap")
FEATURES = (*QUESTION_FEATURES, *PLAYER_FEATURES)


class History:
    """Each player's record so far. Before their first question, its means are 0."""

    def __init__(self, n_players: int) -> None:
        self.played = np.zeros(n_players, dtype=np.int64)
        self.totals = np.zeros((n_players, len(PLAYER_FEATURES)))

    def record(
        self, players: np.ndarray, correct: np.ndarray, position: np.ndarray, wins: np.ndarray, best_wins: np.ndarray
    ) -> None:
        """Add one finished question for each of `players`. Without a buzz, `position` is the share that was heard."""
        self.played[players] += 1
        self.totals[players] = self.totals.take(players, 0) + np.array([correct, position, wins, best_wins - wins]).T

    def means(self, players: np.ndarray) -> np.ndarray:
        return self.totals.take(players, 0) / np.maximum(self.played[players], 1)[:, None]


def contexts(bank: Bank, questions: np.ndarray, history: History, players: np.ndarray, at: float = 0.5) -> np.ndarray:
    """float (n, len(FEATURES)), all within ±1, for `players[i]` about to hear `questions[i]`."""
    return np.concatenate([question_features(bank, at).take(questions, 0), history.means(players)], axis=1)


@shared_cache(maxsize=8)
def question_features(bank: Bank, at: float = 0.5) -> np.ndarray:
    """(questions, len(QUESTION_FEATURES)), from the update nearest the share `at` of the words and the one before."""
    update = bank.nearest_update(at)
    now, before = (np.arange(len(bank)), update), (np.arange(len(bank)), np.maximum(update - 1, 0))
    same_guess = bank.guess_ids[now][:, :TOP, None] == bank.guess_ids[before][:, None, :]
    same_guess &= (update > 0)[:, None, None]
    confidence = bank.confidence[now][:, :TOP]
    previous = (same_guess * bank.confidence[before][:, None, :]).max(axis=2)
    terms = {
        "embedding": bank.embedding / 4,
        "confidence": confidence,
        "previous confidence": previous,
        "change": confidence - previous,
        "gap": -np.diff(confidence),
        "kept rank": same_guess.diagonal(axis1=1, axis2=2),
        "appeared before": same_guess.any(axis=2),
        "question highlight share": bank.question_highlight_share[now],
        "question highlight run": bank.question_highlight_run[now] / LONG_RUN,
        "evidence highlight share": bank.evidence_highlight_share[now],
        "evidence highlight run": bank.evidence_highlight_run[now] / LONG_RUN,
    }
    return np.column_stack([terms[name] for name in (*_TERMS, *_HIGHLIGHTS)]).astype(float).clip(-1, 1)


@shared_cache(maxsize=8)
def best_wins(bank: Bank, curve: str = "code") -> np.ndarray:
    """(questions,): the EW of buzzing on the first right guess. It enters a context only after the question."""
    return expected_wins(bank.correct[..., 0], bank.position, curve).max(axis=1)
