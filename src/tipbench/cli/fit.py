"""`fit` and `predict`."""

from pathlib import Path
from typing import Annotated

import typer

import tipbench
from tipbench.cli._shared import STUDIES, AsJson, Overwrite, Seed, show, working
from tipbench.cli.analyze import Logs, Scenarios, StudyOption


def register(app: typer.Typer) -> None:
    for command in (fit, predict):
        app.command(rich_help_panel=STUDIES)(command)


def fit(
    logs: Logs,
    out: Annotated[Path, typer.Option(help="The population file to write, as TOML.")] = Path("population.toml"),
    study: StudyOption = None,
    scenarios: Scenarios = None,
    bank: Annotated[
        str | None, typer.Option(help="Quizbowl: the bank that was played; by default the study's, or tfidf.")
    ] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Fit simulated people to your own logs, and check the fit on players left out of it.

    The file can be read and edited. `run`, `simulate` and `pilot` take it as a population, and so does `predict` if
    the logs were decision logs. Fit a small real pilot to narrow a decision study's forecast.

    Example: `tipbench fit games.csv --out my-people.toml`
    """
    with working("Fitting"):
        fitted = tipbench.fit(
            logs, study, scenarios=scenarios or (), bank=bank, seed=seed, out=out, overwrite=overwrite
        )
    show(fitted, as_json)


def predict(
    log: Annotated[str, typer.Argument(help="A decision log, as CSV, or a public study's name.")],
    population: Annotated[Path, typer.Option(help="People whom `tipbench fit` fitted to a decision log.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write: person, trial, follows.")] = Path("predictions.csv"),
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Give each trial's chance of ending on the advised option, from that person's past only.

    Example: `tipbench predict log.csv --population people.toml --out chances.csv`
    """
    from tipbench.core.result import Result

    with working("Predicting"):
        predictions = tipbench.predict(log, population, out=out, overwrite=overwrite)
    losses = predictions.attrs["log_loss"]
    disputes = f", and {losses['disputes']:.3f} where people first disagreed" if "disputes" in losses else ""
    blocks = [f"Log loss: {losses['all']:.3f} over all advised trials{disputes}."] if losses else []
    if withheld := int(predictions.follows.isna().sum()):
        blocks.append(f"The chance is empty where no advice was shown: {withheld:,} of {len(predictions):,} trials.")
    facts = {"people": predictions.person.nunique(), "trials": len(predictions), "log_loss": losses, "out": out}
    show(Result("Predictions", blocks, values=facts, notes=predictions.attrs["notes"], written=[out]), as_json)
