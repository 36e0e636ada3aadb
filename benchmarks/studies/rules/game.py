"""A trial of tips in any problem, as `analyze` takes it: an episode log with `player` and `arm`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.analysis_report import analysis_result, arm_colors, arms_block, curves_figure
from tipbench.benchmarks.studies.comparison import COMPLETION, Analysis, Measure, compare_arms, in_order, means_by
from tipbench.benchmarks.studies.games import Game, Request, by_name
from tipbench.benchmarks.studies.rules.question import listed, with_predicates
from tipbench.core.errors import InputError
from tipbench.core.report.blocks import Block, Bullets, Column, Section, Table, digits_for
from tipbench.core.result import Result
from tipbench.envs.public_studies import study_at
from tipbench.envs.rules.episode_files import read_episodes
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rule_text import parse_rule

METHOD = (
    "People are the sample: each counts once, by their own mean. Arms are compared by Welch's t-test, with "
    "Bonferroni's correction. A difference is an effect only if chance decided each person's arm."
)
MOST_POINTS = 40  # of a learning curve; beyond that, episodes are taken in blocks


def analyze(request: Request) -> Result:
    public = study_at(request.logs[0]) if len(request.logs) == 1 else None
    tips = list(dict.fromkeys(map(str, request.tips or ([public.tip] if public else ()))))
    played, notes = _played(request, tips)
    followed = {f"followed_{number}": tip for number, tip in enumerate(tips, start=1)}
    players = _own_means(played, ["player", "arm"], followed)
    length = request.length or (public and public.length) or _usual_length(players["episodes"])
    players["completed"] = players["episodes"] >= (length or 0)

    digits = digits_for(players["reward"].std() if players["reward"].nunique() > 1 else players["reward"].max())
    measures = [Measure("reward", "reward an episode", digits=digits)]
    if cut := int(played["cut_off"].sum()):
        measures.append(Measure("whole_reward", "reward in episodes that ended", digits=digits))
        measures.append(Measure("cut_off", "share of episodes cut off", sign=-1, digits=2))
        notes.append(
            f"{cut:,} of {len(played):,} episodes were cut off. The first outcome counts what they had earned."
        )
    else:
        players = players.drop(columns=["whole_reward", "cut_off"])
    measures += [Measure(column, f"share following {_called(column, followed)}", digits=2) for column in followed]
    tables = {"curves": _curves(played, followed, "reward"), **(_compliance(played, players, followed) if tips else {})}
    analysis = compare_arms("episodes", players, measures, request.control, **tables)
    if not length:
        analysis = _without_completion(analysis)
    if len(analysis.tables["arms"]) == 1:
        notes.append(f"Everyone is in the arm {analysis.control}, so there is nothing to compare it with.")
    notes += [
        f"The tip {tip} applies nowhere in the log." for column, tip in followed.items() if not players[column].count()
    ]
    analysis.notes.extend([*notes, *((*public.cautions, public.acknowledgement) if public else ())])

    about = [Bullets(f"People in {arm} {what}." for arm, what in public.conditions.items())] if public else []
    result = analysis_result(analysis, _sections(analysis, followed), [*about, arms_block(analysis)], METHOD)
    return replace(result, title="Analysis of a trial of tips")


def _played(request: Request, tips: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """One row an episode, with each person's in the order of their dates, or else of their names."""
    logs = {
        name: with_predicates(
            read_episodes(log, name.capitalize(), ignore=listed(request.ignore), known=listed(request.known)),
            request.predicates or {},
        )
        for name, log in by_name(request.logs).items()
    }
    actions = list(dict.fromkeys(action for log in logs.values() for action in log.actions))
    parts = [_episode_rows(name, log, tips, actions, f"{name}: " * (len(logs) > 1)) for name, log in logs.items()]
    played = pd.concat(parts, ignore_index=True).sort_values("time", kind="stable")
    played = played.assign(arm=in_order(played["arm"]), episode=played.groupby("player").cumcount() + 1)
    return played.sort_index(), list(dict.fromkeys(note for log in logs.values() for note in log.notes))


def _episode_rows(source: str, log: Episodes, tips: list[str], actions: list[str], prefix: str) -> pd.DataFrame:
    if log.player is None or log.arm is None:
        absent = " and ".join(name for name in ("player", "arm") if getattr(log, name) is None)
        raise InputError(
            f"{source}: a trial's log needs the columns player and arm, and this lacks {absent}. If a column has that "
            "under another name, rename it. For tips from a log with no arms, use tipbench infer."
        )
    first, people = log.step == 0, np.array(log.player_names, object)[log.player]
    arms = pd.DataFrame({"player": people, "arm": np.asarray(log.arm)}).drop_duplicates()
    if (twice := arms[arms.duplicated("player", keep=False)].sort_values("player")).size:
        (player, one), (_, other) = twice.head(2).to_numpy()
        raise InputError(
            f"{source}: player {player} is in two arms, {one} and {other}, but arms are compared between people. "
            "If ids start again in each arm, make them distinct. If people changed arms, keep only their first."
        )
    if (shared := log.totals(np.diff(log.player, prepend=0) * ~first != 0) > 0).any():
        raise InputError(
            f"{source}: an episode of player {people[first][shared][0]} has another player's steps too, so its reward "
            "is nobody's own. If people played in teams, give each team as one player."
        )
    reward, cut_off = log.totals(log.reward), log.cut_off[log.is_last]
    rows = {"player": prefix + people[first], "arm": np.asarray(log.arm[first]), "reward": reward, "cut_off": cut_off}
    rows |= {"whole_reward": np.where(cut_off, np.nan, reward), "time": 0 if log.time is None else log.time[first]}
    for number, text in enumerate(tips, start=1):
        rule = parse_rule(text, log.features, actions)
        is_known = rule.action in log.actions  # another file's people may be the only ones who took it
        applies = log.applies(rule) if is_known else rule.holds(log.features) & (log.legal is None)
        taken = np.array(log.actions)[log.action] == rule.action
        rows[f"applied_{number}"], rows[f"followed_{number}"] = log.totals(applies), log.totals(applies & taken)
    return pd.DataFrame(rows)


def _own_means(played: pd.DataFrame, keys: list[str], followed: Mapping[str, str]) -> pd.DataFrame:
    """Means over episodes, and the share of the decisions where each tip applied in which its action was taken."""
    groups = played.groupby(keys, observed=True, sort=False)
    means = groups[["reward", "whole_reward", "cut_off"]].mean().assign(episodes=groups.size())
    for column in followed:
        means[column] = groups[column].sum() / groups[column.replace("followed", "applied")].sum()
    return means.reset_index()


def _usual_length(episodes: pd.Series) -> int | None:
    """A trial has a set length if most people played exactly as many episodes, and few went on."""
    usual = int(episodes.mode().max())
    return usual if (episodes == usual).mean() >= 0.5 and (episodes > usual).mean() <= 0.1 else None


def _without_completion(analysis: Analysis) -> Analysis:
    tables, effects = analysis.tables, analysis.tables["effects"]
    played = tables["players"].groupby("arm", observed=True)["episodes"].mean()
    tables["effects"] = effects[effects["measure"] != COMPLETION.column]
    tables["arms"] = tables["arms"].drop(columns=["completed", "dropped_out"])
    tables["players"] = tables["players"].drop(columns="completed")
    means = ", ".join(f"{mean:.1f} in {arm}" for arm, mean in played.items())
    analysis.notes.append(
        f"People played different numbers of episodes (on average {means}). If the trial had a set length, pass "
        "--length to test for dropout."
    )
    return analysis


def _curves(played: pd.DataFrame, followed: Mapping[str, str], column: str) -> pd.DataFrame:
    """By a person's first episode, second and so on. A block of episodes goes by its last."""
    block = -(-played["episode"].max() // MOST_POINTS)
    blocks = played.assign(episode=-(-played["episode"] // block) * block)
    return means_by(_own_means(blocks, ["player", "arm", "episode"], followed), ["arm", "episode"], column)


def _compliance(played: pd.DataFrame, players: pd.DataFrame, followed: Mapping[str, str]) -> dict[str, pd.DataFrame]:
    def stacked(parts: list[pd.DataFrame]) -> pd.DataFrame:
        rows = pd.concat(parts, keys=list(followed.values()), names=["tip", None]).reset_index("tip")
        return rows.assign(low=rows["low"].clip(0, 1), high=rows["high"].clip(0, 1)).reset_index(drop=True)

    return {
        "compliance": stacked([means_by(players, ["arm"], column) for column in followed]),
        "compliance_curves": stacked([_curves(played, followed, column) for column in followed]),
    }


def _called(column: str, followed: Mapping[str, str]) -> str:
    return "the tip" if len(followed) == 1 else column.replace("followed_", "tip ")


def _sections(analysis: Analysis, followed: Mapping[str, str]) -> Iterator[Section]:
    tables, colors = analysis.tables, arm_colors(analysis)
    has_curves = tables["curves"]["episode"].nunique() > 1
    if followed and len(tables["compliance"]):
        caption = "Of a person's decisions where the tip applied, the share in which they took its action."
        share = Column("mean", "followed (95% interval)", ".0%", interval=("low", "high"))
        blocks: list[Block] = [Table(tables["compliance"], ["tip", "arm", "players", share], caption)]
        if len(followed) > 1:
            blocks.append(Bullets(f"{_called(name, followed).capitalize()} is {tip}" for name, tip in followed.items()))
        if has_curves:
            curves = tables["compliance_curves"]
            curves = curves.assign(
                panel=curves["tip"].map({tip: _called(name, followed) for name, tip in followed.items()})
            )
            caption = "Following by episode, with 95% intervals."
            blocks.append(curves_figure(curves, "episode", "followed", colors, caption, "panel", is_share=True))
        yield Section("Following the tip", blocks)
    if has_curves:
        caption = (
            "Mean reward by episode, with 95% intervals. A person's episodes go by their dates, or else their names."
        )
        yield Section(
            "Learning", [curves_figure(tables["curves"], "episode", "reward", colors, caption)], printed=False
        )


GAME = Game("episodes", {"control", "length", "tips", "predicates", "ignore", "known"}, analyze)
