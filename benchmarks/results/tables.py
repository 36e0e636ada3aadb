"""The standings and the paired comparisons, as every report, export and page shows them."""

from collections.abc import Collection, Iterator

import pandas as pd

from tipbench.benchmarks.cells import WARM
from tipbench.benchmarks.results.statistics import improvement
from tipbench.benchmarks.results.summary import Summary
from tipbench.core.report.blocks import Column, Table

BRIEF = ("place", "algorithm", "score", "regret", "normalised")
HIGHER_IS_BETTER = {"score": 1, "regret": -1, "normalised": 1, "iqm": 1, "worst_normalised": 1}


def standings_columns(summary: Summary) -> list[Column]:
    """The figures of the standings, after the rank and the algorithm."""
    score = f".{summary.family.digits}f"
    return [
        Column("score", f"{summary.family.score} (95%)", score, interval=True, best="best_score"),
        *(Column(name, label, ".1%") for name, label in summary.measures.items()),
        Column("regret", "regret (95%)", score, interval=True, best="best_regret"),
        Column("normalised", "normalised (95%)", ".2f", interval=True, best="best_normalised"),
        Column("iqm", "IQM (95%)", ".2f", interval=True, best="best_iqm"),
        Column("worst_normalised", "worst population", ".2f", detail="worst_population", best="best_worst_normalised"),
        Column("seconds", format=".1f"),
    ]


def standings_table(summary: Summary, only: Collection[str] | None = None) -> Table:
    """With every column, or `only` these."""
    standings, failures = summary.standings, summary.rows.query("status != 'ok'")["algorithm"].value_counts()

    def place(row: pd.Series) -> str:
        if pd.notna(row["rank"]):
            return f"{WARM} {row['rank']}" if row["division"] == WARM else str(row["rank"])
        if row.name in summary.references:
            return "ref."
        return f"{failures[row.name]:,} failed" if row.name in failures else f"{row['failed']:,} not run"

    data = standings.assign(place=standings.apply(place, axis=1))
    is_ranked = standings.index.isin(summary.leaders.index)
    for name, sign in HIGHER_IS_BETTER.items():
        figures = (sign * standings[name]).where(is_ranked)
        data[f"best_{name}"] = (figures == figures.max()) & (is_ranked.sum() > 1)
    columns = [Column("place", "rank"), Column("algorithm"), *standings_columns(summary)]
    shown = [column for column in columns if only is None or column.name in (*only, *summary.measures)]
    caption = ". ".join(filter(None, [f"{summary.title} ({summary.scope})", summary.yardsticks]))
    return Table(
        data.reset_index(),
        shown,
        caption,
        caveat=f"{summary.family.caveat} {summary.family.disclosure(summary.rows)}".strip(),
    )


def task_tables(summary: Summary, intervals: bool = True) -> Iterator[Table]:
    """Where the family shows each task apart: its scores, and then its measures, with a column a task."""
    if not summary.measures or summary.rows["task"].nunique() < 2:
        return
    family, long = summary.family, summary.by_task
    tasks = list(long["task"].unique())
    kinds, _, names = zip(*(task.rpartition("@") for task in tasks), strict=True)
    labels = dict(zip(tasks, names if len(set(kinds)) == 1 else tasks, strict=True))
    (first, heading), *others = summary.measures.items()
    detail, aside = others[0] if others else ("", "")
    parts = []
    for at, task in enumerate(tasks):  # tasks are users' names, so they are numbered in the data
        own = long[long["task"] == task].set_index("algorithm")
        beside = own.filter(list(family.yardsticks)).mean().rename(family.yardsticks)
        parts.append(pd.concat([own, beside.to_frame(first)]).add_prefix(f"{at} "))
    data = pd.concat(parts, axis=1)
    data = data.loc[summary.standings.index.union(data.index, sort=False)].reset_index(names="algorithm")
    scores, measures = [], []
    for at, task in enumerate(tasks):
        scores.append(Column(f"{at} score", labels[task], f".{family.digits}f", interval=intervals))
        measures.append(Column(f"{at} {first}", labels[task], ".1%", detail=detail and f"{at} {detail}"))
    caption = f"{summary.title}: {family.score}{' (95%)' * intervals} by task. {family.disclosure(summary.rows)}"
    yield Table(data[: len(summary.standings)], ["algorithm", *scores], caption.strip())
    yield Table(data, ["algorithm", *measures], f"{summary.title}: {heading}{f' ({aside})' * bool(aside)} by task")


def paired_with(summary: Summary, algorithm: str) -> pd.DataFrame:
    """The rows of `improvement` for one algorithm, in the order of the standings."""
    pairs = improvement(summary.rows, [algorithm]).set_index("other")
    return pairs.loc[summary.standings.index.intersection(pairs.index, sort=False)].reset_index(names="other")


def pairs_table(summary: Summary, pairs: pd.DataFrame) -> Table:
    family = summary.family
    columns = [
        Column("other", "against"),
        Column("difference", f"difference in {family.score} (95%)", f".{family.digits}f", interval=True),
        Column("probability", "probability of improvement (95%)", ".2f", interval=True),
    ]
    return Table(pairs, columns, f"{summary.title}: {pairs['algorithm'].iloc[0]}, on the same people")
