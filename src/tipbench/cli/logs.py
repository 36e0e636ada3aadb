"""`analyze`, `fit`, `predict` and `evaluate`: what a study's logs show."""

from pathlib import Path
from typing import Annotated, Any

import typer

import tipbench
from tipbench.cli._shared import AsJson, Overwrite, Report, Scenarios, Seed, Settings, given, show, working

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


def _as_in_infer(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=f"{text}, as in `infer`.", rich_help_panel="For episodes", **more)


def analyze(
    logs: Logs,
    study: StudyOption = None,
    scenarios: Scenarios = None,
    control: Annotated[str | None, typer.Option(help="The arm that the others are compared with.")] = None,
    tips: Annotated[
        list[str] | None,
        typer.Option(
            "--tip", help='Count how often each arm followed this tip, such as "stock <= 1 -> buy". Repeatable.'
        ),
    ] = None,
    length: Annotated[
        int | None, typer.Option(min=1, help="The rounds, questions or episodes in the whole study.")
    ] = None,
    predicates: Annotated[
        list[str] | None, _as_in_infer("A condition that a tip names", "--predicate", metavar="NAME=TEST")
    ] = None,
    ignore: Annotated[list[str] | None, _as_in_infer("Columns to leave out")] = None,
    known: Annotated[list[str] | None, _as_in_infer("Columns to keep as features")] = None,
    out: Report = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Analyse a study's logs, real or simulated: effects, learning, compliance and dropout.

    The header tells which kind of log it is. A decision log gets its accuracy and reliance by condition, beside
    the person alone and the adviser alone. An episode log needs the columns player and arm.
    With --study, the logs are checked against the design, and pay is added up.

    Example: `tipbench analyze games.csv --study disrupted`
    """
    arguments = given(locals())
    arguments |= {"out": out or True}
    with working("Analysing"):
        analysis = tipbench.analyze(**arguments)
    show(analysis, as_json)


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
    arguments = given(locals())
    with working("Fitting"):
        fitted = tipbench.fit(**arguments)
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
    with working("Predicting"):
        predictions = tipbench.predict(log, population, out=out, overwrite=overwrite)
    losses = predictions.attrs["log_loss"]
    disputes = f", and {losses['disputes']:.3f} where people first disagreed" if "disputes" in losses else ""
    blocks = [f"Log loss: {losses['all']:.3f} over all advised trials{disputes}."] if losses else []
    if withheld := int(predictions.follows.isna().sum()):
        blocks.append(f"The chance is empty where no advice was shown: {withheld:,} of {len(predictions):,} trials.")
    facts = {"people": predictions.person.nunique(), "trials": len(predictions), "log_loss": losses, "out": out}
    show(tipbench.Result("Predictions", blocks, values=facts, notes=predictions.attrs["notes"], written=[out]), as_json)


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
    show(tipbench.evaluate(**given(locals())), as_json)
