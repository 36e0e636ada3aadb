"""`verify`: score a submission's choices, and run its algorithm again. THIS EXECUTES ITS CODE, with no sandbox."""

import itertools
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from tipbench.benchmarks.authoring.checker import Finding
from tipbench.benchmarks.authoring.simulator_use import simulator_uses
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.results.folder import SCORES
from tipbench.benchmarks.running.local import run_locally
from tipbench.benchmarks.running.plan import Job
from tipbench.benchmarks.running.runner import default_jobs
from tipbench.benchmarks.suites import Algorithm, load_suite
from tipbench.benchmarks.suites.versions import data_hashes
from tipbench.benchmarks.tracks import get_track
from tipbench.core.errors import InputError
from tipbench.leaderboard.cases import COLD_START, FIRST_FRESH, REPLAYED, RERUN, Checks, plan_cases
from tipbench.leaderboard.judging import judge
from tipbench.leaderboard.probe import imports_simulator
from tipbench.leaderboard.submissions import Submission


class Result(NamedTuple):
    findings: list[Finding]
    seconds: dict[str, float]  # the algorithm's own in a cell of each task


def verify(
    submissions: Sequence[Submission],
    checks: Checks,
    jobs: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Result]:
    """All choices are scored before any entrant's code runs. Built-ins share their processes, and no others do."""
    plans = [_with_choices(submission, plan_cases(submission, checks)) for submission in submissions]
    limit = max(load_suite(submission.manifest.suite).time_limit for submission in submissions)
    done, total = itertools.count(1), sum(map(len, plans))

    def run(cells: dict[int, dict[int, Cell]], scratch: Path | None = None) -> dict[int, pd.DataFrame]:
        return _run(cells, jobs, limit, scratch, lambda: on_progress(next(done), total))

    replays = run({index: _replays(submissions[index], plan) for index, plan in enumerate(plans)})
    groups: dict[Path | None, list[int]] = {}
    for index, submission in enumerate(submissions):
        groups.setdefault(None if submission.is_built_in else submission.folder, []).append(index)
    results = {}
    for members in groups.values():
        with tempfile.TemporaryDirectory() as scratch:  # away from its recorded choices, and from all that it saved
            algorithms = {index: _unpack(submissions[index], Path(scratch)) for index in members}
            cells = {index: _reruns(submissions[index], plans[index], algorithms[index]) for index in members}
            reruns = run(cells, Path(scratch))
            for index in members:
                submission, cases = submissions[index], plans[index].join(pd.concat([replays[index], reruns[index]]))
                findings = [*judge(submission, cases), _simulator(submission, algorithms[index], limit)]
                seconds = cases[cases["check"] == RERUN].groupby("task")["seconds"].mean().dropna().round(5)
                results[index] = Result(findings, seconds.to_dict())
    return [results[index] for index in range(len(submissions))]


def refuse_unverifiable(submissions: Sequence[Submission], checks: Checks) -> None:
    """What would fail an honest entry, or pass a dishonest one."""
    for one in submissions:
        suite = one.manifest.suite
        if not one.is_current:
            raise InputError(
                f"{one.folder} ran version {one.version} of the suite {suite}, and this tipbench can only run version "
                f"{one.current_version}. Run it again, and verify the new run: {one.command_from(one.folder)}"
            )
        for task, found in data_hashes(one.manifest.grids)[one.track].items():
            if found != one.manifest.data_hashes[one.track][task]:
                raise InputError(f"This machine's data for {task} isn't what the suite {suite} was made with.")
        if checks.data and one.unpublished:
            one.unpublished.refuse_public(checks.data)


def _with_choices(submission: Submission, plan: pd.DataFrame) -> pd.DataFrame:
    chosen, label = submission.choices(), submission.algorithm.label
    keys = [(row.track, row.variant, row.task, row.population, label, row.seed) for row in plan.itertuples()]
    return plan.assign(recorded_choices=[json.dumps(chosen.get(key)) for key in keys])


def _replays(submission: Submission, plan: pd.DataFrame) -> dict[int, Cell]:
    """None of these runs an entrant's code. A built-in that records no choices is a control, which the track plays."""
    cells = {}
    for row in plan[plan["check"] == REPLAYED].itertuples():
        cell = submission.manifest.grids[row.grid].cell(row.task, row.population, row.seed, submission.algorithm)
        chosen = json.loads(row.recorded_choices)
        is_control = chosen is None and submission.is_built_in
        cells[row.Index] = cell if is_control else replace(cell, algorithm="", settings={}, choices=chosen)
    return cells


def _reruns(submission: Submission, plan: pd.DataFrame, algorithm: Algorithm) -> dict[int, Cell]:
    wrapper, cells = get_track(submission.track).audit.without_rewards, {}
    for row in plan[plan["check"] != REPLAYED].sort_values("order").itertuples():
        played = Algorithm(name=row.rival) if row.rival else algorithm
        if row.check == COLD_START and not row.rival:
            played = Algorithm(name=wrapper, settings={"algorithm": algorithm.name, "settings": algorithm.settings})
        cells[row.Index] = submission.manifest.grids[row.grid].cell(row.task, row.population, row.seed, played)
    return cells


def _run(
    cells: dict[int, dict[int, Cell]],
    jobs: int | None,
    time_limit: float,
    scratch: Path | None,
    advance: Callable[[], None],
) -> dict[int, pd.DataFrame]:
    """For each submission, a row a cell. Equal cells run once, and those with the same people in a row."""
    everyone = [cell for own in cells.values() for cell in own.values()]
    copies, records = Counter(map(repr, everyone)), {}
    cohorts: dict[tuple, dict[str, Cell]] = {}
    for cell in everyone:
        cohorts.setdefault((cell.track, cell.task, cell.population, cell.seed), {})[repr(cell)] = cell
    distinct = (cell for cohort in cohorts.values() for cell in cohort.values())
    work = [Job(number, cell, "", "") for number, cell in enumerate(distinct)]
    with closing(run_locally([work], jobs or default_jobs(), time_limit, {}, scratch)) as finishing:
        for job, record in finishing:
            figures = {name: record.get(name, np.nan) for name in ("status", "error", "seconds", *SCORES)}
            division = record.get("details", {}).get("division")
            records[repr(job.cell)] = figures | {"choices": json.dumps(record.get("choices")), "division": division}
            for _ in range(copies[repr(job.cell)]):
                advance()
    return {
        index: pd.DataFrame([records[repr(cell)] for cell in own.values()], list(own)) for index, own in cells.items()
    }


def _simulator(submission: Submission, algorithm: Algorithm, time_limit: float) -> Finding:
    check = "leaves the simulated people alone"
    if submission.is_built_in:
        return Finding("code", True, "a built-in, which is part of tipbench")
    if uses := simulator_uses(submission.code_files().values()):
        return Finding(check, False, f"it uses the simulated people or the cache: {'; '.join(uses)}")
    grid = submission.manifest.grids[0]
    cell = grid.cell(grid.tasks[0], grid.populations[0], FIRST_FRESH, algorithm)
    imported = imports_simulator(get_track(submission.track).audit.probe(cell), time_limit)
    return Finding(check, not imported, "it uses the simulated people or the cache when it runs" * imported)


def _unpack(submission: Submission, folder: Path) -> Algorithm:
    submission.copy_code(folder)
    return submission.algorithm_at(folder)
