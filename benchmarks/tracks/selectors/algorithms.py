"""The track's algorithms: every selector, and the references that the track plays itself."""

from collections.abc import Collection

from tipbench.agents.selectors import SELECTORS
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.plugin_kinds import refuse_settings
from tipbench.benchmarks.tracks.selectors.driving import SelectorTrial

REFERENCES = {
    "ai-only": "the AI alone: it answers every question, and no person does",
    "best-fixed": "the best constant arm, chosen from outcomes that no selector sees",
    "disagreement": "a rule for real decisions that learns nothing, and hands over whenever the person disagrees",
    "recent": "a control that ignores its context and follows the last few rewards, so it should score about 0",
}
# These need what a selector isn't given: the simulator, the answers or the meaning of a feature.
_TARGETS = {
    "best-fixed": "quizbowl.scoring:best_fixed",
    "ai-only": "quizbowl.scoring:ai_only",
    "disagreement": "decisions.controls:disagreement",
}
ALGORITHMS = SELECTORS.including(
    __name__.rpartition(".")[0], {name: (target, REFERENCES[name]) for name, target in _TARGETS.items()}
)


def check_algorithm(cell: Cell, trial: SelectorTrial, played_by_track: Collection[str]) -> None:
    ALGORITHMS.target(cell.algorithm)
    if cell.algorithm not in played_by_track:
        trial.untrained_selector(cell.algorithm, **cell.settings)
    else:
        refuse_settings(cell.algorithm, cell.settings)
