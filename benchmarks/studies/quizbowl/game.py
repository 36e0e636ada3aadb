"""Quizbowl, as `analyze`, `fit` and `pilot` take it."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from tipbench.benchmarks.studies.analysis_report import analysis_result, arm_colors, curves_figure
from tipbench.benchmarks.studies.comparison import Analysis
from tipbench.benchmarks.studies.games import Game, Later, Request, fit_result, held_out_caption
from tipbench.benchmarks.studies.quizbowl.analysis import analyze_quizbowl, read_quizbowl_logs
from tipbench.core.report.blocks import Column, Section, Table
from tipbench.core.result import Result

fit_population = Later("synthetic_humans.quizbowl.fit_log:fit_population")
QuizbowlSimulator = Later("benchmarks.studies.quizbowl.simulator:QuizbowlSimulator")
HELD_OUT = {"real": "held-out players", "simulated": "fitted to the others", "default": "before fitting"}


def analyze(request: Request) -> Result:
    played = read_quizbowl_logs(request.logs)
    analysis = analyze_quizbowl(played, request.study, control=request.control, length=request.length)
    return analysis_result(analysis, _sections(analysis))


def _sections(analysis: Analysis) -> Iterator[Section]:
    colors, caption = arm_colors(analysis), "The mean over the players who got that far, with 95% intervals."
    figure = curves_figure(analysis.tables["curves"], "question", "cumulative expected wins", colors, caption)
    yield Section("Learning", [figure], printed=False)
    if (teaming := analysis.tables.get("teaming")) is not None:
        columns = [Column("arm"), *(Column(name, format=".1%") for name in teaming.columns[1:])]
        yield Section("Who played", [Table(teaming, columns, "The mean share of a player's questions.")])
    if len(shown := analysis.tables["explanations"]):
        shown = shown.assign(explanation=shown["explanation"].str.replace("_", " "))
        caption = "The share of their questions so far on which players got each kind of help."
        figure = curves_figure(shown, "question", "shown", colors, caption, "explanation", is_share=True)
        yield Section("Explanations shown", [figure], printed=False)


def fit(request: Request) -> Result:
    bank = request.bank or (request.study.bank if request.study else "tfidf")
    found = fit_population(read_quizbowl_logs(request.logs).plays, bank, request.seed)
    if request.out:
        found.save(Path(request.out))
    report, held_out = {"game": "quizbowl", **found.report}, found.report["held_out"]
    figures = pd.DataFrame({key: held_out[key] for key in HELD_OUT}, list(held_out["real"]), dtype=float)
    caption = held_out_caption(report["held_out_players"], report["players"])
    table = Table(figures.reset_index(names="figure"), ["figure", *map(Column, HELD_OUT, HELD_OUT.values())], caption)
    notes = [f"Fitted: {', '.join(report['fitted'])}. The other parameters are assumed.", report["assumption"]]
    notes.append(f"The bank was taken to be {bank}. If people played another, fit again with --bank.")
    if report["plays_handed_over"]:
        notes.append(
            f"{report['plays_handed_over']:,} questions were handed to the AI, and say nothing of the players."
        )
    if report["plays_left_out"]:
        notes.append(f"{report['plays_left_out']:,} rows were beyond what a fit uses, and were left out.")
    return fit_result(request, found.population, report, {"held_out": table}, notes)


GAME = Game("quizbowl", {"control", "length", "bank"}, analyze, fit, QuizbowlSimulator)
