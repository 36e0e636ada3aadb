"""`compare`: runs side by side."""

from pathlib import Path
from typing import Annotated

import typer

import tipbench
from tipbench.cli._shared import BENCHMARK, AsJson, Overwrite, show


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=BENCHMARK)(compare)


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
    found = tipbench.compare(
        folders, leaderboard=leaderboard, focus=focus, markdown=markdown, latex=latex, overwrite=overwrite
    )
    show(found, as_json)
