"""The trace file: CSV with one row an assignment. A game with no assignment is one row with those cells empty."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.formats import Format
from tipbench.core.schemas import Schema
from tipbench.core.tables import BLANK, Source, Table, fold, fold_label, write_table
from tipbench.envs.kitchen.advice import Advice, parse_advice
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.games import Ending, Games
from tipbench.envs.kitchen.replay import ImpossibleMoveError, check_moves
from tipbench.envs.kitchen.results import NO_MOVE, Results, no_moves
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import Tip, parse_tip
from tipbench.envs.kitchen.trace_kitchens import Mention, find_kitchen, is_name, name_in, scenario_hash

FORMAT_VERSION = 2  # 1 had no scenario_hash
MOVE_COLUMNS = ("tick", "worker", "order", "subtask")
REQUIRED = ("player", "round", *MOVE_COLUMNS)
OPTIONAL = ("scenario", "tip", "vote", "outcome", "format_version", "scenario_hash")
MAX_ASSIGNMENTS = 100_000_000  # in whole games, as each game is given room for one
UNSTATED = -1
ENDINGS = {ending.label: int(ending) for ending in Ending} | {"": UNSTATED}
NO_TIP = (*map(fold, BLANK), "none", "control")


def read_games(path: Source, scenario: Scenario | str | Path) -> Games:
    """The games played in one kitchen. Where the file names its scenarios, the others' rounds are left out.

    A name stands for the kitchen that was played under it, which may be an edited file beside the trace. The
    result's `scenario` is that kitchen, and its `scenario.file` says where it was found.
    """
    table, given = read_trace_table(path), [] if is_name(scenario) else [load_scenario(scenario)]
    name = given[0].name if given else str(scenario)
    mentions = mentions_in(table, name)
    wanted = [mention for mention in mentions if any(map(mention.fits, given))]
    wanted = wanted or [mention for mention in mentions if mention.is_named(name)]
    if not wanted:
        found = ", ".join(dict.fromkeys(mention.name for mention in mentions))
        raise InputError(f"{table.source}: no round is in the scenario {name}. The file has: {found}.")
    kitchens = kitchens_in(table, {mention: mentions[mention] for mention in wanted}, given)
    if len(kitchens) > 1:
        raise InputError(f"{table.source}: {len(kitchens)} kitchens are named {name}. Pass one's file as the scenario.")
    return games_in_table(table, *kitchens[0])


def read_trace_table(source: Source, extra_columns: Sequence[str] = ()) -> Table:
    table = Schema(REQUIRED, (*OPTIONAL, *extra_columns), format=Format("a trace", FORMAT_VERSION)).read(source)
    table.ids("player")
    return table


def mentions_in(table: Table, unnamed: str = "") -> dict[Mention, np.ndarray]:
    """Each kitchen that the file tells of, and which rows are its games'. A file that names none is `unnamed`."""
    game = pd.factorize(_game_keys(table)[1])[0]
    named, names = _stated(table, "scenario", game, name_in)
    hashed, hashes = _stated(table, "scenario_hash", game, str.lower)
    if len(names) > 1 and (named == UNSTATED).any():
        raise table.error(int(named.argmin()), "this round names no scenario, though others do.")
    kitchen, pairs = pd.factorize((named + 1) * len(hashes) + hashed + 1)
    return {
        Mention(names[pair // len(hashes) - 1] or unnamed, hashes[pair % len(hashes) - 1]): kitchen == number
        for number, pair in enumerate(pairs)
    }


def kitchens_in(
    table: Table, mentions: Mapping[Mention, np.ndarray], given: Sequence[Scenario]
) -> list[tuple[Scenario, np.ndarray]]:
    """The kitchens that `mentions` stand for, each with its rows, by name."""
    found: dict[tuple[str, Scenario], np.ndarray] = {}
    for mention, rows in mentions.items():
        try:
            kitchen = find_kitchen(mention, table.source, given)
        except InputError as error:
            raise table.error(int(rows.argmax()), str(error)) from error
        found[kitchen.name, kitchen] = rows | found.get((kitchen.name, kitchen), False)
    return sorted(((kitchen, rows) for (_, kitchen), rows in found.items()), key=lambda pair: fold(pair[0].name))


def games_in_table(table: Table, scenario: Scenario, wanted: np.ndarray) -> Games:
    """Replay the `wanted` rows, or raise InputError at the first line that can't have happened."""
    player_rank, game_keys = _game_keys(table)
    rounds = table.integers("round", minimum=1)
    is_last_round = rounds == pd.Series(rounds).groupby(player_rank).transform("max").to_numpy()
    votes = _votes(table, scenario, player_rank, np.isin(player_rank, player_rank[wanted & is_last_round]))
    table = table.take(wanted)
    _, first_rows, game = np.unique(game_keys[wanted], return_index=True, return_inverse=True)

    stated = _one_each(table, "outcome", game, table.choices("outcome", ENDINGS) if "outcome" in table else None)
    results, outcome = _replay(table, scenario, game, stated)
    tip_codes, tips = _tip_codes(table, "tip", scenario, parse_advice)
    return Games(
        **vars(results),
        player=np.asarray(table.text("player"), object)[first_rows],
        round=rounds[wanted][first_rows],
        outcome=outcome,
        tip=tips[_one_each(table, "tip", game, tip_codes)],
        votes=votes,
    )


def trace_frame(cohort: Sequence[Games]) -> pd.DataFrame:
    """The rows of a trace file, by player, round, tick and worker."""
    frame = pd.concat([_rows(games) for games in cohort], ignore_index=True)
    if (
        len(cohort) > 1
        and pd.MultiIndex.from_arrays(
            [np.concatenate([getattr(games, name) for games in cohort]) for name in ("player", "round")]
        ).has_duplicates
    ):
        raise InputError("Two of these games have the same player and round. Give each cohort its own file.")
    votes = {player: str(tip) for games in cohort for player, tip in games.votes.items()}
    frame["vote"], frame["format_version"] = frame["player"].map(votes), FORMAT_VERSION
    return frame.sort_values(["player", "round"], kind="stable")[[*REQUIRED, *OPTIONAL]]


def write_traces(cohort: Games | Sequence[Games], path: Path | str) -> None:
    """Write one kitchen's games, or the same people's games in several kitchens."""
    write_table(trace_frame([cohort] if isinstance(cohort, Games) else cohort), path)


def _rows(games: Games) -> pd.DataFrame:
    has_row = games.moves["tick"] != NO_MOVE
    has_row[:, 0] = True
    game, moves = np.nonzero(has_row)[0], games.moves[has_row]
    empty = moves["tick"] == NO_MOVE
    return pd.DataFrame(
        {
            "player": games.player[game],
            "round": games.round[game],
            "tick": pd.arrays.IntegerArray(moves["tick"].astype(int), empty),
            "worker": pd.Categorical.from_codes(moves["worker"], games.scenario.workers),
            "order": pd.arrays.IntegerArray(moves["order"].astype(int) + 1, empty),
            "subtask": pd.Categorical.from_codes(moves["subtask"], games.scenario.subtasks),
            "scenario": games.scenario.name,
            "scenario_hash": scenario_hash(games.scenario),
            "tip": np.array([str(tip or "") for tip in games.tip], object)[game],
            "outcome": np.array([ending.label for ending in Ending], object)[games.outcome[game]],
        }
    )


def _game_keys(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """For each row, numbers that sort by player, and by player and round."""
    players, rounds = table.text("player"), table.integers("round", minimum=1)
    player_rank = np.argsort(np.argsort(players.categories.to_numpy(object)))[players.codes]
    return player_rank, player_rank * (rounds.max() + 1) + rounds


def _stated(table: Table, column: str, game: np.ndarray, clean: Callable[[str], str]) -> tuple[np.ndarray, list[str]]:
    """The code that each row's game states, and the texts by code. The last, which UNSTATED indexes, is empty."""
    if column not in table:
        return np.full(len(game), UNSTATED), [""]
    cells = table.rows[column].array
    texts = ["" if text in BLANK else clean(text) for text in cells.categories]
    spellings = {fold_label(text): text for text in texts if text}
    code_of = {folded: code for code, folded in enumerate(spellings)}
    codes = np.array([code_of.get(fold_label(text), UNSTATED) for text in texts])[cells.codes]
    return _one_each(table, column, game, codes)[game], [*spellings.values(), ""]


def _replay(table: Table, scenario: Scenario, game: np.ndarray, stated: np.ndarray) -> tuple[Results, np.ndarray]:
    if len(stated) * scenario.n_assignments > MAX_ASSIGNMENTS:
        raise InputError(
            f"{table.source}: {len(stated):,} games of {scenario.n_assignments:,} assignments "
            f"are over the limit of {MAX_ASSIGNMENTS:,} in all."
        )
    has_move = ~table.rows[list(MOVE_COLUMNS)].isin(BLANK).all(axis=1).to_numpy()
    moved, mover = table.take(has_move), game[has_move]
    columns = {
        "tick": moved.integers("tick"),
        "worker": moved.choices("worker", {name: index for index, name in enumerate(scenario.workers)}),
        "order": moved.integers("order", minimum=1, maximum=scenario.orders) - 1,
        "subtask": moved.choices("subtask", {name: index for index, name in enumerate(scenario.subtasks)}),
    }
    rows = np.lexsort((columns["worker"], columns["tick"], mover))
    lengths = np.bincount(mover, minlength=len(stated))
    starts = np.cumsum(lengths) - lengths
    place = np.arange(len(rows)) - starts[mover[rows]]
    # One spare column holds the first move too many, which the replay then explains.
    moves, fits = no_moves(len(stated), scenario.n_assignments + 1), place <= scenario.n_assignments
    for name, values in columns.items():
        moves[name][mover[rows[fits]], place[fits]] = values[rows[fits]]

    abandoned = (stated != Ending.TIMED_OUT) & (lengths < scenario.n_assignments) | (stated >= Ending.DROPPED_OUT)
    try:
        results = check_moves(scenario, moves, abandoned)
    except ImpossibleMoveError as error:
        row = int(rows[starts[error.game] + error.move])
        raise moved.error(row, f"{_game_at(moved, row)}: {error}") from error
    replayed = np.select([results.finished, abandoned], [Ending.FINISHED, Ending.UNFINISHED], Ending.TIMED_OUT)
    contradicted = np.isin(stated, [Ending.FINISHED, Ending.TIMED_OUT]) & (stated != replayed)
    if contradicted.any():
        row = int(contradicted[game].argmax())
        claim, truth = Ending(stated[game[row]]).label, Ending(replayed[game[row]]).label
        raise table.error(row, f"{_game_at(table, row)} is marked {claim}, but by its assignments it is {truth}.")
    results = replace(results, moves=np.ascontiguousarray(moves[:, :-1]))
    return results, np.where(stated == UNSTATED, replayed, stated).astype(np.int8)


def _votes(table: Table, scenario: Scenario, player: np.ndarray, of_voter: np.ndarray) -> dict[str, Tip]:
    table = table.take(of_voter)
    _, first_rows, voter = np.unique(player[of_voter], return_index=True, return_inverse=True)
    codes, tips = _tip_codes(table, "vote", scenario)
    choices = tips[_one_each(table, "vote", voter, codes, among="player")]
    return {name: tip for name, tip in zip(table.text("player")[first_rows], choices, strict=True) if tip}


def _tip_codes(
    table: Table, column: str, scenario: Scenario, parse: Callable[..., Advice] = parse_tip
) -> tuple[np.ndarray | None, np.ndarray]:
    """Each row's code, and the tips by code. The last of them, which UNSTATED indexes, is None."""
    tips: dict[Advice, int] = {}
    if column not in table:
        return None, np.array([None])
    cells = table.rows[column].array
    codes = np.full(len(cells.categories), UNSTATED)
    for index, text in enumerate(cells.categories):
        if fold(text) not in NO_TIP:
            try:
                codes[index] = tips.setdefault(parse(text, scenario), len(tips))
            except InputError as error:
                raise table.error(int((cells.codes == index).argmax()), f"{column}: {error}") from error
    return codes[cells.codes], np.array([*tips, None], object)


def _one_each(
    table: Table, column: str, group: np.ndarray, codes: np.ndarray | None, among: str = "round"
) -> np.ndarray:
    """The one code that each group's rows state, or UNSTATED."""
    chosen = np.full(group.max(initial=-1) + 1, UNSTATED)
    if codes is not None:
        np.maximum.at(chosen, group, codes)
        differs = (codes != UNSTATED) & (codes != chosen[group])
        if differs.any():
            row = int(differs.argmax())
            raise table.error(row, f"{_game_at(table, row)}: the {column} differs between the rows of one {among}.")
    return chosen


def _game_at(table: Table, row: int) -> str:
    return f"player {table.rows['player'].iloc[row]}, round {table.rows['round'].iloc[row]}"
