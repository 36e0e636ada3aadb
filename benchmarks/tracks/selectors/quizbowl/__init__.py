"""Selectors in Quizbowl: the tasks' wording and units, and their part of a run's report."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from tipbench.benchmarks.tracks.contract import TaskFamily
from tipbench.benchmarks.tracks.curves import Scores, curves_figure
from tipbench.benchmarks.tracks.selectors.quizbowl.scoring import QuizbowlScorer
from tipbench.core.report.blocks import Block
from tipbench.envs.quizbowl.configurations import EXPLANATIONS
from tipbench.synthetic_humans.quizbowl import DRAWN_POPULATIONS, FIXED_POPULATIONS, POPULATIONS

REFERENCE_LINES = {"cumulative_ew_oracle": "oracle", "cumulative_ew_ai_only": "AI only"}
HELP_LINES = {f"shown_{name.replace(' ', '_')}": name for name in EXPLANATIONS}
HELP_LINES |= {"handed_over": "handed over", "withheld": "guess withheld"}


def illustrate(scores: Scores) -> Iterator[Block]:
    wins = pd.concat([scores.leaders("cumulative_ew"), scores.lines(REFERENCE_LINES)], ignore_index=True)
    oracle = wins["value"].where(wins["line"] == "oracle").groupby([wins["task"], wins["step"]]).transform("last")
    behind = wins.assign(value=wins["value"] - oracle)[wins["line"] != "AI only"]
    caption = "Cumulative expected wins for one player, as a mean over populations and seeds."
    yield curves_figure({"cumulative EW": wins, "less the oracle's": behind}, scores.tasks, "question", caption)

    shown = scores.curves[scores.curves["curve"].str.startswith("shown_")]
    varies = shown.groupby(["algorithm", "task", "population", "curve"])["value"].std().groupby("algorithm").max() > 0
    learners = [name for name in scores.algorithms if varies.get(name) and name != "random"]
    panels = {name: _smoothed(scores.lines(HELP_LINES, name)) for name in learners[:3] or scores.algorithms[:1]}
    caption = "The share of players who got each kind of help, as a moving mean of five questions."
    yield curves_figure(panels, scores.tasks, "question", caption)


def _smoothed(lines: pd.DataFrame) -> pd.DataFrame:
    by_line = lines.groupby(["task", "line"])["value"]
    return lines.assign(value=by_line.transform(lambda line: line.rolling(5, center=True, min_periods=1).mean()))


_SCORE = (
    "The score is mean expected wins (EW): 0 for a wrong answer, and up to 1 for a right one, the earlier the more. "
    "Regret is the shortfall from an oracle that knows each player's hidden traits."
)
QUIZBOWL = TaskFamily(
    title="Quizbowl selectors",
    description=f"Each selector chooses which explanations a player sees before each question. {_SCORE}",
    caveat="The people are simulated, and how explanations help them is assumed, so see whether a ranking holds "
    "across the populations.",
    score="mean EW",
    scorer=QuizbowlScorer,
    score_range=(0, 1),
    populations=FIXED_POPULATIONS,
    illustrate=illustrate,
    glossary={
        "mean EW": "Expected wins: the chance of answering a question rightly before a typical opponent does.",
        "teaming": "60 players, with a drawn share of experts, play 150 trivia questions each beside a TF-IDF guesser",
        "teaming@bert": "the same, beside a weaker guesser, a briefly trained BERT",
        **POPULATIONS.descriptions(),
    },
    unaided="no explanation",
    left_out=(*QuizbowlScorer.refused, "recent", "shared-linucb-retuned", "vw-squarecb", "cql"),
)
TEAMING = replace(
    QUIZBOWL,
    description="Before each question a selector chooses the explanations that a player sees with the AI's guess, or "
    f"withholds the guess, or hands the question to the AI. {_SCORE}",
    caveat="The people are simulated. How explanations help them is assumed, and so is much of how cohorts differ, so "
    "see whether a ranking holds across the populations.",
    populations=DRAWN_POPULATIONS,
)
