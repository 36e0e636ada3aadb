"""Which rows of an episode file make an episode, in what order, and whether it ended or was cut off."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.numbers import CLOCK
from tipbench.core.tables import Table, fold
from tipbench.envs.rules.columns import ordered
from tipbench.envs.rules.episodes import STEP
from tipbench.envs.rules.rules import plain_number

ENDINGS = {  # by the names that Gymnasium, Minari, d3rlpy and Stable-Baselines3 give them
    "terminated": ("terminated", "terminations", "terminal", "terminals", "is_terminal"),
    "truncated": ("truncated", "truncations", "timeouts"),
    "done": ("done", "dones", "is_done"),
}


class Ordering(NamedTuple):
    rows: np.ndarray  # the table's, by episode and then by step
    step: np.ndarray  # in that order, as the log numbers them if all its episodes do so alike
    truncated: np.ndarray | None
    notes: list[str]


def ending_columns(table: Table, features: set[str]) -> dict[str, str]:
    """The table's name for each of `ENDINGS`. What the user calls a feature, or isn't a yes or no, is none of them."""
    found = {}
    for kind, spellings in ENDINGS.items():
        for name in table.rows:
            if (
                fold(name) in spellings
                and fold(name) not in features
                and (name == kind != "done" or _is_flag(table, name))
            ):
                found[kind] = name
    return found


def order_rows(
    table: Table, people: list[np.ndarray], dates: dict[str, np.ndarray], clock: str | None, endings: dict[str, str]
) -> Ordering:
    """`people` are codes, such as the players', within which episodes may be numbered afresh.

    `dates` has the days of each column that holds dates, and `clock` names the one that says when a row happened.
    """
    time = dates[clock] if clock else None
    flags = {kind: table.flags(name, allow_empty=True) == 1 for kind, name in endings.items()}
    stops = np.logical_or.reduce([np.zeros(len(table.rows), bool), *flags.values()])
    step, is_time = _steps(table, dates.get(STEP))
    episode, notes = _episode_numbers(table, dates.get("episode"), step, people, stops if flags else None)
    if step is None and np.bincount(episode).max() > 1:
        notes.append(f"There is no step column, so steps are in the order of {'the rows' if time is None else 'time'}.")
    key = step if step is not None else np.zeros(len(episode)) if time is None else time
    rows = np.lexsort((key, episode))
    starts = np.diff(episode[rows], prepend=-1) != 0
    place = np.arange(len(rows)) - np.maximum.accumulate(np.where(starts, np.arange(len(rows)), 0))
    numbers = place.astype(float) if step is None else _checked_steps(table, rows, step[rows], place, is_time)

    last = np.append(starts[1:], True)
    for kind, name in endings.items():
        if (early := flags[kind][rows] & ~last).any():
            cause = (
                f"{name} is true, but the episode goes on. If it is part of the state, give the column another name."
            )
            raise table.error(int(rows[early.argmax()]), cause)
    return Ordering(rows, numbers, last & ~_ended(flags)[rows] if flags else None, notes)


def _is_flag(table: Table, name: str) -> bool:
    try:
        table.flags(name, allow_empty=True)
    except InputError:
        return False
    return not table.is_blank(name)


def _ended(flags: dict[str, np.ndarray]) -> np.ndarray:
    """`done` is true of a cut-off episode too, where `truncated` stands beside it."""
    if "terminated" in flags:
        return flags["terminated"]
    return np.asarray(flags.get("done", True) & ~flags.get("truncated", np.False_))


def _steps(table: Table, days: np.ndarray | None) -> tuple[np.ndarray | None, bool]:
    """The column's numbers, and whether they are times, which only order the steps."""
    if STEP not in table:
        return None, False
    table.text(STEP)
    if days is not None:
        return days, True
    return table.numbers(STEP), table.unit(STEP) == CLOCK


def _episode_numbers(
    table: Table, days: np.ndarray | None, step: np.ndarray | None, people: list[np.ndarray], stops: np.ndarray | None
) -> tuple[np.ndarray, list[str]]:
    """Numbers that rise with the episodes' own names or dates."""
    if "episode" in table:
        names = ordered(table.text("episode"), naturally=True)
        episode = names.codes.astype(np.int64) if days is None else pd.factorize(days, sort=True)[0]
        for codes in people:
            if step is None or _repeats(episode, step):
                episode = pd.factorize(episode * (codes.max() + 1) + codes, sort=True)[0]
        return episode, []
    if stops is not None and stops.any() and (step is None or _repeats(np.zeros(len(step)), step) or stops.sum() > 1):
        return np.cumsum(stops) - stops, ["There is no episode column, so an episode runs to a row that ends one."]
    if step is None or not np.ptp(step):
        return np.arange(len(table.rows)), ["There are no episodes or steps, so each row is an episode of one step."]
    if people and not _repeats(people[0], step):
        return people[0], ["There is no episode column, so each player's steps are one episode."]
    restarts = np.diff(step, prepend=np.inf) <= 0
    return np.cumsum(restarts), ["There is no episode column, so an episode begins wherever the steps restart."]


def _repeats(episode: np.ndarray, step: np.ndarray) -> bool:
    return bool(pd.DataFrame({"episode": episode, STEP: step}).duplicated().any())


def _checked_steps(table: Table, rows: np.ndarray, step: np.ndarray, place: np.ndarray, is_time: bool) -> np.ndarray:
    """Every episode counts alike, as from 0 or from 1, or else one count runs through them all."""

    def refuse(wrong: np.ndarray, cause: str) -> None:
        if wrong.any():
            row = int(rows[wrong.argmax()])
            episode = f"episode {table.rows['episode'].iloc[row]}" if "episode" in table else "its episode"
            raise table.error(row, f"{episode} {cause.format(step=table.rows[STEP].iloc[row])}.")

    rise = np.where(place > 0, np.diff(step, prepend=np.nan), np.nan)
    refuse(rise == 0, "has step {step} twice")
    if is_time or ((step % 1).any() and (place > 0).any() and np.nanstd(rise) > 1e-6):
        return place.astype(float)
    if (gaps := rise > 1.5 * np.nanmin(rise, initial=np.inf)).any():
        before = step[gaps.argmax() - 1]
        missing, before = plain_number(before + np.nanmin(rise)), plain_number(before)
        refuse(gaps, f"has a gap in its steps: step {missing} is missing, between {before} and {{step}}")
    firsts = step[place == 0]
    if np.ptp(firsts) and (firsts == firsts.min()).mean() < 0.5 and firsts.max() > firsts.min() + 1:
        return place.astype(float)
    refuse((place == 0) & (step > firsts.min()), f"starts at step {{step}}, but others at {plain_number(firsts.min())}")
    return step
