"""The wording and units of Quizbowl's tasks."""

from dataclasses import replace

from tipbench.benchmarks.tracks.contract import TaskFamily
from tipbench.benchmarks.tracks.selectors.quizbowl.report import illustrate
from tipbench.benchmarks.tracks.selectors.quizbowl.scoring import NOT_IN_QUIZBOWL
from tipbench.synthetic_humans.quizbowl import DRAWN_POPULATIONS, FIXED_POPULATIONS, POPULATIONS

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
    digits=3,
    score_range=(0, 1),
    least_headroom=0.005,
    populations=FIXED_POPULATIONS,
    illustrate=illustrate,
    glossary={
        "mean EW": "Expected wins: the chance of answering a question rightly before a typical opponent does.",
        "teaming": "60 players, with a drawn share of experts, play 150 trivia questions each beside a TF-IDF guesser",
        "teaming@bert": "the same, beside a weaker guesser, a briefly trained BERT",
        **POPULATIONS.descriptions(),
    },
    unaided="no explanation",
    left_out=(*NOT_IN_QUIZBOWL, "recent", "shared-linucb-retuned"),
)
TEAMING = replace(
    QUIZBOWL,
    description="Before each question a selector chooses the explanations that a player sees with the AI's guess, or "
    f"withholds the guess, or hands the question to the AI. {_SCORE}",
    caveat="The people are simulated. How explanations help them is assumed, and so is much of how cohorts differ, so "
    "see whether a ranking holds across the populations.",
    populations=DRAWN_POPULATIONS,
)
