"""The two families of tasks on a decision log. Their prices differ, so they never share a table."""

from dataclasses import replace

from tipbench.benchmarks.tracks.contract import TaskFamily
from tipbench.benchmarks.tracks.selectors.decisions import report
from tipbench.benchmarks.tracks.selectors.decisions.scoring import QUIZBOWL_ONLY
from tipbench.envs.decisions.task import KINDS, NO_CARRY_OVER
from tipbench.synthetic_humans.decisions.populations import DESCRIPTIONS, REPLAY

_SCORE = (
    "The score is accuracy, less the prices of the arms chosen, less the same people's accuracy on their own. Regret "
    "is the shortfall from a ceiling: a regression fitted to all three outcomes of other people."
)
_STUDIES = {
    "cards": "a public study in which 703 people guessed a card's colour, and then saw an AI's confidence",
    "exam": "a public study in which 118 people answered exam questions, and then saw a language model's answer",
}
DECISIONS = TaskFamily(
    title="Selectors on real decisions",
    description=f"On each trial a selector leaves the person alone, advises them, or hands over. {_SCORE}",
    caveat=f"{NO_CARRY_OVER} With any population but replay, the final answers are simulated. "
    "Intervals cover the seeds, and so speak only of these studies' people.",
    score="net gain",
    digits=report.DIGITS,
    score_range=(-2, 1),
    least_headroom=report.LEAST_HEADROOM,
    populations=(REPLAY,),
    illustrate=report.illustrate,
    glossary={
        "net gain": "The share of decisions put right, after paying for help. Each arm's price is its own mean gain, "
        "so no constant arm earns anything, and 0.05 is five more right in a hundred.",
        **{f"{kind}@{name}": text for kind in KINDS for name, text in _STUDIES.items()},
        **DESCRIPTIONS,
    },
    left_out=tuple(QUIZBOWL_ONLY),
    remark=report.ceilings_and_control,
)
DISPUTES = replace(
    DECISIONS,
    title="Selectors on real disputes",
    description="Only on trials where the person first disagreed with the adviser, a selector leaves them alone, "
    f"advises them, or hands over. {_SCORE}",
    left_out=(*QUIZBOWL_ONLY, "disagreement"),  # here it is ai-only
    remark=report.ceilings,
)
FAMILIES = {"decisions": DECISIONS, "disputes": DISPUTES}
