"""What `infer` says about a log of episodes."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tipbench.agents.rules.ranking import Search
from tipbench.benchmarks.studies.rules.losses import loss_map
from tipbench.benchmarks.studies.rules.tips import RuleTip
from tipbench.core.report.blocks import Block, Column, Figure, Section, Table, number, percent
from tipbench.core.report.figures import literal, new_figure
from tipbench.core.result import Result
from tipbench.envs.rules.episodes import Episodes

LISTED = 8


def rules_result(source: str, algorithm: str, tips: list[RuleTip], episodes: Episodes, search: Search) -> Result:
    mean, losses = episodes.reward.sum() / episodes.count, loss_map(episodes, search)
    summary = (
        f"{algorithm} on {episodes.count:,} episodes ({len(episodes):,} decisions), "
        f"which earned {number(mean, digits_for(mean))} on average."
    )
    ranking, places = _ranking(tips), losses.reset_index(allow_duplicates=True)
    sizes = {"episodes": episodes.count, "decisions": len(episodes), "compliance": search.compliance}
    return Result(
        f"Tips from {source}",
        [summary, *([_tips_block(ranking, search)] if tips else []), _losses_section(losses, search)],
        tables={"ranking": ranking, "losses": places},
        long_tables=["ranking", "losses"],
        values={"algorithm": algorithm, **sizes, "tips": [tip.as_json() for tip in tips]},
        objects={"tips": tips, "losses": losses, "episodes": episodes, "search": search, "summary": summary},
        notes=_notes(tips, episodes, search),
    )


def digits_for(value: float) -> int:
    """Decimals that show about three figures of it."""
    return int(np.clip(2 - np.floor(np.log10(abs(value) or 1)), 0, 12))


def _ranking(tips: list[RuleTip]) -> pd.DataFrame:
    rows = [(str(t.tip), t.text, t.score, *(t.interval or (np.nan, np.nan)), t.applies, t.already) for t in tips]
    return pd.DataFrame(rows, columns=["tip", "text", "score", "score_low", "score_high", "applies", "already"])


def _tips_block(ranking: pd.DataFrame, search: Search) -> Table:
    followed = "every time" if search.compliance == 1 else f"{search.compliance:.0%} of the time"
    gain = "gain (95% interval)" if ranking["score_low"].notna().any() else "gain"
    columns = [
        Column("text", "tip"),
        Column("score", gain, f".{digits_for(ranking['score'][0])}f", interval=True),
        Column("applies", "applies in", _share),
        Column("already", "already done in", _share),
    ]
    return Table(
        ranking,
        columns,
        f"A gain is for one episode, if that tip alone is followed {followed}. Shares are of decisions.",
    )


def _share(value: float) -> str:
    return percent(value, 0 if value > 0.02 else 1)


def _notes(tips: list[RuleTip], episodes: Episodes, search: Search) -> list[str]:
    known = ", ".join(name for name in episodes.features if name not in search.predicates)
    notes = [f"Taken as known before each action: {known}.", *episodes.notes]
    notes += dict.fromkeys(tip.note for tip in tips if tip.note)
    if episodes.pays_only_at_the_end:
        notes.append(
            "Rewards come only at the end of an episode. Where the last state doesn't explain them, a model of the log "
            "takes them as a sum over the steps. Logging each step's own reward would give surer gains."
        )
    if not tips:
        notes.append(
            "The log supports no tip. People may already do as well as one rule allows, "
            "or there may be too few episodes, or too little variety in what people tried, to tell."
        )
    return notes


def _losses_section(losses: pd.DataFrame, search: Search) -> Section:
    digits, features = digits_for(losses["lost"].max()), list(losses.index.names)
    keys = ["across", "up"][: len(features)]  # a feature may have any other column's name
    places = losses.rename_axis(keys).reset_index()
    source = "a model of this log, whose noise inflates it" if search.q is None else "the Q that you gave"
    columns = [
        *map(Column, keys, features),
        Column("lost", "lost an episode", f".{digits}f"),
        Column("share", "of the decisions", ".1%"),
        Column("better", "best single action"),
        Column("done", "already done in", ".0%"),
    ]
    blocks: list[Block] = [
        f"A decision's loss is how far its Q falls short of the best action's, by {source}. "
        f"The losses add up to {number(losses['lost'].sum(), digits)} an episode.",
        Figure(
            places,
            partial(_heat_map, features=features),
            "Reward lost an episode, by the features that explain it best.",
        ),
        Table(places.head(LISTED), columns, "The costliest places."),
    ]
    return Section("Where people lose the most", blocks, printed=False)


def _heat_map(places: pd.DataFrame, features: list[str]) -> Any:
    most, digits = places["lost"].max(), max(digits_for(places["lost"].max()) - 1, 0)
    rows = places if "up" in places else places.assign(up="")
    grid = rows.pivot_table("lost", "up", "across", observed=True)
    figure, axes = new_figure(size=(2.5 + 0.65 * grid.shape[1], 1.5 + 0.4 * len(grid)))
    axes.grid(False)
    image = axes.imshow(grid, cmap="Purples", vmin=0, vmax=most or 1, aspect="auto", origin="lower")
    for (row, column), value in np.ndenumerate(grid):
        if np.isfinite(value):
            color = "white" if value > 0.6 * most else "#101828"
            axes.text(column, row, number(value, digits), ha="center", va="center", size=8, color=color)
    for axis, labels, name in zip((axes.xaxis, axes.yaxis), (grid.columns, grid.index), [*features, ""], strict=False):
        axis.set_ticks(range(len(labels)), [literal(str(label)[:30]) for label in labels])
        axis.set_label_text(literal(name))
    if grid.columns.astype(str).str.len().max() > 7:
        for label in axes.get_xticklabels():
            label.set(rotation=30, ha="right")
    figure.colorbar(image, label="lost an episode")
    return figure
