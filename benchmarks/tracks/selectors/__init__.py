"""The `selectors` track: a bandit chooses what help each person gets on each question."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.agents.selectors import make_selector
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.contract import Audit, Controls, TaskFamily, Track, UnpublishedData
from tipbench.benchmarks.tracks.selectors.decisions import FAMILIES
from tipbench.benchmarks.tracks.selectors.decisions.trial import ReplayTrial, make_replay_trial
from tipbench.benchmarks.tracks.selectors.driving import REFERENCES
from tipbench.benchmarks.tracks.selectors.plugins import GUESSER, POPULATION, SELECTOR
from tipbench.benchmarks.tracks.selectors.quizbowl import QUIZBOWL, TEAMING
from tipbench.benchmarks.tracks.selectors.quizbowl import trial as quizbowl_trial
from tipbench.benchmarks.tracks.selectors.quizbowl.tasks import DESIGNS
from tipbench.core.errors import InputError
from tipbench.envs.decisions.task import KINDS
from tipbench.envs.quizbowl.bank import SHIPPED_BANKS, SHIPPED_FOLDER, load_bank
from tipbench.synthetic_humans.decisions.populations import DESCRIPTIONS


def family(task: str) -> TaskFamily:
    """A task's name says which game it is: Quizbowl, or a decision log."""
    return (FAMILIES | {"teaming": TEAMING}).get(task.partition("@")[0], QUIZBOWL)


def make_trial(
    task: str = "crowd", population: Any = None, seed: int = 0, **options: Any
) -> quizbowl_trial.Trial | ReplayTrial:
    """One cohort, on which any number of selectors can be run. `options` are those of a suite's grid."""
    make = make_replay_trial if task.partition("@")[0] in FAMILIES else quizbowl_trial.make_trial
    return make(task, family(task).populations[0] if population is None else population, seed, **options)


def probe(cell: Cell) -> Callable[[], object]:
    trial = make_trial(cell.task, cell.population, cell.seed, **cell.options)
    log = trial.run_random()
    players, turns, contexts, arms, rewards = log.players, log.turns, log.contexts, log.arms, log.rewards
    sizes = trial.sizes

    def use_selector() -> None:
        selector = make_selector(cell.algorithm, **sizes, **cell.settings)
        if selector.supports("fit_log"):
            selector.fit_log(players, contexts, arms, rewards)
        for turn in np.unique(turns):
            now = turns == turn
            selector.update(players[now], contexts[now], selector.select(players[now], contexts[now]), rewards[now])

    return use_selector


def _refuse_public(bank: Path) -> None:
    shipped = [load_bank(name).content_hash for name in SHIPPED_BANKS if (SHIPPED_FOLDER / f"{name}.npz").exists()]
    if load_bank(str(bank)).content_hash in shipped:
        raise InputError(f"{bank} is a shipped bank, which anyone can memorise. Make one with: tipbench bank build")


UNPUBLISHED_BANK = UnpublishedData(
    check="unpublished bank",
    risk="Without --bank, a selector that memorised the public questions would pass.",
    refuse_public=_refuse_public,
    task_on=lambda task, bank: None if "@" in task else f"{task}@{bank.resolve()}",
    rivals=("none", "everything", "best-fixed"),
)
AUDIT = Audit(probe, fresh_seeds=4, unpublished=UNPUBLISHED_BANK, without_rewards=f"{__name__}.driving:WithoutRewards")


TRACK = Track(
    algorithm=SELECTOR,
    family=family,
    catalogue=lambda: {
        "quizbowl_tasks": {name: design.description for name, design in DESIGNS.items()},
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
