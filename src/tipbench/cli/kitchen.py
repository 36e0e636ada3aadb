"""`solve`."""

from typing import Annotated

import typer

from tipbench.cli._shared import KITCHEN, AsJson, show, working

SCENARIO_HELP = "fully-staffed, understaffed, practice, generated-N or a TOML file."
TipOption = Annotated[
    str | None, typer.Option("--tip", help="WORKER:SUBTASK:TIMES, as in server:cook:2, or leave-idle or keep-busy.")
]


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=KITCHEN)(solve)


def solve(
    scenario: Annotated[str, typer.Argument(help=SCENARIO_HELP)], tip: TipOption = None, as_json: AsJson = False
) -> None:
    """Find the fastest possible game, exactly.

    The time limit is ignored. With a tip, only games that match it count.

    Example: `tipbench solve understaffed --tip server:cook:1`
    """
    import pandas as pd

    from tipbench.core.report.blocks import Block, Table
    from tipbench.core.result import Result
    from tipbench.envs.kitchen import solver
    from tipbench.envs.kitchen.catalogue import load_scenario
    from tipbench.envs.kitchen.tips import parse_tip

    kitchen = load_scenario(scenario)
    shown = parse_tip(tip, kitchen) if tip else None
    with working(f"Solving {kitchen.name}"):
        solution = solver.solve(kitchen)
        ticks, schedule = solution.optimal_ticks(shown), solution.schedule(shown)
    moves = pd.DataFrame(schedule)
    under = f" under the tip {shown} ({solution.optimal_ticks()} without it)" if shown else ""
    blocks: list[Block] = [
        f"{kitchen.name}: the optimum is {ticks} ticks{under}.",
        Table(moves.assign(free_at=[move.end(kitchen) for move in schedule])),
    ]
    values = {"scenario": kitchen.name, "tip": shown, "optimal_ticks": ticks}
    show(Result("The fastest game", blocks, tables={"schedule": moves}, values=values), as_json)
