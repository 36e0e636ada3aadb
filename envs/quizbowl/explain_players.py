"""What `Explain-v0` and the selectors track ask of simulated players. Neither protocol needs inheriting."""

from typing import Protocol

import numpy as np

from tipbench.envs.quizbowl.bank import Bank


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
