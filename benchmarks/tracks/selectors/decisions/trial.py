"""A cohort from a decision log, on which selectors run online."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from tipbench.benchmarks.tracks.selectors.decisions.ceiling import fit_ceiling, others_prices
from tipbench.benchmarks.tracks.selectors.driving import Driver, SelectorTrial
from tipbench.core.errors import InputError, validated
from tipbench.core.files import file_hash
from tipbench.core.frozen import shared_cache
from tipbench.core.seeding import derive_seed, digest, rng_for
from tipbench.core.threads import one_thread
from tipbench.core.timing import Stopwatch
from tipbench.envs.decisions.log import log_hash, without_row_order
from tipbench.envs.decisions.reading import read_log
from tipbench.envs.decisions.task import (
    ARMS,
    CONFIGURATIONS,
    DecisionTask,
    default_split,
    held_out,
    make_task,
    split_name,
)
from tipbench.envs.public_studies import log_path, public_studies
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
    split: Literal["development", "test", "all"] | None = None


class TaskOnLog:
    """A kind of task on one log, at break-even prices."""

    def __init__(self, log: pd.DataFrame, kind: str, source: str = "The log") -> None:
        self.kind, self.name, self.task = kind, source, make_task(log, kind, source)
        self.notes = list(log.attrs.get("notes", ()))
        # People's ids decide their half. A public study's are always 1, 2, 3 and so on.
        is_public = source.lower() in public_studies()
        self.hash = (
            log_hash(log) if is_public else digest(log_hash(without_row_order(log)), held_out(self.task.log).tolist())
        )
        self.half("all")

    def half(self, split: str) -> DecisionTask:
        return _half(self, split)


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


@dataclass(frozen=True)
class ReplayTrial(SelectorTrial):
    """People arrive at even intervals and take one trial a tick. A reward comes before the next few people choose.

    Were they in step, and their items in a fixed order, the last few rewards would give away the next answer.
    """

    source: TaskOnLog
    population: AdviceTakers | None = field(hash=False)  # None for the log's own people
    seed: int
    players: int | None = None  # everyone, if the log has fewer
    prices: tuple[float, ...] | None = None
    split: str = "all"
    skipped: int = 0  # people before the cohort, in the seed's order

    configurations = CONFIGURATIONS

    @property
    def real(self) -> DecisionTask:
        """This split's trials, with the log's own answers and prices."""
        return self.source.half(self.split)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.real.features

    @property
    def n_players(self) -> int:
        return min(self.players or DEFAULT_PLAYERS[self.source.kind], self.real.n_people - self.skipped)

    @property
    def n_features(self) -> int:
        return len(self.feature_names)

    @property
    def has_others(self) -> bool:
        """Whether there are people for `fit_log`."""
        return self.split == "test" or self.n_players < self.real.n_people

    @cached_property
    def task(self) -> DecisionTask:
        return self._unpriced(self.split).priced(self.prices)

    @cached_property
    def seats(self) -> np.ndarray:
        """For each of the task's trials, its person's number in the cohort. Others' are out of range."""
        order = rng_for("replay cohort", self.seed).permutation(self.real.n_people)
        return order[self.real.people] - self.skipped

    @cached_property
    def rows(self) -> np.ndarray:
        """The cohort's trials, in the order of play."""
        rows = np.flatnonzero((self.seats >= 0) & (self.seats < self.n_players))
        return rows[np.lexsort((rng_for("order in a tick", self.seed).random(len(rows)), self._ticks(rows)))]

    def _ticks(self, rows: np.ndarray) -> np.ndarray:
        turns = self.real.turns
        spread = (2 * np.median(turns) + 1) * max(self.n_players / AT_WORK, LEAST_SPREAD)
        return self.seats[rows] * spread // self.n_players + turns[rows]

    def selector_seed(self) -> int:
        return derive_seed("selector", self.source.kind, self.skipped, self.seed)

    def others_log(self) -> ReplayLog | None:
        """For test people, every development person. Otherwise, people of the split who aren't in the cohort."""
        if self.split == "test":
            return replace(self, split="development", players=MAX_PLAYERS).run_random()
        return replace(self, skipped=self.n_players).run_random() if self.has_others else None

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

    def accuracy(self, arms: np.ndarray | int) -> float:
        return float(self.task.outcomes[self.rows, arms].mean())

    def ceiling_arms(self, prices: np.ndarray | None = None) -> np.ndarray:
        """At these prices, or at the task's. Break-even prices are those of the people that it was fitted on."""
        if self.split == "test":
            development = self._unpriced("development")
            expected, break_even = _ceiling(development, self._unpriced("test")), development.prices
        else:
            expected, break_even = _ceiling(self._unpriced(self.split)), _others_prices(self.real)
        if prices is None:
            prices = break_even if self.prices is None else self.task.prices
        return (expected - prices).argmax(axis=1)[self.rows]

    def _unpriced(self, split: str) -> DecisionTask:
        if self.population is None:
            return self.source.half(split)
        return _simulated(self.source.half(split), self.population.model_dump_json(), self.seed)


def make_replay_trial(
    task: str, population: str | Path | AdviceTakers = REPLAY, seed: int = 0, /, **options: Any
) -> ReplayTrial:
    """`options` are players, prices and split."""
    chosen = validated(ReplayOptions, options, f"The options of {task}")
    source = open_task(task)
    prices = None if chosen.prices is None else tuple(source.task.priced(chosen.prices).prices[1:].tolist())
    split = chosen.split or default_split(source.name)
    for needed in ("development", "test") if split == "test" else (split,):
        source.half(needed)  # refuses one that is too small
    return ReplayTrial(source, load_advice_takers(population), seed, chosen.players, prices, split)


def open_task(task: str) -> TaskOnLog:
    kind, log = split_name(task)
    path = log_path(log)
    return _open(kind, path, log, file_hash(path) if path.is_file() else "")


@shared_cache(maxsize=12)
def _open(kind: str, path: Path, name: str, version: str) -> TaskOnLog:
    return TaskOnLog(read_log(path), kind, name)


@shared_cache(maxsize=32)
def _half(source: TaskOnLog, split: str) -> DecisionTask:
    if (task := source.task.half(split, source.name)).n_people < 2:
        among = "" if split == "all" else f" among its {split} people"
        raise InputError(f"{source.name} has only one person's {source.kind}{among}, and replay needs two.")
    return task


@shared_cache(maxsize=4)
def _simulated(task: DecisionTask, people: str, seed: int) -> DecisionTask:
    return task.answered_as(AdviceTakers.model_validate_json(people).meet(task.log, rng_for("advice takers", seed)))


_ceiling, _others_prices = map(shared_cache(maxsize=12), (fit_ceiling, others_prices))
