"""The Quizbowl paper's analysis: expected wins by condition and question, and which explanations were shown."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tipbench.benchmarks.studies.comparison import Analysis, Measure, compare_arms, in_order, means_by
from tipbench.benchmarks.studies.design import QuizbowlStudy
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.tables import fold
from tipbench.envs.quizbowl.logs import NO_CONDITION, SWITCHES, read_log

MEASURES = (
    Measure("ew", "mean expected wins"),
    Measure("accuracy", "accuracy of buzzes"),
    Measure("position", "buzz position (earlier is a gain)", sign=-1),
)


def read_quizbowl_logs(paths: Sequence[Path | str]) -> pd.DataFrame:
    """Different files hold different people."""
    if len(paths) == 1:
        return read_log(paths[0])
    logs = ((path, read_log(path)) for path in paths)
    return pd.concat([log.assign(player=f"{path}: " + log["player"]) for path, log in logs], ignore_index=True)


def analyze_quizbowl(
    log: pd.DataFrame, study: QuizbowlStudy | None = None, *, control: str | None = None, length: int | None = None
) -> Analysis:
    """The outcomes are each player's means over the study's `length` questions. Those who played fewer dropped out."""
    log = log.sort_values(["player", "turn"], ignore_index=True).astype({"player": "category"})
    log = log.assign(arm=_arms(log, study), question=log.groupby("player", observed=True).cumcount() + 1)
    length = length or (study.questions if study else int(log["question"].max()))
    beyond, log = int((log["question"] > length).sum()), log[log["question"] <= length]
    buzzes = {"accuracy": log["correct"].astype(float), "position": log["position"]}
    by_player = log.assign(**{name: values.where(log["buzzed"]) for name, values in buzzes.items()}).groupby(
        "player", observed=True
    )

    players = by_player.agg(arm=("arm", "first"), questions_played=("question", "max"))
    players["completed"] = players["questions_played"] == length
    players = players.join(by_player[[measure.column for measure in MEASURES]].mean()[players["completed"]])
    if study and (study.pay.completion or study.pay.question or study.pay.correct):
        players["earned"] = (
            study.pay.question * players["questions_played"] + study.pay.correct * by_player["correct"].sum()
        )
        players["earned"] += study.pay.completion * players["completed"]
        players["cost"] = players["earned"] * (1 + study.pay.fee)

    so_far, keys = log[["arm", "question"]].join(by_player[["ew", *SWITCHES]].cumsum()), ["arm", "question"]
    shares = so_far.assign(**{name: so_far[name] / so_far["question"] for name in SWITCHES})
    shown = pd.concat([means_by(shares, keys, name).assign(explanation=name) for name in SWITCHES], ignore_index=True)
    shown[["low", "high"]] = shown[["low", "high"]].clip(0, 1)
    tables = {"curves": means_by(so_far, keys, "ew"), "explanations": shown}
    analysis = compare_arms("quizbowl", players.reset_index(), MEASURES, control, **tables)
    if beyond:
        analysis.notes.append(f"{beyond:,} rows come after a player's first {length} questions, and weren't analysed.")
    if "room" in log and log["room"].nunique() > 1:
        analysis.notes.append("Players who share a room affect each other, while the tests take them as independent.")
    return analysis


def _arms(log: pd.DataFrame, study: QuizbowlStudy | None) -> pd.Categorical:
    planned = [arm.name for arm in study.arms] if study else []
    for name in log["condition"].unique():
        if study and name != NO_CONDITION and fold(name) not in map(fold, planned):
            raise InputError(f"The logs' condition column: {unknown_name('arm', name, planned)}")
    arms = in_order(log["condition"], planned).remove_unused_categories()
    pairs = pd.DataFrame({"player": log["player"], "arm": arms}).drop_duplicates()
    if (twice := pairs[pairs.duplicated("player")]).size:
        player, turn = log.loc[twice.index[0], ["player", "turn"]]
        names = " to ".join(map(repr, pairs.loc[pairs["player"] == player, "arm"].tolist()[:2]))
        raise InputError(f"Player {player} changes condition from {names} at turn {turn}. The analysis needs one each.")
    return arms
