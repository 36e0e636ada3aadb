"""A finished run in W&B: one W&B run for each algorithm and setting in each table, all in one group."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from tipbench.benchmarks.results.folder import ResultsFolder, read_curves
from tipbench.benchmarks.results.statistics import by_population
from tipbench.benchmarks.results.summary import Summary
from tipbench.benchmarks.running.tracking import Tracker, callers_run, own_run_ids, tracking

FIGURES = [
    "rank",
    *(f"{name}{end}" for name in ("score", "regret", "normalised", "iqm") for end in ("", "_low", "_high")),
]
DESCRIBED = {"suite", "suite_version", "seed", "data_hashes", "packages"}


def log_to_wandb(results: ResultsFolder, summaries: Sequence[Summary]) -> None:
    (_log_in_callers_run if callers_run() else _log_a_run_each)(results, summaries)


def _log_a_run_each(results: ResultsFolder, summaries: Sequence[Summary]) -> None:
    """Under a sweep's agent, the first algorithm's is the sweep's run, and the others lie beside the sweep."""
    runs = _log_in_turn(results, summaries)
    next(runs, None)
    with own_run_ids():
        list(runs)


def _log_in_turn(results: ResultsFolder, summaries: Sequence[Summary]) -> Iterator[None]:
    """All use the same plain names, so that W&B can lay them side by side. Only those of one job type compare."""
    manifest, curves = results.manifest, read_curves(results.folder)
    group = f"{results.folder.resolve().name[:80]} {manifest.started}"
    for summary in summaries:
        grids, own_curves, figures = summary.grids_in(manifest), summary.curves_in(curves), _figures(summary)
        for label, algorithm in {one.label: one for grid in grids for one in grid.algorithms}.items():
            config = manifest.model_dump(include=DESCRIBED) | {"track": summary.track, "variant": summary.variant}
            config |= {"algorithm": algorithm.name, "settings": algorithm.settings}
            config["grids"] = [grid.model_dump(exclude={"algorithms"}) for grid in grids]
            with tracking(True, summary.title[:64], config, results.folder, name=label, group=group) as tracker:
                _log_curves(tracker, own_curves[own_curves["algorithm"] == label], ["curve"])
                tracker.summarise(figures.get(label, {}) | {"notes": summary.note})
                tracker.table("results", summary.rows[summary.rows["algorithm"] == label])
            if tracker.failed:
                return
            yield


def _log_in_callers_run(results: ResultsFolder, summaries: Sequence[Summary]) -> None:
    """As in a W&B sweep. With one algorithm, the first table's figures have plain names too, for it to optimise."""
    config = results.manifest.model_dump(include={*DESCRIBED, "grids"})
    with tracking(True, "run", config, results.folder) as tracker:
        _log_curves(tracker, read_curves(results.folder), ["track", "variant", "algorithm", "curve"])
        for number, summary in enumerate(summaries):
            has_twin = any(other[:2] == summary[:2] for other in summaries[:number])
            table = _key(summary.track, summary.variant, summary.family.title * has_twin)
            for label, figures in _figures(summary).items():
                tracker.summarise({_key(table, label, name): value for name, value in figures.items()})
                if number == 0 and results.rows["algorithm"].nunique() == 1:
                    tracker.summarise(figures)
        tracker.summarise({_key("notes", summary.title): summary.note for summary in summaries})
        tracker.table("results", results.rows)


def _figures(summary: Summary) -> dict[str, dict[str, Any]]:
    """By algorithm: its figures over all the populations, and as `population/NAME/score` in each."""
    tables = {"": summary.standings} | {
        f"population/{name}": part for name, part in by_population(summary.rows).items()
    }
    figures: dict[str, dict[str, Any]] = {str(label): {} for label in summary.standings.index}
    for prefix, table in tables.items():
        for (label, name), value in table[FIGURES].astype(float).stack().dropna().items():
            figures[label][_key(prefix, name)] = value
    return figures


def _log_curves(tracker: Tracker, curves: pd.DataFrame, named_by: list[str]) -> None:
    for step, values in curves.groupby(["step", *named_by])["value"].mean().groupby("step"):
        tracker.log({"step": step} | {_key(*names): value for (_, *names), value in values.items()})


def _key(*parts: str) -> str:
    return "/".join(filter(None, parts))
