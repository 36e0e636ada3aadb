"""What a track supplies, and the work on a cell that is the same for all. Other code knows a track only by this."""

import functools
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import pandas as pd

from tipbench.benchmarks import people_errors
from tipbench.benchmarks.cells import Cell, Outcome
from tipbench.benchmarks.tracks.curves import Scores
from tipbench.benchmarks.tracks.plugin_kinds import PluginKind
from tipbench.core.errors import InputError
from tipbench.core.plugins import Registry
from tipbench.core.report.blocks import Block
from tipbench.core.timing import Stopwatch

Choice = TypeVar("Choice")
Shared = TypeVar("Shared")


class Scorer(ABC, Generic[Choice]):
    """One cell's task, people and options: what an algorithm sees there, and how its choice is scored.

    Making one is quick, and raises InputError for a bad task, population or option. All that is random comes from the
    cell's seed.
    """

    # The choices of the algorithms that the track plays itself, since they need the simulator or the answers.
    controls: ClassVar[Mapping[str, Callable[[Any], Any]]] = {}

    def __init__(self, cell: Cell) -> None:
        self.cell = cell

    @staticmethod
    @abstractmethod
    def data_hash(task: str) -> str:
        """Of all that lies behind a task."""

    @abstractmethod
    def make(self, name: str, settings: Mapping[str, Any]) -> Any:
        """The algorithm, before it has seen anything. Quick, and raises InputError for a bad name or setting."""

    @abstractmethod
    def choose(self, algorithm: Any, stopwatch: Stopwatch) -> Choice:
        """Show the algorithm what it may see, and call it `with stopwatch`."""

    def recorded(self, choices: Any) -> Choice:
        """The choice that an `Outcome` gave as its `choices`."""
        return choices

    @abstractmethod
    def score(self, choice: Choice) -> Outcome: ...

    def shared(self, build: Callable[[], Shared], populations: Registry, *key: Hashable) -> Shared:
        """`build()`, once in a process for this task, population and `key`, or again if the population is edited."""
        cell = self.cell
        settings = json.dumps(cell.options.get("population_settings", {}), sort_keys=True)
        slot = _slot(
            build.__qualname__, cell.task, cell.population, populations.version(cell.population), settings, key
        )
        if not slot:
            slot.append(build())
        return slot[0]


@functools.lru_cache(maxsize=512)
def _slot(*key: Hashable) -> list[Any]:
    return []


@dataclass(frozen=True)
class TaskFamily:
    """Tasks whose scores are in one unit. Only cells of one family share a table."""

    title: str
    description: str  # what an algorithm does, and what its score and regret mean
    caveat: str  # what the scores assume, shown wherever they are
    scorer: type[Scorer]
    populations: Sequence[str]  # for a grid that names none
    score: str  # the unit, as a heading
    digits: int = 3
    score_range: tuple[float, float] = (-1e9, 1e9)  # outside it, an entry's score is impossible
    least_headroom: float = 0.005  # where the oracle gains less, advice can't help, and scores aren't normalised
    illustrate: Callable[[Scores], Iterable[Block]] = lambda scores: ()  # its own part of a run's report
    left_out: Sequence[str] = ()  # built-in algorithms that a grid which names none doesn't run
    remark: Callable[[pd.DataFrame], str] = lambda rows: ""  # about the cells that succeeded, shown with the caveat
    disclosure: Callable[[pd.DataFrame], str] = lambda rows: ""  # what a built-in had seen of these tasks beforehand
    advice: Callable[[pd.Series], str] | None = None  # what a row's algorithm advised, in words
    glossary: Mapping[str, str] = field(default_factory=dict)  # its unit, tasks and populations, for a newcomer
    unaided: str = "no advice"  # what `unaided_score` is the score of
    # Whether a task is one draw from an endless supply. An interval then speaks of the supply, and not of those drawn.
    is_drawn: Callable[[str], bool] = lambda task: task.startswith("generated-")
    usual_split: Callable[[str], str] | None = None  # where people are held out: a task's default `split`
    # Details that every table shows, with their headings: each algorithm's shares, and accuracies that are the same
    # for all. With these, each task's own score is shown too.
    measures: Mapping[str, str] = field(default_factory=dict)
    yardsticks: Mapping[str, str] = field(default_factory=dict)
    remarked: Sequence[str] = ()  # the other details that `remark` reads

    @property
    def kept(self) -> tuple[str, ...]:
        """The details that tables use, where a cell gives them. An entry keeps them, and `verify` checks them."""
        return (*self.measures, *self.yardsticks, *self.remarked, *people_errors.COLUMNS.values())


class Demand(NamedTuple):
    """The most games that a cell asks of its people, by what shares them."""

    setting: int  # all cells of this task and population
    cohort: int  # those of this seed too
    cell: int  # its own
    report: int = 0  # to illustrate the task


class FreshTasks(NamedTuple):
    """An endless supply of tasks, to show that an entry hasn't memorised the public ones."""

    check: str  # its name in a verdict
    task: Callable[[int], str]
    tried: int = 24  # by default


class UnpublishedData(NamedTuple):
    """Where tasks rest on public data: how to try an entry on a maintainer's own."""

    check: str
    risk: str  # of verifying without it
    refuse_public: Callable[[Path], None]
    task_on: Callable[[str, Path], str | None]  # a public task on that data, or None to leave it out
    rivals: Sequence[str]  # algorithms that can't have memorised anything


@dataclass(frozen=True)
class Audit:
    """How `leaderboard verify` tests an entry, beyond running its cells again."""

    # Gives a closure that uses the cell's algorithm on ready-made inputs. It runs in a process that watches for
    # imports of the simulated people, so it may refer only to `agents`, `envs` and plain data.
    probe: Callable[[Cell], Callable[[], object]] = lambda cell: lambda: None
    fresh_seeds: int = 3  # a task
    fresh_tasks: FreshTasks | None = None
    unpublished: UnpublishedData | None = None
    # Where a cold start learns only from rewards: an algorithm that hides them from its setting `algorithm`.
    without_rewards: str = ""


class Controls(NamedTuple):
    """The algorithms that a rank means little without."""

    constant: str  # the best advice that is the same for every cohort
    blind: str  # ignores its data
    ai_alone: str


@dataclass(frozen=True)
class Track:
    """A track's folder holds one of these, as `TRACK`."""

    algorithm: PluginKind  # what it scores
    family: Callable[[str], TaskFamily]  # from a task's name alone, since its files may be gone
    controls: Controls
    references: Mapping[str, str]  # algorithms that are shown with no rank, and why
    catalogue: Callable[[], Mapping[str, Mapping[str, str]]]  # for `tipbench list`: each heading's names, described
    audit: Audit = Audit()
    demand: Callable[[Cell], Demand] | None = None  # where people play games. Quick, and asks for none.
    other_plugins: Sequence[PluginKind] = ()

    def data_hash(self, task: str) -> str:
        return self.family(task).scorer.data_hash(task)

    def check_cell(self, cell: Cell) -> None:
        """Quickly raises InputError for a bad task, population, algorithm, setting or option."""
        scorer = self.family(cell.task).scorer(cell)
        if cell.algorithm not in scorer.controls:
            scorer.make(cell.algorithm, cell.settings)
        elif cell.settings:
            raise InputError(f"{cell.algorithm!r} takes no settings.")

    def run_cell(self, cell: Cell) -> Outcome:
        """A pure function of the cell, but for its seconds."""
        scorer, stopwatch = self.family(cell.task).scorer(cell), Stopwatch()
        if cell.choices is not None:
            choice = scorer.recorded(cell.choices)
        elif control := scorer.controls.get(cell.algorithm):
            choice = control(scorer)
        else:
            with stopwatch:
                algorithm = scorer.make(cell.algorithm, cell.settings)
            choice = scorer.choose(algorithm, stopwatch)
        return replace(scorer.score(choice), seconds=stopwatch.seconds)
