"""The two public logs of unaided buzzes, as tables of plays. Neither is distributed with the project."""

from pathlib import Path

import pandas as pd

from tipbench.core.tables import read_table

FEWEST_BUZZES = 10  # on a question, for the latest of them to stand for its length


def online_plays(path: Path) -> pd.DataFrame:
    """Solo play, by people of mixed skill (sangheestyle/ml2015project). A player's first try at a question counts."""
    buzzes = _read(path, "player", "question", "position", "correct").drop_duplicates(["player", "question"])
    positions = buzzes.groupby("question").position
    plays = buzzes.assign(
        position=buzzes.position / positions.transform("max"), buzzed=True, correct=buzzes.correct > 0
    )
    return plays[positions.transform("size") >= FEWEST_BUZZES]


def tournament_plays(path: Path) -> pd.DataFrame:
    """Team games between strong players (JemCasey/buzzpoint-migrator).

    A question's first buzz cuts it short for everyone else in the game. Later buzzes are left out, since a team whose
    opponents are locked out waits for the end. Who was in a game is known only from who buzzed in it.
    """
    buzzes = _read(path, "player", "game", "question", "position", "words", "correct")
    first = buzzes.sort_values("position", kind="stable").drop_duplicates(["game", "question"])
    plays = buzzes[["game", "player"]].drop_duplicates().merge(first.rename(columns={"player": "first"}), on="game")
    buzzed = plays.player == plays["first"]
    return plays.assign(position=plays.position / plays.words, buzzed=buzzed, correct=buzzed & (plays.correct > 0))


def _read(path: Path, *columns: str) -> pd.DataFrame:
    table = read_table(path, columns)
    return pd.DataFrame({column: table.integers(column) for column in columns})
