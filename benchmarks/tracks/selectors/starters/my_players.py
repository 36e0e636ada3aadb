"""A Quizbowl population: players who answer with the top guess once it looks sure enough."""

import numpy as np

from tipbench.envs.quizbowl.bank import Bank
from tipbench.envs.quizbowl.configurations import ALTERNATIVES


class MyPlayers:
    def __init__(self, delay: float = 2.0) -> None:
        """Each argument is a setting: `options.population_settings` in a suite file."""
        self.delay = delay

    def recruit(self, bank: Bank, seeds: np.ndarray, experts: np.ndarray) -> "MyCohort":
        """A player for each seed, who depends on that seed alone."""
        caution = np.array([np.random.default_rng(seed).uniform(0.4, 0.8) for seed in seeds])
        return MyCohort(bank, caution, self.delay * np.where(experts, 0.5, 1.0))


class MyCohort:
    """In each method, row i is about players[i] on questions[i]. The first five columns of `shown` are the switches."""

    def __init__(self, bank: Bank, caution: np.ndarray, delay: np.ndarray) -> None:
        self.bank, self.caution, self.delay = bank, caution, delay

    def attempt(
        self, players: np.ndarray, questions: np.ndarray, shown: np.ndarray, after_word: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The words read at each buzz, and whether it is right. It must change nothing, and may be asked many times."""
        # Only the alternatives show the guesser's confidence. Without them, players go by how much has been read.
        sure = np.where(shown[:, [ALTERNATIVES]], self.bank.confidence[questions, :, 0], self.bank.position[questions])
        ready = sure >= self.caution[players, None]
        ready[:, -1] = True
        update = ready.argmax(axis=1)
        words = self.bank.words_read[questions, update] + self.delay[players] * shown[:, :5].sum(axis=1)
        words = words.astype(int).clip(after_word + 1, self.bank.n_words[questions])
        return words, self.bank.correct[questions, update, 0]

    def attempt_alone(
        self, players: np.ndarray, questions: np.ndarray, after_word: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Optional: the same, with the guess withheld. These players know nothing of their own."""
        return self.bank.n_words[questions], np.zeros(len(players), dtype=bool)

    def learn(self, players: np.ndarray, questions: np.ndarray, shown: np.ndarray, words: np.ndarray) -> None:
        """The question is over. With practice, explanations take less time to read."""
        self.delay[players] *= 0.99

    def traits(self) -> np.ndarray:
        """float (players, any): what sets the players apart. Only the oracle sees it."""
        return np.column_stack([self.caution, self.delay])
