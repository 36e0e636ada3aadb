"""Action spaces: the paper's 20 configurations, and the two larger ones of its future work."""

from dataclasses import dataclass

import numpy as np

from tipbench.envs.quizbowl.bank import HIGHLIGHT_COUNTS
from tipbench.envs.quizbowl.configurations import EXPLANATIONS, QUESTION_HIGHLIGHTS, standard_configurations

SHOWN_COLUMNS = len(EXPLANATIONS) + len(HIGHLIGHT_COUNTS)


@dataclass(frozen=True, eq=False)
class Arms:
    configurations: np.ndarray  # bool (arms, switches): as a selector sees them
    shown: np.ndarray  # bool (arms, SHOWN_COLUMNS): as a player sees them
    hands_over: np.ndarray  # bool (arms,): the guesser plays the question alone

    def __len__(self) -> int:
        return len(self.configurations)


def as_shown(configurations: np.ndarray) -> np.ndarray:
    return np.pad(configurations, ((0, 0), (0, SHOWN_COLUMNS - configurations.shape[1])))


def standard_arms() -> Arms:
    return _played_by_people(standard_configurations())


def handover_arms() -> Arms:
    """One more arm, with one more switch."""
    explanations = np.pad(standard_configurations(), ((0, 1), (0, 0)))
    hands_over = np.arange(len(explanations)) == len(explanations) - 1
    return Arms(np.column_stack([explanations, hands_over]), as_shown(explanations), hands_over)


def highlight_count_arms() -> Arms:
    """Each configuration that highlights words, again with exactly 1, 3, 5 and 10 of them."""
    standard = as_shown(standard_configurations())
    highlighting = standard[standard[:, QUESTION_HIGHLIGHTS]]
    count_switches = np.eye(SHOWN_COLUMNS, dtype=bool)[len(EXPLANATIONS) :]
    return _played_by_people(np.vstack([standard, *(highlighting | switch for switch in count_switches)]))


def _played_by_people(configurations: np.ndarray) -> Arms:
    return Arms(configurations, as_shown(configurations), np.zeros(len(configurations), dtype=bool))
