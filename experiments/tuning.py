"""Tuning every selector with the same effort.

Each gets the same number of candidate settings, tried on the same people, none of whom a suite scores:
Quizbowl cohorts with the training questions, or with `tasks=decisions` the development people of four studies.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from experiments import listed, main
from tipbench.benchmarks.tracks.selectors import make_trial
from tipbench.benchmarks.tracks.selectors.decisions.trial import ReplayTrial, make_replay_trial
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import Trial
from tipbench.core.errors import unknown_name
from tipbench.core.seeding import rng_for
from tipbench.envs.decisions.task import KINDS
from tipbench.synthetic_humans.decisions.populations import REPLAY

CANDIDATES = 16  # in the first round, which plays half of the cohorts
NEARBY, REACH = 8, 2.5  # the second adds so many, within this factor of the leader, and plays every cohort
FINALISTS = 2  # of the first round, which play the second too
TASKS = ("teaming", "teaming@bert")
POPULATIONS = ("drawn", "drawn-overload", "drawn-diverse", "drawn-over-trust")
COHORTS = 2  # of each task and population
STUDIES = ("cards", "exam", "dates", "loans")  # logic and dots are left out, to show whether a gain carries over
REPLAYS = 4  # of each study, as decisions and as disputes
FURTHER_REPLAYS = 12
WARM = ("offline", "cql")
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
    "vw-squarecb": {"gamma_scale": (1.0, 1000.0), "learning_rate": (0.003, 1.0), "power_t": (0.05, 1.0)},
    "cql": {"conservatism": (0.001, 1.0), "learning_rate": (0.001, 0.1), "hidden": (4, 64)},
    "pooled": {"exploration": (0.3, 1.5), "drift": (0.0002, 0.02)},
}
# A decision task has fewer arms and features, and its context matters more.
_WIDE_LINUCB = {"alpha": (0.05, 2.0), "ridge": (0.3, 30.0), "context_scale": (0.3, 5.0)}
DECISION_RANGES = RANGES | {
    **dict.fromkeys(("linucb-tuned", "shared-linucb", "cb-linucb"), _WIDE_LINUCB),
    "offline": {"switch_ridge": (1.0, 1e4), "arm_ridge": (30.0, 1e4), "interaction_ridge": (3.0, 3000.0)},
    "pooled": {"exploration": (0.3, 1.5), "levelling": (0.5, 4.0)},
}
# Replays are noisy, so a search's winner must beat the settings that were known before it, on further replays.
KNOWN: dict[str, Settings] = {
    "pooled": {"exploration": 0.6, "levelling": 2.0},
    "shared-linucb": {"alpha": 0.5, "ridge": 1.0, "context_scale": 1.0},
    "vw-squarecb": {"gamma_scale": 10.0, "learning_rate": 0.5, "power_t": 0.5},  # the library's defaults
}
Ranges = dict[str, tuple[float, float]]
Trials = Sequence[Trial | ReplayTrial]


def candidates(ranges: Ranges, count: int = CANDIDATES, near: Settings | None = None) -> list[Settings]:
    """A Latin hypercube: each setting takes `count` evenly spread values of its range, or of the part `near` these."""
    columns = {}
    for setting, (low, high) in ranges.items():
        ends = (max(low, near[setting] / REACH), min(high, near[setting] * REACH)) if near else (low, high)
        values = rng_for("tuning", setting).permutation(np.geomspace(*ends, count))
        columns[setting] = [round(value) if isinstance(low, int) else float(f"{value:.2g}") for value in values]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def tuning_trials() -> Trials:
    cohorts = itertools.product(range(COHORTS), TASKS, POPULATIONS)
    return [
        make_trial(task, population, FIRST_SEED + index, split="training")
        for index, (_, task, population) in enumerate(cohorts)
    ]


def decision_trials(is_warm: bool, replays: int = REPLAYS, first: int = FIRST_SEED) -> Trials:
    """A warm start plays half of the people, and gets the log of the rest."""
    tasks = [f"{kind}@{study}" for _ in range(replays) for kind in KINDS for study in STUDIES]
    trials = [make_replay_trial(task, REPLAY, first + at, split="development") for at, task in enumerate(tasks)]
    return [replace(trial, players=trial.real.n_people // 2) for trial in trials] if is_warm else trials


def tune(name: str, ranges: Ranges, trials: Trials) -> list[tuple[float, Settings]]:
    """The second round's mean scores and settings, best first."""
    leaders = [settings for _, settings in _ranked(name, candidates(ranges), trials[: len(trials) // 2])]
    return _ranked(name, [*leaders[:FINALISTS], *candidates(ranges, NEARBY, near=leaders[0])], trials)


def _ranked(name: str, entrants: list[Settings], trials: Trials) -> list[tuple[float, Settings]]:
    scored = [
        (float(np.mean([trial.run(trial.selector(name, **settings)).score for trial in trials])), settings)
        for settings in entrants
    ]
    return sorted(scored, key=lambda pair: -pair[0])


def tune_selectors(selectors: str | list[str] = "", tasks: str = "teaming") -> pd.DataFrame:
    """Each selector's best settings, and the last round's scores. By default, for every tunable selector."""
    searches, rows = {"teaming": RANGES, "decisions": DECISION_RANGES}, []
    if tasks not in searches:
        raise unknown_name("kind of task", tasks, searches)
    for name in listed(selectors or list(RANGES)):
        if name not in RANGES:
            raise unknown_name("tunable selector", name, RANGES)
        trials = tuning_trials() if tasks == "teaming" else decision_trials(name in WARM)
        scored = tune(name, searches[tasks][name], trials)
        if tasks == "decisions" and name in KNOWN:
            further = decision_trials(name in WARM, FURTHER_REPLAYS, FIRST_SEED + len(trials))
            scored = _ranked(name, [scored[0][1], KNOWN[name]], further)
        rows.append({"selector": name, "best": scored[0][1], "scores": [round(score, 4) for score, _ in scored]})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    main(tune_selectors)
