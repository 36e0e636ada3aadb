"""Tuning every selector with the same effort.

Each gets the same number of candidate settings, tried on the same people, none of whom a suite scores.
"""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from experiments import listed, main
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import Trial, make_trial
from tipbench.core.errors import unknown_name
from tipbench.core.seeding import rng_for

CANDIDATES = 16  # in the first round, which plays one cohort of each task and population
NEARBY, REACH = 8, 2.5  # the second adds so many, within this factor of the leader, and plays every cohort
FINALISTS = 2  # of the first round, which play the second too
TASKS = ("teaming", "teaming@bert")
POPULATIONS = ("drawn", "drawn-overload", "drawn-diverse", "drawn-over-trust")
COHORTS = 2  # of each task and population
FIRST_SEED = 2000

Settings = dict[str, float]

_RIDGE = {"ridge": (0.3, 100.0), "context_scale": (0.1, 4.0)}
# More ridge scores about the same, but shuts out the intercept, so that nothing is learned where contexts are centred.
_LINUCB = {"alpha": (0.02, 1.0), "ridge": (0.1, 30.0), "context_scale": (0.1, 3.0)}
# Each setting's range, searched on a log scale. Whole limits mean a whole number.
RANGES: dict[str, dict[str, tuple[float, float]]] = {
    "linucb-tuned": {"alpha": (0.02, 1.0), "ridge": (0.3, 100.0), "context_scale": (0.01, 2.0)},
    "shared-linucb": _LINUCB,
    "ucb": {"exploration": (0.015, 0.6), "prior_plays": (0.3, 100.0)},
    "thompson": {"exploration": (0.06, 1.0), "prior_plays": (0.3, 100.0)},
    "neighbours": {"k": (20, 200), "exploration": (0.02, 0.8), "sharing": (0.05, 0.9)},
    "offline": {"switch_ridge": (1.0, 300.0), "arm_ridge": (30.0, 1e4), "interaction_ridge": (100.0, 1e5)},
    "cb-linucb": _LINUCB,
    "cb-lints": {"spread": (0.03, 1.0), **_RIDGE},
    "cb-epsilon-greedy": {"epsilon": (0.1, 0.99), "half_life": (100.0, 5000.0), **_RIDGE},
    "cb-bootstrapped": {"samples": (3, 20), "ridge": (0.1, 100.0), "context_scale": (0.02, 4.0)},
    "pooled": {"exploration": (0.3, 1.5), "drift": (0.0002, 0.02)},
}


def candidates(name: str, count: int = CANDIDATES, near: Settings | None = None) -> list[Settings]:
    """A Latin hypercube: each setting takes `count` evenly spread values of its range, or of the part `near` these."""
    if name not in RANGES:
        raise unknown_name("tunable selector", name, RANGES)
    columns = {}
    for setting, (low, high) in RANGES[name].items():
        ends = (max(low, near[setting] / REACH), min(high, near[setting] * REACH)) if near else (low, high)
        values = rng_for("tuning", setting).permutation(np.geomspace(*ends, count))
        columns[setting] = [round(value) if isinstance(low, int) else float(f"{value:.2g}") for value in values]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def tuning_trials() -> list[Trial]:
    cohorts = itertools.product(range(COHORTS), TASKS, POPULATIONS)
    return [
        make_trial(task, population, FIRST_SEED + index, split="training")
        for index, (_, task, population) in enumerate(cohorts)
    ]


def tune(name: str, trials: Sequence[Trial]) -> list[tuple[float, Settings]]:
    """The second round's mean scores and settings, best first."""
    leaders = [settings for _, settings in _ranked(name, candidates(name), trials[: len(trials) // COHORTS])]
    return _ranked(name, [*leaders[:FINALISTS], *candidates(name, NEARBY, near=leaders[0])], trials)


def _ranked(name: str, entrants: list[Settings], trials: Sequence[Trial]) -> list[tuple[float, Settings]]:
    scored = [
        (float(np.mean([trial.run(trial.selector(name, **settings)).score for trial in trials])), settings)
        for settings in entrants
    ]
    return sorted(scored, key=lambda pair: -pair[0])


def tune_selectors(selectors: str | list[str] = "") -> pd.DataFrame:
    """Each selector's best settings, and the second round's scores. By default, for every tunable selector."""
    trials, rows = tuning_trials(), []
    for name in listed(selectors or list(RANGES)):
        scored = tune(name, trials)
        rows.append({"selector": name, "best": scored[0][1], "scores": [round(score, 4) for score, _ in scored]})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    main(tune_selectors)
