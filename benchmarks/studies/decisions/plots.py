"""The plots on a decision log's page."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from tipbench.benchmarks.reporting import pages
from tipbench.benchmarks.studies.comparison import Analysis
from tipbench.benchmarks.studies.decisions.rates import LABELS
from tipbench.benchmarks.studies.figures import Colors, curves_figure
from tipbench.core.report.figures import interval_plot

ACCURACY, RELIANCE = ("alone", "accuracy", "adviser"), ("reliance", "over_reliance", "under_reliance")


def sections(analysis: Analysis, colors: Colors) -> Iterator[Markup]:
    tables = analysis.tables
    arms = tables["arms"].set_index("arm")
    yield pages.heading("Accuracy")
    yield pages.plot(_rates(arms, ACCURACY, same_scale=True), "By condition, with 95% intervals.")
    yield pages.heading("Reliance")
    yield pages.plot(_rates(arms, RELIANCE), "By condition, with 95% intervals.")
    if "explanations" in tables:
        caption = (
            "By explanation. One that informs lowers over- and under-reliance together. One that only persuades trades "
            "one for the other."
        )
        yield pages.plot(_rates(tables["explanations"].set_index("explanation"), RELIANCE), caption)
    measure = "switching" if "switching" in arms else "reliance"
    if len(tables["curves"]) and len(colors) <= len(pages.COLORS):
        yield pages.heading("With experience")
        figure = curves_figure({"": tables["curves"]}, "trial", LABELS[measure], colors)
        figure.axes[0].set_ylim(0, 1)
        yield pages.plot(figure, "The mean of people's own rates in each stretch of trials, with 95% intervals.")
    yield pages.heading("How people differ")
    caption = "Each person's own rate in a condition. With few trials each, some of this spread is chance."
    yield pages.plot(_histogram(tables["players"][measure].dropna(), LABELS[measure]), caption)


def _rates(table: pd.DataFrame, names: Sequence[str], same_scale: bool = False) -> Figure:
    figure = interval_plot(table, {name: LABELS[name] for name in names if name in table})
    if same_scale:
        ends = [panel.get_xlim() for panel in figure.axes]
        for panel in figure.axes:
            panel.set_xlim(np.min(ends), np.max(ends))
    return figure


def _histogram(rates: pd.Series, label: str) -> Figure:
    figure, panel = pages.new_figure(size=(9, 2.6))
    panel.hist(rates, np.linspace(-0.05, 1.05, 12), rwidth=0.92)
    panel.set(xlabel=label, ylabel="people")
    panel.locator_params(axis="y", integer=True)
    return figure
