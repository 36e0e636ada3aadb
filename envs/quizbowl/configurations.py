"""The five explanations, the paper's 20 ways to show them, and the larger sets of arms that selectors choose from."""

import itertools
from dataclasses import dataclass

import numpy as np

from tipbench.envs.quizbowl.bank import HIGHLIGHT_COUNTS

EXPLANATIONS = ("alternatives", "evidence", "question highlights", "evidence highlights", "autopilot")
ALTERNATIVES, EVIDENCE, QUESTION_HIGHLIGHTS, EVIDENCE_HIGHLIGHTS, AUTOPILOT = range(len(EXPLANATIONS))
SHOWN_COLUMNS = len(EXPLANATIONS) + len(HIGHLIGHT_COUNTS)
HAND_OVER, WITHHELD = 20, 21  # the arms that `teaming` adds
HANDED_OVER = "the guesser playing alone"


def standard_configurations() -> np.ndarray:
    """bool (20, 5), a row an arm and a column an explanation. The first shows nothing, and the last everything."""
    switches = np.array(list(itertools.product([False, True], repeat=len(EXPLANATIONS))))
    can_highlight_evidence = switches[:, EVIDENCE] & switches[:, QUESTION_HIGHLIGHTS]
    return switches[can_highlight_evidence | ~switches[:, EVIDENCE_HIGHLIGHTS]]


@dataclass(frozen=True, eq=False)
class Arms:
    configurations: np.ndarray  # bool (arms, switches): as a selector sees them
    shown: np.ndarray  # bool (arms, SHOWN_COLUMNS): as a player sees them
    hands_over: np.ndarray  # bool (arms,): the guesser plays the question alone
    withholds: np.ndarray  # bool (arms,): the player does, and sees no guess

    def __len__(self) -> int:
        return len(self.configurations)

    @property
    def names(self) -> list[str]:
        switches = (*EXPLANATIONS, *(f"{count} highlighted" for count in HIGHLIGHT_COUNTS))
        shown = [", ".join(itertools.compress(switches, row)) or "no explanation" for row in self.shown]
        return np.select([self.hands_over, self.withholds], [HANDED_OVER, "the guess withheld"], shown).tolist()

    @property
    def summary(self) -> str:
        """As in "the selectors chose among ..."."""
        lone = {"handing the question to the AI": self.hands_over.any(), "withholding the guess": self.withholds.any()}
        added = [name for name, is_among in lone.items() if is_among]
        explained = f"{len(self) - len(added)} ways to explain the guess"
        if not added:
            return f"{len(self)} arms: the {explained}, with no handing over or withholding"
        return f"{len(self)} arms: {' and '.join([', '.join([explained, *added[:-1]]), added[-1]])}"


def as_shown(configurations: np.ndarray) -> np.ndarray:
    return np.pad(configurations, ((0, 0), (0, SHOWN_COLUMNS - configurations.shape[1])))


def standard_arms() -> Arms:
    return _played_by_people(standard_configurations())


def handover_arms() -> Arms:
    return _with_lone_arms(HAND_OVER)


def withholding_arms() -> Arms:
    return _with_lone_arms(WITHHELD)


def teaming_arms() -> Arms:
    return _with_lone_arms(HAND_OVER, WITHHELD)


def _with_lone_arms(*added: int) -> Arms:
    """The standard arms, and then these, each with a switch of its own."""
    explanations = np.pad(standard_configurations(), ((0, len(added)), (0, 0)))
    kinds = np.pad(added, (len(explanations) - len(added), 0))
    switches = np.column_stack([explanations, *(kinds == kind for kind in added)])
    return Arms(switches, as_shown(explanations), kinds == HAND_OVER, kinds == WITHHELD)


def highlight_count_arms() -> Arms:
    """Each configuration that highlights words, again with exactly 1, 3, 5 and 10 of them."""
    standard = as_shown(standard_configurations())
    highlighting = standard[standard[:, QUESTION_HIGHLIGHTS]]
    count_switches = np.eye(SHOWN_COLUMNS, dtype=bool)[len(EXPLANATIONS) :]
    return _played_by_people(np.vstack([standard, *(highlighting | switch for switch in count_switches)]))


def _played_by_people(configurations: np.ndarray) -> Arms:
    return Arms(configurations, as_shown(configurations), *np.zeros((2, len(configurations)), dtype=bool))
