"""The kitchen paper's analysis: last-round ticks, learning, compliance, and where the ticks are lost."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.comparison import CONTROL, Analysis, Measure, compare_arms, first_named, means_by
from tipbench.benchmarks.studies.kitchen.compliance import coach_notes, compliance, personal_advice
from tipbench.benchmarks.studies.kitchen.design import KitchenStudy
from tipbench.benchmarks.studies.kitchen.logs import BY_ROUND, KitchenLogs, round_keys
from tipbench.benchmarks.studies.statuses import FINISHED, with_pay, with_statuses
from tipbench.envs.kitchen.games import Ending, Games
from tipbench.envs.kitchen.replay import replay_steps
from tipbench.envs.kitchen.rules import NEXT_TICK
from tipbench.envs.kitchen.solver import Solution, try_solve
from tipbench.envs.kitchen.time_limit import time_limit_warning
from tipbench.envs.kitchen.tips import Tip

TICKS = Measure("ticks", "ticks in the last round", sign=-1, digits=2)
OPTIMAL = Measure("optimal", "share optimal in the last round", is_share=True)
WAITING = "waiting"
GAMES_AT_ONCE = 2000
FEW_PLAYERS = 0.25  # as a share


def analyze_kitchen(
    logs: KitchenLogs,
    study: KitchenStudy | None = None,
    *,
    control: str | None = None,
    length: int | None = None,
    tips: Sequence[str | Tip] = (),
) -> Analysis:
    """`length` is the number of the last round. Compliance is measured with every tip shown, and with `tips`."""
    games = pd.concat([_game_rows(batch, logs.arms, study) for batch in logs.games], ignore_index=True)
    is_inferred = not (length or study)
    length = length or (len(study.schedule) if study else _last_round(games, logs.statuses))
    played = games.dropna(subset="ticks")
    last = played[played["round"] == length].set_index("player")
    players = logs.arms.rename("arm").rename_axis("player").to_frame()
    players = players.assign(completed=players.index.isin(last.index), ticks=last["ticks"], optimal=last["optimal"])
    players["rounds_played"] = played.groupby("player").size().reindex(players.index, fill_value=0)
    players = with_statuses(players, logs.statuses)
    if study:
        players = with_pay(players, study.pay, games.groupby("player")["earned"].sum())
    if control is None:
        control = _default_control(games[games["round"] == length], list(logs.arms.cat.categories), study)

    optimal = means_by(played, BY_ROUND, "optimal", is_share=True)
    endings = pd.crosstab([games["arm"], games["round"]], games["outcome"])
    analysis = compare_arms(
        "kitchen",
        players.reset_index(),
        [TICKS, OPTIMAL] if len(optimal) else [TICKS],
        control,
        curves=means_by(played, BY_ROUND, "ticks"),
        optimal=optimal,
        endings=endings.reindex(columns=[ending.label for ending in Ending], fill_value=0).reset_index(),
        compliance=compliance(logs, tips),
        losses=_losses(logs, length),
        votes=_votes(logs),
    )
    analysis.notes.extend(logs.notes)
    coached = {arm.name for arm in study.arms if arm.coach} if study else set()
    coached |= {logs.arms[player] for player, _ in logs.coach_failed}
    if len(advice := personal_advice(logs, coached)) or coached:
        analysis.tables["advice"] = advice
    if len(advice):
        analysis.notes.append(
            f"Advice was chosen for each person in {', '.join(advice['arm'].unique())}. If a coach learned across "
            "them, the interval is for that one run of it, and another run may learn something else."
        )
    analysis.notes.extend(coach_notes(logs))
    if is_inferred and (beyond := games.loc[games["round"] > length, "player"].nunique()):
        analysis.notes.append(
            f"Round {length} is taken as the last, since only {beyond:,} of {len(players):,} players went further. "
            "If the study was longer, pass --length."
        )
    for kitchen in {batch.scenario.name: batch.scenario for batch in logs.games}.values():
        timed_out = last.loc[last["scenario"] == kitchen.name, "outcome"] == Ending.TIMED_OUT.label
        if len(timed_out) and (warning := time_limit_warning(kitchen, timed_out.mean())):
            analysis.notes.append(warning)
    if cut_off := int((games["outcome"] == Ending.TIMED_OUT.label).sum()):
        analysis.notes.append(f"Games that reached the time limit, and count as taking that long: {cut_off:,}.")
    if abandoned := len(games) - len(played):
        analysis.notes.append(f"Games that were left unfinished, and have no ticks: {abandoned:,}.")
    if played["optimal"].isna().any():
        analysis.notes.append("A kitchen is too large to solve, so its optimum and its lost ticks are unknown.")
    if last["scenario"].nunique() > 1:
        analysis.notes.append("The last round wasn't in the same kitchen for everyone, so its ticks may not compare.")
    return analysis


def ticks_lost(games: Games, solution: Solution) -> np.ndarray:
    """float (games, workers × subtasks + 1): what each kind of assignment cost, and then what waiting cost.

    A move costs the ticks by which it delays the best possible finish, so a finished game's row adds up to its ticks
    above the optimum.
    """
    (workers, subtasks), steps = games.scenario.shape, replay_steps(games)
    before = solution.ticks_to_go(steps.states)
    after, ends = np.roll(before, -1), np.flatnonzero(np.diff(steps.game, append=-1))
    after[ends] = solution.ticks_to_go(steps.final_states)[steps.game[ends]]
    waits = steps.actions == NEXT_TICK
    worker, _, subtask = np.unravel_index(np.maximum(steps.actions - 1, 0), games.scenario.action_shape)
    lost = np.zeros((len(games), workers * subtasks + 1))
    np.add.at(lost, (steps.game, np.where(waits, -1, worker * subtasks + subtask)), after + waits - before)
    return lost


def _game_rows(games: Games, arms: pd.Series, study: KitchenStudy | None) -> pd.DataFrame:
    solution, played_out = try_solve(games.scenario), games.outcome <= Ending.TIMED_OUT
    optimal = games.finished & (games.ticks == solution.optimal_ticks()) if solution else np.nan
    rows = round_keys(games, arms).assign(
        player=games.player,
        has_tip=pd.notna(games.tip),
        outcome=np.array([ending.label for ending in Ending])[games.outcome],
        ticks=np.where(played_out, games.ticks, np.nan),
        optimal=np.where(played_out, optimal, np.nan),
        earned=0.0,
    )
    for number, block in enumerate(study.schedule if study else (), start=1):
        now = games.round == number
        rows.loc[now, "earned"] = block.earnings(games.ticks[now], games.outcome[now] == Ending.FINISHED)
    return rows


def _last_round(games: pd.DataFrame, statuses: Mapping[str, str]) -> int:
    """The latest that someone dropped out of, or that many reached. A few who played on don't set the length."""
    if finished := [player for player, status in statuses.items() if status == FINISHED]:
        games = games[games["player"].isin(finished)]
    reached = games.sort_values("round").drop_duplicates("player", keep="last")
    left = reached["outcome"] == Ending.DROPPED_OUT.label
    stayed = np.sort(reached.loc[~left, "round"])[::-1]
    return int(max([*reached.loc[left, "round"], *stayed[int(FEW_PLAYERS * len(stayed)) :]]))


def _default_control(last_round: pd.DataFrame, arms: list[str], study: KitchenStudy | None) -> str | None:
    """As in the pilot: the study's, the arm named `control`, or else the first without a tip."""
    advised = last_round.groupby("arm", observed=True)["has_tip"].any()
    return first_named(arms, (study and study.control) or CONTROL, *advised.index[~advised])


def _losses(logs: KitchenLogs, last_round: int) -> pd.DataFrame:
    """The mean ticks that each kind of move cost in the last round."""
    parts = []
    for batch in logs.games:
        games, solution = batch.take(batch.round == last_round).played_out(), try_solve(batch.scenario)
        moves = [f"{worker}: {subtask}" for worker in games.scenario.workers for subtask in games.scenario.subtasks]
        for first in range(0, len(games), GAMES_AT_ONCE):
            some = games.take(slice(first, first + GAMES_AT_ONCE))
            if solution:
                lost = pd.DataFrame(ticks_lost(some, solution), columns=[*moves, WAITING])
                parts.append(lost.assign(arm=round_keys(some, logs.arms)["arm"]))
    if not parts:
        return pd.DataFrame(columns=["arm", "move", "players", "mean", "low", "high"])
    lost = pd.concat(parts, ignore_index=True).fillna(dict.fromkeys(parts[0].columns[:-1], 0))
    return means_by(lost.melt("arm", var_name="move"), ["arm", "move"], "value")


def _votes(logs: KitchenLogs) -> pd.DataFrame:
    votes = Counter(str(tip) for games in logs.games for tip in games.votes.values())
    ranked = sorted(votes.items(), key=lambda item: (-item[1], item[0]))
    return pd.DataFrame([(tip, n, n / votes.total()) for tip, n in ranked], columns=["tip", "votes", "share"])
