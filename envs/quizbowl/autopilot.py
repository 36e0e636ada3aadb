"""The autopilot explanation: buzz when the best guess leads the second by more than a threshold."""

import numpy as np


def margin(confidence: np.ndarray) -> np.ndarray:
    """First minus second, after the confidences along the last axis are normalised to sum to 1."""
    return (confidence[..., 0] - confidence[..., 1]) / np.maximum(confidence.sum(axis=-1), 1e-12)


def first_buzz(says_buzz: np.ndarray, n_updates: np.ndarray) -> np.ndarray:
    """For each row of `says_buzz` (questions, updates), the first update that says so, or else the last."""
    return np.where(says_buzz.any(axis=1), says_buzz.argmax(axis=1), n_updates - 1)


def tune_threshold(margins: np.ndarray, wins: np.ndarray, n_updates: np.ndarray) -> float:
    """The threshold, in hundredths, that earns most. `wins` (questions, updates) is what each buzz would earn."""
    thresholds = np.arange(100) / 100
    questions = np.arange(len(wins))
    earned = [wins[questions, first_buzz(margins > threshold, n_updates)].mean() for threshold in thresholds]
    return float(thresholds[np.argmax(earned)])
