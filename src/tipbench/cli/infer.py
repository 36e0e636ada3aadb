"""`infer`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import tipbench
from tipbench.cli._shared import SCENARIO_HELP, AsJson, Overwrite, Seed, Settings, given, show, working

RULES = "For episodes"
Names = list[str] | None


def _option(name: str, text: str, **more: Any) -> Any:
    return typer.Option(name, help=text, rich_help_panel=RULES, **more)


def infer(
    log: Annotated[
        str,
        typer.Argument(help="An episode file, a public study or a Minari dataset; with --scenario, kitchen traces."),
    ],
    scenario: Annotated[str | None, typer.Option(help=f"The kitchen that was played: {SCENARIO_HELP}")] = None,
    algorithm: Annotated[
        str | None, typer.Option(help="A name from `tipbench list`, or file.py:Name. By default ours.")
    ] = None,
    settings: Settings = None,
    top: Annotated[int, typer.Option(min=1, help="How many tips the table shows. --json gives them all.")] = 10,
    arm: Annotated[str | None, _option("--arm", "The only arm of a trial to learn from.")] = None,
    features: Annotated[Names, _option("--features", "The only features that a rule may name, with commas.")] = None,
    actions: Annotated[Names, _option("--actions", "The only actions that a rule may ask for, with commas.")] = None,
    ignore: Annotated[Names, _option("--ignore", "Columns to leave out of the model, with commas.")] = None,
    known: Annotated[Names, _option("--known", "Columns that people did know before they acted, with commas.")] = None,
    predicates: Annotated[
        Names,
        _option("--predicate", 'One more condition, such as "low=fuel < 2 * km". Repeatable.', metavar="NAME=TEST"),
    ] = None,
    max_conditions: Annotated[int, _option("--max-conditions", "In a rule: 0, 1 or 2.")] = 2,
    compliance: Annotated[
        float | None, _option("--compliance", "The chance that a person follows a tip, each time.")
    ] = None,
    q: Annotated[
        str | None, _option("--q", "Take Q from a problem, a Gymnasium id, a saved Q-network or file.py:Name.")
    ] = None,
    out: Annotated[Path | None, _option("--out", "The report's folder; by default a new one in results/.")] = None,
    report: Annotated[bool, _option("--report/--no-report", "Whether to write the report.")] = True,
    overwrite: Overwrite = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Rank tips from logs of people's decisions, in any problem or in the kitchen.

    An episode file is CSV with the columns episode, step, action and reward. Other columns are features.

    Examples: `tipbench infer roadtrip`, `tipbench infer episodes.csv`,
    `tipbench infer games.csv --scenario understaffed --algorithm q-gain`
    """
    arguments = given(locals(), "top", "report")
    arguments |= {"out": report and (out or scenario is None)}
    with working("Ranking tips"):
        result = tipbench.infer(**arguments)
    from tipbench.core.report.blocks import Table

    blocks = [replace(block, most_rows=top) if isinstance(block, Table) else block for block in result.blocks]
    show(replace(result, blocks=blocks), as_json)
