"""`analyze`."""

from pathlib import Path
from typing import Annotated

import typer

import tipbench
from tipbench.cli._shared import STUDIES, AsJson, Overwrite, show, working

Logs = Annotated[
    list[str],
    typer.Argument(
        help="Kitchen traces, Quizbowl logs or decision logs, as CSV, or a public study's name. "
        "Different files hold different people."
    ),
]
StudyOption = Annotated[
    str | None, typer.Option("--study", help="The study that was run: its file, or the name of a paper's design.")
]
Scenarios = Annotated[
    list[str] | None, typer.Option("--scenario", help="The kitchen, if the logs don't say or it is a file. Repeatable.")
]


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=STUDIES)(analyze)


def analyze(
    logs: Logs,
    study: StudyOption = None,
    scenarios: Scenarios = None,
    control: Annotated[str | None, typer.Option(help="The arm that the others are compared with.")] = None,
    tip: Annotated[list[str] | None, typer.Option(help="Also count the games that match this tip. Repeatable.")] = None,
    length: Annotated[
        int | None, typer.Option(min=1, help="The rounds or questions in the whole study, if not the most in the logs.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The report's folder; by default a new one in results/.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Analyse a study's logs, real or simulated: effects, learning, compliance and dropout.

    The header tells which kind of log it is. A decision log gets its accuracy and reliance by condition, beside
    the person alone and the adviser alone.
    With --study, the logs are checked against the design, and pay is added up.

    Example: `tipbench analyze games.csv --study disrupted`
    """
    with working("Analysing"):
        analysis = tipbench.analyze(
            logs,
            study,
            scenarios=scenarios or (),
            control=control,
            tips=tip or (),
            length=length,
            out=out or True,
            overwrite=overwrite,
        )
    show(analysis, as_json)
