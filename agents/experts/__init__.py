"""Experts: policies that play a kitchen well."""

from typing import Protocol

import numpy as np


class Expert(Protocol):
    def best_actions(self, states: np.ndarray) -> np.ndarray:
        """bool (states, actions): the legal actions that the expert likes best, at least one a state."""
