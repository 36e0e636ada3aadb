"""Weights & Biases: the one place that starts a run, and the logging of a finished benchmark."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from tipbench.benchmarks.results.folder import ResultsFolder, read_curves
from tipbench.benchmarks.results.statistics import by_population
from tipbench.benchmarks.results.summary import Summary

# W&B gets what we log and nothing else: no system monitor, machine details, source code or terminal output.
PRIVATE = {
    "x_disable_stats": True,
    "x_disable_meta": True,
    "x_disable_machine_info": True,
    "x_save_requirements": False,
    "disable_git": True,
    "disable_code": True,
    "console": "off",
    "host": "hidden",  # it sends the machine's name unless it is given another
}
NAMES_ONE_RUN = ("WANDB_RUN_ID", "WANDB_SWEEP_ID", "WANDB_SWEEP_PARAM_PATH")

FIGURES = [
    "rank",
    *(f"{name}{end}" for name in ("score", "regret", "normalised", "iqm") for end in ("", "_low", "_high")),
]
DESCRIBED = {"suite", "suite_version", "seed", "data_hashes", "packages"}


def start_wandb(**arguments: Any) -> Any:
    """`wandb.init`, with the system monitor and error reporting off. WANDB_MODE and WANDB_PROJECT apply as usual."""
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    import wandb

    arguments.setdefault("project", os.environ.get("WANDB_PROJECT", "tipbench"))
    return wandb.init(settings=wandb.Settings(**PRIVATE), **arguments)


class Tracker:
    """Logs to a W&B run. A failure is reported once and ends the logging, never the work."""

    def __init__(self) -> None:
        self.run: Any = None
        self.failed = False

    def log(self, values: Mapping[str, Any]) -> None:
        """One step of the curves."""
        if self.run and not self.failed:
            with self.guarded():
                self.run.log(dict(values))

    def summarise(self, values: Mapping[str, Any]) -> None:
        if self.run and not self.failed:
            with self.guarded():
                self.run.summary.update(dict(values))

    def table(self, name: str, rows: pd.DataFrame) -> None:
        if self.run and not self.failed:
            with self.guarded():
                import wandb

                for limit in ("MAX_ROWS", "MAX_ARTIFACT_ROWS"):  # of its two copies, which it would cut short
                    setattr(wandb.Table, limit, max(getattr(wandb.Table, limit), len(rows)))
                self.run.log({name: wandb.Table(dataframe=rows.astype(object).where(rows.notna(), None))})

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.failed = True
            print(f"Warning: logging to W&B failed, but the local results are whole. {error}", file=sys.stderr)


@contextmanager
def _own_run_ids() -> Iterator[None]:
    """A sweep's agent names one run in the environment, and every run that took that id would overwrite the last."""
    hidden = {name: os.environ.pop(name) for name in NAMES_ONE_RUN if name in os.environ}
    _reread_environment(hidden)
    try:
        yield
    finally:
        os.environ.update(hidden)
        _reread_environment(hidden)


def _reread_environment(changes: Mapping[str, str]) -> None:
    if changes and (wandb := sys.modules.get("wandb")):
        wandb.teardown()


def _callers_run() -> Any:
    return getattr(sys.modules.get("wandb"), "run", None)


@contextmanager
def tracking(enabled: bool, job_type: str, config: Mapping[str, Any], folder: Path, **names: str) -> Iterator[Tracker]:
    """A tracker whose files go under `folder`, and which does nothing unless `enabled`.

    It joins a run that the caller has started, as in a sweep, and leaves that run open. `names` are a new run's.
    """
    tracker = Tracker()
    joined = _callers_run()
    if enabled:
        with tracker.guarded():
            tracker.run = joined or start_wandb(job_type=job_type, dir=str(folder), **names)
            tracker.run.config.setdefaults(dict(config))
    exit_code = 1
    try:
        yield tracker
        exit_code = 0
    finally:
        if tracker.run and not joined:
            with tracker.guarded():
                tracker.run.finish(exit_code=exit_code)


def log_to_wandb(results: ResultsFolder, summaries: Sequence[Summary]) -> None:
    (_log_in_callers_run if _callers_run() else _log_a_run_each)(results, summaries)


def _log_a_run_each(results: ResultsFolder, summaries: Sequence[Summary]) -> None:
    """Under a sweep's agent, the first algorithm's is the sweep's run, and the others lie beside the sweep."""
    runs = _log_in_turn(results, summaries)
    next(runs, None)
    with _own_run_ids():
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
            has_twin = any((one.track, one.variant) == (summary.track, summary.variant) for one in summaries[:number])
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
