"""The Quizbowl paper's analysis: expected wins by condition and question, and which explanations were shown."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from tipbench.benchmarks.studies.comparison import Analysis, Measure, compare_arms, in_order, means_by
from tipbench.benchmarks.studies.games import Log, by_name
from tipbench.benchmarks.studies.quizbowl.design import QuizbowlStudy
from tipbench.benchmarks.studies.statuses import STATUS_COLUMN, statuses_in, with_pay, with_statuses
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.tables import fold_label
from tipbench.envs.quizbowl.configurations import HAND_OVER, WITHHELD
from tipbench.envs.quizbowl.logs import NO_CONDITION, SWITCHES, arms_in, log_and_leavers, read_log_table

MEASURES = (
    Measure("ew", "mean expected wins"),
    Measure("accuracy", "accuracy of buzzes"),
    Measure("position", "buzz position (earlier is a gain)", sign=-1),
)


class QuizbowlLogs(NamedTuple):
    plays: pd.DataFrame
    leavers: pd.DataFrame  # the player and condition of those who played no question
    statuses: Mapping[str, str] = {}  # by player, where the files state them


def read_quizbowl_logs(sources: Sequence[Log]) -> QuizbowlLogs:
    """Different files hold different people."""
    if len(sources) == 1:
        table = read_log_table(sources[0], [STATUS_COLUMN])
        return QuizbowlLogs(*log_and_leavers(table), statuses_in(table))
    files = {f"{name}: ": read_quizbowl_logs([log]) for name, log in by_name(sources).items()}
    renamed = [[rows.assign(player=prefix + rows["player"]) for rows in logs[:2]] for prefix, logs in files.items()]
    plays, leavers = (pd.concat(parts, ignore_index=True) for parts in zip(*renamed, strict=True))
    if "handed_over" in plays:
        plays["handed_over"] = plays["arm"] == HAND_OVER  # also in the files without that column
    statuses = {prefix + player: status for prefix, logs in files.items() for player, status in logs.statuses.items()}
    plays.attrs["notes"] = list(dict.fromkeys(note for logs in files.values() for note in logs.plays.attrs["notes"]))
    return QuizbowlLogs(plays, leavers, statuses)


def analyze_quizbowl(
    logs: QuizbowlLogs, study: QuizbowlStudy | None = None, *, control: str | None = None, length: int | None = None
) -> Analysis:
    """The outcomes are each player's means over what they played of the study's `length` questions.

    Every player counts once, so the intervals include the noise of a short log. Those who played fewer dropped out,
    unless the log states their status.
    """
    log = logs.plays.sort_values(["player", "turn"], ignore_index=True)
    if study and study.teaming and "handed_over" not in log:
        raise InputError("The study has teaming = true, so its log needs the columns handed_over and guess_shown.")
    choices, _ = arms_in(log)
    lone = {"handed_over": log["arm"] == HAND_OVER, "guess_withheld": log["arm"] == WITHHELD}
    lone = {name: rows for name, rows in lone.items() if "handed_over" in log or rows.any()}
    log, shown_names = log.assign(**lone), [*SWITCHES, *lone]
    arms = _arms(pd.concat([log[["player", "condition", "turn"]], logs.leavers.assign(turn=0)]), study)
    log = log.assign(arm=arms.reindex(log["player"]).array).astype({"player": "category"})
    log = log.assign(question=log.groupby("player", observed=True).cumcount() + 1)
    length = length or (study.questions if study else int(log["question"].max()))
    beyond, log = int((log["question"] > length).sum()), log[log["question"] <= length]
    buzzes = {"accuracy": log["correct"].astype(float), "position": log["position"]}
    by_player = log.assign(**{name: values.where(log["buzzed"]) for name, values in buzzes.items()}).groupby(
        "player", observed=True
    )

    players = arms.to_frame().assign(questions_played=by_player.size().reindex(arms.index, fill_value=0))
    players["completed"] = players["questions_played"] == length
    means = by_player[[measure.column for measure in MEASURES]].mean()
    players = with_statuses(players.join(means.reindex(arms.index)), logs.statuses)
    if study and (study.pay.completion or study.pay.question or study.pay.correct):
        right = by_player["correct"].sum().reindex(arms.index, fill_value=0)
        from_play = study.pay.question * players["questions_played"] + study.pay.correct * right
        players = with_pay(players, study.pay, from_play)

    so_far, keys = log[["arm", "question"]].join(by_player[["ew", *shown_names]].cumsum()), ["arm", "question"]
    shares = so_far.assign(**{name: so_far[name] / so_far["question"] for name in shown_names})
    curves = [means_by(shares, keys, name).assign(explanation=name) for name in shown_names]
    shown = pd.concat(curves, ignore_index=True)
    shown[["low", "high"]] = shown[["low", "high"]].clip(0, 1)
    tables = {"curves": means_by(so_far, keys, "ew"), "explanations": shown}
    if lone:
        own_shares = arms.to_frame().join(by_player[list(lone)].mean(), how="inner")
        tables["teaming"] = own_shares.groupby("arm", observed=True).mean().reset_index()
    analysis = compare_arms("quizbowl", players.reset_index(), MEASURES, control, **tables)
    if log["guess_shown"].any():
        analysis.notes.append(f"Selectors chose among {choices.summary}.")
    if "handed_over" in log:
        analysis.notes.append("Outcomes are the team's: on a question that was handed over, the AI's buzz counts.")
    analysis.notes.extend(logs.plays.attrs.get("notes", ()))
    if beyond:
        analysis.notes.append(f"{beyond:,} rows come after a player's first {length} questions, and weren't analysed.")
    if "room" in log and (log["room"].notna() & (log["room"] != "")).any():
        analysis.notes.append("Players who share a room affect each other, while the tests take them as independent.")
    return analysis


def _arms(rows: pd.DataFrame, study: QuizbowlStudy | None) -> pd.Series:
    """Each player's arm, from rows with a player, condition and turn."""
    planned, rows = [arm.name for arm in study.arms] if study else [], rows.drop_duplicates(["player", "condition"])
    for player, name, turn in rows.drop_duplicates("condition")[["player", "condition", "turn"]].to_numpy():
        if study and name != NO_CONDITION and fold_label(name) not in map(fold_label, planned):
            raise InputError(f"The condition of player {player} at turn {turn}: {unknown_name('arm', name, planned)}")
    pairs = rows.assign(arm=in_order(rows["condition"], planned).remove_unused_categories())
    pairs = pairs.drop_duplicates(["player", "arm"])
    if (twice := pairs[pairs.duplicated("player")]).size:
        player, turn = twice.iloc[0][["player", "turn"]]
        names = " to ".join(map(repr, pairs.loc[pairs["player"] == player, "arm"].tolist()[:2]))
        raise InputError(f"Player {player} changes condition from {names} at turn {turn}. The analysis needs one each.")
    return pairs.set_index("player")["arm"].sort_index()
