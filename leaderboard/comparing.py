"""`tipbench compare`: runs and entries side by side."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tipbench.benchmarks.results.comparing import combine
from tipbench.benchmarks.results.folder import ResultsFolder, open_results
from tipbench.benchmarks.results.plots import standings_figure
from tipbench.benchmarks.results.summary import Summary, by_task_of, standings_of, summarise
from tipbench.benchmarks.results.tables import paired_with, pairs_table, standings_table, task_tables
from tipbench.benchmarks.running.runner import FILES
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.files import check_destinations, write_text
from tipbench.core.report.blocks import Block
from tipbench.core.result import Result
from tipbench.leaderboard.board import listings_of, rank_entries, ranked_entries, rivals_of
from tipbench.leaderboard.entries import Entry, read_board, read_entry


def compare(
    folders: str | Path | Sequence[str | Path],
    *,
    leaderboard: bool = False,
    focus: str | None = None,
    markdown: str | Path | None = None,
    latex: str | Path | None = None,
    overwrite: bool = False,
) -> Result:
    """Put results folders or entries in one table, with paired comparisons. They must have faced the same people.

    `leaderboard` adds its verified entries, in tables of their own if they ran another version of the suite. `focus`,
    by default the first run's best algorithm, is paired with each other one. `markdown` and `latex` are files for the
    tables. The result has the tables `standings`, and `improvement` for the pairs.
    """
    listed = [folders] if isinstance(folders, str | Path) else folders
    runs, apart = _open([Path(folder) for folder in listed], leaderboard)
    formats = (markdown, Result.to_markdown), (latex, Result.to_latex)
    exports = [(Path(path), render) for path, render in formats if path]
    inputs = [run.folder / name for run in (*runs, *apart) for name in (*FILES, "entry.toml", "code")]
    check_destinations([path for path, _ in exports], inputs, overwrite)
    summaries = summarise(combine(runs))
    known = [name for summary in summaries for name in summary.standings.index]
    if focus and focus not in known:
        raise unknown_name("algorithm", focus, known)

    blocks: list[Block] = []
    improvements = []
    for summary in summaries:
        blocks += [standings_table(summary), summary.verdict]
        blocks += [standings_figure(summary)] if summary.standings["score"].notna().any() else []
        blocks += task_tables(summary)
        if len(summary.standings) > 1:
            pairs = paired_with(summary, focus if focus and focus in summary.standings.index else _first_best(summary))
            blocks.append(pairs_table(summary, pairs))
            improvements.append(summary.placed(pairs))
    notes = [f"{summary.title}: {summary.note}" for summary in summaries]
    for other in rank_entries(apart):
        table = standings_table(other)
        blocks.append(replace(table, caption=f"The leaderboard, not comparable with the above: {table.caption}"))
        notes.append(
            f"{other.title}: the leaderboard's entries ran version {other.version} of the suite, and "
            f"{runs[0].folder} ran version {runs[0].manifest.version_of(other.track)}. Versions differ in their people "
            "or tasks, so the two tables' scores can't be compared. For the built-in algorithms on your people, add "
            "--baselines to the run."
        )
        summaries.append(other)
    improvement = pd.concat(improvements, ignore_index=True) if improvements else pd.DataFrame()
    found = {"standings": standings_of(summaries), "improvement": improvement, **by_task_of(summaries)}
    result = Result("Runs side by side", blocks, tables=found, notes=notes, written=[path for path, _ in exports])
    for path, render in exports:
        write_text(path, render(result))
    return result


def _open(folders: list[Path], leaderboard: bool) -> tuple[list[ResultsFolder], list[Entry]]:
    """What shares the tables, and the entries that can only be shown apart."""
    if not (unique := {folder.resolve(): folder for folder in folders}):
        raise InputError("There is nothing to compare. Give one or more results folders.")
    runs = [(read_entry if (path / "entry.toml").exists() else open_results)(path) for path in unique.values()]
    ranked = ranked_entries(listings_of(read_board()), any_version=True) if leaderboard else []
    field: dict[Path, Entry] = {}
    apart: dict[Path, Entry] = {}
    for run in runs:
        for entries, rivals in zip((field, apart), rivals_of(run, ranked), strict=True):
            entries.update({entry.folder.resolve(): entry for entry in rivals})
    return runs + [entry for path, entry in field.items() if path not in unique], list(apart.values())


def _first_best(summary: Summary) -> str:
    first_run = set(summary.rows["algorithm"][summary.rows["run"] == summary.rows["run"].iloc[0]])
    return next(name for name in summary.standings.index if name in first_run)
