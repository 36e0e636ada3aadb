"""A trial of tips in any problem, as `analyze` takes it: an episode log with `player` and `arm`."""

from collections.abc import Iterator, Mapping

import pandas as pd

from tipbench.benchmarks.studies.analysis_report import analysis_result, arm_colors, arms_block, curves_figure
from tipbench.benchmarks.studies.comparison import (
    COMPLETION,
    CONTROL,
    UNTOLD,
    Analysis,
    Measure,
    compare_arms,
    first_named,
    means_by,
)
from tipbench.benchmarks.studies.games import Game, Request
from tipbench.benchmarks.studies.rules.trial_log import read_trial
from tipbench.core.report.blocks import Block, Bullets, Column, Section, Table, digits_for
from tipbench.core.result import Result
from tipbench.core.tables import fold_label
from tipbench.envs.public_studies import study_at

METHOD = (
    "People are the sample: each counts once, by their own mean. Arms are compared by Welch's t-test, with "
    "Bonferroni's correction. A difference is an effect only if chance decided each person's arm."
)
MOST_POINTS = 40  # of a learning curve; beyond that, episodes are taken in blocks
Tips = Mapping[str, str]  # each one's text, by its column in the table of players


def analyze(request: Request) -> Result:
    public = study_at(request.logs[0]) if len(request.logs) == 1 else None
    texts = dict.fromkeys(map(str, request.tips or ([public.tip] if public else ())))
    tips = {f"followed_{number}": text for number, text in enumerate(texts, start=1)}
    played, notes = read_trial(request, tips)
    players = _own_means(played, ["player", "arm"], tips)
    # A public study holds only those who finished.
    length = request.length or (None if public else _usual_length(players["episodes"]))
    players["completed"] = players["episodes"] >= (length or 0)

    measures = _measures(players, tips)
    unused = {"whole_reward", "cut_off"} - {measure.column for measure in measures}
    by_block = _by_block(played, tips)
    curves = means_by(by_block, ["arm", "episode"], "reward")
    tables = {"curves": curves, **(_compliance(by_block, players, tips) if tips else {})}
    control = request.control or first_named(list(players["arm"].unique()), *UNTOLD)
    analysis = compare_arms("episodes", players.drop(columns=list(unused)), measures, control, **tables)
    if not length:
        _drop_completion(analysis.tables)
    analysis.notes.extend([*notes, *_notes(analysis, played, tips, request.control)])
    if public:
        analysis.notes.extend([*public.cautions, public.acknowledgement])
    elif not length:
        means = players.groupby("arm", observed=True)["episodes"].mean()
        by_arm = ", ".join(f"{mean:.1f} in {arm}" for arm, mean in means.items())
        analysis.notes.append(
            f"People played different numbers of episodes: on average {by_arm}. "
            "If the trial had a set length, pass --length to test for dropout."
        )

    about = [Bullets(f"People in {arm} {what}." for arm, what in public.conditions.items())] if public else []
    return analysis_result(analysis, _sections(analysis, tips), [*about, arms_block(analysis)], METHOD)


def _own_means(played: pd.DataFrame, keys: list[str], tips: Tips) -> pd.DataFrame:
    """Means over episodes, and the share of the decisions where each tip applied in which its action was taken."""
    groups = played.groupby(keys, observed=True, sort=False)
    means = groups[["reward", "whole_reward", "cut_off"]].mean().assign(episodes=groups.size())
    return means.assign(**{key: groups[key].sum() / groups[f"{key}_applied"].sum() for key in tips}).reset_index()


def _usual_length(episodes: pd.Series) -> int | None:
    """A trial has a set length if most people played exactly as many episodes, and few went on."""
    usual = int(episodes.mode().max())
    return usual if (episodes == usual).mean() >= 0.5 and (episodes > usual).mean() <= 0.1 else None


def _measures(players: pd.DataFrame, tips: Tips) -> list[Measure]:
    reward = players["reward"]
    digits = digits_for(reward.max() - reward.min() or reward.max())
    measures = [Measure("reward", "reward an episode", digits=digits)]
    if players["cut_off"].any():
        measures.append(Measure("whole_reward", "reward in episodes that ended", digits=digits))
        measures.append(Measure("cut_off", "share of episodes cut off", sign=-1, digits=2))
    return measures + [Measure(key, f"share following {_called(key, tips)}", digits=2) for key in tips]


def _called(key: str, tips: Tips) -> str:
    return "the tip" if len(tips) == 1 else key.replace("followed_", "tip ")


def _drop_completion(tables: dict[str, pd.DataFrame]) -> None:
    tables["effects"] = tables["effects"][tables["effects"]["measure"] != COMPLETION.column]
    tables["arms"] = tables["arms"].drop(columns=["completed", "dropped_out"])
    tables["players"] = tables["players"].drop(columns="completed")


def _by_block(played: pd.DataFrame, tips: Tips) -> pd.DataFrame:
    """Each person's means in their first episode, second and so on. A block of episodes goes by its last."""
    block = -(-played["episode"].max() // MOST_POINTS)
    blocks = played.assign(episode=-(-played["episode"] // block) * block)
    return _own_means(blocks, ["player", "arm", "episode"], tips)


def _compliance(by_block: pd.DataFrame, players: pd.DataFrame, tips: Tips) -> dict[str, pd.DataFrame]:
    def stacked(parts: list[pd.DataFrame]) -> pd.DataFrame:
        rows = pd.concat(parts, keys=list(tips.values()), names=["tip", None]).reset_index("tip")
        return rows.assign(low=rows["low"].clip(0, 1), high=rows["high"].clip(0, 1)).reset_index(drop=True)

    return {
        "compliance": stacked([means_by(players, ["arm"], key) for key in tips]),
        "compliance_curves": stacked([means_by(by_block, ["arm", "episode"], key) for key in tips]),
    }


def _notes(analysis: Analysis, played: pd.DataFrame, tips: Tips, asked_control: str | None) -> Iterator[str]:
    if len(analysis.tables["arms"]) == 1:
        yield f"Everyone is in the arm {analysis.control}, so there is nothing to compare it with."
    elif asked_control is None and fold_label(analysis.control) != CONTROL:
        yield f"No arm is named control, so {analysis.control} is taken as it. --control names another."
    if cut := int(played["cut_off"].sum()):
        yield f"{cut:,} of {len(played):,} episodes were cut off. The first outcome counts what they had earned."
    for key, text in tips.items():
        if not played[f"{key}_applied"].any():
            yield f"This tip applies nowhere in the log: {text}"


def _sections(analysis: Analysis, tips: Tips) -> Iterator[Section]:
    tables, colors = analysis.tables, arm_colors(analysis)
    has_curves = tables["curves"]["episode"].nunique() > 1
    if tips and len(tables["compliance"]):
        names = {text: _called(key, tips) for key, text in tips.items()}
        caption = "Of a person's decisions where the tip applied, the share in which they took its action."
        share = Column("mean", "followed (95% interval)", ".0%", interval=("low", "high"))
        blocks: list[Block] = [Table(tables["compliance"], ["tip", "arm", "players", share], caption)]
        if len(tips) > 1:
            blocks.append(Bullets(f"{name.capitalize()}: {text}" for text, name in names.items()))
        if has_curves:
            curves = tables["compliance_curves"].assign(panel=lambda rows: rows["tip"].map(names))
            caption = "Following by episode, with 95% intervals. Here a short episode weighs as much as a long one."
            by = "panel" * (len(tips) > 1)
            blocks.append(curves_figure(curves, "episode", "followed", colors, caption, by, is_share=True))
        yield Section("Following the tip", blocks)
    if has_curves:
        caption = "Mean reward by episode, with 95% intervals. A person's episodes go by their dates, or else names."
        figure = curves_figure(tables["curves"], "episode", "reward", colors, caption)
        yield Section("Learning", [figure], printed=False)


GAME = Game("episodes", {"control", "length", "tips", "predicates", "ignore", "known"}, analyze)
