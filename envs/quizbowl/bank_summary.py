"""How well a bank's guesser plays."""

from typing import Any

import numpy as np

from tipbench.envs.quizbowl.bank import Bank
from tipbench.envs.quizbowl.scoring import expected_wins, points

QUARTERS = (0.25, 0.5, 0.75, 1.0)


def autopilot_wins(bank: Bank, curve: str = "code") -> np.ndarray:
    """(questions,): the EW of the guesser playing alone."""
    buzz = np.arange(len(bank)), bank.autopilot_buzz
    return expected_wins(bank.correct[..., 0][buzz], bank.position[buzz], curve)


def summarize(bank: Bank) -> dict[str, Any]:
    questions, right = np.arange(len(bank)), bank.correct[..., 0]
    buzz = questions, bank.autopilot_buzz
    return {
        "questions": len(bank),
        "final_accuracy": float(right[:, -1].mean()),
        "accuracy_by_position": {str(at): float(right[questions, bank.nearest_update(at)].mean()) for at in QUARTERS},
        "threshold": bank.threshold,
        "autopilot_accuracy": float(right[buzz].mean()),
        "autopilot_position": float(bank.position[buzz].mean()),
        "autopilot_points": float(points(right[buzz]).mean()),
        "expected_wins": float(autopilot_wins(bank).mean()),
        "best_buzz_expected_wins": float(expected_wins(right, bank.position).max(axis=1).mean()),
        "has_text": bank.text is not None,
        "content_hash": bank.content_hash,
    }
