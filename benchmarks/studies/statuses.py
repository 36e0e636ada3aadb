"""Who finished a study, and what that earns. `tipbench play` decides it, and says so in its logs for `analyze`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from tipbench.core.tables import BLANK, Table
from tipbench.envs.decisions.log import STATUSES

if TYPE_CHECKING:
    from tipbench.benchmarks.studies.design import Pay

STATUS_COLUMN = "player_status"
FINISHED, PLAYING, DROPPED_OUT = STATUSES


def statuses_in(table: Table, prefix: str = "") -> dict[str, str]:
    """The status of each player whose rows state one."""
    if STATUS_COLUMN not in table:
        return {}
    stated = table.take(~table.rows[STATUS_COLUMN].isin(BLANK).to_numpy())
    codes = stated.choices(STATUS_COLUMN, {status: code for code, status in enumerate(STATUSES)})
    pairs = pd.DataFrame({"player": stated.text("player"), "code": codes}).drop_duplicates()
    if (twice := pairs[pairs.duplicated("player")]).size:
        raise stated.error(int(twice.index[0]), f"player {twice['player'].iloc[0]} has two values of {STATUS_COLUMN}.")
    return {prefix + player: STATUSES[code] for player, code in pairs.itertuples(index=False)}


def with_statuses(players: pd.DataFrame, statuses: Mapping[str, str]) -> pd.DataFrame:
    """`players` is indexed by id. A stated status overrules `completed`, which goes only by how much they played."""
    if not statuses:
        return players
    stated = pd.Series(statuses).reindex(players.index)
    completed = players["completed"].where(stated.isna(), stated == FINISHED)
    return players.assign(completed=completed, playing=stated == PLAYING)


def with_pay(players: pd.DataFrame, pay: "Pay", from_play: pd.Series) -> pd.DataFrame:
    earned = from_play + pay.completion * players["completed"]
    return players.assign(earned=earned, cost=earned * (1 + pay.fee), currency=pay.currency)
