"""Selectors on a decision log. Its two families of tasks have different prices, so they never share a table."""

from dataclasses import replace

from tipbench.benchmarks.tracks.contract import TaskFamily
from tipbench.benchmarks.tracks.selectors.decisions.report import disclosure, illustrate, remark
from tipbench.benchmarks.tracks.selectors.decisions.scoring import YARDSTICKS, ReplayScorer
from tipbench.envs.decisions.task import KINDS, NO_CARRY_OVER, default_split
from tipbench.synthetic_humans.decisions.populations import DESCRIPTIONS, REPLAY

_SCORE = (
    "The score is accuracy, less the prices of the arms chosen, less the same people's accuracy on their own. Regret "
    "is the shortfall from a ceiling: a regression fitted to all three outcomes of other people."
)
_STUDIES = {
    "cards": "a public study in which 703 people guessed a card's colour, and then saw an AI's confidence",
    "exam": "a public study in which 118 people answered exam questions, and then saw a language model's answer",
    "dates": "a public study in which 245 people placed events before or after a year, with scripted advisers",
    "logic": "a public study in which 249 people answered questions of logic, and then saw an AI's answer",
    "loans": "a public study in which 306 people judged loan applications, and then saw an AI's prediction",
    "dots": "a public study in which 25 people chose the box with more dots, with scripted advisers",
}
DECISIONS = TaskFamily(
    title="Selectors on real decisions",
    description=f"On each trial a selector leaves the person alone, advises them, or hands over. {_SCORE}",
    caveat=f"{NO_CARRY_OVER} With any population but replay, the final answers are simulated.",
    score="net gain",
    scorer=ReplayScorer,
    score_range=(-2, 1),
    least_headroom=0.02,  # a ceiling on one study's half is known to about this
    populations=(REPLAY,),
    usual_split=lambda task: default_split(task.partition("@")[2]),
    illustrate=illustrate,
    disclosure=disclosure,
    measures={"accuracy": "accuracy", "helped": "helped"},
    yardsticks=YARDSTICKS,
    remarked=("split", "recent_score", "disagreement_score"),
    glossary={
        "net gain": "The share of decisions put right, after paying for help. Each arm's price is its own mean gain, "
        "so no constant arm earns anything, and 0.05 is five more right in a hundred.",
        "helped": "The share of trials on which the person was advised, or the decision handed over.",
        **{f"{kind}@{name}": text for kind in KINDS for name, text in _STUDIES.items()},
        **DESCRIPTIONS,
    },
    left_out=tuple(ReplayScorer.refused),
    remark=lambda rows: remark(rows, "oracle_score", "recent_score", "disagreement_score"),
)
DISPUTES = replace(
    DECISIONS,
    title="Selectors on real disputes",
    description="Only on trials where the person first disagreed with the adviser, a selector leaves them alone, "
    f"advises them, or hands over. {_SCORE}",
    left_out=(*ReplayScorer.refused, "disagreement"),  # here it is ai-only
    remark=lambda rows: remark(rows, "oracle_score", "recent_score"),
)
FAMILIES = {"decisions": DECISIONS, "disputes": DISPUTES}
