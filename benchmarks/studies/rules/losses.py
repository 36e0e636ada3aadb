"""Where in the state space people lose the most."""

import itertools
import textwrap
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tipbench.agents.rules.q_gain import expert_q
from tipbench.agents.rules.ranking import Search
from tipbench.core.report.blocks import Block, Column, Figure, Section, Table, digits_for, number
from tipbench.core.report.figures import literal, new_figure
from tipbench.core.report.phone import WIDEST
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rules import plain_number

MAX_RANGES, MAX_PAIRED, SAMPLE = 12, 12, 50_000
LISTED, LINE, LONGEST = 8, 24, 120  # places in the table; characters in a line of a label, and in all of it
NO_LOSSES = pd.DataFrame(columns=["lost", "share", "better", "done"])


def loss_map(episodes: Episodes, search: Search) -> pd.DataFrame:
    """By the ranges of two features: the reward `lost` an episode, the `share` of decisions, and what to do.

    A decision loses the best action's Q less its own. `better` is the action with the highest mean Q there, and `done`
    the share of those decisions that took it.
    """
    q = expert_q(episodes, search)
    played = q[np.arange(len(q)), episodes.action]
    lost, gains = q.max(axis=1) - played, np.where(np.isfinite(q), q - played[:, None], 0)
    ranges = {name: _ranges(episodes.features[name]) for name in episodes.features.columns[search.columns(episodes)]}
    keys = [pd.Series(ranges[name], name=name) for name in _telling_pair(ranges, lost)]
    groups = pd.DataFrame({"lost": lost / episodes.count, "share": 1 / len(episodes)}).groupby(keys, observed=True)
    taken, gained = (
        pd.DataFrame(values, columns=episodes.actions).groupby(keys, observed=True).mean()
        for values in (np.eye(len(episodes.actions), dtype=bool)[episodes.action], gains)
    )
    better = gained.idxmax(axis=1)
    done = taken.to_numpy()[np.arange(len(taken)), gained.to_numpy().argmax(axis=1)]
    return groups.sum().assign(better=better, done=done).sort_values("lost", ascending=False, kind="stable")


def _ranges(column: pd.Series) -> pd.Categorical:
    if not pd.api.types.is_numeric_dtype(column):
        kept = column.value_counts().index[:MAX_RANGES]
        shown = [label for label in column.cat.categories if label in kept and label != "(other)"]
        labels = column.cat.set_categories([*shown, "(other)"])
        return labels.fillna("(other)").array
    few = column.nunique() <= MAX_RANGES
    codes = pd.factorize(column if few else pd.qcut(column, 8, labels=False, duplicates="drop"), sort=True)[0]
    if not few and codes.max() < 1:  # nearly all share one value
        codes = pd.factorize(np.sign(column - column.median()), sort=True)[0]
    ends = column[codes >= 0].groupby(codes[codes >= 0]).agg(["min", "max"]).to_numpy()
    for digits in range(3, 18):
        names = [
            " to ".join(dict.fromkeys(str(plain_number(float(f"{end:.{digits}g}"))) for end in pair)) for pair in ends
        ]
        if len(set(names)) == len(names):
            break
    return pd.Categorical.from_codes(np.where(codes < 0, len(names), codes), [*names, "(empty)"])


def _telling_pair(ranges: dict[str, pd.Categorical], lost: np.ndarray) -> tuple[str, ...]:
    """The features whose ranges explain most of the variance in what is lost, beyond what chance would."""
    thinned = slice(None, None, -(-len(lost) // SAMPLE) | 1)
    surplus = lost[thinned] - lost[thinned].mean()

    def explained(names: tuple[str, ...]) -> float:
        groups = sum(ranges[name].codes[thinned].astype(int) * (MAX_RANGES + 1) ** at for at, name in enumerate(names))
        counts = np.bincount(groups)
        return (np.bincount(groups, surplus) ** 2 / np.maximum(counts, 1)).sum() - (counts > 0).sum() * surplus.var()

    leaders = sorted(ranges, key=lambda name: -explained((name,)))[:MAX_PAIRED]
    return max(itertools.combinations(leaders, min(2, len(leaders))), key=explained)


def losses_section(losses: pd.DataFrame, by_given_q: bool) -> Section:
    digits, features = digits_for(losses["lost"].max()), list(losses.index.names)
    keys = ["across", "up"][: len(features)]  # a feature may have any other column's name
    places = losses.rename_axis(keys).reset_index()
    source = "the Q that you gave" if by_given_q else "a model of this log, whose noise inflates it"
    columns = [
        *map(Column, keys, features),
        Column("lost", "lost an episode", f".{digits}f"),
        Column("share", "of the decisions", ".1%"),
        Column("better", "best single action"),
        Column("done", "already taken in", ".0%"),
    ]
    caption = "Reward lost an episode, by the features that explain it best."
    blocks: list[Block] = [
        f"A decision's loss is how much more reward the best action would have led to (its Q), by {source}. "
        f"The losses add up to {number(losses['lost'].sum(), digits)} an episode, which no one tip need recover.",
        Figure(places, partial(_heat_map, features=features), caption),
        Table(places.head(LISTED), columns, "The costliest places."),
    ]
    return Section("Where people lose the most", blocks, printed=False)


def _heat_map(places: pd.DataFrame, features: list[str]) -> Any:
    most, digits = places["lost"].max(), max(digits_for(places["lost"].max()) - 1, 0)
    rows = places if "up" in places else places.assign(up="")
    grid = rows.pivot_table("lost", "up", "across", observed=True)
    across, up = _tick_labels(grid.columns), _tick_labels(grid.index)
    (lines_across, wide), (lines_up, wide_up) = (
        (max(label.count("\n") + 1 for label in labels), min(max(map(len, labels)), LINE)) for labels in (across, up)
    )
    is_upright = wide > 7
    cell = max(0.1 + 0.07 * len(number(most, digits)), 0.17 * lines_across, 0.1 * wide * (not is_upright))
    width = max(WIDEST - 0.1, 0.6 + 0.07 * wide_up + cell * len(across))
    figure, axes = new_figure(size=(width, 1 + 0.07 * wide * is_upright + max(0.3, 0.17 * lines_up) * len(up)))
    axes.grid(False)
    axes.imshow(grid, cmap="Purples", vmin=0, vmax=most or 1, aspect="auto", origin="lower")
    for (row, column), value in np.ndenumerate(grid):
        if np.isfinite(value):
            color = "white" if value > 0.6 * most else "#101828"
            axes.text(column, row, number(value, digits), ha="center", va="center", size=8, color=color)
    for axis, labels, name in zip((axes.xaxis, axes.yaxis), (across, up), [*features, ""], strict=False):
        axis.set_ticks(range(len(labels)), labels)
        axis.set_label_text(literal(name))
    axes.tick_params("x", labelrotation=90 * is_upright)
    return figure


def _tick_labels(labels: Iterable[object]) -> list[str]:
    """Each in full, over several lines. One that is too long for that is numbered, so that no two look alike."""
    texts = [
        text if len(text) <= LONGEST else f"{text[: LONGEST // 2]}…{text[-LONGEST // 3 :]} ({place})"
        for place, text in enumerate(map(str, labels), start=1)
    ]
    return [literal(textwrap.fill(text, LINE)) for text in texts]
