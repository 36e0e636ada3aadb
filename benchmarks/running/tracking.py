"""The one place that starts a Weights & Biases run."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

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

    def table(self, name: str, rows: "pd.DataFrame") -> None:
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
def own_run_ids() -> Iterator[None]:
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


def callers_run() -> Any:
    return getattr(sys.modules.get("wandb"), "run", None)


@contextmanager
def tracking(enabled: bool, job_type: str, config: Mapping[str, Any], folder: Path, **names: str) -> Iterator[Tracker]:
    """A tracker whose files go under `folder`, and which does nothing unless `enabled`.

    It joins a run that the caller has started, as in a sweep, and leaves that run open. `names` are a new run's.
    """
    tracker = Tracker()
    joined = callers_run()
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
