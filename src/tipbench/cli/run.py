"""`run`: the benchmark."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import tipbench
from tipbench.cli._shared import AsJson, Overwrite, Settings, given, show
from tipbench.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def run(
    folder: Annotated[Path | None, typer.Argument(help="With --resume: the folder of the run.")] = None,
    suite: Annotated[
        str | None, typer.Option(help="quick (the default), full, another built-in, or a TOML file.")
    ] = None,
    track: Annotated[str | None, typer.Option(help="Only this track of the suite.")] = None,
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            "--task", help="Run this task in place of the suite's own, such as decisions@my-log.csv. Repeatable."
        ),
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(
            help="Which of a decision log's people: development, test or all. By default test with --suite real, "
            "development for another public study, and all for your own file."
        ),
    ] = None,
    algorithms: Annotated[
        list[str] | None,
        typer.Option("--algorithm", help="Run this in place of the suite's own: a name or file.py:Name. Repeatable."),
    ] = None,
    settings: Settings = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B,...", help="Run at each value, and plot score against it. Repeatable."),
    ] = None,
    baselines: Annotated[bool, typer.Option("--baselines", help="Keep the suite's algorithms beside yours.")] = False,
    populations: Annotated[
        list[str] | None,
        typer.Option("--population", help="Use these people in place of the suite's: a name or a file. Repeatable."),
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="0 by default. The same seed gives the same table.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes; by default one a core, up to 4.")] = None,
    time_limit: Annotated[float | None, typer.Option(help="Seconds that one cell may take; by default 600.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="Run on a Dask cluster: its address or scheduler file.")] = None,
    wandb: Annotated[bool, typer.Option("--wandb", help="Also log to Weights & Biases.")] = False,
    out: Annotated[Path | None, typer.Option(help="The results folder; by default a new one in results/.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Complete a run that was cut short.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say how many games it would ask for.")] = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Run a suite, print the standings, and write results.csv and report.html.

    Every algorithm faces the same people. Cells are saved as they finish. If a cell fails, the run goes on,
    and its traceback is kept in failures.txt.

    Examples: `tipbench run`, or `tipbench run --algorithm my_tips.py:MyTips --baselines`
    """
    arguments = given(locals(), "folder")
    arguments |= {"out": folder or out}
    if folder and (out or not resume):
        raise InputError(f"{folder} was given with no option. Did you mean --suite, --out or --resume {folder}?")

    from tipbench.benchmarks.results.report import run_standings
    from tipbench.benchmarks.results.summary import Summary

    summaries: list[Summary] = []
    rows = tipbench.run(
        **arguments, on_start=lambda games: None if dry_run else _announce(games), on_finish=summaries.extend
    )
    if dry_run:
        show(_forecast(rows), as_json)
        return
    show(run_standings(rows, summaries), as_json)
    written, failed = Path(rows.attrs["folder"]), rows[rows["status"] != "ok"]
    if len(failed):
        first = failed.iloc[0]
        print(
            f"{len(failed):,} of {len(rows):,} cells failed, first {first['algorithm']}: {first['error']}",
            file=sys.stderr,
        )
        print(f"The tracebacks are in {written / 'failures.txt'}", file=sys.stderr)
        raise typer.Exit(1 if len(failed) == len(rows) else 0)


def _announce(games: dict[str, int]) -> None:
    """Only a user's own people can be slow or cost money."""
    from tipbench.synthetic_humans.kitchen import POPULATIONS

    if own := sum(count for name, count in games.items() if name not in POPULATIONS.builtins):
        print(f"This run asks your own people for at most {own:,} kitchen games.", file=sys.stderr)


def _forecast(rows: "pd.DataFrame") -> "tipbench.Result":
    from tipbench.core.report.blocks import Column, Table

    games = dict(rows.itertuples(index=False))
    tables = [Table(rows, ["population", Column("games", "games, at most")])] if games else []
    said = f"Nothing was run. It would ask for at most {sum(games.values()):,} kitchen games."
    return tipbench.Result("A dry run", [*tables, said], values={"games": sum(games.values()), "by_population": games})
