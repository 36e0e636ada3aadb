"""Putting the tasks that a user names in place of a suite's own."""

from collections.abc import Callable, Sequence

from tipbench.benchmarks.suites import Grid, load_suite
from tipbench.benchmarks.tracks import get_track
from tipbench.core.errors import InputError

USUAL_SUITE, OTHER_SUITES = "quick", ("real", "paper")  # between them they hold every family of tasks


def default_suite(tasks: Sequence[str]) -> str:
    """Another suite, if it lists such a task on any data."""
    kinds = {task.partition("@")[0] for task in tasks}
    for name in OTHER_SUITES if tasks else ():
        if kinds & {task.partition("@")[0] for grid in load_suite(name).grid for task in grid.tasks}:
            return name
    return USUAL_SUITE


def with_tasks(grids: list[Grid], tasks: Sequence[str], check: Callable[[Grid, str], None]) -> list[Grid]:
    """A task stays in the grids that list it. On any other track, it goes to the first grid that passes `check`."""
    shares: list[list[str]] = [[] for _ in grids]
    for task in dict.fromkeys(tasks):
        served, refusals = {(grid.track, grid.variant) for grid in grids if task in grid.tasks}, {}
        for grid, share in zip(grids, shares, strict=True):
            if task in grid.tasks:
                share.append(task)
            elif (grid.track, grid.variant) not in served and _holds_family(grid, task):
                try:
                    check(grid, task)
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
