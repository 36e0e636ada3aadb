"""A run as a result: its standings for a terminal, and with its plots and details for report.html."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.results.folder import COLUMNS, Manifest, ResultsFolder, read_curves
from tipbench.benchmarks.results.plots import MOST_ROWS, shown_of, standings_figure, sweep_plot, swept_settings
from tipbench.benchmarks.results.summary import INTERVALS, RANK, Summary, by_task_of, standings_of, worst_cells
from tipbench.benchmarks.results.tables import BRIEF, paired_with, pairs_table, standings_table, task_tables
from tipbench.benchmarks.tracks.curves import Scores
from tipbench.core.report.blocks import Block, Bullets, Code, Column, Figure, Note, Section, Table, count_of, listed
from tipbench.core.result import PAGE, Result

# A report of a very large run shows the leaders and the first tasks. results.csv has everything.
MOST_COMPARED, MOST_PANELS, MOST_ERRORS = 9, 2, 10
WORST_CELLS = 3  # an algorithm
NORMALISED = "A normalised score is 0 for no advice or explanation, and 1 for the oracle, in each task and population."
TERMS = (
    "A population is one kind of people, and a cell is one algorithm on one task, with one population and one seed. "
    "Every algorithm faces the same people. Figures in brackets are 95% intervals."
)
READING = (
    INTERVALS,
    f"{RANK} Overlapping intervals needn't mean a tie.",
    "“ref.” marks a reference: something to measure against, which isn't a rival, and so has no rank.",
    "The oracle is advice chosen with knowledge that no algorithm has. Regret is its score less the algorithm's, so "
    "lower is better, and it is negative where an algorithm beat the oracle.",
    NORMALISED,
)


def run_standings(rows: pd.DataFrame, summaries: Sequence[Summary]) -> Result:
    """What `tipbench run` prints."""
    blocks: list[Block] = []
    for summary in summaries:
        warnings = [f"Warning: {warning}" for warning in summary.warnings]
        by_task = task_tables(summary, intervals=False)
        blocks.append(
            Section("", [standings_table(summary, BRIEF), *by_task, summary.verdict, summary.note, *warnings])
        )
    folder = Path(rows.attrs["folder"])
    values = {"out": folder, "cells": len(rows), "failed": (rows["status"] != "ok").sum()}
    values["notes"] = [f"{summary.title}: {summary.note}" for summary in summaries]
    values["warnings"] = [warning for summary in summaries for warning in summary.warnings]
    blocks.append(Section("", [f"{NORMALISED} {RANK}"]))
    tables = {"standings": standings_of(summaries), **by_task_of(summaries)}
    return Result("tipbench results", blocks, tables=tables, values=values, report=folder / PAGE)


def write_report(results: ResultsFolder, summaries: Sequence[Summary]) -> None:
    manifest, curves = results.manifest, read_curves(results.folder)
    versions = ", ".join(f"{name} {version}" for name, version in manifest.packages.items())
    started = f"Started {manifest.started}, with {versions}. run.json has all that is needed to repeat it."
    blocks: list[Block] = [
        *_failures(results.rows),
        Bullets(f"{summary.title}: {summary.verdict}" for summary in summaries if summary.verdict),
        TERMS,
        Section("How to read the tables", [Bullets(READING)], folded=True),
        *(Section(summary.title, list(_section(summary, curves, results))) for summary in summaries),
        Section("This run", [started]),
    ]
    subtitle = f"Suite {Path(manifest.suite).name}, version {manifest.suite_version}, seed {manifest.seed}"
    size = count_of(manifest.size, "cell")
    Result("tipbench results", blocks, subtitle=f"{subtitle}: {size}").write_page(results.folder)


def _failures(rows: pd.DataFrame) -> Iterator[Block]:
    if len(failed := rows[rows["status"] != "ok"]):
        counts, sizes = failed["algorithm"].value_counts(), rows["algorithm"].value_counts()
        who = listed(f"{name} in {count:,} of {sizes[name]:,} cells" for name, count in counts.items())
        yield Note(f"Failed: {who}. An algorithm that fails has no rank. failures.txt has the tracebacks.")
        yield Bullets((failed["algorithm"] + ": " + failed["error"]).unique()[:MOST_ERRORS])


def _section(summary: Summary, curves: pd.DataFrame, results: ResultsFolder) -> Iterator[Block]:
    family, table = summary.family, standings_table(summary, BRIEF)
    yield family.description
    if unit := family.glossary.get(family.score):
        yield f"{family.score[:1].upper()}{family.score[1:]}: {unit}"
    named = {*family.measures.values(), *summary.rows["task"].unique(), *summary.rows["population"].unique()}
    if terms := Bullets(f"{term}: {meaning}" for term, meaning in family.glossary.items() if term in named):
        yield Section("What the tasks and populations are", [terms], folded=True)
    yield replace(table, most_rows=MOST_ROWS)
    yield from map(Note, [summary.note, *summary.warnings])

    shown, rows = shown_of(summary)
    if rows.empty:
        return
    measure, order = "regret" if rows["oracle_score"].notna().all() else "score", list(shown.index)
    yield standings_figure(summary)
    yield from _sweeps(summary, results.manifest)
    yield from task_tables(summary)
    if rows["population"].nunique() > 1:
        by_population = rows.pivot_table(measure, "algorithm", "population").loc[order]
        yield _means_table(by_population, family.digits, f"{measure.title()} by population.")
    advisers = [name for name in order if name not in summary.references]
    if advisers and (story := list(family.illustrate(_scores(summary, rows, curves, results.manifest, advisers)))):
        # A run of several tracks starts short.
        yield Section("What the algorithms did", story, folded=results.rows["track"].nunique() > 1)

    details: dict[str, list[Block]] = {"Each algorithm's worst cells": _worst(summary, rows, order, results.folder)}
    by_task = rows.pivot_table(measure, "task", "algorithm", sort=False).reindex(columns=order[:MOST_COMPARED])
    details[f"{measure.title()} by task"] = [_means_table(by_task, family.digits)]
    if len(order) > 1:
        leaders = replace(summary, rows=rows[rows["algorithm"].isin(order[:MOST_COMPARED])])
        details[f"Paired comparisons with {order[0]}"] = [pairs_table(summary, paired_with(leaders, order[0]))]
    extras = rows.select_dtypes("number").dropna(axis=1, how="all")
    names = [name for name in extras if name == "seconds" or not (name in COLUMNS or name.startswith("setting."))]
    means = rows.groupby("algorithm")[names].mean().loc[order].rename_axis(columns="measure")
    details["Other measures, as means over cells"] = [_means_table(means.T if len(names) > len(order) else means, 3)]
    yield from (Section(title, blocks, folded=True) for title, blocks in details.items())


def _scores(
    summary: Summary, rows: pd.DataFrame, curves: pd.DataFrame, manifest: Manifest, leaders: list[str]
) -> Scores:
    grids = summary.grids_in(manifest)

    def cell(task: str, population: str, seed: int) -> Cell:
        grid = next(grid for grid in grids if task in grid.tasks and population in grid.populations)
        return grid.cell(task, population, seed, grid.algorithms[0])

    tasks = list(rows["task"].unique()[:MOST_PANELS])
    return Scores(rows, summary.curves_in(curves), tasks, leaders[:MOST_COMPARED], cell)


def _sweeps(summary: Summary, manifest: Manifest) -> Iterator[Figure]:
    bars = ", with 95% intervals." if summary.standings["score_low"].notna().any() else "."
    algorithms = [algorithm for grid in summary.grids_in(manifest) for algorithm in grid.algorithms]
    for setting, points in swept_settings(algorithms, summary.standings):
        best = points.loc[points["score"].idxmax(), "algorithm"]
        draw = partial(sweep_plot, setting=setting, label=summary.family.score)
        data = points.rename(columns={"value": f"setting.{setting}"})
        yield Figure(data, draw, f"Score against {setting}{bars} It is highest for {best}.")


def _worst(summary: Summary, rows: pd.DataFrame, order: list[str], folder: Path) -> list[Block]:
    family, rivals = summary.family, [name for name in order if name not in summary.references] or order
    worst = worst_cells(rows, WORST_CELLS).reset_index(names="row").set_index("algorithm").loc[rivals].reset_index()
    columns = [Column("algorithm"), Column("task"), Column("population"), Column("seed", format=str)]
    columns += [Column("score", family.score, f".{family.digits}f"), Column("regret", format=f".{family.digits}f")]
    if family.advice:
        worst["advised"] = worst.apply(family.advice, axis=1)
        columns.append(Column("advised"))
    command = shlex.join(["tipbench", "inspect", folder.as_posix(), "--row", str(worst["row"][0])])
    table = Table(worst, [*columns, Column("row", format=str)])
    return ["To see what a cell saw and did, give its row to:", Code(command), table]


def _means_table(means: pd.DataFrame, digits: int, caption: str = "") -> Table:
    """Its columns are users' names, so they are numbered in the data."""
    data = means.set_axis([str(at) for at in range(means.shape[1])], axis=1).reset_index()
    figures = [Column(str(at), str(name), f".{digits}f") for at, name in enumerate(means)]
    return Table(data, [str(means.index.name), *figures], caption, MOST_ROWS)
