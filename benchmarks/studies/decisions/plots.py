"""The tables and plots of a decision log's analysis."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.analysis_report import arm_colors, curves_figure
from tipbench.benchmarks.studies.comparison import Analysis
from tipbench.benchmarks.studies.decisions.rates import LABELS
from tipbench.core.report.blocks import Block, Column, Figure, Section, Table
from tipbench.core.report.figures import COLORS, interval_plot, new_figure

if TYPE_CHECKING:
    import matplotlib.figure

ACCURACY, RELIANCE = ("alone", "accuracy", "adviser"), ("reliance", "over_reliance", "under_reliance")


def summary(analysis: Analysis) -> list[Block]:
    arms, tables = analysis.tables["arms"], analysis.tables
    blocks: list[Block] = [_table(pd.concat([arms, tables["overall"]]) if len(arms) > 1 else arms, "condition")]
    return [*blocks, _table(tables["explanations"], "explanation")] if "explanations" in tables else blocks


def sections(analysis: Analysis) -> Iterator[Section]:
    tables, colors = analysis.tables, arm_colors(analysis)
    arms, caption = tables["arms"], "By condition, with 95% intervals."
    yield Section("Accuracy", [Figure(arms, partial(_rates, names=ACCURACY, same_scale=True), caption)], printed=False)
    reliance = [Figure(arms, partial(_rates, names=RELIANCE), caption)]
    if "explanations" in tables:
        caption = (
            "By explanation. One that informs lowers over- and under-reliance together. One that only persuades trades "
            "one for the other."
        )
        reliance.append(Figure(tables["explanations"], partial(_rates, names=RELIANCE), caption))
    yield Section("Reliance", reliance, printed=False)
    measure = "switching" if "switching" in arms else "reliance"
    if len(tables["curves"]) and len(colors) <= len(COLORS):
        caption = "The mean of people's own rates in each stretch of trials, with 95% intervals."
        figure = curves_figure(tables["curves"], "trial", LABELS[measure], colors, caption, is_share=True)
        yield Section("With experience", [figure], printed=False)
    caption = "Each person's own rate in a condition. With few trials each, some of this spread is chance."
    figure = Figure(tables["players"][[measure]].dropna(), partial(_histogram, measure=measure), caption)
    yield Section("How people differ", [figure], printed=False)


def _table(rates: pd.DataFrame, key: str) -> Table:
    advised = Column("accuracy", "advised (95% interval)", interval=True)
    shown = [advised if name == "accuracy" else Column(name, name.replace("_", "-")) for name in rates.filter(LABELS)]
    return Table(rates, [Column(rates.columns[0], key), "people", "trials", *shown], f"Accuracy and reliance, by {key}")


def _rates(table: pd.DataFrame, names: Sequence[str], same_scale: bool = False) -> "matplotlib.figure.Figure":
    figure = interval_plot(table.set_index(table.columns[0]), {name: LABELS[name] for name in names if name in table})
    if same_scale:
        ends = [panel.get_xlim() for panel in figure.axes]
        for panel in figure.axes:
            panel.set_xlim(np.min(ends), np.max(ends))
    return figure


def _histogram(people: pd.DataFrame, measure: str) -> "matplotlib.figure.Figure":
    figure, panel = new_figure(size=(9, 2.6))
    panel.hist(people[measure], np.linspace(-0.05, 1.05, 12), rwidth=0.92)
    panel.set(xlabel=LABELS[measure], ylabel="people")
    panel.locator_params(axis="y", integer=True)
    return figure
