"""A trial's episode logs as one table, with a row for each episode."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.comparison import in_order
from tipbench.benchmarks.studies.games import Request, by_name
from tipbench.benchmarks.studies.rules.question import split_commas, with_predicates
from tipbench.core.errors import InputError
from tipbench.envs.rules.episode_files import read_episodes
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rule_text import parse_rule
from tipbench.envs.rules.rules import Rule


def read_trial(request: Request, tips: Mapping[str, str]) -> tuple[pd.DataFrame, list[str]]:
    """The episodes, and notes on reading them. Each person's are numbered in the order of their dates, or else names.

    For each key of `tips`, `KEY_applied` counts the decisions where that tip applied, and `KEY` those that followed it.
    """
    logs, ignore, known = {}, split_commas(request.ignore), split_commas(request.known)
    for name, source in by_name(request.logs).items():
        log = read_episodes(source, name.capitalize(), ignore=ignore, known=known)
        _check_people(name, log)
        logs[name] = with_predicates(log, request.predicates or {})
    actions = list(dict.fromkeys(action for log in logs.values() for action in log.actions))
    states = pd.concat([log.features for log in logs.values()])
    rules = {key: parse_rule(text, states, actions) for key, text in tips.items()}
    parts = [_episode_rows(log, rules, f"{name}: " * (len(logs) > 1)) for name, log in logs.items()]
    played = pd.concat(parts, ignore_index=True).sort_values("time", kind="stable")
    played = played.assign(arm=in_order(played["arm"]), episode=played.groupby("player").cumcount() + 1)
    return played.sort_index(), list(dict.fromkeys(note for log in logs.values() for note in log.notes))


def _check_people(source: str, log: Episodes) -> None:
    if log.player is None or log.arm is None:
        absent = " and ".join(name for name in ("player", "arm") if getattr(log, name) is None)
        raise InputError(
            f"{source}: a trial's log needs the columns player and arm, and this lacks {absent}. If a column has that "
            "under another name, rename it. For tips from a log with no arms, use tipbench infer."
        )
    arms = pd.DataFrame({"player": log.player, "arm": log.arm}).drop_duplicates()
    if (twice := arms[arms.duplicated("player", keep=False)].sort_values(["player", "arm"])).size:
        (player, one), (_, other) = twice.head(2).to_numpy()
        raise InputError(
            f"{source}: player {log.player_names[player]} is in two arms, {one!r} and {other!r}, but arms are compared "
            "between people. If ids start again in each arm, make them distinct. If people changed arms, keep only "
            "their first."
        )
    if (joined := (np.diff(log.player, prepend=0) != 0) & (log.step > 0)).any():
        raise InputError(
            f"{source}: player {log.player_names[log.player[joined][0]]} shares an episode with another, so its reward "
            "is nobody's own. If people played in teams, give each team as one player."
        )


def _episode_rows(log: Episodes, rules: Mapping[str, Rule], prefix: str) -> pd.DataFrame:
    assert log.player is not None and log.arm is not None
    first, reward, cut_off = log.step == 0, log.totals(log.reward), log.cut_off[log.is_last]
    rows = {
        "player": prefix + np.array(log.player_names, object)[log.player[first]],
        "arm": np.asarray(log.arm[first]),
        "time": 0 if log.time is None else log.time[first],
        "reward": reward,
        "whole_reward": np.where(cut_off, np.nan, reward),
        "cut_off": cut_off,
    }
    for key, rule in rules.items():
        is_known = rule.action in log.actions  # only another file's people may have taken it
        applies = log.applies(rule) if is_known else rule.holds(log.features) & (log.legal is None)
        taken = (np.array(log.actions) == rule.action)[log.action]
        rows[f"{key}_applied"], rows[key] = log.totals(applies), log.totals(applies & taken)
    return pd.DataFrame(rows)
