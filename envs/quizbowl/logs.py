"""The Quizbowl log: a row for each player and question. docs/selector-track.md gives the format.

In memory it is a DataFrame sorted by player and turn. There `heard` and `buzzed` stand for the file's `buzz` and
`cut_short`, and `position` and `arm` (one of `teaming`'s) are added. Only the log of a study that could hand
questions over has `handed_over`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tipbench.core.errors import InputError
from tipbench.core.formats import Format
from tipbench.core.schemas import Schema
from tipbench.core.tables import Source, Table, fold, write_table
from tipbench.envs.quizbowl.configurations import (
    EXPLANATIONS,
    HAND_OVER,
    WITHHELD,
    Arms,
    standard_arms,
    standard_configurations,
    teaming_arms,
    withholding_arms,
)
from tipbench.envs.quizbowl.scoring import expected_wins

FORMAT = Format("a Quizbowl log", 2, "format")  # 1 had no handed_over or tournament
SWITCHES = tuple(fold(name) for name in EXPLANATIONS)
REQUIRED = ("player", "question", "turn", "words", "buzz", "correct")
MAX_FEATURES = 512
CONTEXT_COLUMNS = tuple(f"context_{number + 1}" for number in range(MAX_FEATURES))
PLACE = ("tournament", "room", "round")
OPTIONAL = ("condition", "cut_short", *SWITCHES, "guess_shown", "handed_over", "propensity", "ew", *PLACE, "format")
IN_MEMORY = ("heard", "buzzed", "position", "arm")
NO_CONDITION = "all"


def make_log(
    *,
    player: Any,
    question: Any,
    turn: ArrayLike,
    words: ArrayLike,
    heard: ArrayLike,
    buzzed: ArrayLike,
    correct: ArrayLike,
    shown: ArrayLike,
    condition: Any = NO_CONDITION,
    guess_shown: ArrayLike = True,
    handed_over: ArrayLike | None = None,
    propensity: ArrayLike | None = None,
    ew: ArrayLike | None = None,
    contexts: ArrayLike | None = None,
    tournament: Any = None,
    room: Any = None,
    round: ArrayLike | None = None,
) -> pd.DataFrame:
    """A log from its columns. `shown` is bool (rows, 5), and turns count from 1."""
    shown = np.asarray(shown, dtype=bool).reshape(-1, len(SWITCHES))
    arm, position = arms_of(shown), np.divide(heard, words)
    if (arm < 0).any():
        raise InputError("Evidence highlights can't be shown without both evidence and question highlights.")
    arm = np.where(False if handed_over is None else handed_over, HAND_OVER, np.where(guess_shown, arm, WITHHELD))
    columns = {"player": player, "condition": condition, "question": question, "turn": turn, "words": words}
    columns |= {"heard": heard, "buzzed": buzzed, "correct": correct, "position": position}
    columns |= {"ew": expected_wins(correct, position) if ew is None else ew}
    columns |= {**dict(zip(SWITCHES, shown.T, strict=True)), "arm": arm, "guess_shown": guess_shown}
    columns |= {"handed_over": handed_over, "propensity": np.nan if propensity is None else propensity}
    columns |= {"tournament": tournament, "room": room, "round": round}
    if contexts is not None:
        columns |= {f"context_{number + 1}": values for number, values in enumerate(np.asarray(contexts).T)}
    log = pd.DataFrame({name: values for name, values in columns.items() if values is not None})
    kinds: dict[str, type] = dict.fromkeys(("player", "condition", "question", "tournament", "room"), str)
    kinds |= dict.fromkeys(("buzzed", "correct", "guess_shown", "handed_over"), bool) | {"propensity": float}
    kinds |= dict.fromkeys(("turn", "words", "heard", "round"), np.int64)
    log = log.astype({name: kind for name, kind in kinds.items() if name in log})
    return log.sort_values(["player", "turn"], ignore_index=True)


def arms_of(shown: np.ndarray) -> np.ndarray:
    """Each row's place among the standard configurations, or -1."""
    bits, configurations = 2 ** np.arange(len(SWITCHES)), standard_configurations()
    arm_by_code = np.full(2 ** len(SWITCHES), -1)
    arm_by_code[configurations @ bits] = np.arange(len(configurations))
    return arm_by_code[shown @ bits]


def arms_in(log: pd.DataFrame) -> tuple[Arms, np.ndarray]:
    """The arms that the log's study had, and each row's place among them."""
    if "handed_over" in log:
        return teaming_arms(), log.arm.to_numpy(copy=True)
    arms = standard_arms() if log.guess_shown.all() else withholding_arms()
    return arms, np.where(log.guess_shown, log.arm, len(arms) - 1)


def log_contexts(log: pd.DataFrame) -> np.ndarray:
    """float (rows, features). It has no columns where the log has no contexts."""
    return log[[name for name in CONTEXT_COLUMNS if name in log]].to_numpy(dtype=float)


def write_log(
    log: pd.DataFrame, path: Path | str, leavers: pd.DataFrame | None = None, extra_columns: Sequence[str] = ()
) -> None:
    """`leavers` has the player and condition of each person who left before the end of their first question."""
    flags = log.columns.intersection(["correct", "guess_shown", "handed_over", *SWITCHES])
    rows = _as_saved(log).assign(format=FORMAT.version).astype(dict.fromkeys(flags, int))
    if leavers is not None and len(leavers):
        rows = pd.concat([rows.astype(object), leavers.assign(turn=0, format=FORMAT.version)], ignore_index=True)
    write_table(rows[[name for name in (*REQUIRED, *OPTIONAL, *extra_columns, *CONTEXT_COLUMNS) if name in rows]], path)


def _as_saved(log: pd.DataFrame) -> pd.DataFrame:
    heard = log.heard.astype("Int64")
    rows = log.assign(buzz=heard.where(log.buzzed), cut_short=heard.mask(log.buzzed))
    return rows.drop(columns=list(IN_MEMORY), errors="ignore")


def read_log(source: Source) -> pd.DataFrame:
    return log_and_leavers(read_log_table(source))[0]


def read_log_table(source: Source, extra_columns: Sequence[str] = ()) -> Table:
    """A data frame may have the file's columns, or be a log as it is in memory."""
    if isinstance(source, pd.DataFrame) and {"heard", "buzzed"} <= set(source):
        source = _as_saved(source)
    optional, numbers = (*OPTIONAL, *extra_columns), ("ew", "propensity")
    return Schema(REQUIRED, optional, numbers=numbers, prefix="context_", person="player", format=FORMAT).read(source)


def log_and_leavers(table: Table) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The log, and the player and condition of each person who has only a turn 0 with no question in it."""
    table.ids("player")
    has_left = table.rows["turn"].isin(("0", "0.0")).to_numpy() & table.missing("words")
    if has_left.all():
        raise InputError(f"{table.source}: nobody has played a question.")
    log, left = _plays(table.take(~has_left) if has_left.any() else table), table.take(has_left)
    condition = left.text("condition") if "condition" in left else NO_CONDITION
    leavers = pd.DataFrame({"player": left.text("player"), "condition": condition}).astype(str)
    left.refuse(leavers.player.duplicated().to_numpy(), "this player already has a row for this turn.")
    named = [name for name in table.rows if name.startswith("context_") and name not in CONTEXT_COLUMNS]
    log.attrs["notes"] = [*table.notes, *(f"{name} wasn't used: contexts are numbered from 1." for name in named)]
    return log, leavers[~leavers.player.isin(log.player)]


def _plays(table: Table) -> pd.DataFrame:
    player, turn, words = table.text("player"), table.integers("turn"), table.integers("words", minimum=1)
    repeated = pd.DataFrame({"player": player, "turn": turn}).duplicated().to_numpy()
    table.refuse(repeated, "this player already has a row for this turn.")

    buzz, cut_short = _words_read(table, "buzz", words), _words_read(table, "cut_short", words)
    buzzed = ~np.isnan(buzz)
    table.refuse(buzz > cut_short, "the buzz comes after the question was cut short.")
    correct = np.nan_to_num(table.flags("correct", allow_empty=True), nan=-1)
    table.refuse(buzzed & (correct < 0), "there is a buzz, so correct must be filled in.")
    table.refuse(~buzzed & (correct > 0), "the answer is marked correct, but buzz is empty.")

    shown, guess_shown = _shown(table), _flag(table, "guess_shown", default=True)
    table.refuse(arms_of(shown) < 0, "evidence_highlights needs both evidence and question_highlights.")
    table.refuse(shown.any(axis=1) & ~guess_shown, "an explanation is shown, but guess_shown says the guess isn't.")
    handed_over = _flag(table, "handed_over", default=False)
    table.refuse(shown.any(axis=1) & handed_over, "an explanation is shown, but the question was handed over.")
    propensity, ew = _optional_numbers(table, "propensity"), table.numbers("ew") if "ew" in table else None
    table.refuse((propensity <= 0) | (propensity > 1), "propensity must be above 0 and at most 1.")
    if ew is not None:
        table.refuse((ew < 0) | (ew > 1) | ((ew > 0) & (correct < 1)), "ew must be from 0 to 1, and 0 unless correct.")
    return make_log(
        player=player,
        condition=table.text("condition") if "condition" in table else NO_CONDITION,
        question=table.text("question"),
        turn=turn,
        words=words,
        heard=np.fmin(np.fmin(buzz, cut_short), words),
        buzzed=buzzed,
        correct=correct > 0,
        shown=shown,
        guess_shown=guess_shown,
        handed_over=handed_over if "handed_over" in table else None,
        propensity=propensity,
        ew=ew,
        contexts=_contexts(table),
        tournament=table.rows["tournament"].array if "tournament" in table else None,
        room=table.rows["room"].array if "room" in table else None,
        round=table.integers("round") if "round" in table else None,
    )


def _optional_numbers(table: Table, column: str) -> np.ndarray:
    return table.numbers(column, allow_empty=True) if column in table else np.full(len(table.rows), np.nan)


def _words_read(table: Table, column: str, words: np.ndarray) -> np.ndarray:
    read = _optional_numbers(table, column)
    wrong = (read < 0) | (read > words) | (read % 1 > 0)
    table.refuse(wrong, f"{column} must be empty, or a whole number of words no greater than the words column.")
    return read


def _flag(table: Table, column: str, default: bool) -> np.ndarray:
    return table.flags(column) > 0 if column in table else np.full(len(table.rows), default)


def _shown(table: Table) -> np.ndarray:
    missing = [name for name in SWITCHES if name not in table]
    if 0 < len(missing) < len(SWITCHES):
        raise InputError(f"{table.source}: the header lacks {', '.join(missing)}. Give all five explanations, or none.")
    return np.column_stack([_flag(table, name, default=False) for name in SWITCHES])


def _contexts(table: Table) -> np.ndarray | None:
    present = [name for name in CONTEXT_COLUMNS if name in table]
    if gaps := [name for name in CONTEXT_COLUMNS[: len(present)] if name not in table]:
        raise InputError(f"{table.source}: the header has {present[-1]}, but lacks {gaps[0]}.")
    return np.column_stack([table.numbers(name) for name in present]) if present else None
