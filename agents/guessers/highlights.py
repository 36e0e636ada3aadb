"""Which words to highlight, and the statistics of them that a bank keeps."""

import itertools
from collections.abc import Iterable

import numpy as np

from tipbench.envs.quizbowl.bank import HIGHLIGHT_COUNTS

HIGHLIGHT_THRESHOLD = 0.15
MAX_HIGHLIGHTS = int(HIGHLIGHT_THRESHOLD**-2)  # no more entries of a unit vector can pass the threshold


def highlighted_words(attribution: np.ndarray) -> np.ndarray:
    """The numbers of the words above the threshold, strongest first, once support is scaled to unit length."""
    support = np.maximum(attribution, 0, dtype=float)
    strongest = np.argsort(-support, kind="stable")
    return strongest[support[strongest] > HIGHLIGHT_THRESHOLD * np.linalg.norm(support)]


def highlight_mass(attribution: np.ndarray) -> np.ndarray:
    """The share of all support that the strongest 1, 3, 5 and 10 words hold."""
    held = np.cumsum(np.sort(np.maximum(attribution, 0))[::-1])
    return held[np.minimum(HIGHLIGHT_COUNTS, len(held)) - 1] / (held[-1] or 1)


def share_and_longest_run(passages: list[list[bool]]) -> tuple[float, int]:
    """Of the highlighted words in some passages. A run ends with its passage."""
    return sum(map(sum, passages)) / sum(map(len, passages)), max(map(_longest_run, passages))


def _longest_run(marks: Iterable[bool]) -> int:
    return max((len(list(run)) for marked, run in itertools.groupby(marks) if marked), default=0)
