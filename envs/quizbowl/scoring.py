"""What a buzz is worth: expected wins, or a tournament's points."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tipbench.core.errors import unknown_name

RIGHT_POINTS, WRONG_POINTS = 10, -5

# Polynomials in the share of words read, lowest power first.
_COEFFICIENTS = {
    # The curve in Feng and Boyd-Graber's study code and logs.
    "code": (0.999352, -0.092241, -1.149034, 0.609840),
    # The parabola that starts at 1 and meets the two points in their paper's text: 0.3 halfway and 0.05 at the end.
    "text": (1.0, -1.85, 0.9),
}
CURVES = tuple(_COEFFICIENTS)


def win_weight(position: ArrayLike, curve: str = "code") -> Any:
    """The chance that an opponent hasn't yet answered when `position`, a share of the words, has been read."""
    if curve not in _COEFFICIENTS:
        raise unknown_name("curve", curve, CURVES)
    return np.polynomial.polynomial.polyval(np.asarray(position, dtype=float), _COEFFICIENTS[curve])


def expected_wins(correct: ArrayLike, position: ArrayLike, curve: str = "code") -> Any:
    """EW: the weight of `position` for a right answer, and 0 for a wrong one."""
    return np.asarray(correct) * win_weight(position, curve)


def points(correct: ArrayLike) -> np.ndarray:
    return np.where(correct, RIGHT_POINTS, WRONG_POINTS)
