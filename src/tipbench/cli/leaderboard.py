"""`tipbench leaderboard`: entries and the site."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import tipbench
from tipbench.cli._shared import AsJson, Overwrite, given, progress_bars, show, working

app = typer.Typer(
    name="leaderboard", help="Make, check and verify leaderboard entries, and build the site.", no_args_is_help=True
)
Folder = Annotated[Path, typer.Argument(help="A results folder, an entry, or a folder of entries.")]


@app.command()
def check(folder: Folder, as_json: AsJson = False) -> None:
    """Check that a run is a whole run of a built-in suite. This runs none of its code.

    It refuses missing, repeated, failed or non-finite cells, cells with no record of their choices,
    and an unknown suite version, data hash or code hash.

    Example: `tipbench leaderboard check results/mine`
    """
    show(tipbench.check_entries(folder), as_json)


@app.command()
def add(
    folders: Annotated[list[Path], typer.Argument(help="The results folder. With --built-in, any number.")],
    author: Annotated[str | None, typer.Option(help="Who made it.")] = None,
    method: Annotated[str | None, typer.Option(help="What it does, in a sentence or a paragraph.")] = None,
    code: Annotated[str | None, typer.Option(help="Where its code is, such as a link to a commit.")] = None,
    name: Annotated[str | None, typer.Option(help="The entry's name; by default the algorithm's.")] = None,
    division: Annotated[
        str | None,
        typer.Option(
            help="warm if it learned from earlier data or simulated people, else cold. Data files imply warm."
        ),
    ] = None,
    algorithm: Annotated[str | None, typer.Option(help="Which algorithm, if the run has several of yours.")] = None,
    track: Annotated[str | None, typer.Option(help="Which track, if the algorithm is in several.")] = None,
    built_in: Annotated[
        bool, typer.Option("--built-in", help="For maintainers: make an entry for every built-in in the runs.")
    ] = False,
    entries: Annotated[Path, typer.Option(help="The folder of entries.")] = Path("leaderboard/entries"),
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Check a run, and make an entry of it: its scores, its code, and who made it. This runs none of its code.

    Example: `tipbench leaderboard add results/mine --author "Our lab" --method "What it does." --code https://...`
    """
    show(tipbench.add_entry(**given(locals())), as_json)


@app.command()
def verify(
    folder: Folder,
    bank: Annotated[Path | None, typer.Option(help="A maintainer's unpublished bank, for selectors.")] = None,
    cells: Annotated[int | None, typer.Option(min=1, help="Run the code again in only so many cells.")] = None,
    kitchens: Annotated[
        int | None, typer.Option(min=12, max=10_000, help="Fresh tasks to try; 24, or 12 for a coach.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Draws the cases; by default unpredictable.")] = None,
    record: Annotated[bool, typer.Option("--record", help="Save a verdict, which ranks the entry.")] = False,
    jobs: Annotated[int | None, typer.Option(min=1, max=512, help="Processes; by default one a core, up to 4.")] = None,
    as_json: AsJson = False,
) -> None:
    """Work out an entry's scores again. **This executes the entry's code**, so read it first or use a spare machine.

    Every cell's references must match, its score must follow from its recorded choices, and the code must make those
    choices again from a clean copy, in another order. On fresh seeds and tasks, and on --bank, it must do as well as it
    did, within error. It mustn't import the simulated people, nor be warm and entered as cold.
    Exits with 1 if any of that fails.

    Example: `tipbench leaderboard verify leaderboard/entries/selectors-mine --bank unpublished.npz`
    """
    arguments = given(locals())
    with progress_bars() as progress:
        bar = progress.add_task("Verifying", total=None)
        found = tipbench.verify_entries(
            **arguments, on_progress=lambda done, total: progress.update(bar, completed=done, total=total)
        )
    show(found, as_json)
    if not found:
        raise typer.Exit(1)


@app.command()
def build(
    entries: Annotated[
        Path | None, typer.Option(help="A folder of entries; by default tipbench's and any in ./leaderboard/entries.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The site's folder. An earlier build there is replaced.")] = Path("site"),
    top: Annotated[int, typer.Option(min=1, help="How many of each division to print, beside the controls.")] = 10,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print them as Markdown, for a README.")] = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write the leaderboard as a static site, and print its leaders. This runs no entry's code.

    Example: `tipbench leaderboard build`, then open site/index.html
    """
    with working("Building the site"):
        board = tipbench.build_leaderboard(out, entries=entries, top=top, overwrite=overwrite)
    if markdown and not as_json:
        print(board.to_markdown(), end="")
        print(*board.notes, f"Report: {board.report}", sep="\n", file=sys.stderr)
    else:
        show(board, as_json)
