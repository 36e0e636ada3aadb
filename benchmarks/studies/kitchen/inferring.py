"""Tips from a file of kitchen games."""

import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from tipbench.agents.tips.ranking import make_algorithm, rank_tips
from tipbench.core.report.blocks import Column, Table, count_of
from tipbench.core.result import Result
from tipbench.core.tables import Source
from tipbench.envs.kitchen.games import Ending
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.trace_kitchens import kitchen_note
from tipbench.envs.kitchen.traces import read_games


def infer_tips(
    traces: Source, scenario: str | Path | Scenario, algorithm: str, settings: Mapping[str, Any] | None, seed: int
) -> Result:
    ranker = make_algorithm(algorithm, **(settings or {}))
    games = read_games(traces, scenario)
    ranking = rank_tips(games, ranker, seed=seed)
    notes = list(dict.fromkeys(entry.note for entry in ranking if entry.note))
    if not ranking:
        notes.append("No tip is likely to help these players, so show none.")
    endings = {Ending(code).label: count for code, count in Counter(games.outcome).items()}
    notes.append(kitchen_note(games.scenario))
    players, counted = len(set(games.player)), ", ".join(f"{n:,} {ending}" for ending, n in sorted(endings.items()))
    rows = [(str(tip), tip.text, score, *(interval or (math.nan, math.nan))) for tip, score, interval, _ in ranking]
    table = pd.DataFrame(rows, columns=["tip", "text", "score", "score_low", "score_high"])
    score = Column("score", "score (95% interval)" * bool(table["score_low"].notna().any()), ".2f", interval=True)
    tips = [entry._asdict() | {"tip": str(entry.tip), "text": entry.tip.text} for entry in ranking]
    return Result(
        f"Tips for {games.scenario.name}",
        [
            f"{algorithm} on {count_of(len(games), 'game')} by {count_of(players, 'player')} "
            f"in {games.scenario.name} ({counted}).",
            *([Table(table, ["tip", score, Column("text", "as a player reads it")])] if ranking else []),
        ],
        tables={"ranking": table},
        long_tables=["ranking"],
        values={
            "scenario": games.scenario.name,
            "algorithm": algorithm,
            "players": players,
            "games": endings,
            "tips": tips,
        },
        objects={"tips": ranking},
        notes=notes,
    )
