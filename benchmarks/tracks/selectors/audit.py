"""How an entry on the selectors track is verified."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.agents.selectors import make_selector
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.contract import Audit, UnpublishedData
from tipbench.benchmarks.tracks.selectors.tasks import make_trial
from tipbench.core.errors import InputError
from tipbench.core.seeding import rng_for
from tipbench.envs.quizbowl.bank import SHIPPED_BANKS, SHIPPED_FOLDER, load_bank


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


class WithoutRewards:
    """A selector that is given noise in place of its rewards, so that it gains only by what it knew beforehand."""

    def __init__(self, algorithm: str, settings: dict[str, Any], seed: int, **sizes: Any) -> None:
        self.selector, self.rng = make_selector(algorithm, seed=seed, **sizes, **settings), rng_for("noise", seed)

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        return self.selector.select(players, contexts)

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        self.selector.update(players, contexts, arms, self.rng.random(len(rewards)))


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
AUDIT = Audit(probe, fresh_seeds=4, unpublished=UNPUBLISHED_BANK, without_rewards=f"{__name__}:WithoutRewards")
