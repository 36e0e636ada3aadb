"""What the analyses of all games share: who completed, each arm's outcomes, and the effects."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from tipbench.core.errors import unknown_name
from tipbench.core.statistics import (
    ALPHA,
    Difference,
    Sample,
    compare_means,
    compare_shares,
    mean_interval,
    sample_of,
    share_interval,
)
from tipbench.core.tables import fold_label

CONTROL = "control"
UNTOLD = (CONTROL, "none", "no tip", "no advice", "unaided", "untreated", "baseline", "placebo")  # a user's control
UNKNOWN_ARM = "(unknown)"  # for those who left before their log showed which arm they were in
EFFECT_COLUMNS = ["measure", "arm", "against", "gain", "low", "high", "p", "p_corrected", "significant"]
NEW_ITEMS = ("new_items_low", "new_items_high")  # a second interval, in a game whose items may be taken as a sample


class Measure(NamedTuple):
    column: str  # of the table of players; NaN where a player has no value
    label: str
    is_share: bool = False
    sign: int = 1  # -1 where less is better
    digits: int = 3  # that it is shown to, unless it is a share

    @property
    def format(self) -> str:
        return ".1%" if self.is_share else f".{self.digits}f"


COMPLETION = Measure("completed", "share who completed", is_share=True)


@dataclass(frozen=True)
class Analysis:
    """What happened in a study."""

    game: str
    control: str
    measures: Sequence[Measure]  # the first is the primary outcome
    tables: dict[str, pd.DataFrame]  # players, arms, effects and curves, then the game's own
    notes: list[str] = field(default_factory=list)


def compare_arms(
    game: str, players: pd.DataFrame, measures: Sequence[Measure], control: str | None, **tables: pd.DataFrame
) -> Analysis:
    """`players` has one row each: `arm` (categorical), `completed`, the measures, and any `cost` and `currency`.

    Where `playing` marks those who are still at it, they have neither completed nor dropped out.
    """
    arms = {str(name): group for name, group in players.groupby("arm", observed=False)}
    control = control_among(list(arms), control)
    measures = [*measures, COMPLETION]
    summary = pd.DataFrame([_summary(name, group, measures) for name, group in arms.items()])
    rivals = [name for name, group in arms.items() if name not in (control, UNKNOWN_ARM) and len(group)]

    def compare(measure: Measure, first: str, second: str, alpha: float) -> Difference:
        groups = (_settled(arms[arm]) if measure is COMPLETION else arms[arm] for arm in (first, second))
        one, other = (sample_of(group[measure.column].dropna()) for group in groups)
        return (compare_shares if measure.is_share else compare_means)(one, other, alpha)

    effects = effects_table(measures, rivals, control, compare)
    tables = {"players": players, "arms": summary, "effects": effects, **tables}
    notes = [*_dropout_notes(players, measures[0], effects), *_counting_notes(players)]
    return Analysis(game, control, measures, tables, notes)


def effects_table(
    measures: Sequence[Measure],
    rivals: Sequence[str],
    control: str,
    compare: Callable[[Measure, str, str, float], Difference],
) -> pd.DataFrame:
    """Each rival's gain over the control. `compare(measure, first, second, alpha)` tests one arm less another."""
    rows = []
    for measure, arm in itertools.product(measures, rivals):
        first, second = (arm, control)[:: measure.sign]
        gain, low, high, p = map(float, compare(measure, first, second, ALPHA / len(rivals)))
        corrected = float(np.minimum(p * len(rivals), 1))
        rows.append((measure.column, arm, control, gain, low, high, p, corrected, corrected < ALPHA))
    return pd.DataFrame(rows, columns=EFFECT_COLUMNS)


def means_by(rows: pd.DataFrame, keys: list[str], column: str, is_share: bool = False) -> pd.DataFrame:
    """The keys, then `players`, `mean` and its 95% interval, `low` to `high`."""
    groups = rows[column].astype(float).groupby([rows[key] for key in keys], observed=True)
    table = groups.agg(players="count", mean="mean", variance="var").query("players > 0")
    sample = Sample(*(table[name].to_numpy() for name in table))
    low, high = share_interval(sample) if is_share else mean_interval(sample)
    return table.drop(columns="variance").assign(low=low, high=high).reset_index()


def in_order(arms: pd.Series, planned: Sequence[str] = ()) -> pd.Categorical:
    """Arms as planned, then by name with the control first. Names that differ in case or spacing are one arm."""
    folded = {name: fold_label(name) for name in (*planned, *arms.unique())}
    found = sorted(arms.unique(), key=lambda name: (name == UNKNOWN_ARM, folded[name] != CONTROL, folded[name], name))
    spelling: dict[str, str] = {}
    for name in (*planned, *found):
        spelling.setdefault(folded[name], name)
    return pd.Categorical(arms.map({name: spelling[folded[name]] for name in found}), list(spelling.values()))


def first_named(arms: Sequence[str], *names: str) -> str | None:
    """The arm that has the earliest of `names`, however it is spelled."""
    return next((arm for name in names for arm in arms if fold_label(arm) == fold_label(name)), None)


def control_among(arms: list[str], asked: str | None) -> str:
    if asked is None:
        return first_named(arms, CONTROL, "none") or arms[0]
    if found := first_named(arms, asked):
        return found
    raise unknown_name("arm", asked, arms)


def _settled(players: pd.DataFrame) -> pd.DataFrame:
    """Those who have completed or dropped out."""
    return players[~players["playing"]] if "playing" in players else players


def _summary(name: str, group: pd.DataFrame, measures: Sequence[Measure]) -> dict[str, object]:
    primary, completed = sample_of(group[measures[0].column].dropna()), int(group["completed"].sum())
    low, high = mean_interval(primary)
    row = {"arm": name, "players": len(group), "completed": completed, "dropped_out": len(_settled(group)) - completed}
    row |= {"playing": int(group["playing"].sum())} if "playing" in group else {}
    row |= {"analysed": int(primary.size), "mean": float(primary.mean), "low": float(low), "high": float(high)}
    row |= {measure.column: group[measure.column].mean() for measure in measures[1:-1]}
    return row | ({"cost": group["cost"].sum(), "currency": group["currency"].max()} if "cost" in group else {})


def _dropout_notes(players: pd.DataFrame, primary: Measure, effects: pd.DataFrame) -> list[str]:
    notes, settled = [], _settled(players)
    if playing := len(players) - len(settled):
        notes.append(f"Still playing, and left out of the dropout test: {playing:,}. Outcomes so far are counted.")
    if left := int((~settled["completed"]).sum()):
        counted = int(settled.loc[~settled["completed"], primary.column].notna().sum())
        use = (
            f"{counted:,} of them have an outcome, from what they did play, and are in the means."
            if counted
            else "They count in the learning curves for as long as they played, and have no final outcome."
        )
        notes.append(f"{left:,} of {len(players):,} players didn't complete the study. {use}")
    if left > len(players) / 2 and "playing" not in players:
        notes.append("Most players stopped short. If the study was shorter than its longest log, pass --length.")
    if unknown := int((players["arm"] == UNKNOWN_ARM).sum()):
        notes.append(f"Players whose rows don't tell their arm: {unknown:,}. An `arm` column would settle it.")
    for row in effects[(effects["measure"] == COMPLETION.column) & effects["significant"]].itertuples():
        notes.append(f"Dropout differs between {row.arm} and {row.against}, which may bias their comparison.")
    return notes


def _counting_notes(players: pd.DataFrame) -> list[str]:
    """Why the totals of a log from `tipbench play` may differ from those of its database."""
    if "playing" not in players:
        return []
    note = "Players are those in the game's log. `play progress` also counts anyone who stopped before getting an arm."
    return [f"{note} Cost is what they earned, plus the platform's fee." if "cost" in players else note]
