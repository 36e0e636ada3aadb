"""`tipbench evaluate`: a selector's value, from a log of other choices."""

from typing import Annotated

import typer

import tipbench
from tipbench.cli._shared import STUDIES, AsJson, Seed, Settings, parse_settings, show


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=STUDIES)(evaluate)


def evaluate(
    log: Annotated[str, typer.Argument(help="A decision log or a Quizbowl log.")],
    selector: Annotated[str, typer.Option(help="A name, file.py:Name or module:Name.")] = "pooled",
    condition: Annotated[str | None, typer.Option(help="Use only this condition's rows, such as random.")] = None,
    logging_policy: Annotated[
        str | None,
        typer.Option(help="For a log with no propensities, its policy: uniform, empirical or a selector."),
    ] = None,
    study: Annotated[str | None, typer.Option(help="A decision log's study file, for its items' contexts.")] = None,
    settings: Settings = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Estimate what a selector would have earned, from a log of other choices.

    The selector reads the log turn by turn, and is judged on each turn before it learns from it. Prefer the doubly
    robust estimate. On a decision log the value is accuracy; `everything` always advises, and `none` never does.

    Example: tipbench evaluate log.csv --selector pooled --condition random
    """
    result = tipbench.evaluate(
        log,
        selector,
        condition=condition,
        logging_policy=logging_policy,
        settings=parse_settings(settings),
        study=study,
        seed=seed,
    )
    show(result, as_json)
