"""What each arm was shown, and how far its games match that."""

import functools
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.comparison import means_by
from tipbench.benchmarks.studies.kitchen.logs import BY_ROUND, COACH_FAILED, KitchenLogs, round_keys
from tipbench.core.errors import InputError
from tipbench.envs.kitchen.advice import TipPair, demands, tips_in
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import Tip, parse_tip

MOST_TIPS_AN_ARM = 6  # in a kitchen. A coach may show dozens.
SHARES = ("advised", "two_tips", "changed", "followed", COACH_FAILED)  # in the table of advice


def compliance(logs: KitchenLogs, extra: Sequence[str | Tip]) -> pd.DataFrame:
    """The share of games that match each tip, among players who were shown it and players who weren't."""
    shown, rows, placed = _most_shown(logs), [], set()
    for games in map(Games.played_out, logs.games):
        keys, here = round_keys(games, logs.arms), {tip for kitchen, tip in shown if kitchen == games.scenario}
        for text in extra:
            with suppress(InputError):  # its worker isn't in this kitchen
                here.add(parse_tip(text, games.scenario))
                placed.add(text)
        for tip in here:
            on_show = np.array([tip in tips_in(advice) for advice in games.tip], bool)
            rows.append(keys.assign(tip=str(tip), shown=on_show, matches=games.matches(tip)))
    for text in extra:
        if text not in placed:
            parse_tip(text, logs.games[-1].scenario)  # says why it fits no kitchen
    if not rows:
        return pd.DataFrame(columns=["tip", *BY_ROUND, "shown", "players", "mean", "low", "high"])
    return means_by(pd.concat(rows, ignore_index=True), ["tip", *BY_ROUND, "shown"], "matches", is_share=True)


def personal_advice(logs: KitchenLogs, coached: Collection[str]) -> pd.DataFrame:
    """By round, for the `coached` arms and any other whose people were advised differently.

    `followed` is a share of those advised, and `coach_failed` of the games for which the log says.
    """
    parts, shown = [], {(p, r): tip for g in logs.games for p, r, tip in zip(g.player, g.round, g.tip, strict=True)}
    for games in map(Games.played_out, logs.games):
        followed, pairs = np.full(len(games), np.nan), [isinstance(advice, TipPair) for advice in games.tip]
        for advice in filter(None, set(games.tip)):
            np.copyto(followed, games.matches(advice), where=np.array([other == advice for other in games.tip]))
        rounds = list(zip(games.player, games.round.tolist(), strict=True))
        meaning = functools.cache(functools.partial(demands, scenario=games.scenario))
        own = {
            "advice": [str(advice or "none") for advice in games.tip],
            "advised": pd.notna(games.tip),
            "changed": [meaning(shown[player, n]) != meaning(shown.get((player, n - 1))) for player, n in rounds],
            COACH_FAILED: np.array([logs.coach_failed.get(key, np.nan) for key in rounds], float),
        }
        parts.append(round_keys(games, logs.arms).assign(**own, two_tips=pairs, followed=followed))
    by_round = pd.concat(parts, ignore_index=True).groupby(BY_ROUND, observed=True)
    table = by_round[list(SHARES)].mean().assign(players=by_round.size(), kinds=by_round["advice"].nunique())
    table = table.assign(commonest=by_round["advice"].agg(lambda advice: advice.mode()[0])).reset_index()
    kept = table["arm"].isin([*coached, *table.loc[table["kinds"] > 1, "arm"]])
    return table.loc[kept, [*BY_ROUND, "players", *SHARES, "commonest"]].reset_index(drop=True)


def coach_notes(logs: KitchenLogs) -> list[str]:
    """How often each arm's coach failed, where the log says."""
    failed = pd.Series([*logs.coach_failed.values()], [player for player, _ in logs.coach_failed], dtype=bool)
    return [
        f"The coach of {arm} failed or was late in {rounds.sum():,} of {len(rounds):,} coached rounds, for "
        f"{rounds[rounds].index.nunique():,} of {rounds.index.nunique():,} people. They kept their last advice, or had "
        "none, so that arm's effect isn't that of a working coach."
        if rounds.any()
        else f"The coach of {arm} answered in time in all {len(rounds):,} coached rounds."
        for arm, rounds in failed.groupby(logs.arms.reindex(failed.index).to_numpy())
    ]


def _most_shown(logs: KitchenLogs) -> set[tuple[Scenario, Tip]]:
    """Every tip that a whole arm saw in some round, and each arm's commonest."""
    counts: dict[tuple[Scenario, str], Counter[Tip]] = {}
    found = set()
    for games in logs.games:
        rows = round_keys(games, logs.arms).assign(tip=games.tip)
        for (arm, _), advice in rows.groupby(["arm", "round"], observed=True)["tip"]:
            seen = Counter(tip for entry in advice for tip in tips_in(entry))
            counts.setdefault((games.scenario, arm), Counter()).update(seen)
            found |= {(games.scenario, tip) for tip, count in seen.items() if count == len(advice)}
    commonest = (
        (kitchen, tip) for (kitchen, _), seen in counts.items() for tip, _ in seen.most_common(MOST_TIPS_AN_ARM)
    )
    return found.union(commonest)
