"""`verify`: score a submission's choices, and run its algorithm again. THIS EXECUTES ITS CODE, with no sandbox."""

import itertools
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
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


class Verification(NamedTuple):
    track: str
    algorithm: str
    seed: int  # that drew the cases
    findings: list[Finding]
    seconds: dict[str, float]  # the algorithm's own in a cell of each task
    recorded: Path | None = None  # the verdict's file

    @property
    def passed(self) -> bool:
        return all(finding.passed for finding in self.findings)


def verify(
    submissions: Sequence[Submission], checks: Checks, jobs: int | None, on_progress: Callable[[int, int], None]
) -> list[Verification]:
    """All choices are scored before any entrant's code runs. Built-ins share their processes, and no others do."""
    limit = max(load_suite(one.manifest.suite).time_limit for one in submissions)
    with tempfile.TemporaryDirectory() as scratch:  # away from the recorded choices, and from all that the code saved
        homes = [Path(scratch, "built-in" if one.is_built_in else str(at)) for at, one in enumerate(submissions)]
        plans = [_plan(one, checks, home) for one, home in zip(submissions, homes, strict=True)]
        cases = pd.concat(plans, keys=range(len(plans)))
        is_replay, done = cases["check"] == REPLAYED, itertools.count(1)
        records = {}
        for home, cells in [(None, cases["cell"][is_replay]), *cases[~is_replay].groupby("home")["cell"]]:
            for cell, record in _run(list(cells), jobs or default_jobs(), limit, home):
                records[home, cell] = record
                on_progress(next(done), len(cases))
        found = []
        for one, plan, home in zip(submissions, plans, homes, strict=True):
            homes_of_cells = [None if check == REPLAYED else home for check in plan["check"]]
            keys = zip(homes_of_cells, map(repr, plan["cell"]), strict=True)
            ran = plan.join(pd.DataFrame([records[key] for key in keys], plan.index)).sort_index()
            findings = [*judge(one, ran), _simulator(one, one.algorithm_at(home), limit)]
            seconds = ran[ran["check"] == RERUN].groupby("task")["seconds"].mean().dropna().round(5)
            found.append(Verification(one.track, one.name, checks.seed, findings, seconds.to_dict()))
    return found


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


def _plan(submission: Submission, checks: Checks, home: Path) -> pd.DataFrame:
    """The cases, each with its `cell` and `recorded_choices`. This copies the code to `home`, where they run."""
    home.mkdir(exist_ok=True)
    submission.copy_code(home)
    own, plan, chosen = submission.algorithm_at(home), plan_cases(submission, checks), submission.choices()
    cells, recorded = [], []
    for row in plan.itertuples():
        cell = submission.manifest.grids[row.grid].cell(row.task, row.population, row.seed, own)
        choices = chosen.get((row.track, row.variant, row.task, row.population, own.label, row.seed))
        is_control = choices is None and submission.is_built_in  # which the track plays, and so records no choices
        if row.rival:
            cell = replace(cell, algorithm=row.rival, settings={})
        elif row.check == COLD_START:
            settings = {"algorithm": own.name, "settings": own.settings}
            cell = replace(cell, algorithm=get_track(row.track).audit.without_rewards, settings=settings)
        elif row.check == REPLAYED and not is_control:
            cell = replace(cell, algorithm="", settings={}, choices=choices)
        cells.append(cell)
        recorded.append(json.dumps(choices))
    return plan.assign(cell=cells, recorded_choices=recorded, home=home)


def _run(cells: list[Cell], jobs: int, time_limit: float, home: Path | None) -> Iterator[tuple[str, dict]]:
    """Each cell's text and figures, as they finish. Equal cells run once, and those with the same people in a row."""
    cohorts: dict[tuple, dict[str, Cell]] = {}
    for cell in cells:
        cohorts.setdefault((cell.track, cell.task, cell.population, cell.seed), {})[repr(cell)] = cell
    distinct = (cell for cohort in cohorts.values() for cell in cohort.values())
    work, copies = [Job(number, cell, "", "") for number, cell in enumerate(distinct)], Counter(map(repr, cells))
    with closing(run_locally([work], jobs, time_limit, {}, home)) as finishing:
        for job, record in finishing:
            figures = {name: record.get(name, np.nan) for name in ("status", "error", "seconds", *SCORES)}
            figures["choices"] = json.dumps(record.get("choices"))
            details, family = record.get("details", {}), get_track(job.cell.track).family(job.cell.task)
            figures |= {name: details[name] for name in family.kept if name in details}
            figures["division"] = details.get("division")
            yield from [(repr(job.cell), figures)] * copies[repr(job.cell)]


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
