"""report.html: a run's tables and plots in one file."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.reporting import pages
from tipbench.benchmarks.reporting.formats import interval_of, number
from tipbench.benchmarks.reporting.plots import standings_plot, sweep_plot
from tipbench.benchmarks.results.folder import COLUMNS, Manifest, ResultsFolder, read_curves
from tipbench.benchmarks.results.statistics import improvement
from tipbench.benchmarks.results.summary import INTERVALS, RANK, Summary, worst_cells
from tipbench.benchmarks.results.sweeps import swept_settings
from tipbench.benchmarks.tracks.contract import Exhibit

# A report of a very large run shows the leaders and the first tasks. results.csv has everything.
MOST_ALGORITHMS, MOST_COMPARED, MOST_TASKS, MOST_PANELS = 60, 9, 40, 2
WORST_CELLS = 3  # an algorithm
READING = (
    "A cell is one algorithm on one task, with one population and one seed. Every algorithm faces the same people.",
    f"Figures in brackets are intervals. {INTERVALS}",
    f"{RANK} Overlapping intervals needn't mean a tie.",
    "“ref.” marks a reference: something to measure against, which isn't a rival, and so has no rank.",
    "The oracle is advice chosen with knowledge that no algorithm has. Regret is its score less the algorithm's, so "
    "lower is better, and it is negative where an algorithm beat the oracle.",
    "“norm.” is 0 for no advice or explanation, and 1 for the oracle, in each task and population.",
)


def write_report(results: ResultsFolder, summaries: Sequence[Summary]) -> Path:
    manifest, path = results.manifest, results.folder / "report.html"
    blocks = [
        pages.bullets(f"{summary.title}: {summary.verdict}" for summary in summaries if summary.verdict),
        pages.folded("How to read the tables", [pages.bullets(READING)]),
    ]
    curves = read_curves(results.folder)
    for summary in summaries:
        blocks += _section(summary, curves, results)
    blocks += [pages.heading("This run"), _provenance(manifest)]
    subtitle = f"Suite {Path(manifest.suite).name}, version {manifest.suite_version}, seed {manifest.seed}"
    pages.write_page(path, "tipbench results", blocks, f"{subtitle}: {manifest.size:,} cells")
    return path


def _section(summary: Summary, curves: pd.DataFrame, results: ResultsFolder) -> Iterator[Markup]:
    manifest = results.manifest
    yield pages.heading(summary.title)
    yield pages.paragraph(summary.family.description)
    columns, lines = summary.as_text()
    cut = f" The best {MOST_ALGORITHMS} of {len(lines):,} algorithms." if len(lines) > MOST_ALGORITHMS else ""
    yield pages.table(columns, lines[:MOST_ALGORITHMS], f"{summary.scope}.{cut}")
    yield from map(pages.note, [summary.note, *summary.warnings])
    failed = summary.rows[summary.rows["status"] != "ok"]
    if len(failed):
        yield pages.note(f"{len(failed):,} cells failed. Their tracebacks are in failures.txt.")
        yield pages.bullets((failed["algorithm"] + ": " + failed["error"]).unique()[:10])

    shown = summary.standings.dropna(subset="score").head(MOST_ALGORITHMS)
    rows = summary.rows[(summary.rows["status"] == "ok") & summary.rows["algorithm"].isin(shown.index)]
    if rows.empty:
        return
    measure = "regret" if rows["oracle_score"].notna().all() else "score"
    yield from _plots(summary, shown, rows, manifest)
    digits, order = summary.family.digits, list(shown.index)
    yield _means_table(
        rows.pivot_table(measure, "algorithm", "population").loc[order], digits, f"{measure.title()} by population."
    )

    tasks, advisers = list(rows["task"].unique()), [name for name in order if name not in summary.references]
    if advisers:
        yield from summary.family.illustrate(_exhibit(summary, rows, curves, manifest, advisers))

    yield pages.folded("Each algorithm's worst cells", _worst(summary, rows, order, results.folder))
    by_task = rows.pivot_table(measure, "task", "algorithm").reindex(tasks[:MOST_TASKS], columns=order[:MOST_COMPARED])
    yield pages.folded(f"{measure.title()} by task", [_means_table(by_task, digits)])
    if len(order) > 1:
        yield pages.folded(f"Paired comparisons with {order[0]}", [_comparisons(rows, order[:MOST_COMPARED], digits)])
    extras = rows.select_dtypes("number").dropna(axis=1, how="all")
    names = [name for name in extras if name == "seconds" or not (name in COLUMNS or name.startswith("setting."))]
    measures = rows.groupby("algorithm")[names].mean().loc[order]
    yield pages.folded("Other measures, as means over cells", [_means_table(measures, 3)])


def _exhibit(
    summary: Summary, rows: pd.DataFrame, curves: pd.DataFrame, manifest: Manifest, leaders: list[str]
) -> Exhibit:
    grids = summary.grids_in(manifest)

    def cell(task: str, population: str, seed: int) -> Cell:
        grid = next(grid for grid in grids if task in grid.tasks and population in grid.populations)
        return grid.cell(task, population, seed, grid.algorithms[0])

    tasks = list(rows["task"].unique()[:MOST_PANELS])
    return Exhibit(rows, summary.curves_in(curves), tasks, leaders[:MOST_COMPARED], cell)


def _plots(summary: Summary, shown: pd.DataFrame, rows: pd.DataFrame, manifest: Manifest) -> Iterator[Markup]:
    family, marks = summary.family, {summary.family.unaided: rows["unaided_score"].mean()}
    if rows["oracle_score"].notna().all():
        marks["oracle"] = rows["oracle_score"].mean()
    bars = ", with 95% intervals." if shown["score_low"].notna().any() else "."
    figure = standings_plot(shown, family.score, marks, family.digits)
    left, right = figure.axes[0].get_xlim()
    is_cut = not all(left <= score <= right for score in (*shown["score"], *marks.values()))
    arrows = " An arrow gives a score that is off the scale." if is_cut else ""
    data = shown.reset_index().assign(**dict(zip(("no_advice_score", "oracle_score"), marks.values(), strict=False)))
    yield pages.plot(figure, f"{summary.title} by algorithm{bars}{arrows}", data.drop(columns="seconds"))
    algorithms = [algorithm for grid in summary.grids_in(manifest) for algorithm in grid.algorithms]
    for setting, points in swept_settings(algorithms, summary.standings):
        best = points.loc[points["score"].idxmax()]
        caption = f"Score against {setting}{bars} It is highest for {best['algorithm']}."
        yield pages.plot(
            sweep_plot(points, setting, family.score), caption, points.rename(columns={"value": f"setting.{setting}"})
        )


def _worst(summary: Summary, rows: pd.DataFrame, order: list[str], folder: Path) -> Iterator[Markup]:
    worst, family = worst_cells(rows, WORST_CELLS), summary.family
    rivals = [name for name in order if name not in summary.references] or order
    lines = [
        [
            name,
            row["task"],
            row["population"],
            row["seed"],
            *(number(row[one], family.digits) for one in ("score", "regret")),
        ]
        + ([family.advice(row)] if family.advice else [])
        + [place]
        for name in rivals
        for place, row in worst[worst["algorithm"] == name].iterrows()
    ]
    yield pages.paragraph("To see what a cell saw and did, give its row to:")
    yield pages.code(shlex.join(["tipbench", "inspect", folder.as_posix(), "--row", str(lines[0][-1])]))
    columns = [
        "algorithm",
        "task",
        "population",
        "seed",
        family.score,
        "regret",
        *["advised"] * bool(family.advice),
        "row",
    ]
    yield pages.table(columns, lines)


def _comparisons(rows: pd.DataFrame, algorithms: list[str], digits: int) -> Markup:
    pairs = improvement(rows[rows["algorithm"].isin(algorithms)], algorithms[:1])
    against = pairs.set_index("other").loc[algorithms[1:]]
    lines = [
        (other, interval_of(row, "difference", digits), interval_of(row, "probability", 2))
        for other, row in against.iterrows()
    ]
    return pages.table((f"{algorithms[0]} against", "difference in score", "chance of scoring higher"), lines)


def _means_table(means: pd.DataFrame, digits: int, caption: str = "") -> Markup:
    text = means.map(lambda value: number(value, digits))
    return pages.table([str(means.index.name), *means.columns], text.itertuples(), caption)


def _provenance(manifest: Manifest) -> Markup:
    versions = ", ".join(f"{name} {version}" for name, version in manifest.packages.items())
    return pages.paragraph(
        f"Started {manifest.started}, with {versions}. run.json has all that is needed to repeat it."
    )
