"""What the kitchen study found, and the same statistics of simulated people.

Source: Bastani, Bastani and Sinchaisri, Management Science 72(1), doi 10.1287/mnsc.2022.02455, figures 4 to 6. Phase I,
and the first two rounds of `disrupted`, are from tables 5 and 6 of its preprint.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.tables import read_table
from tipbench.envs.kitchen.advice import Advice
from tipbench.envs.kitchen.cohorts import Population, Round
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.solver import solve

Arm = tuple[str, str]  # the study, and the source of the tip
Arms = Mapping[Arm, Sequence[Round]]
PHASE_ONE = "phase1"
VOTES = {
    "normal": {"leave-idle": 0.284, "server:cook:0": 0.213, "chef:plate:0": 0.131},
    "disrupted": {"server:cook:1": 0.285, "server:cook:0": 0.238, "keep-busy": 0.169},
}
# Each series ends at its study's last round.
_SERIES: dict[Arm, dict[str, tuple[float, ...]]] = {
    ("normal", "control"): {
        "mean_ticks": (26.03, 24.46, 23.86),
        "share_optimal": (0.07, 0.152, 0.245),
    },
    ("normal", "algorithm"): {
        "mean_ticks": (24.85, 22.97, 22.54),
        "share_matching_own_tip": (0.601, 0.88, 0.913),
        "share_optimal": (0.15, 0.297, 0.346),
    },
    ("normal", "baseline"): {
        "mean_ticks": (25.73, 24.45, 23.82),
        "share_matching_own_tip": (0.435, 0.555, 0.608),
        "share_optimal": (0.096, 0.187, 0.289),
    },
    ("normal", "human"): {
        "mean_ticks": (25.89, 24.82, 23.73),
        "share_matching_own_tip": (0.815, 0.962, 0.971),
        "share_optimal": (0.088, 0.172, 0.26),
    },
    ("normal", "phase1"): {
        "mean_ticks": (25.73, 25.02, 23.74),
    },
    ("disrupted", "control"): {
        "mean_ticks": (24.26, 22.38, 38.73, 38.26, 38.24, 37.86),
        "share:server:chop:1": (0.034, 0.063, 0.062, 0.051),
        "share:server:cook:1": (0.782, 0.769, 0.817, 0.835),
        "share:server:cook:2": (0.071, 0.08, 0.075, 0.063),
        "share:sous-chef:plate:2": (0.122, 0.097, 0.146, 0.16),
        "share_optimal": (0.0, 0.0, 0.004, 0.009),
    },
    ("disrupted", "algorithm"): {
        "mean_ticks": (24.18, 22.95, 38.2, 37.78, 37.22, 37.08),
        "share:server:chop:1": (0.145, 0.192, 0.253, 0.288),
        "share:server:cook:1": (0.685, 0.592, 0.552, 0.51),
        "share:server:cook:2": (0.241, 0.379, 0.432, 0.481),
        "share:sous-chef:plate:2": (0.137, 0.246, 0.328, 0.342),
        "share_matching_own_tip": (0.241, 0.379, 0.432, 0.482),
        "share_optimal": (0.018, 0.067, 0.126, 0.173),
    },
    ("disrupted", "baseline"): {
        "mean_ticks": (38.77, 38.37, 38.5, 38.43),
        "share:server:chop:1": (0.087, 0.086, 0.022, 0.075),
        "share:server:cook:1": (0.731, 0.719, 0.705, 0.684),
        "share:server:cook:2": (0.159, 0.213, 0.246, 0.267),
        "share:sous-chef:plate:2": (0.224, 0.333, 0.381, 0.391),
        "share_matching_own_tip": (0.223, 0.333, 0.381, 0.391),
        "share_optimal": (0.008, 0.008, 0.008, 0.008),
    },
    ("disrupted", "human"): {
        "mean_ticks": (38.26, 37.9, 37.69, 37.59),
        "share:server:chop:1": (0.107, 0.065, 0.045, 0.06),
        "share:server:cook:1": (0.828, 0.846, 0.887, 0.883),
        "share:server:cook:2": (0.086, 0.118, 0.109, 0.109),
        "share:sous-chef:plate:2": (0.16, 0.15, 0.158, 0.121),
        "share_matching_own_tip": (0.828, 0.846, 0.887, 0.883),
        "share_optimal": (0.0, 0.0, 0.004, 0.009),
    },
    ("disrupted", "phase1"): {
        "mean_ticks": (24.35, 22.87, 38.75, 38.39, 38.25, 37.96),
    },
}


def published_figures(path: Path | str | None = None) -> pd.DataFrame:
    """Rows of study, arm, round, metric and value: the ones above, or those of a CSV file."""
    if path is not None:
        table = read_table(path, ("study", "arm", "round", "metric", "value"))
        names = {name: np.asarray(table.text(name)) for name in ("study", "arm", "metric")}
        figures = pd.DataFrame({**names, "round": table.integers("round", 1, 6), "value": table.numbers("value")})
    else:
        figures = pd.DataFrame(
            {"study": study, "arm": arm, "metric": metric, "round": number, "value": value}
            for (study, arm), series in _SERIES.items()
            for metric, values in series.items()
            for number, value in enumerate(values, start=len(_SERIES[study, "control"]["mean_ticks"]) - len(values) + 1)
        )
    return figures.sort_values(["study", "arm", "metric", "round"], ignore_index=True)


def simulated_figures(population: Population, arms: Arms, figures: pd.DataFrame, players: int, seed: int) -> np.ndarray:
    """The population's value for each row of `figures`, with `players` in every arm."""
    rows: Iterable[tuple[str, str, int, str]] = figures[["study", "arm", "round", "metric"]].to_numpy()
    for study, arm, number, _ in rows:
        if number > len(arms.get((study, arm), ())):
            raise InputError(f"The figures have round {number} of the arm '{study} {arm}', and the study doesn't.")
    cohorts = {arm: population.play(arms[arm], players, seed) for arm in {(study, arm) for study, arm, _, _ in rows}}
    return np.array(
        [
            measure(cohorts[study, arm].results[number - 1], metric, cohorts[study, arm].rounds[number - 1].tip)
            for study, arm, number, metric in rows
        ]
    )


def measure(results: Results, metric: str, shown: Advice = None) -> float:
    """`mean_ticks`, `share_optimal`, `share_matching_own_tip` or `share:TIP`."""
    return float(measure_each(results, metric, shown).mean())


def measure_each(results: Results, metric: str, shown: Advice = None) -> np.ndarray:
    if metric == "mean_ticks":
        return results.ticks
    if metric == "share_optimal":
        return results.ticks == solve(results.scenario).optimal_ticks()
    return results.matches(shown if shown and metric == "share_matching_own_tip" else metric.removeprefix("share:"))
