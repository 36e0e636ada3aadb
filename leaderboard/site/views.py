"""A track's standings as the pages show them: over all populations, and in each."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from tipbench.benchmarks.results.plots import leaders_range
from tipbench.benchmarks.results.statistics import standings
from tipbench.benchmarks.results.summary import Summary
from tipbench.benchmarks.tracks.contract import TaskFamily
from tipbench.core.report.blocks import number, percent

EVERYONE, REFERENCE = "all populations", "reference"
MARGIN = 7  # percent of a plot's width, at each side


class Figure(NamedTuple):
    """A cell of a table."""

    value: float  # to sort by
    text: str
    under: str = ""


class Line(NamedTuple):
    group: str  # its division, or REFERENCE
    rank: Figure
    figures: list[Figure]
    interval: list[float]  # the score's low end, estimate and high end, in percent of the plot's width
    arrow: str  # in place of the interval, for a score that is off the scale


class View(NamedTuple):
    population: str
    columns: list[tuple[str, bool]]  # each figure's heading, and whether higher is better
    lines: dict[str, Line]  # by entry, best first
    marks: list[float]  # where no advice and the oracle are
    ticks: list[tuple[float, str]]

    @property
    def groups(self) -> dict[str, dict[str, Line]]:
        groups: dict[str, dict[str, Line]] = {}
        for name, line in self.lines.items():
            groups.setdefault(line.group, {})[name] = line
        return groups


def views_of(summary: Summary) -> list[View]:
    tables = {EVERYONE: (summary.rows, summary.standings)}
    populations = summary.rows.groupby("population", sort=False)
    if len(populations) > 1:
        tables |= {name: (rows, standings(rows)) for name, rows in populations}
    return [_view(summary.family, name, *parts) for name, parts in tables.items()]


def _view(family: TaskFamily, population: str, rows: pd.DataFrame, table: pd.DataFrame) -> View:
    marks = rows[["unaided_score", "oracle_score"]].mean().to_numpy()
    intervals = table[["score_low", "score", "score_high"]].to_numpy(float)
    locator = MaxNLocator(4, steps=[1, 2, 5, 10], min_n_ticks=3)
    lowest, highest = leaders_range(table, list(marks))
    lowest, highest = min(lowest, *marks), max(highest, *marks)

    def place(values: np.ndarray) -> list[Any]:
        return np.interp(values, (lowest, highest), (MARGIN, 100 - MARGIN)).round(2).tolist()

    has_worst = rows["population"].nunique() > 1
    lines, measures = {}, {name: label for name, label in family.measures.items() if name in table}
    for (name, row), interval in zip(table.to_dict("index").items(), place(intervals), strict=True):
        rank = Figure(np.nan, "ref.") if pd.isna(row["rank"]) else Figure(row["rank"], str(row["rank"]))
        digits = {"score": family.digits, "regret": family.digits, "normalised": 2, "iqm": 2}
        figures = [_figure(row, column, count) for column, count in digits.items()]
        figures[1:1] = [Figure(row[column], percent(row[column])) for column in measures]
        if has_worst:
            figures.append(Figure(row["worst_normalised"], number(row["worst_normalised"]), row["worst_population"]))
        figures.append(Figure(row["seconds"], f"{row['seconds']:,.1f}"))
        arrow = "←" if row["score"] < lowest else "→" if row["score"] > highest else ""
        lines[str(name)] = Line(REFERENCE if pd.isna(row["rank"]) else row["division"], rank, figures, interval, arrow)
    ticks = np.array([tick for tick in locator.tick_values(lowest, highest) if lowest <= tick <= highest])
    columns = [(family.score, True), *((label, True) for label in measures.values())]
    columns += [("regret", False), ("normalised", True), ("IQM", True)]
    columns += [*[("worst population", True)] * has_worst, ("seconds", False)]
    labels = [f"{round(tick, 6) + 0.0:g}" for tick in ticks]
    return View(population, columns, lines, place(marks), list(zip(place(ticks), labels, strict=True)))


def _figure(row: dict[str, float], name: str, digits: int) -> Figure:
    value, low, high = (row[f"{name}{end}"] for end in ("", "_low", "_high"))
    return Figure(value, number(value, digits), f"{number(low, digits)} to {number(high, digits)}" * pd.notna(low))
