"""`pilot`."""

from pathlib import Path
from typing import Annotated

import typer

import tipbench
from tipbench.cli._shared import STUDIES, AsJson, Overwrite, Seed, show, working

STUDY_HELP = "A study file, or a paper's design: normal or disrupted (kitchen), crowd or experts (Quizbowl)."


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=STUDIES)(pilot)


def pilot(
    study: Annotated[str | None, typer.Option(help=STUDY_HELP)] = None,
    scenario: Annotated[str | None, typer.Option(help="Instead of a study: one kitchen, played several times.")] = None,
    rounds: Annotated[int | None, typer.Option(min=1, help="With --scenario; 3 by default.")] = None,
    tip: Annotated[list[str] | None, typer.Option(help="A kitchen arm, such as server:cook:2. Repeatable.")] = None,
    selector: Annotated[list[str] | None, typer.Option(help="A Quizbowl arm, such as linucb. Repeatable.")] = None,
    players: Annotated[int | None, typer.Option(min=2, help="Recruited to each arm; by default the study's.")] = None,
    population: Annotated[str | None, typer.Option(help="A name from `tipbench list`, or a fitted file.")] = None,
    dropout: Annotated[float | None, typer.Option(help="The share who leave before the end, such as 0.1.")] = None,
    trials: Annotated[int, typer.Option(min=100, max=100_000, help="Simulated trials for each power.")] = 1000,
    pool: Annotated[int | None, typer.Option(min=100, max=10**6, help="Simulated people behind each arm.")] = None,
    sensitivity: Annotated[bool, typer.Option(help="Also show other populations and parameters.")] = True,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="The report's folder; by default a new one in results/.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Simulate a study before paying for it: each arm's effect, power, size and cost.

    Each arm is compared with the control, which is always included. --tip or --selector replaces the study's other
    arms. Power and size allow for the model's uncertainty and for cohorts that differ; the plain figures don't.
    The folder gets a report, and the log of one simulated trial to try `tipbench analyze` on.

    Example: `tipbench pilot --study disrupted --tip server:cook:2 --players 250`
    """
    with working("Simulating") as progress:
        result = tipbench.pilot(
            study,
            scenario=scenario,
            rounds=rounds,
            tips=tip or (),
            selectors=selector or (),
            players=players,
            population=population,
            dropout=dropout,
            trials=trials,
            pool=pool,
            sensitivity=sensitivity,
            seed=seed,
            out=out or True,
            overwrite=overwrite,
            progress=progress,
        )
    show(result, as_json)
