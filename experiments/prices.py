"""Accuracy against the share of trials helped, as the price of help varies, and whether a team beats the AI alone."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from experiments import listed, main
from tipbench.benchmarks.tracks.selectors.decisions.report import draw_accuracy_by_help
from tipbench.benchmarks.tracks.selectors.decisions.scoring import YARDSTICKS
from tipbench.benchmarks.tracks.selectors.decisions.trial import MAX_PLAYERS, ReplayTrial, make_replay_trial
from tipbench.core.files import check_destinations
from tipbench.core.statistics import clustered_mean
from tipbench.envs.decisions.task import ADVISE, ALONE, HAND_OVER

PRICES = (0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.6, 1)  # each for either kind of help
CEILING = "the ceiling"


def prices(
    logs: str | Sequence[str] = ("cards", "exam", "dates", "logic", "loans", "dots"),
    selectors: str | Sequence[str] = ("pooled",),
    split: str = "development",
    seeds: int = 3,
    plot: str | None = None,
) -> pd.DataFrame:
    """Each team's lead in accuracy over the AI alone when help is free, with a 95% interval over people."""
    check_destinations([plot], listed(logs), overwrite=False)
    points, leads = [], {}
    for log, price in itertools.product(listed(logs), PRICES):
        options = {"players": MAX_PLAYERS, "prices": [price, price], "split": split}
        trials = [make_replay_trial(f"decisions@{log}", "replay", seed, **options) for seed in range(seeds)]
        task = trials[0].task
        beside = dict(zip(YARDSTICKS, task.outcomes.mean(axis=0), strict=True))
        right = {"always advised": task.outcomes[:, ADVISE]}
        for name in (CEILING, *listed(selectors)):
            arms = np.array([_arms(trial, name) for trial in trials])
            right[name] = task.outcomes[np.arange(len(task.rows)), arms].mean(axis=0)
            figures = {"helped": np.mean(arms != ALONE), "accuracy": right[name].mean()}
            points.append({"task": log, "algorithm": name, "price": price, **figures, **beside})
        for name, outcomes in right.items() if price == 0 else ():
            lead = clustered_mean(outcomes - task.outcomes[:, HAND_OVER], task.people)
            leads[log, name] = outcomes.mean(), lead.value, *lead.interval()
    if plot:
        draw_accuracy_by_help(pd.DataFrame(points)).savefig(plot, dpi=110)
    return pd.DataFrame(leads, ["accuracy", "lead over the AI", "low", "high"]).T.rename_axis(["study", "team"])


def _arms(trial: ReplayTrial, name: str) -> np.ndarray:
    """In the task's order."""
    chosen = trial.ceiling_arms() if name == CEILING else trial.run(trial.selector(name)).arms
    return chosen[np.argsort(trial.rows)]


if __name__ == "__main__":
    main(prices)
