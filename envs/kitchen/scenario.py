"""A kitchen's description, and the file format that holds it."""

import graphlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from tipbench.core.errors import validated
from tipbench.core.frozen import shared_cache
from tipbench.core.seeding import digest
from tipbench.core.tables import fold
from tipbench.envs.kitchen.rules import HANDOVER_TICKS, MAX_SLOTS, MAX_SUBTASKS, MAX_WORKERS, RULES

MAX_ORDERS, MAX_TICKS_OF_WORK, MAX_TIME_LIMIT = 1000, 1000, 100_000


@dataclass(frozen=True)
class Scenario:
    """Workers and subtasks are numbered by their place in `workers` and `subtasks`."""

    name: str = field(compare=False)
    orders: int
    max_active_orders: int
    time_limit: int
    subtasks: tuple[str, ...]
    prerequisites: tuple[tuple[int, ...], ...]  # [subtask]
    workers: tuple[str, ...]
    times: tuple[tuple[int, ...], ...]  # [worker][subtask], in ticks of work
    typical: tuple[float, ...]  # [subtask]: the time that players are shown
    file: str = field(default="", compare=False, repr=False)  # the user's file that it was read from, if any

    @property
    def slots(self) -> int:
        """The most orders that are ever open."""
        return min(self.max_active_orders, self.orders)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.workers), len(self.subtasks)

    @property
    def action_shape(self) -> tuple[int, int, int]:
        """The actions after NEXT_TICK, as an array of workers × slots × subtasks."""
        return len(self.workers), self.slots, len(self.subtasks)

    @property
    def n_actions(self) -> int:
        return 1 + math.prod(self.action_shape)

    @property
    def n_assignments(self) -> int:
        """The assignments in a whole game."""
        return self.orders * len(self.subtasks)

    @property
    def fingerprint(self) -> str:
        """A hash of all but the name, for caches and provenance."""
        return digest(self.as_document(), self.workers, self.subtasks)

    @property
    def rules(self) -> np.ndarray:
        """A read-only array of one RULES record, for compiled code."""
        return _pack(self)

    def as_document(self) -> dict[str, Any]:
        """What a scenario file holds."""
        return {
            "orders": self.orders,
            "max_active_orders": self.max_active_orders,
            "time_limit": self.time_limit,
            "recipe": {
                subtask: [self.subtasks[need] for need in needs]
                for subtask, needs in zip(self.subtasks, self.prerequisites, strict=True)
            },
            "workers": {
                worker: dict(zip(self.subtasks, times, strict=True))
                for worker, times in zip(self.workers, self.times, strict=True)
            },
            "typical": dict(zip(self.subtasks, self.typical, strict=True)),
        }


def parse_scenario(document: Mapping[str, Any], name: str = "scenario", source: object = None) -> Scenario:
    """Check what a scenario file holds. Errors name `source`, or else `name`."""
    file = validated(_ScenarioFile, document, source or name)
    subtasks = tuple(file.recipe)
    times = tuple(tuple(skills[subtask] for subtask in subtasks) for skills in file.workers.values())
    means = np.mean(times, axis=0)
    return Scenario(
        name=name,
        orders=file.orders,
        max_active_orders=file.max_active_orders,
        time_limit=file.time_limit,
        subtasks=subtasks,
        prerequisites=tuple(tuple(sorted(map(subtasks.index, set(needs)))) for needs in file.recipe.values()),
        workers=tuple(file.workers),
        times=times,
        typical=tuple(float(file.typical.get(subtask, mean)) for subtask, mean in zip(subtasks, means, strict=True)),
    )


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class _ScenarioFile(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    orders: int = Field(ge=1, le=MAX_ORDERS)
    max_active_orders: int = Field(ge=1)
    time_limit: int = Field(ge=1, le=MAX_TIME_LIMIT)
    recipe: dict[Name, list[Name]] = Field(min_length=1, max_length=MAX_SUBTASKS)
    workers: dict[Name, dict[Name, Annotated[int, Field(ge=1, le=MAX_TICKS_OF_WORK)]]] = Field(
        min_length=1, max_length=MAX_WORKERS
    )
    typical: dict[Name, Annotated[float, Field(gt=0, le=MAX_TICKS_OF_WORK)]] = {}

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        if min(self.max_active_orders, self.orders) > MAX_SLOTS:
            raise ValueError(f"max_active_orders: the limit is {MAX_SLOTS}")
        for table, names in (("recipe", self.recipe), ("workers", self.workers)):
            folded = [fold(name) for name in names]
            for name in names:
                if ":" in name or not name.isprintable():
                    raise ValueError(f"{table}: the name {name!r} can't hold a colon or a control character")
                if folded.count(fold(name)) > 1:
                    raise ValueError(f"{table}: {name!r} differs from another name only in case or spacing")
        mentions = {
            **{f"recipe.{subtask}": needs for subtask, needs in self.recipe.items()},
            **{f"workers.{worker}": list(times) for worker, times in self.workers.items()},
            "typical": list(self.typical),
        }
        for place, subtasks in mentions.items():
            if unknown := [subtask for subtask in subtasks if subtask not in self.recipe]:
                raise ValueError(f"{place}: {unknown[0]!r} isn't in the recipe ({', '.join(self.recipe)})")
        for worker, times in self.workers.items():
            if missing := [subtask for subtask in self.recipe if subtask not in times]:
                raise ValueError(f"workers.{worker}: the time for {missing[0]!r} is missing")
        try:
            graphlib.TopologicalSorter(self.recipe).prepare()
        except graphlib.CycleError as error:
            raise ValueError(f"recipe: the prerequisites form a cycle, {' -> '.join(error.args[1])}") from error
        return self


@shared_cache(maxsize=256)
def _pack(scenario: Scenario) -> np.ndarray:
    workers, subtasks = scenario.shape
    rules = np.zeros(1, RULES)
    rules["workers"], rules["subtasks"], rules["slots"] = workers, subtasks, scenario.slots
    rules["orders"], rules["time_limit"] = scenario.orders, scenario.time_limit
    rules["longest_job"] = np.max(scenario.times) + HANDOVER_TICKS
    rules["needs"][0, :subtasks] = [sum(1 << need for need in needs) for needs in scenario.prerequisites]
    rules["times"][0, :workers, :subtasks] = scenario.times
    return rules
