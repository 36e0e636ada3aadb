"""The unit of work: one algorithm on one task, population and seed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tipbench.core.errors import Model, validated
from tipbench.core.report.blocks import Block, Table

WARNING_SEPARATOR = " | "  # in results.csv
SHOWN_ROWS = 12  # of a table of evidence
COLD, WARM = "cold", "warm"  # how an algorithm starts. Each division is ranked apart.


@dataclass(frozen=True)
class Cell:
    """All that a result depends on. Cells that differ only in the algorithm face the same people."""

    track: str
    task: str
    population: str
    algorithm: str  # a name, file.py:Name or module:Name
    seed: int
    settings: Mapping[str, Any] = field(default_factory=dict)  # the algorithm's
    options: Mapping[str, Any] = field(default_factory=dict)  # the track's, such as the number of players
    choices: Any = None  # an `Outcome`'s, to be scored in place of an algorithm

    def options_as(self, model: type[Model]) -> Model:
        """The options, checked against the track's model of them."""
        return validated(model, dict(self.options), f"The {self.track} track's options")


@dataclass(frozen=True)
class Evidence:
    """What a cell saw and did, for `inspect_cell`. It must pickle."""

    findings: Sequence[str] = ()  # sentences on why it scored as it did
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # short, with the rows that matter most first
    logs: dict[str, pd.DataFrame] = field(default_factory=dict)  # a row for each move or decision
    games: Any = None  # what the algorithm was given, as it was given

    @property
    def blocks(self) -> list[Block]:
        """The findings and the short tables, for a `Result`."""
        shown = {name: table.dropna(axis=1, how="all") for name, table in self.tables.items()}
        return [*self.findings, *(Table(table, caption=name, most_rows=SHOWN_ROWS) for name, table in shown.items())]


AI_ALONE = Evidence(["The AI played alone, so nobody was advised."])


@dataclass(frozen=True)
class Outcome:
    score: float
    oracle_score: float  # the best advice's, on the same people, or NaN if it wasn't looked for
    unaided_score: float = 0.0  # with no advice, on the same people
    details: Mapping[str, float | str] = field(default_factory=dict)  # more columns for results.csv
    curves: Mapping[str, np.ndarray] = field(default_factory=dict)  # each by round or by question
    warnings: Sequence[str] = ()  # for a reader of the standings, worded alike in every cell that they concern
    choices: Any = None  # as JSON, all that the score takes from the algorithm. None where the track itself plays.
    warm_start: bool = False  # the track gave the algorithm earlier data, or simulated people to train on
    # Only these two may differ on a rerun.
    seconds: float = 0.0  # the algorithm's own. A `Scorer` needn't give them.
    timings: Mapping[str, float] = field(default_factory=dict)  # more seconds, by name
    evidence: Callable[[], Evidence] = field(default=Evidence, compare=False)  # called only when a user asks for it

    @property
    def regret(self) -> float:
        return self.oracle_score - self.score
