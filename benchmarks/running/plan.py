"""Choosing a run's cells, and refusing bad input before any of them starts."""

import copy
import itertools
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import redirect_stdout
from typing import Any, NamedTuple

from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.suites import MAX_CELLS, Algorithm, Grid, Suite, load_suite
from tipbench.benchmarks.tracks import TRACKS, get_track
from tipbench.core.errors import InputError, MissingExtraError, unknown_name

CHANCE = "random"  # an algorithm that every track has
ALIKE = ("seeds", "options", "algorithms", "populations")

USUAL_SUITE, OTHER_SUITES = "quick", ("real", "paper")  # between them they hold every family of tasks


class Job(NamedTuple):
    """A cell, its place in the results, and the names that its row adds."""

    number: int
    cell: Cell
    variant: str
    label: str


def choose_grids(
    suite: Suite,
    track: str | None = None,
    algorithms: Sequence[Algorithm] = (),
    populations: Sequence[str] = (),
    baselines: bool = False,
    tasks: Sequence[str] = (),
    split: str | None = None,
    unsplit: Collection[str] = (),
) -> list[Grid]:
    """The suite's grids, narrowed to a track, with other tasks, populations or algorithms in place of their own.

    `split` replaces the grids' own. Without it, the tasks in `unsplit` take their default.
    """
    tracks = list(dict.fromkeys(grid.track for grid in suite.grid))
    if track is not None and track not in tracks:
        raise unknown_name("track", track, tracks)
    grids = [grid.model_copy(deep=True) for grid in suite.grid if track in (None, grid.track)]
    with redirect_stdout(sys.stderr):  # loading a plug-in runs its code
        if tasks:
            grids = _with_tasks(grids, tasks)
        grids = [part for grid in grids for part in _with_split(grid, split, unsplit)]
        if split is not None and not any(get_track(grid.track).family(grid.tasks[0]).usual_split for grid in grids):
            raise InputError("--split chooses among real people, so it needs --suite real or --task decisions@LOG.")
        if populations:
            grids = _with_populations(grids, populations)
            if not algorithms:
                _spare_last_resorts(grids, [grid.populations for grid in grids], str)
                grids = [grid for grid in grids if grid.populations]
        if tasks and not algorithms:
            _spare_last_resorts(grids, [grid.tasks for grid in grids], str)
            grids = [grid for grid in grids if grid.tasks]
        shares = _assign(grids, algorithms)
        _spare_for_algorithms(grids, shares)
        for grid, chosen in zip(grids, shares, strict=True):
            own = (grid.algorithms or _installed_builtins(grid)) if not algorithms or (chosen and baselines) else []
            grid.algorithms = _each_once([*chosen, *own])
        grids = _without_repeats([grid for grid in grids if grid.algorithms])
        if (size := sum(grid.size for grid in grids)) > MAX_CELLS:
            raise InputError(f"The run has {size:,} cells, and the limit is {MAX_CELLS:,}. Split the suite.")
        check_grids(grids)
    return grids


def check_grids(grids: Sequence[Grid]) -> None:
    """Check each task, population and algorithm once."""
    for grid in grids:
        task, population, algorithm = grid.tasks[0], grid.populations[0], grid.algorithms[0]
        for other_algorithm in grid.algorithms:
            _check(grid.cell(task, population, 0, other_algorithm))
        for other_population in grid.populations[1:]:
            _check(grid.cell(task, other_population, 0, algorithm))
        for other_task in grid.tasks[1:]:
            _check(grid.cell(other_task, population, 0, algorithm))


def jobs_of(grids: Sequence[Grid], seed: int, track: str | None = None) -> Iterator[Job]:
    """The cells in the order of the results, made one at a time."""
    first = 0
    for grid in grids:
        if track in (None, grid.track):
            cells = (
                (grid.cell(*cohort, algorithm), grid.variant, algorithm.label)
                for cohort in grid.cohorts(seed)
                for algorithm in grid.algorithms
            )
            yield from (Job(number, *parts) for number, parts in enumerate(cells, start=first))
        first += grid.size


def tracks_of(name: str, among: Sequence[str]) -> list[str]:
    """The tracks that an algorithm serves: by its name, a saved model's suffix or a plug-in's shape."""
    kinds = {track: get_track(track).algorithm for track in among}
    if found := [track for track, kind in kinds.items() if kind.registry.file_maker(name)]:
        return found
    if ":" in name or name.endswith(".py"):
        plugin = kinds[among[0]].registry.load(name)
        if found := [track for track, kind in kinds.items() if kind.fits(plugin)]:
            return found
        needs = ", and ".join(f"a {kind.registry.kind} has {kind.method}()" for kind in kinds.values())
        raise InputError(f"{name} can't run here: {needs}.")
    known = {track: kind.registry.names() for track, kind in kinds.items()}
    if found := [track for track in among if name in known[track]]:
        return found
    for other in TRACKS:
        if name in (registry := get_track(other).algorithm.registry).names() or registry.file_maker(name):
            raise InputError(f"{name!r} is for the {other} track, which the suite, track or population leaves out.")
    raise unknown_name("algorithm", name, dict.fromkeys(name for names in known.values() for name in names))


def _assign(grids: list[Grid], algorithms: Sequence[Algorithm]) -> list[list[Algorithm]]:
    """Each grid's share of `algorithms`. A label that the suite gives stands for that entry of the suite."""
    tracks = list(dict.fromkeys(grid.track for grid in grids))
    shares: list[list[Algorithm]] = [[] for _ in grids]
    for asked in algorithms:
        listed = [next((own for own in grid.algorithms if own.label == asked.name), None) for grid in grids]
        is_label = any(own and own.name != asked.name for own in listed)
        served = [] if is_label else tracks_of(asked.name, tracks)
        for grid, own, share in zip(grids, listed, shares, strict=True):
            if own:
                share.append(Algorithm(name=own.name, label=asked.label, settings=own.settings | asked.settings))
            elif grid.track in served:
                share.append(asked)
    return shares


def _with_split(grid: Grid, split: str | None, unsplit: Collection[str]) -> list[Grid]:
    """A default is left unsaid, so that runs on the same people have the same options."""
    family, others = get_track(grid.track).family, {key: grid.options[key] for key in grid.options if key != "split"}
    shares: dict[bool, list[str]] = {}
    for task in grid.tasks:
        usual = family(task).usual_split
        if usual is None:
            return [grid]
        shares.setdefault(split == usual(task) if split is not None else task in unsplit, []).append(task)
    stated = grid.options if split is None else grid.options | {"split": split}
    return [
        grid.model_copy(update={"tasks": tasks, "options": others if is_usual else stated})
        for is_usual, tasks in shares.items()
    ]


def _with_populations(grids: list[Grid], populations: Sequence[str]) -> list[Grid]:
    """Each population goes to the tracks that accept it."""
    for grid in grids:
        grid.populations = []
    for population in dict.fromkeys(populations):
        refusals = {}
        for grid in grids:
            try:
                _check_by_chance(grid, grid.tasks[0], population)
                grid.populations.append(population)
            except InputError as error:
                refusals[grid.track] = f"On the {grid.track} track: {error}"
        if not any(population in grid.populations for grid in grids):
            raise InputError(" ".join(refusals.values()))
    return [grid for grid in grids if grid.populations]


def _spare_last_resorts(grids: list[Grid], shares: list[list[Any]], name_of: Callable[[Any], str]) -> None:
    """Take from the share of each track of last resort whatever another track has too."""
    spared = [get_track(grid.track).algorithm.last_resort for grid in grids]
    taken = {name_of(one) for share, spare in zip(shares, spared, strict=True) if not spare for one in share}
    for share in itertools.compress(shares, spared):
        share[:] = [one for one in share if name_of(one) not in taken]


def _spare_for_algorithms(grids: list[Grid], shares: list[list[Algorithm]]) -> None:
    """As `_spare_last_resorts`, and say so. A control means the same on every track, so it runs on them all."""
    before = [list(share) for share in shares]
    _spare_last_resorts(grids, shares, lambda algorithm: algorithm.label)
    left_out: dict[str, dict[str, None]] = {}
    for grid, share, offered in zip(grids, shares, before, strict=True):
        controls = tuple(get_track(grid.track).controls)
        share[:] = [one for one in offered if one in share or one.name in controls]
        for one in (one for one in offered if one not in share):
            left_out.setdefault(one.name, {})[f"--track {grid.track}"] = None
    for name, options in left_out.items():
        print(f"{name} can also run with {' or '.join(options)}, which this run leaves out.", file=sys.stderr)


def _without_repeats(grids: list[Grid]) -> list[Grid]:
    """Grids that differed only in their people are alike once those are replaced, so a shared task runs once."""
    holders: dict[tuple[str, ...], Grid] = {}
    for grid in grids:
        repeated = set()
        for task, population in itertools.product(grid.tasks, grid.populations):
            first = holders.setdefault((grid.track, grid.variant, task, population), grid)
            if first is not grid:
                repeated.add(task)
                if differs := [key for key in ALIKE if getattr(first, key) != getattr(grid, key)]:
                    raise InputError(
                        f"With the population {population}, two grids both hold {task}, and they differ in their "
                        f"{differs[0]}. Make them agree, or give each its own `variant` name."
                    )
        grid.tasks = [task for task in grid.tasks if task not in repeated]
    return [grid for grid in grids if grid.tasks]


def _each_once(algorithms: Sequence[Algorithm]) -> list[Algorithm]:
    by_label: dict[str, Algorithm] = {}
    for algorithm in algorithms:
        if by_label.setdefault(algorithm.label, algorithm) != algorithm:
            raise InputError(f"Two different algorithms are both called {algorithm.label!r}. Give one another label.")
    return list(by_label.values())


def _installed_builtins(grid: Grid) -> list[Algorithm]:
    track, usable = get_track(grid.track), []
    left_out = {name for task in grid.tasks for name in track.family(task).left_out}
    for name in (name for name in track.algorithm.registry.builtins if name not in left_out):
        try:
            _check(grid.cell(grid.tasks[0], grid.populations[0], 0, Algorithm(name=name)))
            usable.append(Algorithm(name=name))
        except MissingExtraError as error:
            print(f"Leaving out {name}. {error}", file=sys.stderr)
    return usable


def _check_by_chance(grid: Grid, task: str, population: str) -> None:
    _check(grid.cell(task, population, 0, Algorithm(name=CHANCE)))


def _check(cell: Cell) -> None:
    try:
        with redirect_stdout(sys.stderr):  # a plug-in may print, or change its settings
            get_track(cell.track).check_cell(copy.deepcopy(cell))
    except InputError:
        raise
    except Exception:
        return  # a fault in a plug-in's own code, which fails its cells and keeps the traceback


def default_suite(tasks: Sequence[str]) -> str:
    """Another suite, if it lists such a task on any data."""
    kinds = {task.partition("@")[0] for task in tasks}
    for name in OTHER_SUITES if tasks else ():
        if kinds & {task.partition("@")[0] for grid in load_suite(name).grid for task in grid.tasks}:
            return name
    return USUAL_SUITE


def _with_tasks(grids: list[Grid], tasks: Sequence[str]) -> list[Grid]:
    """A task stays in the grids that list it. On any other track, it goes to the first grid that accepts it."""
    shares: list[list[str]] = [[] for _ in grids]
    for task in dict.fromkeys(tasks):
        served, refusals = {(grid.track, grid.variant) for grid in grids if task in grid.tasks}, {}
        for grid, share in zip(grids, shares, strict=True):
            if task in grid.tasks:
                share.append(task)
            elif (grid.track, grid.variant) not in served and _holds_family(grid, task):
                try:
                    (usual,) = _with_split(grid.model_copy(update={"tasks": [task]}), None, [task])
                    _check_by_chance(usual, task, grid.populations[0])
                except InputError as error:
                    refusals[grid.track] = f"On the {grid.track} track: {error}"
                else:
                    share.append(task)
                    served.add((grid.track, grid.variant))
        if not served:
            raise InputError(_why_not(task, grids, list(refusals.values())))
    return [grid.model_copy(update={"tasks": share}) for grid, share in zip(grids, shares, strict=True) if share]


def _holds_family(grid: Grid, task: str) -> bool:
    family = get_track(grid.track).family
    return family(task).title == family(grid.tasks[0]).title


def _why_not(task: str, grids: list[Grid], refusals: list[str]) -> str:
    suite = default_suite([task])
    alike = {grid.track for grid in load_suite(suite).grid}
    if any(grid.track in alike and _holds_family(grid, task) for grid in grids):
        return " ".join(refusals)
    return f"This run's suite and track have no task like {task}. Run it alone, with --suite {suite}."
