"""`replicate` and `calibrate`: the published studies."""

from pathlib import Path
from typing import Annotated

import typer

import tipbench
from tipbench.cli._shared import AsJson, Overwrite, Report, Seed, given, show, working


def replicate(
    game: Annotated[str | None, typer.Option(help="Only this game's study: kitchen or quizbowl.")] = None,
    population: Annotated[
        str | None, typer.Option(help="Other people of either game: a name, a fitted file or file.py:Name.")
    ] = None,
    studies: Annotated[
        int | None, typer.Option(min=1, max=2000, help="How many times to rerun each study. Fewer is quicker.")
    ] = None,
    players: Annotated[
        int | None,
        typer.Option(min=2, max=2000, help="In each arm of the kitchen's study, instead of the real number."),
    ] = None,
    seed: Seed = 0,
    out: Report = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Rerun both published studies on simulated people, beside their published figures.

    Each finding is marked as fitted, predicted or assumed, and as holding or not, with how often a study of the real
    size would find it. The figures are in report.html.

    Example: `tipbench replicate --game quizbowl --studies 20`
    """
    arguments = given(locals())
    arguments |= {"out": out or True}
    with working("Replicating") as progress:
        result = tipbench.replicate(**arguments, progress=progress)
    show(result, as_json)


def calibrate(
    out: Annotated[Path, typer.Option(help="The population file to write, as TOML.")],
    figures: Annotated[
        Path | None, typer.Option(help="CSV of study, arm, round, metric and value; by default the published ones.")
    ] = None,
    alternatives: Annotated[int, typer.Option(min=0, help="How many other parameter sets to keep.")] = 8,
    leave_out: Annotated[bool, typer.Option(help="Also refit without each arm in turn, and predict it.")] = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Refit the calibrated people to the published study.

    With the defaults this rebuilds the shipped population, in about two minutes. To fit your own players' games, use
    `tipbench fit`.

    Example: `tipbench calibrate --leave-out --out calibrated.toml`
    """
    arguments = given(locals())
    with working("Fitting") as progress:
        result = tipbench.calibrate(**arguments, progress=progress)
    show(result, as_json)
