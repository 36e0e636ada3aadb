"""A cohort from a decision log, on which selectors run online."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tipbench.benchmarks.tracks.selectors.decisions.ceiling import fit_ceiling, others_prices
from tipbench.benchmarks.tracks.selectors.driving import Driver, SelectorTrial
from tipbench.core.errors import InputError, invalid
from tipbench.core.files import file_hash
from tipbench.core.frozen import shared_cache
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.core.threads import one_thread
from tipbench.core.timing import Stopwatch
from tipbench.envs.decisions.log import log_hash
from tipbench.envs.decisions.reading import read_log
from tipbench.envs.decisions.task import ARMS, CONFIGURATIONS, DecisionTask, make_task, split_name
from tipbench.envs.public_studies import log_path
from tipbench.synthetic_humans.decisions.people import AdviceTakers
from tipbench.synthetic_humans.decisions.populations import REPLAY, load_advice_takers

MAX_PLAYERS = 100_000
DEFAULT_PLAYERS = {"decisions": 100, "disputes": MAX_PLAYERS}
SERVED_AT_ONCE = 20  # people, as in a Quizbowl cohort
AT_WORK = 16  # the most people, on average, between their first trial and their last
LEAST_SPREAD = 8  # of arrivals, in times that one person stays


class ReplayOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    players: Annotated[int, Field(ge=1, le=MAX_PLAYERS, strict=True)] | None = None
    prices: Any = None


class TaskOnLog:
    """A kind of task on one log, at break-even prices."""

    def __init__(self, log: pd.DataFrame, kind: str, source: str = "The log") -> None:
        self.kind, self.task = kind, make_task(log, kind, source)
        self.hash = log_hash(log)
        if self.task.n_people < 2:
            raise InputError(f"{source} has only one person's {kind}, and the ceiling is fitted on other people.")


class ReplayLog(NamedTuple):
    """A row a decision, in order."""

    players: np.ndarray
    turns: np.ndarray
    contexts: np.ndarray
    arms: np.ndarray
    rewards: np.ndarray
    propensities: np.ndarray
    gains: np.ndarray  # over the person's own answer

    @property
    def score(self) -> float:
        return float(self.gains.mean())


@dataclass(frozen=True, eq=False)
class ReplayTrial(SelectorTrial):
    """People arrive at even intervals and take one trial a tick. A reward comes before the next few people choose.

    Were they in step, and their items in a fixed order, the last few rewards would give away the next answer.
    """

    source: TaskOnLog
    population: AdviceTakers | None  # None for the log's own people
    seed: int
    players: int | None = None  # everyone, if the log has fewer
    prices: Any = None
    skipped: int = 0  # people before the cohort, in the seed's order

    configurations = CONFIGURATIONS

    @property
    def n_players(self) -> int:
        return min(self.players or DEFAULT_PLAYERS[self.source.kind], self.source.task.n_people - self.skipped)

    @property
    def n_features(self) -> int:
        return len(self.source.task.features)

    @property
    def leaves_people_out(self) -> bool:
        return self.n_players < self.source.task.n_people

    @cached_property
    def task(self) -> DecisionTask:
        return self._unpriced().priced(self.prices)

    @cached_property
    def seats(self) -> np.ndarray:
        """For each of the task's trials, its person's number in the cohort. Others' are out of range."""
        order = rng_for("replay cohort", self.seed).permutation(self.source.task.n_people)
        return order[self.source.task.people] - self.skipped

    @cached_property
    def rows(self) -> np.ndarray:
        """The cohort's trials, in the order of play."""
        rows = np.flatnonzero((self.seats >= 0) & (self.seats < self.n_players))
        return rows[np.lexsort((rng_for("order in a tick", self.seed).random(len(rows)), self._ticks(rows)))]

    def _ticks(self, rows: np.ndarray) -> np.ndarray:
        turns = self.source.task.turns
        spread = (2 * np.median(turns) + 1) * max(self.n_players / AT_WORK, LEAST_SPREAD)
        return self.seats[rows] * spread // self.n_players + turns[rows]

    def selector_seed(self) -> int:
        return derive_seed("selector", self.source.kind, self.skipped, self.seed)

    def others_log(self) -> ReplayLog | None:
        return replace(self, skipped=self.n_players).run_random() if self.leaves_people_out else None

    @one_thread
    def run(self, selector: Any, *, propensities: bool = False, stopwatch: Stopwatch | None = None) -> ReplayLog:
        """The same people and outcomes at every call."""
        task, rows, driver = self.task, self.rows, Driver(selector, len(ARMS), propensities, stopwatch)
        players, contexts, rewards = self.seats[rows], task.contexts[rows], task.rewards[rows]
        arms, chances, places = np.empty(len(rows), dtype=np.int64), np.empty(len(rows)), np.arange(len(rows))
        ticks = self._ticks(rows)
        place_in_tick = places - np.searchsorted(ticks, ticks)
        for now in np.split(places, np.flatnonzero(place_in_tick % SERVED_AT_ONCE == 0)[1:]):
            arms[now], chances[now] = driver.choose(players[now], contexts[now])
            driver.teach(players[now], contexts[now], arms[now], rewards[now, arms[now]])
        return self.log_of(arms, chances)

    def log_of(self, arms: np.ndarray | int, chances: np.ndarray | float = 1.0) -> ReplayLog:
        """Of a selector that chose these arms for `rows`."""
        task, rows = self.task, self.rows
        arms, chances = np.full(len(rows), arms), np.full(len(rows), chances)
        seen = self.seats[rows], task.turns[rows], task.contexts[rows]
        return ReplayLog(*seen, arms, task.rewards[rows, arms], chances, self.gains(arms))

    def run_random(self) -> ReplayLog:
        return self.run(self.selector("random"), propensities=True)

    def gains(self, arms: np.ndarray | int) -> np.ndarray:
        """What these arms gain on each of `rows`."""
        return self.task.gains[self.rows, arms]

    def ceiling_arms(self) -> np.ndarray:
        prices = _others_prices(self.source.task)[self.rows] if self.prices is None else self.task.prices
        return (_ceiling(self._unpriced())[self.rows] - prices).argmax(axis=1)

    def _unpriced(self) -> DecisionTask:
        if self.population is None:
            return self.source.task
        return _simulated(self.source, self.population.model_dump_json(), self.seed)


def make_replay_trial(
    task: str, population: str | Path | AdviceTakers = REPLAY, seed: int = 0, /, **options: Any
) -> ReplayTrial:
    """`options` are players and prices."""
    try:
        chosen = ReplayOptions(**options)
    except ValidationError as error:
        raise invalid(f"The options of {task}", error) from error
    source = open_task(task)
    source.task.priced(chosen.prices)  # refuses bad ones
    return ReplayTrial(source, load_advice_takers(population), seed, chosen.players, chosen.prices)


def open_task(task: str) -> TaskOnLog:
    kind, log = split_name(task)
    path = log_path(log)
    return _open(kind, path, log, file_hash(path) if path.is_file() else "")


@shared_cache(maxsize=4)
def _open(kind: str, path: Path, name: str, version: str) -> TaskOnLog:
    return TaskOnLog(read_log(path), kind, name)


@shared_cache(maxsize=4)
def _simulated(source: TaskOnLog, people: str, seed: int) -> DecisionTask:
    rng = rng_for("advice takers", seed)
    return source.task.answered_as(AdviceTakers.model_validate_json(people).meet(source.task.log, rng))


_ceiling, _others_prices = map(shared_cache(maxsize=8), (fit_ceiling, others_prices))
