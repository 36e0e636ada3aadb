"""Plots for any track: of the standings, and of scores against a setting that a run holds at several values."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tipbench.benchmarks.results.summary import Summary
from tipbench.benchmarks.suites import Algorithm, show_setting
from tipbench.core.report.blocks import Figure, number
from tipbench.core.report.figures import COLORS, interval_plot, literal, new_figure
from tipbench.core.report.phone import WIDEST

if TYPE_CHECKING:
    import matplotlib.figure

# An axis reaches this many of the leader's intervals from its score, or of the usual gaps from it if that is more.
INTERVALS, MEDIAN_GAPS = 12, 2.5
MARGIN = 0.25  # of the scale's span, beyond which a score is left out
MOST_ROWS = 60
GREY = "#475467"
FIGURES = [f"{name}{end}" for name in ("score", "regret") for end in ("", "_low", "_high")]


def leaders_range(standings: pd.DataFrame, marks: list[float]) -> tuple[float, float]:
    """The stretch of scores to draw, given the `marks` for no advice and the oracle. The leader is the first row.

    It leaves out whatever is well below both no advice and most ranked algorithms, a reference well above those and
    the oracle, and any score or mark so far from the leaders as to squash them.
    """
    from matplotlib.ticker import MaxNLocator

    ends = standings[["score_low", "score", "score_high"]]
    low, best, high = ends.iloc[0]
    ranked = standings["score"][standings["rank"].notna()]
    known = [best, *ranked.quantile([0.25, 1], interpolation="higher").dropna(), *marks]
    if margin := MARGIN * np.ptp(known):
        floor, ceiling = min(known) - margin, max(known) + margin
        ends = ends[ends["score"].between(floor, ceiling)].clip(floor, ceiling)
    gaps = (ends["score"] - best).abs()
    reach = max(INTERVALS * np.nan_to_num(high - low), MEDIAN_GAPS * gaps.median()) or np.inf
    shown = list(ends[gaps <= reach].clip(best - reach, best + reach).stack())
    shown += [mark for mark in marks if abs(mark - best) <= 2 * reach or not high > low]
    return MaxNLocator().nonsingular(np.nanmin(shown), np.nanmax(shown))


def shown_of(summary: Summary) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The standings that a report has room for, and those algorithms' scored cells."""
    shown = summary.standings.dropna(subset="score").head(MOST_ROWS)
    return shown, summary.rows[(summary.rows["status"] == "ok") & summary.rows["algorithm"].isin(shown.index)]


def standings_figure(summary: Summary) -> Figure:
    """For a table in which some algorithm has a score."""
    family, (shown, rows) = summary.family, shown_of(summary)
    unaided, oracle = rows[["unaided_score", "oracle_score"]].mean(skipna=False)
    data = shown.drop(columns="seconds").reset_index().assign(no_advice_score=unaided, oracle_score=oracle)
    marks = {name: value for name, value in ((family.unaided, unaided), ("oracle", oracle)) if pd.notna(value)}
    caption = f"{summary.title} by algorithm{', with 95% intervals' * int(shown['score_low'].notna().any())}."
    low, high = leaders_range(data, list(marks.values()))
    limits = low - 0.05 * (high - low), high + 0.05 * (high - low)
    if not pd.Series([*data["score"], *marks.values()]).between(*limits).all():
        caption += " An arrow gives a score that is off the scale."
    draw = partial(_standings_plot, label=family.score, marks=marks, limits=limits, digits=family.digits)
    return Figure(data, draw, caption)


def _standings_plot(
    standings: pd.DataFrame, label: str, marks: dict[str, float], limits: tuple[float, float], digits: int
) -> "matplotlib.figure.Figure":
    """Scores with their intervals, and a dashed line at each mark. What is off the scale is written at its edge."""
    figure = interval_plot(standings.set_index("algorithm"), {"score": label})
    axes = figure.axes[0]
    left, right = axes.set_xlim(*limits)

    def write_at_edge(name: str, value: float, y: float, transform: Any) -> None:
        text = f"{name} {number(value, digits)}".strip()
        x, text, align = (0.01, f"← {text}", "left") if value < left else (0.99, f"{text} →", "right")
        backing = {"facecolor": "white", "linewidth": 0, "pad": 1}  # a wide interval may run behind it
        axes.text(x, y, text, transform=transform, ha=align, va="center", fontsize=9, color=GREY, bbox=backing)

    for place, score in enumerate(standings["score"]):
        if not left <= score <= right:
            write_at_edge("", score, place, axes.get_yaxis_transform())
    height = 1 + 0.3 / (len(standings) + 0.5)
    are_close = len(marks) > 1 and np.ptp(list(marks.values())) < (right - left) / 6
    for name, value in marks.items():
        align = "center" if not are_close else "right" if name == min(marks, key=marks.__getitem__) else "left"
        if left <= value <= right:
            axes.axvline(value, color="#667085", linestyle="--", linewidth=1)
            style: dict[str, Any] = {"ha": align, "va": "center", "fontsize": 9, "color": GREY}
            axes.text(value, height, name, transform=axes.get_xaxis_transform(), **style)
        else:
            write_at_edge(name, value, height, axes.transAxes)
    return figure


def sweep_plot(points: pd.DataFrame, setting: str, label: str) -> "matplotlib.figure.Figure":
    """Score against the column `setting.NAME`, with a line for each `series`."""
    from matplotlib.ticker import NullLocator

    points = points.assign(value=points[f"setting.{setting}"])
    figure, axes = new_figure(size=(WIDEST, 3 + 0.2 * min(points["series"].nunique(), len(COLORS))))
    values = list(dict.fromkeys(points["value"]))
    is_numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
    places = {value: value if is_numeric else place for place, value in enumerate(values)}
    lines = points.assign(x=points["value"].map(places)).sort_values("x").groupby("series", sort=False)
    for count, (series, line) in enumerate(lines):
        name = literal(str(series)) if count < len(COLORS) else None
        reach = line["score_high"] - line["score"]
        axes.errorbar(line["x"], line["score"], reach, fmt="o-" if is_numeric else "o", ms=4, capsize=3, label=name)
    if is_numeric and min(values) > 0 and max(values) >= 20 * min(values):
        axes.set_xscale("log")
    if not is_numeric or (axes.get_xscale() == "log" and len(values) <= 8):
        axes.set_xticks(list(places.values()), [literal(str(value)) for value in values])
        axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlabel=literal(setting), ylabel=label)
    figure.legend(loc="outside upper center", frameon=False, fontsize=9)
    return figure


def swept_settings(algorithms: Sequence[Algorithm], standings: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each setting that varies, with a row for each `value`. A `series` is an algorithm with its other settings."""
    scored = {one.label: one for one in algorithms if one.label in standings.index[standings["failed"] == 0]}
    for setting in dict.fromkeys(name for one in scored.values() for name in one.settings):
        points = []
        for label, one in scored.items():
            if setting in one.settings:
                others = {name: value for name, value in one.settings.items() if name != setting}
                value = one.settings[setting]
                plain = value if type(value) in (int, float) else show_setting(value)
                key = json.dumps([one.name, others], sort_keys=True)
                points.append((key, Algorithm(name=one.name, settings=others).label, label, plain))
        table = pd.DataFrame(points, columns=["key", "series", "algorithm", "value"], dtype=object)
        table = table[table.groupby("key")["value"].transform("nunique") > 1].drop(columns="key")
        if len(table):
            yield setting, table.join(standings[FIGURES], on="algorithm")
