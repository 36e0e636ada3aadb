"""What a track provides. The runner, statistics, reports, checker and leaderboard know a track only through this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from tipbench.benchmarks.cells import Cell, Outcome
from tipbench.benchmarks.tracks.plugin_kinds import PluginKind


class Exhibit(NamedTuple):
    """What a track may draw on for its part of a run's report."""

    rows: pd.DataFrame  # one table's cells that succeeded
    curves: pd.DataFrame  # that table's rows of curves.csv
    tasks: list[str]  # the few to show
    algorithms: list[str]  # the leaders, best first
    cell: Callable[[str, str, int], Cell]  # a cell of this task, population and seed


@dataclass(frozen=True)
class TaskFamily:
    """Tasks whose scores are in one unit. Only cells of one family share a table."""

    title: str
    description: str  # what an algorithm does, and what its score and regret mean
    caveat: str  # what the scores assume, shown wherever they are
    score: str  # the unit, as a heading
    digits: int
    score_range: tuple[float, float]  # outside it, an entry's score is impossible
    least_headroom: float  # where the oracle gains less, advice can't help, and scores aren't normalised
    populations: Sequence[str]  # for a grid that names none
    illustrate: Callable[[Exhibit], Iterable[Markup]] = lambda exhibit: ()
    left_out: Sequence[str] = ()  # built-in algorithms that a grid which names none doesn't run
    remark: Callable[[pd.DataFrame], str] = lambda rows: ""  # about the cells that succeeded, shown with the caveat
    advice: Callable[[pd.Series], str] | None = None  # what a row's algorithm advised, in words
    glossary: Mapping[str, str] = field(default_factory=dict)  # its unit, tasks and populations, for a newcomer
    unaided: str = "no advice"  # what `unaided_score` is the score of
    # Whether a task is one draw from an endless supply. An interval then speaks of the supply, and not of those drawn.
    is_drawn: Callable[[str], bool] = lambda task: task.startswith("generated-")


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
    probe: Callable[[Cell], Callable[[], object]]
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
    # Raises InputError for a bad task, population, algorithm, setting or option. Quick, and ignores the seed.
    check_cell: Callable[[Cell], None]
    # A pure function of the cell, with `evidence` for `inspect_cell`. Given `choices`, it scores those instead.
    run_cell: Callable[[Cell], Outcome]
    data_hash: Callable[[str], str]  # of all that lies behind a task
    family: Callable[[str], TaskFamily]  # from a task's name alone, since its files may be gone
    catalogue: Callable[[], Mapping[str, Mapping[str, str]]]  # for `tipbench list`: each heading's names, described
    audit: Audit
    controls: Controls
    demand: Callable[[Cell], Demand] | None = None  # where people play games. Quick, and asks for none.
    other_plugins: Sequence[PluginKind] = ()
    references: Mapping[str, str] = field(default_factory=dict)  # algorithms that are shown with no rank, and why
