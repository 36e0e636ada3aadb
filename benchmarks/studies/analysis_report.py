"""An analysis as a result, and the figures that games share. Each draws a table from `comparison.means_by`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.comparison import NEW_ITEMS, Analysis
from tipbench.benchmarks.studies.games import study_name
from tipbench.core.report.blocks import Block, Column, Figure, Section, Table, p_value
from tipbench.core.report.figures import Colors, add_legend, colors_of, label_panel, literal, new_figure, panel_grid
from tipbench.core.result import Result

if TYPE_CHECKING:
    import matplotlib.figure

METHOD = "Means are compared by Welch's t-test, and shares by Fisher's exact test, with Bonferroni's correction."
MOST_BARS = 12


def analysis_result(
    analysis: Analysis, sections: Iterable[Section] = (), summary: Sequence[Block] = (), method: str = METHOD
) -> Result:
    """`summary` stands in for the usual table of arms. The game's own `sections` come after the effects."""
    effects = [Section("Effects", [effects_block(analysis), method])] if len(analysis.tables["effects"]) else []
    return Result(
        f"Analysis of {study_name(analysis.game)}",
        [*(summary or [arms_block(analysis)]), *effects, *sections],
        tables=analysis.tables,
        long_tables=["players"],
        values={"game": analysis.game, "control": analysis.control},
        objects={"measures": analysis.measures},
        notes=analysis.notes,
    )


def arms_block(analysis: Analysis, caption: str = "Arms") -> Table:
    arms, (primary, *others, _) = analysis.tables["arms"], analysis.measures
    columns = [
        *map(Column, arms.filter(["arm", "players", "completed", "playing", "dropped_out", "analysed"])),
        Column("mean", f"{primary.label} (95% interval)", primary.format, interval=("low", "high")),
        *(Column(other.column, other.label, other.format) for other in others),
        *cost_column(arms),
    ]
    return Table(arms, columns, caption)


def cost_column(arms: pd.DataFrame) -> list[Column]:
    """None unless the study pays."""
    return [Column("cost", f"cost ({arms['currency'].dropna().iloc[0]})", ".2f")] if "cost" in arms else []


def effects_block(analysis: Analysis) -> Table:
    effects, measures = analysis.tables["effects"], {measure.column: measure for measure in analysis.measures}
    rows = effects.assign(
        outcome=[measures[name].label for name in effects["measure"]],
        format=[measures[name].format for name in effects["measure"]],
        verdict=[_verdict(row.gain, row.p, row.significant) for row in effects.itertuples()],
    )
    gain = Column("gain", "gain (95% interval)", interval=("low", "high"), formats="format")
    second = [replace(gain, label="for new items", interval=NEW_ITEMS)] if NEW_ITEMS[0] in rows else []
    caption = f"Gains over {analysis.control}, corrected for the number of arms. Only the first outcome is primary."
    return Table(rows, ["outcome", "arm", gain, *second, Column("p_corrected", "p", p_value), "verdict"], caption)


def _verdict(gain: float, p: float, significant: bool) -> str:
    if significant:
        return "better" if gain > 0 else "worse"
    return "too few players, or too alike, to test" if math.isnan(p) else "no clear difference"


def arm_colors(analysis: Analysis) -> Colors:
    return colors_of(analysis.tables["arms"]["arm"].tolist())


def curves_figure(
    table: pd.DataFrame, x: str, y: str, colors: Colors, caption: str, by: str = "", is_share: bool = False
) -> Figure:
    """A line and a band for each arm, in a panel for each value of `by`."""
    return Figure(table, partial(_draw_curves, x=x, y=y, colors=colors, by=by, is_share=is_share), caption)


def bars_figure(table: pd.DataFrame, by: str, label: str, colors: Colors, caption: str) -> Figure:
    """A group of bars for each value of `by`, the largest first, with a bar for each arm."""
    return Figure(table, partial(_draw_bars, by=by, label=label, colors=colors), caption)


def _draw_curves(
    table: pd.DataFrame, x: str, y: str, colors: Colors, by: str, is_share: bool
) -> "matplotlib.figure.Figure":
    panels = list(table.groupby(by, sort=False, observed=True)) if by else [("", table)]
    figure, axes = panel_grid(len(panels), sharey=is_share)
    for panel, (title, rows) in zip(axes, panels, strict=True):
        for arm, curve in rows.sort_values(x).groupby("arm", observed=True):
            panel.plot(curve[x], curve["mean"], color=colors[arm], marker="o" if len(curve) < 15 else "", markersize=4)
            panel.fill_between(curve[x], curve["low"], curve["high"], color=colors[arm], alpha=0.13, linewidth=0)
        label_panel(panel, str(title), x, y if panel.get_subplotspec().is_first_col() else "", is_share)
    add_legend(figure, colors)
    return figure


def _draw_bars(table: pd.DataFrame, by: str, label: str, colors: Colors) -> "matplotlib.figure.Figure":
    groups = table.groupby(by)["mean"].max().sort_values(ascending=False).index[:MOST_BARS]
    figure, panel = new_figure(size=(9, min(1.3 + len(groups) * (0.12 + 0.11 * len(colors)), 12)))
    height = 0.8 / len(colors)
    for index, (arm, color) in enumerate(colors.items()):
        bars = table[table["arm"] == arm].set_index(by).reindex(groups)
        places, reach = np.arange(len(groups)) - 0.4 + (index + 0.5) * height, bars["high"] - bars["mean"]
        panel.barh(places, bars["mean"], height, color=color, xerr=reach, error_kw={"elinewidth": 0.7})
    panel.set_yticks(range(len(groups)), [literal(name) for name in groups])
    panel.set(xlabel=label, ylim=(len(groups) - 0.5, -0.5))
    panel.grid(visible=False, axis="y")
    add_legend(figure, colors)
    return figure
