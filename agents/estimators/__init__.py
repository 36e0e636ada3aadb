"""Q estimators."""

from typing import Protocol

import numpy as np


class QEstimator(Protocol):
    def q_values(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Minus the ticks still to come, for one legal action a state. The solver's `Solution` is the exact one."""
