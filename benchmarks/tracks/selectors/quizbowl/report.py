"""Quizbowl's part of a run's report."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import pandas as pd
from markupsafe import Markup

from tipbench.benchmarks.reporting import pages
from tipbench.benchmarks.tracks.contract import Exhibit
from tipbench.envs.quizbowl.configurations import EXPLANATIONS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REFERENCE_LINES = {"cumulative_ew_oracle": ("oracle", "--"), "cumulative_ew_ai_only": ("AI only", ":")}
HELP_LINES = {f"shown_{name.replace(' ', '_')}": name for name in EXPLANATIONS}
HELP_LINES |= {"handed_over": "handed over", "withheld": "guess withheld"}


def illustrate(exhibit: Exhibit) -> Iterator[Markup]:
    curves, tasks, algorithms = exhibit.curves, exhibit.tasks, exhibit.algorithms
    caption = "Cumulative expected wins for one player, as a mean over populations and seeds."
    yield pages.plot(cumulative_wins(curves, tasks, algorithms), caption)
    shown = curves[curves["curve"].str.startswith("shown_")]
    varies = shown.groupby(["algorithm", "task", "population", "curve"])["value"].std().groupby("algorithm").max() > 0
    learners = [name for name in algorithms if varies.get(name) and name != "random"][:3] or algorithms[:1]
    caption = "The help given over time, as a moving mean of five questions."
    yield pages.plot(explanations_shown(curves, tasks, learners), caption)


def cumulative_wins(curves: pd.DataFrame, tasks: Sequence[str], algorithms: Sequence[str]) -> "Figure":
    """For each task, cumulative EW by question, and under it the same less the oracle's."""
    figure, panels = pages.new_figure(2, len(tasks), (max(6.5, 4.5 * len(tasks)), 6), sharex="col", squeeze=False)
    for task, (above, below) in zip(tasks, panels.T, strict=True):
        own = curves[curves["task"] == task]
        references = own.pivot_table("value", "step", "curve")
        lines = own[own["curve"] == "cumulative_ew"].pivot_table("value", "step", "algorithm")
        for algorithm, line in lines.reindex(columns=algorithms).items():
            above.plot(line, label=pages.literal(str(algorithm)))
            below.plot(line - references["cumulative_ew_oracle"])
        for curve, (label, style) in REFERENCE_LINES.items():
            above.plot(references[curve], style, color="#101828", label=label, linewidth=1.2)
        below.axhline(0, linestyle="--", color="#101828", linewidth=1.2)
        above.set_title(pages.literal(task))
        below.set_xlabel("question")
    panels[0, 0].set_ylabel("cumulative EW")
    panels[1, 0].set_ylabel("less the oracle's")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure


def explanations_shown(curves: pd.DataFrame, tasks: Sequence[str], algorithms: Sequence[str]) -> "Figure":
    """For each selector and task, the share of players who get each kind of help."""
    size = (max(6.5, 4.5 * len(tasks)), 0.6 + 2.1 * len(algorithms))
    figure, panels = pages.new_figure(len(algorithms), len(tasks), size, sharex="col", sharey=True, squeeze=False)
    for algorithm, row in zip(algorithms, panels, strict=True):
        for task, axes in zip(tasks, row, strict=True):
            own = curves[(curves["task"] == task) & (curves["algorithm"] == algorithm)]
            for curve, name in HELP_LINES.items():
                if len(shares := own[own["curve"] == curve].groupby("step")["value"].mean()):
                    axes.plot(shares.rolling(5, center=True, min_periods=1).mean(), label=name)
            axes.set(ylim=(-0.02, 1.02))
            axes.set_title(pages.literal(f"{algorithm}, {task}"), fontsize="medium")
        row[0].set_ylabel("share of players")
    for axes in panels[-1]:
        axes.set_xlabel("question")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure
