"""`pilot` and `simulate`."""

import warnings
from pathlib import Path
from typing import Annotated

import typer

import tipbench
from tipbench.cli._shared import SCENARIO_HELP, AsJson, Overwrite, Report, Seed, TipOption, given, show, working
from tipbench.core.errors import InputError

STUDY_HELP = "A study file, or a paper's design: normal or disrupted (kitchen), crowd or experts (Quizbowl)."


def pilot(
    file: Annotated[str | None, typer.Argument(help="The same as --study.", show_default=False)] = None,
    study: Annotated[str | None, typer.Option(help=STUDY_HELP)] = None,
    scenario: Annotated[str | None, typer.Option(help="Instead of a study: one kitchen, played several times.")] = None,
    rounds: Annotated[int | None, typer.Option(min=1, help="With --scenario; 3 by default.")] = None,
    tips: Annotated[
        list[str] | None, typer.Option("--tip", help="A kitchen arm, such as server:cook:2. Repeatable.")
    ] = None,
    selectors: Annotated[
        list[str] | None, typer.Option("--selector", help="A selector's arm, such as linucb. Repeatable.")
    ] = None,
    teaming: Annotated[bool, typer.Option("--teaming", help="Quizbowl selectors may hand over or withhold.")] = False,
    players: Annotated[int | None, typer.Option(min=2, help="Recruited to each arm; by default the study's.")] = None,
    population: Annotated[str | None, typer.Option(help="A name from `tipbench list`, or a fitted file.")] = None,
    dropout: Annotated[float | None, typer.Option(help="The share who leave before the end, such as 0.1.")] = None,
    trials: Annotated[int, typer.Option(min=100, max=100_000, help="Simulated trials for each power.")] = 1000,
    pool: Annotated[int | None, typer.Option(min=100, max=10**6, help="Simulated people behind each arm.")] = None,
    sensitivity: Annotated[bool, typer.Option(help="Also show other populations and parameters.")] = True,
    seed: Seed = 0,
    out: Report = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Simulate a study before paying for it: each arm's effect, power, size and cost.

    Each arm is compared with the control, which is always included. --tip or --selector replaces the study's other
    arms. Power and size allow for the model's uncertainty and for cohorts that differ; the plain figures don't.
    A decision study is sized for its smallest_gain, beside a forecast from published papers.
    The folder gets a report, and the log of one simulated trial to try `tipbench analyze` on.

    Example: `tipbench pilot --study disrupted --tip server:cook:2 --players 250`
    """
    arguments = given(locals(), "file")
    arguments |= {"study": file or study, "out": out or True}
    if file and study:
        raise InputError(f"Give one study, not both {file} and {study}.")
    with working("Simulating") as progress:
        result = tipbench.pilot(**arguments, progress=progress)
    show(result, as_json)


def simulate(
    out: Annotated[Path, typer.Option(help="The trace file or decision log to write, as CSV.")],
    study: Annotated[str | None, typer.Option(help="A study file, or a paper's design: normal or disrupted.")] = None,
    scenario: Annotated[str | None, typer.Option(help=f"Instead of a study: {SCENARIO_HELP}")] = None,
    rounds: Annotated[int | None, typer.Option(min=1, max=1000, help="With --scenario; 3 by default.")] = None,
    population: Annotated[
        str | None,
        typer.Option(help="A name from `tipbench list`, or a fitted file; by default the study's."),
    ] = None,
    players: Annotated[int | None, typer.Option(min=1, help="180 by default, or your study's size an arm.")] = None,
    tip: TipOption = None,
    phase: Annotated[int, typer.Option(min=1, max=2, help="Phase 1 of a study shows no tip in any round.")] = 2,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write the games of a simulated cohort, or the log of a whole decision study.

    In a kitchen, the same seed gives the same people whatever the tip, and a study with no tip is its control arm.

    Example: `tipbench simulate --study disrupted --tip server:cook:2 --players 250 --out games.csv`
    """
    arguments = given(locals())
    if not (study or scenario):
        raise InputError("Give either --study, or --scenario with --rounds.")

    from tipbench.benchmarks.studies.api.simulate import simulation_result

    warnings.filterwarnings("ignore", ".* replies named no legal move")  # the result says so
    with working("Simulating"):
        played = tipbench.simulate(**arguments)
    show(simulation_result(played, out), as_json)
