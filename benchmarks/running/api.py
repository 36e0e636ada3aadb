"""`tipbench.run`: the benchmark from Python, with what it says before and while it runs."""

import itertools
import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from tipbench.benchmarks.results.folder import ResultsFolder
from tipbench.benchmarks.results.summary import Summary, summarise
from tipbench.benchmarks.running.local import BATCH_SIZE
from tipbench.benchmarks.running.runner import default_jobs, execute, plan_run, replan
from tipbench.benchmarks.running.tracking import log_to_wandb
from tipbench.benchmarks.suites import Algorithm, Grid, expand_tasks, show_settings
from tipbench.benchmarks.tracks import get_track
from tipbench.core.errors import InputError, validated
from tipbench.core.plugins import name_object

MAX_POINTS = 1000  # in a sweep

BAR = 24  # characters
REDRAW_SECONDS, LOG_SECONDS = 0.2, 60


def run(
    suite: str | Path | None = None,
    *,
    track: str | None = None,
    tasks: str | Path | Iterable[str | Path] = (),
    split: str | None = None,
    algorithms: Any = (),
    settings: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    populations: Any = (),
    baselines: bool = False,
    seed: int | None = None,
    jobs: int | None = None,
    time_limit: float | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    report: bool = True,
    wandb: bool = False,
    dry_run: bool = False,
    on_start: Callable[[dict[str, int]], None] = lambda games: None,
    on_progress: Callable[[int, int], None] | None = None,
    on_finish: Callable[[list[Summary]], None] | None = None,
) -> pd.DataFrame:
    """Run a suite, by default `quick` with seed 0, and return results.csv: one row a cell.

    `tasks` replace the suite's own. For a task on a decision log, the default suite is `real`, and for `crowd` or
    `experts` it is `paper`. `split` is which of a log's people play: "development", "test" or "all". By default it is
    "test" for the studies of the suite `real`, if that is named, "development" for a public study, and else "all".

    `algorithms` is one or a list of: a name, `file.py:Name`, a class or object, or a dict with `name` and optionally
    `label` and `settings`. `settings` go to each of them, and each runs at every combination of the values in `sweep`,
    such as `{"alpha": [0.1, 1]}`. `populations` takes the same, less the dict, or what `fit` returns.
    The results folder is `rows.attrs["folder"]`. `out` and `resume` alone complete the run in that folder. Progress
    goes to standard error, or else to `on_progress`. The other options are those of `tipbench run`.

    `on_start` is told the most games that each kitchen population will be asked for. With `dry_run`, nothing is run
    or written, and those are the rows: `population` and `games`. `on_finish` is given each table of standings.
    """
    asked = _listed(algorithms)
    chosen = [
        one for point in _points(sweep or {}, settings or {}) for one in _as_algorithms(asked, settings or {}, point)
    ]
    people = [_name_population(entry) for entry in _listed(populations)]
    named = expand_tasks(map(str, [tasks] if isinstance(tasks, str | Path) else tasks))
    if resume and out and not (suite or track or named or split or chosen or people or baselines or seed is not None):
        manifest = replan(Path(out))
    else:
        manifest = plan_run(str(suite or ""), track, chosen, people, baselines, seed or 0, named, split)
    games = games_asked(manifest.grids, math.inf if scheduler else jobs or default_jobs(), report)
    on_start(games)
    if dry_run:
        return pd.DataFrame(games.items(), columns=["population", "games"])
    with nullcontext(on_progress) if on_progress else showing_progress() as show:
        results = execute(
            manifest,
            out,
            resume=resume,
            overwrite=overwrite,
            jobs=jobs,
            time_limit=time_limit,
            scheduler=scheduler,
            on_progress=show,
        )
    if report or wandb or on_finish:
        summaries = summarise(results.rows)
        _publish(results, summaries, report, wandb)
        if on_finish:
            on_finish(summaries)
    return results.rows


def _listed(given: Any) -> list[Any]:
    """A fitted population, a named tuple or a dict can be iterated over, but is one thing."""
    is_one = isinstance(given, str | Mapping | BaseModel) or hasattr(given, "_fields") or isinstance(given, type)
    return list(given) if isinstance(given, Iterable) and not is_one else [given]


def _name_population(given: Any) -> str:
    """What `fit` returns stands for its `population`."""
    if isinstance(given, str | Path):
        return str(given)
    is_ours = type(given).__module__.startswith("tipbench.")
    return name_object(getattr(given, "population", given) if is_ours else given)


def _points(sweep: Mapping[str, Iterable[Any]], settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Every combination of the swept values. With no sweep there is one, which is empty."""
    axes = []
    for name, values in sweep.items():
        if name in settings:
            raise InputError(f"{name} is both set and swept. Leave one out.")
        is_list = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
        axes.append(list(itertools.islice(values, MAX_POINTS + 1)) if is_list else [])
        if not axes[-1]:
            raise InputError(f"The sweep of {name} needs a list of values, such as [0.1, 1], not {values!r}.")
    if math.prod(map(len, axes)) > MAX_POINTS:
        raise InputError(f"The sweep has over {MAX_POINTS:,} combinations of settings, which is the limit.")
    return [dict(zip(sweep, values, strict=True)) for values in itertools.product(*axes)]


def _as_algorithms(asked: Sequence[Any], settings: Mapping[str, Any], point: Mapping[str, Any]) -> list[Algorithm]:
    if (settings or point) and not asked:
        raise InputError("Settings need an algorithm to go to, as in --algorithm linucb --set alpha=0.5.")
    chosen = []
    for algorithm in asked:
        entry = dict(algorithm) if isinstance(algorithm, Mapping) else {"name": algorithm}
        if isinstance(entry.get("name"), Path):
            entry["name"] = str(entry["name"])
        if not isinstance(entry.get("name", ""), str):
            entry["name"] = name_object(entry["name"])
        own = {**entry.get("settings", {}), **settings, **point}
        entry["settings"] = {name: value.tolist() if hasattr(value, "tolist") else value for name, value in own.items()}
        if point and entry.get("label"):
            entry["label"] += f"({show_settings({name: entry['settings'][name] for name in point})})"
        chosen.append(validated(Algorithm, entry, f"The algorithm {entry.get('name')}"))
    return chosen


def _publish(results: ResultsFolder, summaries: list[Summary], report: bool, wandb: bool) -> None:
    """Write a finished run's report, and only then log it to W&B."""
    if report:
        from tipbench.benchmarks.results.report import write_report

        with redirect_stdout(sys.stderr):  # its Gantt charts replay a population, which may be a plug-in that prints
            write_report(results, summaries)
    if wandb:
        log_to_wandb(results, summaries)


def games_asked(grids: Sequence[Grid], processes: float, report: bool = True) -> dict[str, int]:
    """The most games, by population, on the tracks that count them.

    Each process repeats the work that cells share. It takes fewer games where algorithms give the same advice.
    """
    games: Counter[str] = Counter()
    for grid in grids:
        if not (demand_of := get_track(grid.track).demand):
            continue
        batches = math.ceil(len(grid.algorithms) / BATCH_SIZE)  # of a cohort's cells, each of which one process runs
        for task in grid.tasks:
            demands = [demand_of(grid.cell(task, grid.populations[0], 0, algorithm)) for algorithm in grid.algorithms]
            shared = demands[0]
            cohort = shared.cohort * min(processes, batches) + sum(demand.cell for demand in demands)
            total = shared.setting * min(processes, grid.seeds * batches) + grid.seeds * cohort
            games.update(dict.fromkeys(grid.populations, int(total)))
            games[grid.populations[0]] += report * shared.report
    return dict(games)


@contextmanager
def showing_progress() -> Iterator[Callable[[int, int], None]]:
    """Yields what to call with the cells done and their total. A terminal or a notebook gets one line that redraws
    itself. A log gets a new line at each tenth of the run, and at least once a minute while cells are finishing."""
    stream, started = sys.stderr, time.monotonic()
    redraws = stream.isatty() or type(stream).__module__.startswith("ipykernel")
    shown_at, tenth = started, -1

    def show(done: int, total: int) -> None:
        nonlocal shown_at, tenth
        now = time.monotonic()
        if 10 * done // total == tenth and now - shown_at < (REDRAW_SECONDS if redraws else LOG_SECONDS):
            return
        shown_at, tenth = now, 10 * done // total
        minutes, seconds = divmod(round(now - started), 60)
        line = f"{done:,} of {total:,} cells, after {minutes}:{seconds:02}"
        bar = f"\r[{'#' * (BAR * done // total):{BAR}}] "
        print(bar + line if redraws else line, end="" if redraws and done < total else "\n", file=stream, flush=True)

    try:
        yield show
    finally:
        if redraws and 0 <= tenth < 10:
            print(file=stream)
