"""What a run on decision logs says of itself: each task's ceiling and control, and its plots."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import pandas as pd
from markupsafe import Markup

from tipbench.benchmarks.reporting import pages
from tipbench.benchmarks.reporting.formats import number, percent
from tipbench.benchmarks.tracks.contract import Exhibit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DIGITS, LEAST_HEADROOM, MOST_TASKS = 3, 0.005, 6
ARM_CURVES = {"advised": "advised", "handed_over": "handed over"}


def ceilings(rows: pd.DataFrame) -> str:
    said = "The oracle is a ceiling fitted on other people. It scores " + _by_task(rows, "oracle_score")
    if "recent_score" in rows:
        said += f" Following the last few rewards, which should earn nothing, scores {_by_task(rows, 'recent_score')}"
    return said


def ceilings_and_control(rows: pd.DataFrame) -> str:
    if "disagreement_score" not in rows:  # a leaderboard's entries keep no details
        return ceilings(rows)
    return f"{ceilings(rows)} Handing over whenever the person disagrees scores {_by_task(rows, 'disagreement_score')}"


def _by_task(rows: pd.DataFrame, column: str) -> str:
    means = rows.drop_duplicates(["task", "population", "seed"]).groupby("task", sort=False)[column].mean()
    shown = [f"{number(mean, DIGITS)} on {task}" for task, mean in means.head(MOST_TASKS).items()]
    return ", ".join(shown) + (f" (and {len(means) - MOST_TASKS} more tasks)." if len(means) > MOST_TASKS else ".")


def illustrate(exhibit: Exhibit) -> Iterator[Markup]:
    yield _scores_by_task(exhibit.rows)
    caption = "The score as it builds up over a run, as a mean over populations and seeds."
    yield pages.plot(_progress(exhibit.curves, exhibit.tasks, exhibit.algorithms), caption)


def _scores_by_task(rows: pd.DataFrame) -> Markup:
    by_task = rows.groupby(["task", "population"], sort=False).mean(numeric_only=True).head(MOST_TASKS)
    scores = rows.pivot_table("score", "algorithm", ["task", "population"])[by_task.index]
    scores = scores.loc[scores.mean(axis=1).sort_values(ascending=False).index]
    shares = scores / by_task["oracle_score"].where(by_task["oracle_score"] >= LEAST_HEADROOM)
    lines = [["the ceiling", *(number(score, DIGITS) for score in by_task["oracle_score"])]]
    for name in scores.index:
        pairs = zip(scores.loc[name], shares.loc[name], strict=True)
        lines.append([name, *(f"{number(score, DIGITS)} ({percent(share, 0)})" for score, share in pairs)])
    for label, column in {"price of advising": "advice_price", "price of handing over": "handover_price"}.items():
        lines.append([label, *(number(price, DIGITS) for price in by_task[column])])
    return pages.table(["", *map(", ".join, by_task.index)], lines, "Each score, and its share of the ceiling.")


def _progress(curves: pd.DataFrame, tasks: Sequence[str], algorithms: Sequence[str]) -> "Figure":
    """For each task, the gain so far, and under it the leader's use of the arms."""
    figure, panels = pages.new_figure(2, len(tasks), (max(6.5, 4.5 * len(tasks)), 6), sharex="col", squeeze=False)
    for task, (above, below) in zip(tasks, panels.T, strict=True):
        own = curves[curves["task"] == task]
        own = own.assign(step=100 * own["step"].rank(method="dense") / own["step"].nunique())
        lines = own[own["curve"] == "cumulative_gain"].pivot_table("value", "step", "algorithm")
        for algorithm, line in lines.reindex(columns=algorithms).items():
            above.plot(line, label=pages.literal(str(algorithm)))
        ceiling = own[own["curve"] == "cumulative_gain_ceiling"].groupby("step")["value"].mean()
        above.plot(ceiling, "--", color="#101828", label="ceiling", linewidth=1.2)
        above.set_title(pages.literal(task))
        leader = own[own["algorithm"] == algorithms[0]]
        for (curve, label), style in zip(ARM_CURVES.items(), (":", "-"), strict=True):
            shares = leader[leader["curve"] == curve].groupby("step")["value"].mean()
            below.plot(shares, style, color=pages.COLORS[0], label=label)
        below.set(xlabel="trials played (%)", ylim=(-0.02, 1.02))
    panels[0, 0].set_ylabel("score so far")
    panels[1, 0].set_ylabel(pages.literal(f"share of trials, by {algorithms[0]}"))
    panels[1, 0].legend(frameon=False)
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure
