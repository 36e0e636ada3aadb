"""Selectors on a decision log. Its two families of tasks have different prices, so they never share a table."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from tipbench.benchmarks.tracks.contract import TaskFamily
from tipbench.benchmarks.tracks.curves import Scores, curves_figure
from tipbench.benchmarks.tracks.selectors.decisions.scoring import CURVE_STEPS, ReplayScorer
from tipbench.core.report.blocks import Block, Column, Table, number
from tipbench.envs.decisions.task import KINDS, NO_CARRY_OVER
from tipbench.synthetic_humans.decisions.populations import DESCRIPTIONS, REPLAY

MOST_TASKS = 6
REMARKS = {
    "oracle_score": "The oracle is a ceiling fitted on other people. It scores",
    "recent_score": "Following the last few rewards, which should earn nothing, scores",
    "disagreement_score": "Handing over whenever the person disagrees scores",
}


def _remark(rows: pd.DataFrame, *columns: str) -> str:
    """A leaderboard's entries keep no details, and so lack some of the columns."""
    means = rows.drop_duplicates(["task", "population", "seed"]).groupby("task", sort=False).mean(numeric_only=True)
    more = f" (and {len(means) - MOST_TASKS} more tasks)" if len(means) > MOST_TASKS else ""

    def by_task(column: str) -> str:
        return ", ".join(f"{number(mean, 3)} on {task}" for task, mean in means[column].head(MOST_TASKS).items())

    return " ".join(f"{REMARKS[column]} {by_task(column)}{more}." for column in columns if column in means)


def illustrate(scores: Scores) -> Iterator[Block]:
    rows = scores.rows.assign(setting=scores.rows["task"] + ", " + scores.rows["population"])
    means = rows.groupby("setting", sort=False).mean(numeric_only=True).head(MOST_TASKS)
    table = rows.pivot_table("score", "algorithm", "setting")[means.index]
    table = table.loc[table.mean(axis=1).sort_values(ascending=False).index]
    shares = (table / means["oracle_score"].where(means["oracle_score"] >= DECISIONS.least_headroom)).add_suffix(
        " share"
    )
    beside = {
        "oracle_score": "the ceiling",
        "advice_price": "price of advising",
        "handover_price": "price of handing over",
    }
    table = pd.concat([table.join(shares), means[list(beside)].rename(columns=beside).T]).reset_index(names="algorithm")
    columns = [one for name in means.index for one in (Column(name, name), Column(f"{name} share", "share", ".0%"))]
    yield Table(table, ["algorithm", *columns], "Each score, and its share of the ceiling.")

    leader = scores.algorithms[0]
    gains = pd.concat([scores.leaders("cumulative_gain"), scores.lines({"cumulative_gain_ceiling": "ceiling"})])
    arms = scores.lines({"advised": "advised", "handed_over": "handed over"}, leader)
    panels = {"score so far": gains, f"share of trials, by {leader}": arms}
    caption = "The score as it builds up over a run, as a mean over populations and seeds."
    yield curves_figure(panels, scores.tasks, f"part of the run, of up to {CURVE_STEPS}", caption)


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
    scorer=ReplayScorer,
    score_range=(-2, 1),
    populations=(REPLAY,),
    illustrate=illustrate,
    glossary={
        "net gain": "The share of decisions put right, after paying for help. Each arm's price is its own mean gain, "
        "so no constant arm earns anything, and 0.05 is five more right in a hundred.",
        **{f"{kind}@{name}": text for kind in KINDS for name, text in _STUDIES.items()},
        **DESCRIPTIONS,
    },
    left_out=tuple(ReplayScorer.refused),
    remark=lambda rows: _remark(rows, "oracle_score", "recent_score", "disagreement_score"),
)
DISPUTES = replace(
    DECISIONS,
    title="Selectors on real disputes",
    description="Only on trials where the person first disagreed with the adviser, a selector leaves them alone, "
    f"advises them, or hands over. {_SCORE}",
    left_out=(*ReplayScorer.refused, "disagreement"),  # here it is ai-only
    remark=lambda rows: _remark(rows, "oracle_score", "recent_score"),
)
FAMILIES = {"decisions": DECISIONS, "disputes": DISPUTES}
