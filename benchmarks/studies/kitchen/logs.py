"""The games of a whole kitchen study, with each player's arm, read from trace files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.comparison import CONTROL, UNKNOWN_ARM, in_order
from tipbench.benchmarks.studies.games import Log, by_name
from tipbench.benchmarks.studies.kitchen.design import KitchenStudy
from tipbench.benchmarks.studies.statuses import STATUS_COLUMN, statuses_in
from tipbench.core.errors import InputError
from tipbench.core.tables import BLANK, Table
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.trace_kitchens import is_name, kitchen_note, origin_of, scenario_hash
from tipbench.envs.kitchen.traces import games_in_table, kitchens_in, mentions_in, read_trace_table

ARM_COLUMNS = ("arm", "condition", "treatment")
COACH_FAILED = "coach_failed"  # a column: 1 or 0 in a coached round, and blank in any other
BY_ROUND = ["round", "scenario", "arm"]


@dataclass(frozen=True)
class KitchenLogs:
    games: Sequence[Games]  # any number of batches, each in one kitchen
    arms: pd.Series  # categorical, by player
    notes: Sequence[str] = ()  # how the files were understood
    statuses: Mapping[str, str] = field(default_factory=dict)  # by player, where the files state them
    coach_failed: Mapping[tuple[str, int], bool] = field(default_factory=dict)  # by player and coached round, likewise


def read_kitchen_logs(
    logs: Sequence[Log], study: KitchenStudy | None = None, scenarios: Sequence[str | Path | Scenario] = ()
) -> KitchenLogs:
    """Different files hold different people. `study` or `scenarios` supplies what the files don't say."""
    names = [str(source) for source in scenarios if is_name(source)]
    given = [load_scenario(source) for source in scenarios if not is_name(source)]
    batches: list[Games] = []
    stated: dict[str, str] = {}
    statuses: dict[str, str] = {}
    coach_failed: dict[tuple[str, int], bool] = {}
    notes: list[str] = []
    for name, log in by_name(logs).items():
        table = read_trace_table(log, (*ARM_COLUMNS, STATUS_COLUMN, COACH_FAILED))
        table = _with_scenarios(table, study, [*names, *(k.name for k in given)])
        prefix = f"{name}: " if len(logs) > 1 else ""
        arms = _stated_arms(table, study)
        if study and any(arm.coach for arm in study.arms) and not (arms and "tip" in table):
            raise InputError(f"{table.source}: the study has a coach, so the file needs both an arm and a tip column.")
        if study and arms and "tip" not in table:
            table = _with_planned_tips(table, study, arms)
        batches += [renamed(games_in_table(table, *found), prefix) for found in _kitchens(table, study, given)]
        stated |= {prefix + player: arm for player, arm in arms.items()}
        statuses |= statuses_in(table, prefix)
        coach_failed |= _coached_rounds(table, prefix)
        notes += table.notes
    notes = list(dict.fromkeys([*(kitchen_note(games.scenario) for games in batches), *notes]))
    if not stated:
        notes.append("The logs have no `arm` or `condition` column, so players are grouped by the tips that they saw.")
    batches = _with_distinct_names(batches)
    players = sorted({player for games in batches for player in games.player})
    found = stated if stated.keys() >= set(players) else _arms_by_tips(batches, study) | stated
    arms_found = pd.Series({player: found[player] for player in players}, dtype=object)
    planned = [arm.name for arm in study.arms] if study else []
    ordered = pd.Series(in_order(arms_found, planned), arms_found.index).cat.remove_unused_categories()
    return KitchenLogs(batches, ordered, notes, statuses, coach_failed)


def round_keys(games: Games, arms: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(
        {"arm": arms.reindex(games.player).array, "round": games.round, "scenario": games.scenario.name}
    )


def _coached_rounds(table: Table, prefix: str) -> dict[tuple[str, int], bool]:
    """Whether the coach failed, in each round for which the table says."""
    if COACH_FAILED not in table:
        return {}
    stated = table.take(~table.missing(COACH_FAILED))
    rows = zip(stated.text("player"), stated.integers("round").tolist(), stated.flags(COACH_FAILED), strict=True)
    return {(prefix + player, number): bool(failed) for player, number, failed in rows}


def _with_scenarios(table: Table, study: KitchenStudy | None, kitchens: Sequence[str]) -> Table:
    if study:
        table.integers("round", minimum=1, maximum=len(study.schedule))
    if _is_filled(table, "scenario"):
        return table
    if study:
        names = np.array([round_.scenario.name for round_ in study.rounds_of(study.arms[0])])
        return _with_column(table, "scenario", names[table.integers("round", minimum=1) - 1])
    if len(kitchens) != 1:
        raise InputError(f"{table.source}: the file doesn't name its scenarios. Pass --study, or one --scenario.")
    return _with_column(table, "scenario", np.full(len(table.rows), kitchens[0], object))


def _with_planned_tips(table: Table, study: KitchenStudy, arms: Mapping[str, str]) -> Table:
    tips = np.array([[str(round_.tip or "") for round_ in study.rounds_of(arm)] for arm in study.arms], object)
    players, numbers = table.text("player"), {arm.name: number for number, arm in enumerate(study.arms)}
    arm = np.array([numbers.get(arms.get(player, ""), -1) for player in players.categories])[players.codes]
    if (arm < 0).any():
        raise table.error(int(arm.argmin()), "this player has no arm, and the file has no tip column.")
    return _with_column(table, "tip", tips[arm, table.integers("round", minimum=1) - 1])


def _with_column(table: Table, name: str, values: np.ndarray) -> Table:
    return replace(table, rows=table.rows.assign(**{name: pd.Categorical(values)}))


def _is_filled(table: Table, column: str) -> bool:
    return column in table and not table.rows[column].isin(BLANK).all()


def _kitchens(table: Table, study: KitchenStudy | None, given: Sequence[Scenario]) -> list[tuple[Scenario, np.ndarray]]:
    """Each kitchen with its rows, checked against the study's rounds."""
    mentions = mentions_in(table)
    planned = [round_.scenario for round_ in study.rounds_of(study.arms[0])] if study else []
    for mention, rows in mentions.items() if planned else ():
        elsewhere = rows & ~np.array([mention.fits(kitchen) for kitchen in planned])[table.integers("round") - 1]
        if elsewhere.any():
            row = int(elsewhere.argmax())
            kitchen = planned[table.integers("round")[row] - 1]
            if mention.is_named(kitchen.name):
                raise table.error(row, f"this is another {kitchen.name} than the study's, {origin_of(kitchen)}.")
            raise table.error(row, f"the study doesn't play {mention.name} in this round.")
    return kitchens_in(table, mentions, [*given, *(kitchen for kitchen in planned if kitchen.file)])


def _with_distinct_names(batches: Sequence[Games]) -> list[Games]:
    """Tables are by a kitchen's name, so different kitchens can't share one."""
    names = Counter(name for name, _ in {(games.scenario.name, games.scenario) for games in batches})
    return [
        replace(games, scenario=replace(kitchen, name=f"{kitchen.name} ({scenario_hash(kitchen)})"))
        if names[(kitchen := games.scenario).name] > 1
        else games
        for games in batches
    ]


def _stated_arms(table: Table, study: KitchenStudy | None) -> dict[str, str]:
    """Each player's arm. Of several columns for it, the first counts, as long as the others don't split its arms."""
    columns = [column for column in ARM_COLUMNS if _is_filled(table, column)]
    if not columns:
        return {}
    arms = _arms_in(table, columns[0], study)
    for other in columns[1:]:
        both = pd.DataFrame({"arm": pd.Series(arms), "other": pd.Series(_arms_in(table, other, None))})
        if both.dropna().drop_duplicates()["arm"].duplicated().any():
            raise InputError(
                f"{table.source}: the columns {columns[0]} and {other} group the players differently. "
                "Keep the one that holds the study's arms, and rename the other."
            )
    return arms


def _arms_in(table: Table, column: str, study: KitchenStudy | None) -> dict[str, str]:
    stated, planned = table.take((table.rows[column] != "").to_numpy()), [a.name for a in study.arms] if study else []
    cells = stated.text(column)
    spelled = in_order(pd.Series(cells.categories, dtype=object), planned)
    names, codes = list(spelled.categories), spelled.codes[cells.codes]
    if planned and (codes >= len(planned)).any():
        row = int((codes >= len(planned)).argmax())
        raise stated.error(row, f"{column} must be one of {', '.join(planned)}, but is {cells[row]!r}.")
    pairs = pd.DataFrame({"player": stated.text("player"), "arm": codes}).drop_duplicates()
    if (twice := pairs[pairs.duplicated("player")]).size:
        raise stated.error(int(twice.index[0]), f"player {twice['player'].iloc[0]} is in two arms.")
    return {player: names[code] for player, code in pairs.itertuples(index=False)}


def _arms_by_tips(batches: Sequence[Games], study: KitchenStudy | None) -> dict[str, str]:
    """Each player's arm, where the tips that they saw fit just one."""
    seen: dict[str, set[tuple[int, str]]] = {}
    for games in batches:
        for player, number, tip in zip(games.player, games.round.tolist(), games.tip, strict=True):
            seen.setdefault(player, set()).add((number, str(tip or "")))
    histories = {frozenset(history) for history in seen.values()}
    designs = {history: _named(history) for history in histories if not any(history < other for other in histories)}
    if study:
        planned = {
            frozenset(
                (number, str(round_.tip or "")) for number, round_ in enumerate(study.rounds_of(arm), 1)
            ): arm.name
            for arm in study.arms[::-1]
        }
        designs = planned | {key: name for key, name in designs.items() if not any(key <= other for other in planned)}
    for history, name in list(designs.items()):
        if _named(history) == name and sum(_named(other) == name for other in designs) > 1:
            designs[history] = " > ".join(tip or "none" for _, tip in sorted(history))
    fitting = {history: [name for design, name in designs.items() if history <= design] for history in histories}
    arm = {history: names[0] if len(names) == 1 else UNKNOWN_ARM for history, names in fitting.items()}
    return {player: arm[frozenset(seen[player])] for player in sorted(seen)}


def _named(history: frozenset[tuple[int, str]]) -> str:
    return max(history)[1] or CONTROL


def renamed(games: Games, prefix: str) -> Games:
    votes = {prefix + player: tip for player, tip in games.votes.items()}
    return replace(games, player=prefix + games.player, votes=votes) if prefix else games
