"""Turning a guesser's scores, on whatever scale, into probabilities of being right, and tuning autopilot on them."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from tipbench.envs.quizbowl.bank import first_buzz

N_CANDIDATES = 20
_TYPICAL_WORDS = 40
_BOUNDS = {"log_constant": (-10, 10), "words_power": (-2, 2), "spread_power": (-1, 1), "none": (-20, 20)}
_PRIOR = np.array([1.5, 0.0, 0.0, 0.0])  # where they stay when there is little to tune them on


@dataclass(frozen=True)
class BestAnswers:
    """The best answers at each update, a row an update."""

    answers: np.ndarray  # (rows, N_CANDIDATES), best first; -1 where the guesser knows fewer
    scores: np.ndarray
    correct: np.ndarray
    words_read: np.ndarray  # (rows,)

    @property
    def gaps(self) -> np.ndarray:
        """How far each score is behind the best."""
        return np.where(self.answers >= 0, self.scores[:, :1].astype(float) - self.scores, 0)


@dataclass(frozen=True)
class Calibration:
    """A softmax over the candidates and "none of these".

    Its sharpness is a constant, times a power of the words read, times a power of the candidates' spread of scores.
    """

    unit: float  # a typical spread
    parameters: np.ndarray  # the log of the constant, the two powers, and how far "none" is above the last candidate

    @classmethod
    def untuned(cls, candidates: BestAnswers) -> "Calibration":
        return cls(float(candidates.gaps.max(axis=1).mean()) or 1.0, _PRIOR)

    @classmethod
    def fit(cls, candidates: BestAnswers) -> "Calibration":
        unit = cls.untuned(candidates).unit
        outcome = np.column_stack([candidates.correct, ~candidates.correct.any(axis=1)])

        def loss(parameters: np.ndarray) -> float:
            return -cls(unit, parameters)._log_chances(candidates)[outcome].sum() + ((parameters - _PRIOR) ** 2).sum()

        return cls(unit, optimize.minimize(loss, _PRIOR, bounds=[*_BOUNDS.values()]).x)

    def confidence(self, candidates: BestAnswers) -> np.ndarray:
        return np.exp(self._log_chances(candidates)[:, :-1])

    def _log_chances(self, candidates: BestAnswers) -> np.ndarray:
        log_constant, words_power, spread_power, none = self.parameters
        gaps, words = candidates.gaps / self.unit, candidates.words_read / _TYPICAL_WORDS
        sharpness = np.exp(log_constant) * words**words_power * np.maximum(gaps.max(axis=1), 1e-3) ** spread_power
        logits = -gaps * sharpness[:, None]
        choices = np.column_stack([np.where(candidates.answers >= 0, logits, -np.inf), logits.min(axis=1) + none])
        return special.log_softmax(choices, axis=1)


def tune_threshold(margins: np.ndarray, wins: np.ndarray, n_updates: np.ndarray) -> float:
    """The threshold, in hundredths, that earns most. `wins` (questions, updates) is what each buzz would earn."""
    thresholds = np.arange(100) / 100
    questions = np.arange(len(wins))
    earned = [wins[questions, first_buzz(margins > threshold, n_updates)].mean() for threshold in thresholds]
    return float(thresholds[np.argmax(earned)])
