"""`compare` and `inspect`: runs side by side, and why a cell scored as it did."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import tipbench
from tipbench.cli._shared import AsJson, Overwrite, given, show, working


def compare(
    folders: Annotated[list[Path], typer.Argument(help="Results folders, or leaderboard entries.")],
    leaderboard: Annotated[
        bool, typer.Option("--leaderboard", help="Add the leaderboard's entries. For runs of full or real.")
    ] = False,
    focus: Annotated[
        str | None, typer.Option(help="The algorithm to pair with each other one; by default the first run's best.")
    ] = None,
    markdown: Annotated[Path | None, typer.Option(help="Also write the tables to this file, as Markdown.")] = None,
    latex: Annotated[Path | None, typer.Option(help="Also write the tables to this file, as LaTeX.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Put runs in one table, with intervals and paired comparisons. They must have faced the same people.

    Example: `tipbench compare results/mine results/baselines --latex table.tex`
    """
    show(tipbench.compare(**given(locals())), as_json)


def inspect(
    folder: Annotated[Path, typer.Argument(help="A results folder.")],
    row: Annotated[int | None, typer.Option(help="The cell's row in results.csv, from 0, as in the report.")] = None,
    algorithm: Annotated[
        str | None, typer.Option(help="The worst cell of this algorithm, as the run names it.")
    ] = None,
    track: Annotated[str | None, typer.Option(help="Only on this track; by default the algorithm's first.")] = None,
    task: Annotated[str | None, typer.Option(help="Only on this task.")] = None,
    population: Annotated[str | None, typer.Option(help="Only with these people.")] = None,
    seed: Annotated[int | None, typer.Option(help="Only with this seed, as in results.csv.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write the whole tables and logs to this folder, as CSV.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Run one cell again, and show what it saw and did beside the oracle. This executes the run's plug-ins.

    Example: `tipbench inspect results/first --algorithm my_tips.py:MyTips`
    """
    from tipbench.benchmarks.results.folder import read_manifest
    from tipbench.benchmarks.running.inspecting import find_row
    from tipbench.core.report.folder import check_folder

    wanted = {"algorithm": algorithm, "track": track, "task": task, "population": population, "seed": seed}
    chosen = find_row(folder, row, wanted)
    inputs = [*read_manifest(folder).file_hashes, folder / "report.html"]
    check_folder(out, overwrite, inputs)
    with working("Running the cell again"):
        found = tipbench.inspect_cell(chosen, folder).save(out, overwrite, inputs=inputs)
    rest = " and ".join(["whole tables", *(f"{len(log):,} rows of {name}" for name, log in found.logs.items())])
    found = replace(
        found,
        values={"row": chosen.name, **found.values},
        written=[out / f"{name}.csv" for name in found.tables] if out else [],
        notes=[] if out else [f"--out FOLDER writes the {rest}."],
    )
    show(found, as_json)
