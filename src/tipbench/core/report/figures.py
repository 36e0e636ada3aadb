"""The style of every plot."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tipbench.core.report.phone import WIDEST, legend_columns

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas as pd

# Paul Tol's muted scheme, which colour-blind readers can tell apart.
COLORS = ("#332288", "#CC6677", "#117733", "#DDCC77", "#88CCEE", "#882255", "#44AA99", "#999933", "#AA4499")
Colors = Mapping[str, str]


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (WIDEST, 3.2), **grid: Any
) -> tuple[Any, Any]:
    """A figure and its axes in the pages' style, as from `pyplot.subplots`, but touching no global state.

    One that is wider than the default is drawn a second time, for phones.
    """
    import matplotlib.figure

    figure = matplotlib.figure.Figure(figsize=size, layout="constrained")
    axes = figure.subplots(rows, columns, **grid)
    for panel in figure.axes:
        panel.set_prop_cycle(color=COLORS)
        panel.spines[["top", "right"]].set_visible(False)
        panel.spines[["left", "bottom"]].set_color("#98a2b3")
        panel.tick_params(color="#98a2b3", labelsize=9)
        panel.grid(color="#eaecf0")
        panel.set_axisbelow(True)
    return figure, axes


def panel_grid(count: int, **shared: bool) -> tuple["matplotlib.figure.Figure", list[Any]]:
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure, axes = new_figure(rows, columns, (9 if columns > 1 else WIDEST, 0.6 + 2.8 * rows), squeeze=False, **shared)
    for spare in axes.flat[count:]:
        spare.remove()
    return figure, list(axes.flat[:count])


def label_panel(panel: Any, title: str, x: str, y: str, is_share: bool = False) -> None:
    """For a panel whose x axis counts something, such as rounds."""
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    panel.set_title(literal(title), loc="left", fontsize="medium")
    panel.set(xlabel=x, ylabel=y)
    panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    if is_share:
        panel.yaxis.set_major_formatter(PercentFormatter(1))


def colors_of(names: Sequence[str]) -> Colors:
    return {name: COLORS[index % len(COLORS)] for index, name in enumerate(names)}


def add_legend(figure: "matplotlib.figure.Figure", colors: Colors) -> None:
    handles = [figure.axes[0].plot([], [], color=color, linewidth=3)[0] for color in colors.values()]
    labels, columns = list(map(literal, colors)), legend_columns(colors, figure.get_figwidth())
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, frameon=False, fontsize=9)


def interval_plot(table: "pd.DataFrame", labels: dict[str, str]) -> "matplotlib.figure.Figure":
    """A panel for each of the `table`'s columns in `labels`, with NAME_low and NAME_high. The index names the rows."""
    size = (min(3 + 3 * len(labels), 9.5), 0.9 + 0.3 * len(table))
    figure, panels = new_figure(1, len(labels), size, sharey=True, squeeze=False)
    places = np.arange(len(table))
    for axes, (name, label) in zip(panels[0], labels.items(), strict=True):
        axes.hlines(places, table[f"{name}_low"], table[f"{name}_high"], color=COLORS[0], linewidth=2)
        axes.plot(table[name], places, "o", color=COLORS[0], markersize=4)
        axes.set_xlabel(label)
    panels[0, 0].set_yticks(places, [literal(name) for name in table.index])
    panels[0, 0].set_ylim(len(table) - 0.5, -0.5)
    return figure


def literal(text: object) -> str:
    """A user's text for a figure, where dollar signs would start a formula."""
    return str(text).replace("$", r"\$")
