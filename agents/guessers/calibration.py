"""Turning a guesser's scores, on whatever scale, into probabilities of being right."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

N_CANDIDATES = 20
_TYPICAL_WORDS = 40
_PRIOR = np.array([1.5, 0.0, 0.0])  # where the parameters stay when there is little to tune them on


@dataclass(frozen=True)
class Candidates:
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
    """A softmax over the candidates and "none of these", with a temperature that is a power of the words read."""

    unit: float
    parameters: np.ndarray  # log sharpness; its slope in log words read; how far "none" is above the last candidate

    @classmethod
    def untuned(cls, candidates: Candidates) -> "Calibration":
        return cls(float(candidates.gaps.max(axis=1).mean()) or 1.0, _PRIOR)

    @classmethod
    def fit(cls, candidates: Candidates) -> "Calibration":
        unit = cls.untuned(candidates).unit
        outcome = np.column_stack([candidates.correct, ~candidates.correct.any(axis=1)])

        def loss(parameters: np.ndarray) -> float:
            return -cls(unit, parameters)._log_chances(candidates)[outcome].sum() + ((parameters - _PRIOR) ** 2).sum()

        return cls(unit, optimize.minimize(loss, _PRIOR, bounds=[(-10, 10)] * len(_PRIOR)).x)

    def confidence(self, candidates: Candidates) -> np.ndarray:
        return np.exp(self._log_chances(candidates)[:, :-1])

    def _log_chances(self, candidates: Candidates) -> np.ndarray:
        log_sharpness, slope, none = self.parameters
        sharpness = np.exp(log_sharpness) * (candidates.words_read / _TYPICAL_WORDS) ** slope
        logits = -candidates.gaps / self.unit * sharpness[:, None]
        choices = np.column_stack([np.where(candidates.answers >= 0, logits, -np.inf), logits.min(axis=1) + none])
        return special.log_softmax(choices, axis=1)
