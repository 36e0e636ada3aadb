"""Suites: TOML files that list the cells to run. Each file in this folder is a built-in suite."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.suites.user_files import is_file, relocate
from tipbench.benchmarks.tracks import TRACKS, get_track
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.formats import Format
from tipbench.core.plugins import IN_MEMORY
from tipbench.core.seeding import digest

FORMAT = Format("a suite", version=1, key="format")
MAX_CELLS = 5_000_000
MAX_RANGE = 100_000
MAX_TIME_LIMIT = 30 * 24 * 3600

Name = Annotated[str, Field(min_length=1)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Algorithm(Strict):
    """An algorithm with its settings. The label is its name in the results."""

    name: Name
    label: str = ""
    settings: dict[str, JsonValue] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _default_label(self) -> "Algorithm":
        shown = show_settings(self.settings)
        name = self.name.removeprefix(f"{IN_MEMORY}:")
        self.label = self.label.strip() or (f"{name}({shown})" if shown else name)
        return self


class Grid(Strict):
    """Every combination of tasks, populations, seeds and algorithms. A list left out means every built-in."""

    track: str
    variant: str = ""
    tasks: Annotated[list[Name], Field(min_length=1)]
    populations: list[Name] = []
    seeds: Annotated[int, Field(ge=1, le=MAX_CELLS, strict=True)] = 3
    options: dict[str, JsonValue] = {}
    algorithms: list[Algorithm] = []

    @field_validator("track")
    @classmethod
    def _known_track(cls, track: str) -> str:
        if track not in TRACKS:
            raise unknown_name("track", track, TRACKS)
        return track

    @field_validator("tasks")
    @classmethod
    def _expand_ranges(cls, tasks: list[str]) -> list[str]:
        return expand_tasks(tasks)

    @model_validator(mode="after")
    def _no_repeats(self) -> "Grid":
        for names in (self.tasks, self.populations, [algorithm.label for algorithm in self.algorithms]):
            for name, count in Counter(names).most_common(1):
                if count > 1:
                    raise ValueError(f"{name!r} is listed {count} times")
        return self

    @property
    def size(self) -> int:
        return len(self.tasks) * len(self.populations) * self.seeds * len(self.algorithms)

    def cell_seeds(self, seed: int) -> range:
        """Runs with different seeds share no cell."""
        return range(seed * self.seeds, (seed + 1) * self.seeds)

    def cohorts(self, seed: int) -> Iterator[tuple[str, str, int]]:
        """Each task, population and seed: one set of simulated people."""
        for task, population in itertools.product(self.tasks, self.populations):
            for cell_seed in self.cell_seeds(seed):
                yield task, population, cell_seed

    def cell(self, task: str, population: str, seed: int, algorithm: Algorithm) -> Cell:
        return Cell(self.track, task, population, algorithm.name, seed, algorithm.settings, self.options)


class Suite(Strict):
    format: int = FORMAT.version
    version: Annotated[int, Field(ge=1)] = 1
    # The suite's version when each track's cells or scores last changed. For a track left out, it is the present one.
    track_versions: dict[str, Annotated[int, Field(ge=1)]] = {}
    description: str = ""
    time_limit: Annotated[float, Field(gt=0, le=MAX_TIME_LIMIT)] = 600
    grid: Annotated[list[Grid], Field(min_length=1)]

    @property
    def content_hash(self) -> str:
        """A hash of all but the algorithms, which a run may replace."""
        return digest([grid.model_dump(exclude={"algorithms"}) for grid in self.grid])


def builtin_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def read_suite(name: str) -> Suite:
    """A built-in suite or a file, as it is written."""
    path = builtin_suites().get(name, Path(name))
    if not path.exists() and not path.suffix:
        raise InputError(f"{unknown_name('suite', name, builtin_suites())} Or give a TOML file.")
    return FORMAT.load(path, Suite)


def load_suite(name: str) -> Suite:
    """A suite with its populations filled in, and its files found from the suite's own folder."""
    suite = read_suite(name)
    if name not in builtin_suites():
        suite.grid = [_beside(grid, Path(name).parent) for grid in suite.grid]
    for grid in suite.grid:
        grid.populations = grid.populations or list(get_track(grid.track).family(grid.tasks[0]).populations)
    refuse_overlap(name, suite.grid)
    return suite


def refuse_overlap(source: str, grids: list[Grid]) -> None:
    holders: dict[tuple[str, ...], int] = {}
    for number, grid in enumerate(grids, start=1):
        for task, population in itertools.product(grid.tasks, grid.populations):
            if (first := holders.setdefault((grid.track, grid.variant, task, population), number)) != number:
                raise InputError(
                    f"{source}: grids {first} and {number} both hold {task} with {population}. "
                    "Merge them, or give each its own `variant` name."
                )


def show_setting(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def show_settings(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={show_setting(value)}" for name, value in sorted(settings.items()))


def expand_tasks(tasks: Iterable[str]) -> list[str]:
    return [name for task in tasks for name in _expand(task)]


def _expand(task: str) -> list[str]:
    """`generated-0..2` is generated-0, generated-1 and generated-2."""
    found = re.fullmatch(r"(.*-)(\d+)\.\.(\d+)", task)
    if not found:
        return [task]
    first, last = int(found[2]), int(found[3])
    if not 0 <= last - first < MAX_RANGE:
        raise InputError(f"{task!r} must count upwards, over at most {MAX_RANGE:,} tasks")
    return [f"{found[1]}{number}" for number in range(first, last + 1)]


def _beside(grid: Grid, folder: Path) -> Grid:
    def find(path: str) -> str:
        return str(folder / path) if is_file(folder / path) else path

    moved = Grid.model_validate(relocate(grid.model_dump(), find))
    for algorithm, written in zip(moved.algorithms, grid.algorithms, strict=True):
        algorithm.label = written.label
    return moved
