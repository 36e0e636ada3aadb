"""`analyze`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import tipbench
from tipbench.cli._shared import STUDIES, AsJson, Overwrite, parse_predicates, show, working

Logs = Annotated[
    list[str],
    typer.Argument(
        help="Kitchen traces, Quizbowl logs, decision logs or episodes, as CSV, or a public study's name. "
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


def _as_in_infer(text: str, **more: Any) -> Any:
    return typer.Option(help=f"{text}, as in `infer`.", rich_help_panel="For episodes", **more)


def analyze(
    logs: Logs,
    study: StudyOption = None,
    scenarios: Scenarios = None,
    control: Annotated[str | None, typer.Option(help="The arm that the others are compared with.")] = None,
    tip: Annotated[
        list[str] | None,
        typer.Option(help='Count how often each arm followed this tip, such as "stock <= 1 -> buy". Repeatable.'),
    ] = None,
    length: Annotated[
        int | None, typer.Option(min=1, help="The rounds, questions or episodes in the whole study.")
    ] = None,
    predicate: Annotated[list[str] | None, _as_in_infer("A condition that a tip names", metavar="NAME=TEST")] = None,
    ignore: Annotated[list[str] | None, _as_in_infer("Columns to leave out")] = None,
    known: Annotated[list[str] | None, _as_in_infer("Columns to keep as features")] = None,
    out: Annotated[Path | None, typer.Option(help="The report's folder; by default a new one in results/.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Analyse a study's logs, real or simulated: effects, learning, compliance and dropout.

    The header tells which kind of log it is. A decision log gets its accuracy and reliance by condition, beside
    the person alone and the adviser alone. An episode log needs the columns player and arm.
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
            predicates=parse_predicates(predicate),
            ignore=ignore or (),
            known=known or (),
            out=out or True,
            overwrite=overwrite,
        )
    show(analysis, as_json)
