"""A table's cells as a track gets them for its part of a report, and plots of their curves."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from tipbench.benchmarks.cells import Cell
from tipbench.core.report.blocks import Figure
from tipbench.core.report.figures import colors_of, literal, new_figure


class Scores(NamedTuple):
    rows: pd.DataFrame  # one table's cells that succeeded
    curves: pd.DataFrame  # that table's rows of curves.csv
    tasks: list[str]  # the few to show
    algorithms: list[str]  # the leaders, best first
    cell: Callable[[str, str, int], Cell]  # a cell of this task, population and seed

    def leaders(self, curve: str) -> pd.DataFrame:
        """A line for each leader."""
        return _lines(self.curves[self.curves["curve"] == curve], "algorithm", {name: name for name in self.algorithms})

    def lines(self, labels: Mapping[str, str], algorithm: str | None = None) -> pd.DataFrame:
        """A line for each of these curves: one algorithm's, or those that are the same for all."""
        own = self.curves[self.curves["algorithm"] == algorithm] if algorithm else self.curves
        return _lines(own, "curve", labels).assign(is_reference=algorithm is None)


def _lines(curves: pd.DataFrame, column: str, labels: Mapping[str, str]) -> pd.DataFrame:
    named = curves.assign(line=pd.Categorical(curves[column].map(labels), list(labels.values())))
    means = named.groupby(["task", "line", "step"], observed=True)["value"].mean().reset_index()
    return means.astype({"line": str}).assign(is_reference=False)


def curves_figure(panels: Mapping[str, pd.DataFrame], tasks: Sequence[str], step: str, caption: str) -> Figure:
    """A row of plots for each of `panels`, which holds lines by their y axis's label, and a column for each task."""
    data = pd.concat([lines.assign(panel=label) for label, lines in panels.items()], ignore_index=True)
    data = data[data["task"].isin(tasks)].reset_index(drop=True)
    return Figure(data, partial(_draw, panels=list(panels), tasks=tasks, step=step), caption)


def _draw(data: pd.DataFrame, panels: Sequence[str], tasks: Sequence[str], step: str) -> Any:
    size = (2.5 + max(5, 3.75 * len(tasks)), 0.7 + 2.6 * len(panels))
    figure, grid = new_figure(len(panels), len(tasks), size, sharex="col", squeeze=False)
    for panel, row in zip(panels, grid, strict=True):
        own, handles = data[data["panel"] == panel], {}
        styles = {name: {"color": color} for name, color in colors_of(own["line"].unique().tolist()).items()}
        for name, dashes in zip(own["line"][own["is_reference"]].unique(), ("--", ":"), strict=False):
            styles[name] = {"color": "#101828", "linestyle": dashes}
        for (task, name), line in own.groupby(["task", "line"], sort=False):
            (handles[literal(name)],) = row[tasks.index(task)].plot(line["step"], line["value"], **styles[name])
        row[0].set_ylabel(literal(panel))
        row[-1].legend(handles.values(), handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    for task, top, bottom in zip(tasks, grid[0], grid[-1], strict=True):
        top.set_title(literal(task), fontsize="medium")
        bottom.set_xlabel(step)
        bottom.xaxis.get_major_locator().set_params(integer=True)
    return figure
