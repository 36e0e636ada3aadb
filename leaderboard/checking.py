"""`check`: is a results folder a whole run of a built-in suite? It reads files, and runs none of the entry's code."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from tipbench.benchmarks import choices, suites
from tipbench.benchmarks.results.folder import COHORT, COPY, SCORES, Manifest, open_results
from tipbench.benchmarks.suites.versions import SuiteVersion, suite_at
from tipbench.benchmarks.tracks import get_track
from tipbench.core.errors import InputError
from tipbench.core.files import file_hash
from tipbench.leaderboard.submissions import RANKED_SUITES, Submission, split

CELL = [*COHORT, "algorithm"]
TOLERANCE = 1e-6  # for figures that should be equal, but may have been through a spreadsheet
Suites = Callable[[str, int], SuiteVersion]  # `suite_at`, or a cache of it


def check_run(folder: Path, suite_of: Suites = suite_at) -> list[Submission]:
    """The run's submissions. Raises InputError for the first thing that is wrong."""
    if link := next((path for path in folder.rglob("*") if path.is_symlink() and "wandb" not in path.parts), None):
        raise InputError(f"{link} is a link, and a run must hold its own files.")
    results = open_results(folder)
    _check_suite(results.manifest, folder / "run.json", suite_of)
    _check_cells(results.manifest, results.rows, folder / "results.csv")
    _check_figures(results.rows, folder / "results.csv")
    submissions = split(results)
    if any(one.is_current for one in submissions):
        _check_choices(results.rows, folder)
    for submission in submissions:
        _check_code(submission)
    return submissions


def name_cell(row: pd.Series) -> str:
    return f"{row['algorithm']} on {row['task']}, {row['population']}, seed {row['seed']}"


def _check_suite(manifest: Manifest, source: Path, suite_of: Suites) -> None:
    if manifest.suite not in (known := suites.builtin_suites()):
        raise InputError(f"{source}: {manifest.suite} isn't a built-in suite. Run one of: {', '.join(known)}.")
    try:
        suite = suite_of(manifest.suite, manifest.suite_version)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    if manifest.suite_hash != suite.suite_hash:
        raise InputError(
            f"{source}: the suite hash isn't that of {manifest.suite}, version {manifest.suite_version}. Run again."
        )
    official = [grid.model_dump(exclude={"algorithms"}) for grid in suite.grids]
    covered: dict[tuple[str, str], list[int]] = {}
    for grid in manifest.grids:
        if (shape := grid.model_dump(exclude={"algorithms"})) not in official:
            raise InputError(
                f"{source}: its {grid.track} cells have other tasks, populations, seeds or options than the suite "
                f"{manifest.suite}. Run the suite as it is, without --task, --split or --population."
            )
        for algorithm in grid.algorithms:
            covered.setdefault((grid.track, algorithm.label), []).append(official.index(shape))
        for task in grid.tasks:
            if manifest.data_hashes.get(grid.track, {}).get(task) != suite.data_hashes[grid.track][task]:
                raise InputError(f"{source}: the data hash of {task} is wrong, so it ran on another kitchen or bank.")
    for (track, label), numbers in covered.items():
        own = [one for grid in manifest.grids if grid.track == track for one in grid.algorithms if one.label == label]
        needed = {
            number
            for number, grid in enumerate(suite.grids)
            if grid.track == track and own[0].name not in get_track(track).family(grid.tasks[0]).left_out
        }
        if len(set(numbers)) < len(numbers):
            raise InputError(f"{source}: the cells of {label} are repeated.")
        if manifest.suite in RANKED_SUITES and needed - set(numbers):
            raise InputError(f"{source}: {label} is missing part of the {track} track.")
        if any(algorithm != own[0] for algorithm in own):
            raise InputError(f"{source}: the label {label} stands for more than one algorithm or set of settings.")


def _check_cells(manifest: Manifest, rows: pd.DataFrame, source: Path) -> None:
    expected = [
        (grid.track, grid.variant, *cohort, algorithm.label)
        for grid in manifest.grids
        for cohort in grid.cohorts(manifest.seed)
        for algorithm in grid.algorithms
    ]
    if set(expected) != set(zip(*(rows[name].tolist() for name in CELL), strict=True)):
        cells = rows.merge(pd.DataFrame(expected, columns=CELL), on=CELL, how="outer", indicator="found")
        _refuse(source, cells, cells["found"] == "right_only", "missing")
        _refuse(source, cells, cells["found"] == "left_only", "not in the suite")
    _refuse(source, rows, rows["status"] != "ok", "failed or timed out (see failures.txt)")


def _check_figures(rows: pd.DataFrame, source: Path) -> None:
    tasks = list(zip(rows["track"].tolist(), rows["task"].tolist(), strict=True))
    ranges = {(track, task): get_track(track).family(task).score_range for track, task in set(tasks)}
    limits = dict.fromkeys(("score", "oracle_score", "unaided_score"), np.array([ranges[task] for task in tasks]).T)
    limits["seconds"] = np.array([0, suites.MAX_TIME_LIMIT])
    figures = {name: rows[name].to_numpy() for name in (*SCORES, "seconds")}
    for name, (lowest, highest) in limits.items():
        possible = (lowest <= figures[name]) & (figures[name] <= highest)
        _refuse(source, rows, ~possible, f"with {'' if name == 'seconds' else 'an '}impossible {name}")
    gap = figures["oracle_score"] - figures["score"] - figures["regret"]
    _refuse(source, rows, abs(gap) > TOLERANCE, "whose regret isn't the oracle's score less their own")
    for name in ("oracle_score", "unaided_score") if rows["algorithm"].nunique() > 1 else ():
        spread = rows[name] - rows.groupby(COHORT)[name].transform("median")
        _refuse(source, rows, spread.abs() > TOLERANCE, f"whose {name} isn't that of others on the same people")


def _check_choices(rows: pd.DataFrame, folder: Path) -> None:
    recorded, keys = choices.read_choices(folder), zip(*(rows[name].tolist() for name in choices.KEY), strict=True)
    _refuse(folder / choices.FILE, rows, np.array([key not in recorded for key in keys]), "with no record of choices")


def _check_code(submission: Submission) -> None:
    manifest, source = submission.manifest, submission.folder / "run.json"
    for path in submission.paths:
        if not (copy := manifest.code.get(path)):
            if path.endswith(".py"):
                raise InputError(f"{source}: it names {path}, and holds no copy of that file.")
        elif not COPY.fullmatch(copy) or not (submission.folder / copy).is_file():
            raise InputError(f"{source}: the copy of {path} should be a file in the run's code folder, not {copy}.")
    for original, file in submission.code_files().items():
        if manifest.file_hashes.get(original) != file_hash(file):
            raise InputError(f"{file} isn't the code that was run: its hash doesn't match run.json.")


def _refuse(source: Path, rows: pd.DataFrame, wrong: np.ndarray | pd.Series, what: str) -> None:
    if wrong.any():
        cells = rows[wrong]
        count = f"{len(cells):,} cell{'s' * (len(cells) > 1)}"
        raise InputError(f"{source}: {count} {what}. The first is {name_cell(cells.iloc[0])}.")
