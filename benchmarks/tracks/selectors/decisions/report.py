"""What a run on decision logs says of itself: its people, ceilings and controls, and its plots."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from tipbench.benchmarks import people_errors
from tipbench.benchmarks.tracks.curves import Scores, curves_figure
from tipbench.benchmarks.tracks.selectors.decisions.scoring import CURVE_STEPS, PRICES, YARDSTICKS
from tipbench.core.report.blocks import Block, Column, Figure, Table, listed, number
from tipbench.core.report.figures import colors_of, literal, panel_grid

MOST_TASKS, MOST_POINTS = 6, 4
FEW_PEOPLE = 30
REMARKS = {
    "oracle_score": "The oracle is a ceiling fitted on other people. It scores",
    "recent_score": "Following the last few rewards, which should earn nothing, scores",
    "disagreement_score": "Handing over whenever the person disagrees scores",
}
PEOPLE = {"development": "development people", "test": "held-out test people", "all": "people, with none held out"}
DEVELOPED, DEVELOPED_ON = ("pooled", "shared-linucb-retuned"), ("cards", "exam")


def remark(rows: pd.DataFrame, *columns: str) -> str:
    """Older runs, and a leaderboard's entries, lack some of the columns."""
    means = rows.groupby(["task", "population", "seed"])[list(rows.filter(columns))].first().mean(skipna=False)
    controls = (f"{REMARKS[name]} {number(mean, 3)}." for name, mean in means.dropna().items())
    return " ".join([*_beside_the_ai(rows), *_sample(rows), *controls])


def _beside_the_ai(rows: pd.DataFrame) -> Iterator[str]:
    if not {"accuracy", "ai_accuracy"} <= set(rows) or rows["accuracy"].isna().any():
        return
    leads = (rows["accuracy"] - rows["ai_accuracy"]).groupby([rows["task"], rows["algorithm"]], sort=False).mean()
    best = leads.groupby("task", sort=False).max().round(3)
    if len(unbeaten := best.index[best <= 0]):
        where = f" on {listed(unbeaten)}" * (len(unbeaten) < len(best))
        yield f"Nothing here is more accurate than the AI alone{where}, so a higher score comes from saving on help."


def _sample(rows: pd.DataFrame) -> Iterator[str]:
    if "split" in rows and len(splits := rows["split"].dropna().unique()) == 1 and splits[0] in PEOPLE:
        yield f"The scores are of each log's {PEOPLE[splits[0]]}."
    if "people" in rows and (fewest := rows["people"].min()) < FEW_PEOPLE:
        yield f"{rows['task'][rows['people'] == fewest].iloc[0]} has only {fewest:.0f} people, too few to rank by."
    if rows.reindex(columns=[people_errors.COLUMNS["score"]]).isna().any(axis=None):
        yield "Some cells don't record how people differ, so their intervals cover only the seeds."
    elif rows["seed"].nunique() == 1:
        yield "Intervals treat people as the sample. With one seed, they may miss some of a selector's own luck."
    else:
        yield "Intervals treat people, and seeds, as the sample."


def disclosure(rows: pd.DataFrame) -> str:
    names, studies = rows["algorithm"].str.partition(" ")[0], rows["task"].str.lower().str.partition("@")[2]
    if not (seen := names.isin(DEVELOPED) & studies.isin(DEVELOPED_ON)).any():
        return ""
    names, studies = (listed(part[seen].unique()) for part in (names, studies))
    return f"All the people of {studies} were seen in developing {names}, so none is held out there."


def illustrate(scores: Scores) -> Iterator[Block]:
    means = scores.rows.groupby(["task", "population"], sort=False).mean(numeric_only=True).reset_index()
    labels = {"advice_price": "price of advising", "handover_price": "of handing over", "oracle_score": "the ceiling"}
    labels |= {"disagreement_score": "disagreement", "recent_score": "recent"}
    columns = [Column("people", format=".0f"), Column("trials", format=".0f"), *map(Column, labels, labels.values())]
    yield Table(means, ["task", "population", *columns], "Each task's size, prices, ceiling and controls.", 60)

    caption = (
        "Accuracy against the share of trials helped, by advice or by handing over. The line is the ceiling, as one "
        "price for either kind of help falls from 1 to 0. The points are the leaders, at this run's prices."
    )
    yield Figure(_accuracy_by_help(scores), draw_accuracy_by_help, caption)

    leader = scores.algorithms[0]
    gains = pd.concat([scores.leaders("cumulative_gain"), scores.lines({"cumulative_gain_ceiling": "ceiling"})])
    arms = scores.lines({"advised": "advised", "handed_over": "handed over"}, leader)
    panels = {"score so far": gains, f"share of trials, by {leader}": arms}
    caption = "The score as it builds up over a run, as a mean over populations and seeds."
    yield curves_figure(panels, scores.tasks, f"part of the run, of up to {CURVE_STEPS}", caption)


def _accuracy_by_help(scores: Scores) -> pd.DataFrame:
    rows = scores.rows[scores.rows["task"].isin(scores.rows["task"].unique()[:MOST_TASKS])]
    lines = scores.lines({"ceiling_helped_by_price": "helped", "ceiling_accuracy_by_price": "accuracy"})
    ceiling = lines.pivot(index=["task", "step"], columns="line", values="value").reset_index()
    ceiling = ceiling.assign(algorithm="the ceiling", price=[PRICES[step - 1] for step in ceiling.pop("step")])
    leaders = rows[rows["algorithm"].isin(scores.algorithms[:MOST_POINTS])]
    points = leaders.groupby(["task", "algorithm"], sort=False)[["helped", "accuracy"]].mean().reset_index()
    beside = rows.groupby("task", sort=False)[list(YARDSTICKS)].mean().reset_index()
    return beside.merge(pd.concat([ceiling, points]), on="task")


def draw_accuracy_by_help(data: pd.DataFrame) -> Any:
    """`data` has a row for each task, algorithm and price, with `helped`, `accuracy` and the `YARDSTICKS`."""
    from matplotlib.ticker import PercentFormatter

    figure, panels = panel_grid(data["task"].nunique())
    colors, handles = colors_of(data["algorithm"].unique().tolist()), {}
    for panel, (task, own) in zip(panels, data.groupby("task", sort=False), strict=True):
        for (column, label), dashes in zip(YARDSTICKS.items(), (":", "-.", "--"), strict=True):
            handles[label] = panel.axhline(own[column].iloc[0], color="#475467", linestyle=dashes, linewidth=1)
        for name, line in own.groupby("algorithm", sort=False):
            style = {"marker": "o", "linestyle": "none"} if len(line) == 1 else {"marker": "."}
            (handles[literal(name)],) = panel.plot(line["helped"], line["accuracy"], color=colors[name], **style)
        panel.set(title=literal(task), xlabel="share helped", ylabel="accuracy", xlim=(-0.03, 1.03))
        panel.xaxis.set_major_formatter(PercentFormatter(1))
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(
        handles.values(), handles, loc="outside upper center", ncols=4 if len(panels) > 1 else 2, frameon=False
    )
    return figure
