"""The kitchen, as `analyze`, `fit` and `pilot` take it."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from tipbench.benchmarks.studies.analysis_report import (
    analysis_result,
    arm_colors,
    arms_block,
    bars_figure,
    curves_figure,
)
from tipbench.benchmarks.studies.comparison import Analysis, means_by
from tipbench.benchmarks.studies.games import Game, Later, Request, fit_result, held_out_caption
from tipbench.benchmarks.studies.kitchen.analysis import analyze_kitchen
from tipbench.benchmarks.studies.kitchen.compliance import SHARES
from tipbench.benchmarks.studies.kitchen.logs import BY_ROUND, KitchenLogs, read_kitchen_logs, round_keys
from tipbench.core.files import check_destinations
from tipbench.core.report.blocks import Block, Column, Section, Table
from tipbench.core.result import Result
from tipbench.envs.kitchen.advice import parse_advice
from tipbench.synthetic_humans.kitchen.population_file import calibrated, write_population

fit_logs = Later("synthetic_humans.kitchen.fit_logs:fit_logs")
KitchenSimulator = Later("benchmarks.studies.kitchen.simulator:KitchenSimulator")
MOST_PANELS, MOST_VOTES = 12, 10
ADVICE = "Advice for each person"


def analyze(request: Request) -> Result:
    logs = read_kitchen_logs(request.logs, request.study, request.scenarios)
    analysis = analyze_kitchen(logs, request.study, control=request.control, length=request.length, tips=request.tips)
    sections = [Section(title, blocks, printed=title == ADVICE) for title, blocks in _sections(analysis)]
    return analysis_result(analysis, sections, [arms_block(analysis), *_tips_shown(logs, analysis)])


def _in_words(code: str) -> str:
    """As a participant read it."""
    advice = parse_advice(code)
    return advice.text if advice else "No tip."


def _tips_shown(logs: KitchenLogs, analysis: Analysis) -> list[Block]:
    """Each arm's tips, in the order shown. Those chosen for each person have their own table."""
    rows = pd.concat([round_keys(games, logs.arms).assign(tip=games.tip) for games in logs.games]).dropna(subset="tip")
    rows = rows[~rows["arm"].isin(analysis.tables.get("advice", {"arm": []})["arm"])].drop_duplicates()
    if rows.empty:
        return []
    rows = rows.assign(tip=[_in_words(str(advice)) for advice in rows["tip"]]).sort_values(["arm", "round"])
    rounds = rows.groupby(["arm", "tip"], observed=True, sort=False)["round"]
    listed = rounds.agg(lambda numbers: ", ".join(map(str, numbers.unique())))
    return [Table(listed.reset_index(name="rounds"), caption="Tips shown")]


def _sections(analysis: Analysis) -> Iterator[tuple[str, list[Block]]]:
    tables, colors = analysis.tables, arm_colors(analysis)
    if tables["curves"].empty:  # nobody played a game to its end
        return
    caption = "Mean ticks by round, with 95% intervals."
    learning: list[Block] = [curves_figure(tables["curves"], "round", "ticks", colors, caption, "scenario")]
    if len(optimal := tables["optimal"]):
        caption = "The share of games that reach the optimum."
        learning.append(curves_figure(optimal, "round", "optimal games", colors, caption, "scenario", is_share=True))
    yield "Learning", learning
    if (advice := tables.get("advice")) is not None:
        caption = "Shares of the people in each round. A game that was advised is followed if it matches every tip."
        columns = [Column(name, format=".1%" if name in SHARES else "") for name in advice]
        yield ADVICE, [Table(advice.assign(commonest=advice["commonest"].map(_in_words)), columns, caption)]
    if len(tables["compliance"]):
        caption = "The share of games that match each tip, both in the arm that saw it and in those that didn't."
        by_tip = _by_tip(tables["compliance"])
        figure = curves_figure(by_tip, "round", "matching games", colors, caption, "panel", is_share=True)
        yield "Compliance and cross-compliance", [figure]
    if len(losses := tables["losses"]):
        caption = "A move costs the ticks by which it delays the best finish that was still possible."
        yield "Where the ticks go", [bars_figure(losses, "move", "ticks lost in the last round", colors, caption)]
    if len(tables["votes"]):
        votes = tables["votes"].assign(tip=tables["votes"]["tip"].map(_in_words))
        yield "Votes", [Table(votes, ["tip", "votes", Column("share", format=".1%")], most_rows=MOST_VOTES)]
    yield "Endings", [Section("How every game ended", [Table(tables["endings"])], folded=True)]


def _by_tip(compliance: pd.DataFrame) -> pd.DataFrame:
    """One line an arm. Where only some of it saw a tip, they and the rest are taken together."""
    rows = compliance.loc[compliance.index.repeat(compliance["players"])]
    place, matching = rows.groupby(level=0).cumcount(), (rows["mean"] * rows["players"]).round()
    rows = rows.assign(matches=place < matching).reset_index(drop=True)
    lines = means_by(rows, ["tip", *BY_ROUND], "matches", is_share=True).sort_values(["scenario", "tip"], kind="stable")
    lines["panel"] = lines["tip"].map(_in_words) + "\n(" + lines["scenario"] + ")"
    return lines[lines["panel"].isin(lines["panel"].unique()[:MOST_PANELS])]


def fit(request: Request) -> Result:
    logs = read_kitchen_logs(request.logs, request.study, request.scenarios)
    check_destinations([request.out], [games.scenario.file for games in logs.games], overwrite=True)
    found = fit_logs(logs.games, calibrated(), request.seed)
    report = {"game": "kitchen", "players": found.players, "held_out_players": found.held_out_players}
    report |= {"seed": request.seed, "notes": found.notes, "held_out": found.held_out.round(4).to_dict("records")}
    if request.out:
        write_population(found.population, Path(request.out), report)
    labels = ["predicted by", "ticks, RMSE", "shares, mean absolute error", "misfit"]
    columns = list(map(Column, found.held_out, labels, ["", ".2f", ".3f", ".2f"]))
    table = Table(found.held_out, columns, held_out_caption(found.held_out_players, found.players))
    key = "The last row shows what sampling alone costs. The saved population is fitted to all the players."
    report |= {"parameters": found.population.parameters.model_dump()}
    return fit_result(request, found.population, report, {"held_out": table}, [key, *found.notes, *logs.notes])


GAME = Game("kitchen", {"scenarios", "tips", "control", "length"}, analyze, fit, KitchenSimulator)
