"""The five explanations, and the 20 ways to show them."""

import itertools

import numpy as np

EXPLANATIONS = ("alternatives", "evidence", "question highlights", "evidence highlights", "autopilot")
ALTERNATIVES, EVIDENCE, QUESTION_HIGHLIGHTS, EVIDENCE_HIGHLIGHTS, AUTOPILOT = range(len(EXPLANATIONS))


def standard_configurations() -> np.ndarray:
    """bool (20, 5), a row an arm and a column an explanation. The first shows nothing, and the last everything."""
    switches = np.array(list(itertools.product([False, True], repeat=len(EXPLANATIONS))))
    can_highlight_evidence = switches[:, EVIDENCE] & switches[:, QUESTION_HIGHLIGHTS]
    return switches[can_highlight_evidence | ~switches[:, EVIDENCE_HIGHLIGHTS]]
