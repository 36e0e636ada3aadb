"""`solve`, `train`, `dataset` and `clone`: playing a kitchen well, and learning from games."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import tipbench
from tipbench.cli._shared import (
    SCENARIO_HELP,
    AsJson,
    Overwrite,
    Scenarios,
    Seed,
    Settings,
    TipOption,
    given,
    progress_bars,
    show,
    working,
)

EXPERT_HELP = "exact, reinforce, q-learning, ppo, dqn, bc, cql, file.py:Name, or a saved .npz, .zip (SB3) or .d3 model."


def solve(
    scenario: Annotated[str, typer.Argument(help=SCENARIO_HELP)], tip: TipOption = None, as_json: AsJson = False
) -> None:
    """Find the fastest possible game, exactly.

    The time limit is ignored. With a tip, only games that match it count.

    Example: `tipbench solve understaffed --tip server:cook:1`
    """
    import pandas as pd

    from tipbench.core.report.blocks import Block, Table

    kitchen = tipbench.load_scenario(scenario)
    shown = tipbench.parse_tip(tip, kitchen) if tip else None
    with working(f"Solving {kitchen.name}"):
        solution = tipbench.solve(kitchen)
        ticks, schedule = solution.optimal_ticks(shown), solution.schedule(shown)
    moves = pd.DataFrame(schedule)
    under = f" under the tip {shown} ({solution.optimal_ticks()} without it)" if shown else ""
    blocks: list[Block] = [
        f"{kitchen.name}: the optimum is {ticks} ticks{under}.",
        Table(moves.assign(free_at=[move.end(kitchen) for move in schedule])),
    ]
    values = {"scenario": kitchen.name, "tip": shown, "optimal_ticks": ticks}
    show(tipbench.Result("The fastest game", blocks, tables={"schedule": moves}, values=values), as_json)


def train(
    scenario: Annotated[str, typer.Argument(help=SCENARIO_HELP)],
    expert: Annotated[str, typer.Option(help=EXPERT_HELP)] = "ppo",
    out: Annotated[Path | None, typer.Option(help="Write the expert's game here, as a trace.")] = None,
    model: Annotated[Path | None, typer.Option(help="Save the model here (.npz), not in the cache folder.")] = None,
    settings: Settings = None,
    games: Annotated[Path | None, typer.Option(help="For bc and cql: a trace file to learn from.")] = None,
    population: Annotated[str | None, typer.Option(help="Or simulate these people; calibrated by default.")] = None,
    players: Annotated[int | None, typer.Option(min=1, help="How many of them; 2,000 by default.")] = None,
    device: Annotated[str, typer.Option(help="Where torch trains, such as cpu or cuda.")] = "cpu",
    wandb: Annotated[bool, typer.Option("--wandb", help="Log the learning curves to Weights & Biases.")] = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Train an expert, and compare its game with the optimum.

    The same kitchen, settings and seed are trained once, then come from the cache. `--set paper=true` gives
    reinforce and q-learning the paper's settings.

    Example: `tipbench train understaffed --expert ppo --out game.csv --model ppo.npz`
    """
    arguments = given(locals())
    with _progress() as progress:
        result = tipbench.train(**arguments, progress=progress)
    show(result, as_json)


@contextmanager
def _progress() -> Iterator[Callable[..., None]]:
    """A bar on a terminal, and elsewhere a line for each tenth."""
    with progress_bars() as bars:
        bar, tenths = bars.add_task("Training", total=100), {0}

        def report(done: float, **numbers: float) -> None:
            status = ", ".join(f"{name.replace('_', ' ')} {value:.3g}" for name, value in numbers.items())
            bars.update(bar, completed=int(100 * done), description=f"Training: {status}")
            if bars.disable and int(10 * done) not in tenths:
                tenths.add(int(10 * done))
                print(f"Training {done:.0%}: {status}", file=sys.stderr)

        yield report


class Format(StrEnum):
    MINARI = "minari"
    D3RLPY = "d3rlpy"


def dataset(
    scenario: Annotated[
        str, typer.Argument(help=f"{SCENARIO_HELP} Or a decision log, or a task such as disputes@exam.")
    ],
    out: Annotated[Path, typer.Option(help="The folder that holds the datasets. Others in it are left alone.")],
    traces: Annotated[Path | None, typer.Option(help="A trace file to convert, real or simulated.")] = None,
    standard: Annotated[
        list[str] | None,
        typer.Option(
            help="Or generate a standard one: POPULATION, POPULATION-tip, expert or all of those, or "
            "POPULATION-coached for Coach-v0. Repeatable."
        ),
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="Which of a decision log's people: development (the default), test or all.")
    ] = None,
    format: Format = Format.MINARI,
    players: Annotated[int, typer.Option(min=1, max=100_000, help="The people in a standard one.")] = 200,
    seed: Seed = 0,
    show_tip: Annotated[
        bool | None, typer.Option(help="Whether observations end with the tip. By default they do if any game had one.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Make offline RL datasets of Kitchen-v0, Coach-v0 or Decisions-v0, with reference scores.

    A dataset is named `SCENARIO-NAME-v0`, after the trace file or the standard dataset, and a decision log's
    `KIND-LOG-SPLIT-v0`. Load it with `MINARI_DATASETS_PATH=OUT` and `minari.load_dataset`, or with
    `tipbench.load_d3rlpy`.

    Examples: `tipbench dataset understaffed --standard calibrated --standard expert --out datasets`, or
    `tipbench dataset decisions@cards --format d3rlpy --out datasets`
    """
    arguments = given(locals())
    arguments |= {"format": format.value}
    with working("Writing datasets"):
        written = tipbench.make_datasets(**arguments)
    show(written, as_json)


def clone(
    traces: Annotated[list[Path] | None, typer.Argument(help="Trace files, real or simulated.")] = None,
    out: Annotated[Path, typer.Option(help="The population file to write.")] = Path("clone.npz"),
    source: Annotated[str | None, typer.Option(help="Or clone this population, from its simulated games.")] = None,
    scenarios: Scenarios = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Clone kitchen people from their games with d3rlpy. Playing the clone needs no torch.

    Example: `tipbench clone games.csv --out mine.npz`, and then `tipbench run --track tips --population mine.npz`
    """
    arguments = given(locals())
    with working("Cloning"):
        made = tipbench.clone(**arguments)
    show(made, as_json)
