"""The `selectors` track: a bandit chooses what help each person gets on each question."""

from tipbench.benchmarks.tracks.contract import Controls, Track
from tipbench.benchmarks.tracks.selectors.algorithms import REFERENCES
from tipbench.benchmarks.tracks.selectors.audit import AUDIT
from tipbench.benchmarks.tracks.selectors.plugins import GUESSER, POPULATION, SELECTOR
from tipbench.benchmarks.tracks.selectors.quizbowl.scoring import TASKS
from tipbench.benchmarks.tracks.selectors.tasks import family, make_trial, scoring
from tipbench.envs.decisions.task import KINDS
from tipbench.synthetic_humans.decisions.populations import DESCRIPTIONS

__all__ = ["TRACK", "make_trial"]

TRACK = Track(
    algorithm=SELECTOR,
    check_cell=lambda cell: scoring(cell.task).check_cell(cell),
    run_cell=lambda cell: scoring(cell.task).run_cell(cell),
    data_hash=lambda task: scoring(task).data_hash(task),
    family=family,
    catalogue=lambda: {
        "quizbowl_tasks": TASKS,
        "quizbowl_populations": POPULATION.registry.descriptions(),
        "decision_tasks": {f"{kind}@LOG": text for kind, text in KINDS.items()},
        "decision_populations": DESCRIPTIONS,
        "selectors": SELECTOR.registry.descriptions(),
        "guessers": GUESSER.registry.descriptions(),
    },
    audit=AUDIT,
    controls=Controls("best-fixed", "random", "ai-only"),
    other_plugins=(GUESSER, POPULATION),
    references=REFERENCES,
)
