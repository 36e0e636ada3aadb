"""A run from start to end: its manifest, its folder, its copies of plug-ins, its cells and its files."""

import importlib.metadata
import itertools
import platform
import shutil
import sys
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from numbers import Integral
from pathlib import Path

import joblib

from tipbench.benchmarks import choices
from tipbench.benchmarks.results.folder import COPY, Manifest, ResultsFolder, open_results, read_manifest
from tipbench.benchmarks.running.cluster import connect, run_on_cluster
from tipbench.benchmarks.running.journal import FILE as JOURNAL
from tipbench.benchmarks.running.journal import export, open_journal
from tipbench.benchmarks.running.local import Record
from tipbench.benchmarks.running.plan import Job, check_grids, choose_grids, default_suite, jobs_of
from tipbench.benchmarks.running.reuse import run_or_reuse
from tipbench.benchmarks.running.watch import Watch
from tipbench.benchmarks.suites import MAX_TIME_LIMIT, Algorithm, Grid, builtin_suites, load_suite
from tipbench.benchmarks.suites.user_files import files_named, files_needed, portable
from tipbench.benchmarks.suites.versions import current_version, data_hashes
from tipbench.core import VERSION
from tipbench.core.code_files import folder_of, plugin_needs
from tipbench.core.errors import InputError, check_whole
from tipbench.core.files import file_hash
from tipbench.core.plugins import pack_objects
from tipbench.core.report.folder import check_folder, fresh_folder, remove_figures
from tipbench.core.transcripts import TRANSCRIPT, transcribing

PACKAGES = ("numpy", "numba", "scipy", "pandas", "scikit-learn", "gymnasium", "torch", "contextualbandits")
PRODUCTS = ("results.csv", "curves.csv", choices.FILE, "failures.txt", "report.html", "tables.tex", TRANSCRIPT)
FILES = (*PRODUCTS, "run.json", JOURNAL)
MAX_SEED = 2**29
MAX_JOBS = 512


def default_jobs() -> int:
    """One a core, up to four, since each takes a few hundred MB."""
    return min(joblib.cpu_count(), 4)


def plan_run(
    suite: str | None = None,
    track: str | None = None,
    algorithms: Sequence[Algorithm] = (),
    populations: Sequence[str] = (),
    baselines: bool = False,
    seed: int = 0,
    tasks: Sequence[str] = (),
    split: str | None = None,
) -> Manifest:
    check_whole("The seed", seed, 0, MAX_SEED)
    was_named, suite = bool(suite), suite or default_suite(tasks)
    loaded = load_suite(suite)
    # A built-in suite's test people are met only by naming it, and only in its own studies.
    own = {task.lower() for grid in loaded.grid for task in grid.tasks if was_named}
    unsplit = [task for task in tasks if task.lower() not in own and suite in builtin_suites()]
    grids = choose_grids(loaded, track, algorithms, populations, baselines, tasks, split, unsplit)
    packages = {"tipbench": VERSION, "python": platform.python_version()}
    for package in PACKAGES:
        with suppress(importlib.metadata.PackageNotFoundError):
            packages[package] = importlib.metadata.version(package)
    return Manifest(
        suite=suite,
        suite_version=loaded.version,
        suite_hash=loaded.content_hash,
        seed=seed,
        time_limit=loaded.time_limit,
        grids=grids,
        data_hashes=data_hashes(grids),
        file_hashes={str(path): file_hash(path) for path in _user_files(grids)},
        code={},  # until there is a folder to copy it to
        packages=packages,
        started=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    )


def replan(folder: Path) -> Manifest:
    """The run that `folder` holds, with the hashes that its data and files have now."""
    saved = read_manifest(folder)
    if saved.suite in builtin_suites() and saved.suite_version != (version := current_version(saved.suite)):
        raise InputError(
            f"{folder} can't be resumed: it ran version {saved.suite_version} of the suite {saved.suite}, and this "
            f"tipbench runs version {version}. Start a new run, or complete it with the tipbench that started it."
        )
    check_grids(saved.grids)
    files = {portable(path): file_hash(path) for path in _user_files(saved.grids)}
    packages = saved.packages | {"tipbench": VERSION}
    return saved.model_copy(
        update={"data_hashes": data_hashes(saved.grids), "file_hashes": files, "packages": packages}
    )


def execute(
    manifest: Manifest,
    out: Path | str | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    time_limit: float | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> ResultsFolder:
    """Run the cells that the folder lacks, and write its tables. Cells that failed are tried again."""
    if resume and (out is None or overwrite):
        raise InputError("--resume needs the folder of the run to complete, and can't go with --overwrite.")
    if time_limit is not None:
        if not 0 < time_limit <= MAX_TIME_LIMIT:
            raise InputError(f"The time limit must be above 0 and at most {MAX_TIME_LIMIT:,} seconds.")
        manifest.time_limit = time_limit
    if jobs is not None and not (isinstance(jobs, Integral) and 1 <= jobs <= MAX_JOBS):
        raise InputError(f"The number of jobs must be from 1 to {MAX_JOBS}, not {jobs!r}.")
    resume = resume and (Path(str(out)) / "run.json").exists()
    if resume:
        _refuse_other_run(Path(str(out)), manifest)
    check_folder(out, overwrite or resume, _inputs(manifest), FILES)
    people = [name for grid in manifest.grids for name in grid.populations]
    packed = pack_objects([*people, *(algorithm.name for algorithm in manifest.algorithms.values())])
    with ExitStack() as stack:
        client = stack.enter_context(connect(scheduler)) if scheduler else None
        folder = fresh_folder(Path(manifest.suite).stem, out, overwrite or resume)
        journal = stack.enter_context(open_journal(folder))
        stack.enter_context(transcribing(folder / TRANSCRIPT))
        if not resume:
            journal.clear()
            _start_folder(folder, manifest)
        done, watch = journal.succeeded(manifest.size), Watch(manifest.grids, manifest.file_hashes)
        watch.check_all()
        for record in journal.records():
            watch.note(record)

        def waiting(track: str | None) -> Iterator[Job]:
            return (job for job in jobs_of(manifest.grids, manifest.seed, track) if not done[job.number])

        finishing: Generator[tuple[Job, Record], None, None]
        if client:
            finishing = run_on_cluster(client, waiting(None), manifest.time_limit, packed, _user_files(manifest.grids))
        else:
            finishing = run_or_reuse(manifest, waiting, jobs or default_jobs(), packed)
        try:
            on_progress(int(done.sum()), manifest.size)
            for count, (job, record) in enumerate(stack.enter_context(closing(finishing)), start=int(done.sum()) + 1):
                if not client:  # a cluster works on copies
                    watch.check(job.cell, record)
                journal.add(job.number, record)
                on_progress(count, manifest.size)
            export(folder, manifest, journal)
        except BaseException:
            print(f"Finished cells are saved. To complete the run: tipbench run --resume {folder}", file=sys.stderr)
            raise
    return open_results(folder)


def _start_folder(folder: Path, manifest: Manifest) -> None:
    for name in PRODUCTS:
        (folder / name).unlink(missing_ok=True)
    remove_figures(folder)
    _remove_copies(folder, _inputs(manifest))
    manifest.code = _copy_plugins(_plugin_files(manifest.grids), folder)
    manifest.save(folder)


def _inputs(manifest: Manifest) -> list[Path]:
    return [*map(Path, manifest.file_hashes), *([] if manifest.suite in builtin_suites() else [Path(manifest.suite)])]


def _refuse_other_run(folder: Path, asked: Manifest) -> None:
    saved = read_manifest(folder)
    changed = [name for name, digest in asked.file_hashes.items() if saved.file_hashes.get(name) != digest]
    differences = {
        f"the suite {saved.suite}, version {saved.suite_version}, as it was then": (
            (saved.suite_hash, saved.suite_version) != (asked.suite_hash, asked.suite_version)
        ),
        f"seed {saved.seed}, not {asked.seed}": saved.seed != asked.seed,
        "other tracks, populations, algorithms or settings": saved.grids != asked.grids,
        f"an earlier version of {', '.join(changed)}": bool(changed),
        "other scenarios or banks": saved.data_hashes != asked.data_hashes,
        f"tipbench {saved.packages.get('tipbench')}": saved.packages.get("tipbench") != asked.packages["tipbench"],
    }
    for difference, differs in differences.items():
        if differs:
            raise InputError(f"{folder} can't be resumed as this run: it was made with {difference}.")


def _user_files(grids: Sequence[Grid]) -> list[Path]:
    return files_needed([grid.model_dump() for grid in grids])


def _plugin_files(grids: Sequence[Grid]) -> list[Path]:
    """The Python files that the algorithms and their settings name."""
    named = files_named([[algorithm.name, algorithm.settings] for grid in grids for algorithm in grid.algorithms])
    return [path for path in named if path.suffix == ".py"]


def _copy_plugins(plugins: Sequence[Path], folder: Path) -> dict[str, str]:
    """Copy each, with all that it needs, to a new numbered folder of `code/`. Returns where its own file went."""
    free = (f"code/{number}" for number in itertools.count(1) if not (folder / f"code/{number}").exists())
    copies = {}
    for plugin, home in zip(plugins, free, strict=False):
        for path in plugin_needs(plugin):
            target = folder / home / (path.name if path == plugin else path.relative_to(folder_of(plugin)))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
        copies[portable(plugin)] = f"{home}/{plugin.name}"
    return copies


def _remove_copies(folder: Path, inputs: Sequence[Path]) -> None:
    """Remove the earlier run's copies, but for a folder that holds one of `inputs`, or anything edited or added."""
    try:
        earlier = read_manifest(folder)
    except InputError:
        return
    copied = set(earlier.file_hashes.values())
    for home in {(folder / copy).parent for copy in earlier.code.values() if COPY.fullmatch(copy)}:
        files = [path for path in home.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
        in_use = any(path.resolve().is_relative_to(home.resolve()) for path in inputs)
        if home.is_dir() and not (in_use or home.is_symlink()) and copied.issuperset(map(file_hash, files)):
            shutil.rmtree(home)
    with suppress(OSError):  # unless it is empty
        (folder / "code").rmdir()
