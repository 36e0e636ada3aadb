"""The two papers' figures, redrawn from simulated studies."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tipbench.benchmarks.replication.kitchen_study import CROSS_COMPLIANCE, METHODS, OWN_TIP
from tipbench.benchmarks.replication.quizbowl_study import AI_ONLY, CONDITIONS, Study
from tipbench.core.report.blocks import Figure
from tipbench.core.report.figures import COLORS, add_legend, colors_of, label_panel, new_figure, panel_grid
from tipbench.envs.kitchen.tips import parse_tip
from tipbench.envs.quizbowl.configurations import EXPLANATIONS
from tipbench.synthetic_humans.kitchen.published import PHASE_ONE

if TYPE_CHECKING:
    import matplotlib.figure

KEY = "Dots are published and lines simulated. A band spans the people's parameter sets, if they have several."
CHEF_LEAVES = 3  # the round of the disrupted study
GROUPS = {"crowd": "Crowdworkers, alone", "experts": "Experts, in rooms"}
LINE_COLORS = {
    **colors_of(["control", *METHODS]),
    PHASE_ONE: COLORS[-1],
    **dict(zip(reversed(CONDITIONS["crowd"]), COLORS, strict=False)),  # the experts have some of these
    AI_ONLY: "black",
}


def kitchen_figures(table: pd.DataFrame) -> Iterator[Figure]:
    """`table` has each study, arm, metric and round's `published` figure, and its `simulated`, `low` and `high`."""
    is_disrupted, is_first = table["study"] == "disrupted", table["arm"] == PHASE_ONE
    has_chef = is_disrupted & (table["round"] < CHEF_LEAVES)
    second = table[~is_first & ~has_chef].assign(panel=table["study"])
    cross = {f"share:{tip}": parse_tip(tip).text for tip in CROSS_COMPLIANCE}
    kitchens = table["study"].mask(is_disrupted, np.where(has_chef, "disrupted, with the chef", "disrupted, without"))
    first = table.assign(panel=kitchens)[is_first]
    for rows, metrics, label, caption in (
        (second, ["mean_ticks"], "ticks", "Mean ticks, as in the paper's figure 4."),
        (second, ["share_optimal"], "optimal games", "The share who reach the optimum, as in figure 4."),
        (second, [OWN_TIP], "matching games", "The share who match their own tip, as in figure 5."),
        (
            second.assign(panel=second["metric"].map(cross)),
            cross,
            "matching games",
            "Cross-compliance in the disrupted study, as in figure 6.",
        ),
        (
            first,
            ["mean_ticks"],
            "ticks",
            "Phase I's mean ticks, from the preprint's tables. Nothing was fitted to them.",
        ),
    ):
        yield Figure(rows[rows["metric"].isin(metrics)], partial(_by_round, label=label), f"{caption} {KEY}")


def _by_round(data: pd.DataFrame, label: str) -> "matplotlib.figure.Figure":
    figure, axes = panel_grid(data["panel"].nunique())
    for panel, (title, rows) in zip(axes, data.groupby("panel", sort=False), strict=True):
        for arm, line in rows.groupby("arm"):
            color = LINE_COLORS[arm]
            panel.plot(line["round"], line["simulated"], color=color)
            panel.fill_between(line["round"], line["low"], line["high"], color=color, alpha=0.15, linewidth=0)
            panel.plot(line["round"], line["published"].astype(float), "o", color=color)
        label_panel(panel, title, "round", label, is_share=label != "ticks")
    if data["arm"].nunique() > 1:
        add_legend(figure, {arm: LINE_COLORS[arm] for arm in data["arm"].unique()})
    return figure


def cumulative_wins(studies: Sequence[Study]) -> Figure:
    parts = []
    for group in CONDITIONS:
        for name in studies[0][group].wins:
            curves = np.array([study[group].wins[name] for study in studies]).cumsum(axis=1)
            low, high = np.percentile(curves, [5, 95], axis=0) if name == "selective" else (np.nan, np.nan)
            parts.append(_line(group, name, curves.mean(axis=0)).assign(low=low, high=high))
    caption = "Cumulative EW. The band holds 90% of single studies' selective conditions."
    return Figure(pd.concat(parts), partial(_by_question, label="mean cumulative EW"), caption)


def explanations_shown(studies: Sequence[Study]) -> Figure:
    counts = {group: np.mean([study[group].shown for study in studies], axis=0).cumsum(axis=0) for group in CONDITIONS}
    lines = [_line(group, name, counts[group][:, at]) for group in counts for at, name in enumerate(EXPLANATIONS)]
    caption = "How often the selective condition has shown each explanation."
    return Figure(pd.concat(lines), partial(_by_question, label="times shown to a player"), caption)


def _line(group: str, series: str, means: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"group": group, "series": series, "question": np.arange(len(means)) + 1, "mean": means})


def _by_question(data: pd.DataFrame, label: str) -> "matplotlib.figure.Figure":
    figure, axes = new_figure(1, 2, (9, 3.6))
    for panel, (group, rows) in zip(axes, data.groupby("group", sort=False), strict=True):
        for name, line in rows.groupby("series", sort=False):
            color = LINE_COLORS.get(name) if "low" in line else None
            panel.plot(line["question"], line["mean"], "--" if name == AI_ONLY else "-", color=color, label=name)
            if "low" in line:
                panel.fill_between(line["question"], line["low"], line["high"], color=color, alpha=0.12, lw=0)
        panel.set(title=GROUPS[group], xlabel="question", ylabel=label)
    axes[0].legend(frameon=False, fontsize=9)
    return figure


def ratios_2019(gains: Mapping[str, Mapping[str, Mapping[str, float]]]) -> Figure:
    """`gains[group]["target" or "simulated"][what was shown]`"""
    data = pd.concat({group: pd.DataFrame(series) for group, series in gains.items()}, names=["group", "shown"])
    caption = "The authors' 2019 study, to which the default population's insight is fitted."
    return Figure(data.reset_index(), _ratio_bars, caption)


def _ratio_bars(data: pd.DataFrame) -> "matplotlib.figure.Figure":
    figure, axes = new_figure(1, 2, (9, 2.8), sharey=True)
    for panel, (group, rows) in zip(axes, data.groupby("group", sort=False), strict=True):
        places = np.arange(len(rows))
        panel.bar(places - 0.2, rows["target"], 0.4, label="published ratios, scaled")
        panel.bar(places + 0.2, rows["simulated"], 0.4, label="simulated")
        panel.set_xticks(places, rows["shown"])
        panel.set_title(group.capitalize())
    axes[0].set_ylabel("EW gained")
    axes[0].legend(frameon=False, fontsize=9)
    return figure
