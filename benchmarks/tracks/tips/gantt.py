"""Gantt charts of kitchen games."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tipbench.core.report.blocks import Figure
from tipbench.core.report.figures import literal
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.rules import HANDOVER_TICKS
from tipbench.envs.kitchen.solver import try_solve

if TYPE_CHECKING:
    import matplotlib.figure


def games_plot(games: Games, who: str, caption: str) -> Figure:
    """An optimal game, where the kitchen can be solved, above the median of the players' last rounds."""
    kitchen, last, solution = games.scenario, games.last_rounds(), try_solve(games.scenario)
    median = int(np.argsort(last.ticks, kind="stable")[len(last) // 2])
    panels = {f"An optimal game: {solution.optimal_ticks()} ticks": solution.schedule()} if solution else {}
    panels[f"A typical last round of {who}: {last.ticks[median]} ticks"] = last.assignments(median)
    moves = [(title, *move, move.end(kitchen)) for title, schedule in panels.items() for move in schedule]
    data = pd.DataFrame(moves, columns=["game", "tick", "worker", "order", "subtask", "free_at"])
    data["game"] = pd.Categorical(data["game"], list(panels))
    data["worker"] = pd.Categorical(data["worker"], kitchen.workers)
    data["subtask"] = pd.Categorical(data["subtask"], kitchen.subtasks)
    return Figure(data, _gantt_chart, caption)


def _gantt_chart(moves: pd.DataFrame) -> "matplotlib.figure.Figure":
    """A panel for each game. A bar shows its order's number, and its pale end is the hand-over."""
    import matplotlib.figure
    from matplotlib.patches import Patch
    from matplotlib.ticker import MaxNLocator

    games, workers, subtasks = (moves[name].cat.categories for name in ("game", "worker", "subtask"))
    colours = {subtask: matplotlib.colormaps["Set2"](index % 8) for index, subtask in enumerate(subtasks)}
    size = 8.5, 0.7 + len(games) * (0.5 + 0.34 * len(workers))
    figure = matplotlib.figure.Figure(figsize=size, layout="constrained")
    panels = figure.subplots(len(games), sharex=True, squeeze=False)[:, 0]
    for axes, game in zip(panels, games, strict=True):
        for move in moves[moves["game"] == game].itertuples():
            row, ticks = workers.get_loc(move.worker), move.free_at - move.tick
            axes.barh(row, ticks, left=move.tick, color=colours[move.subtask], alpha=0.35, edgecolor="white")
            axes.barh(row, ticks - HANDOVER_TICKS, left=move.tick, color=colours[move.subtask], edgecolor="white")
            axes.text(move.tick + (ticks - HANDOVER_TICKS) / 2, row, str(move.order), ha="center", va="center")
        axes.set_yticks(range(len(workers)), list(map(literal, workers)))
        axes.set_ylim(len(workers) - 0.5, -0.5)
        axes.set_title(literal(game), loc="left", fontsize="medium")
    panels[-1].set(xlabel="tick", xlim=(0, None))
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    patches = [Patch(color=colour) for colour in colours.values()]
    figure.legend(patches, list(map(literal, colours)), loc="outside upper right", ncols=8, frameon=False)
    return figure
