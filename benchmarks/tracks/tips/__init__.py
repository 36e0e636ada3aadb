"""The `tips` track: watch one cohort cook unaided, then give a fresh one a tip."""

from collections.abc import Iterator

import pandas as pd

from tipbench.benchmarks.tracks.contract import Audit, Controls, FreshTasks, TaskFamily, Track
from tipbench.benchmarks.tracks.curves import Scores
from tipbench.benchmarks.tracks.tips.controls import CONSTANT, OPTIMAL, REFERENCES
from tipbench.benchmarks.tracks.tips.plugins import ESTIMATOR, EXPERT, PERSON, POPULATION, TIP_ALGORITHM
from tipbench.benchmarks.tracks.tips.scoring import TipsScorer, demand, probe
from tipbench.core.report.blocks import Block, Column, Section, Table
from tipbench.envs.kitchen.catalogue import SCENARIOS
from tipbench.envs.kitchen.tips import parse_tip
from tipbench.synthetic_humans.kitchen import STANDARD_POPULATIONS

FRESH_KITCHENS = FreshTasks("fresh kitchens", "generated-{}".format)


def illustrate(scores: Scores) -> Iterator[Block]:
    """For each task, a typical game beside an optimal one, and what each algorithm advised."""
    from tipbench.benchmarks.tracks.tips.gantt import games_plot

    for task in scores.tasks:
        here = scores.rows[scores.rows["task"] == task]
        population, seed = here["population"].iloc[0], int(here["seed"].iloc[0])
        here = here[here["population"] == population]
        games = TipsScorer(scores.cell(task, population, seed)).observed()
        caption = f"Games in {task}. Each bar is one subtask, with its order's number. Its pale end is the hand-over."
        best = here.drop_duplicates("seed").dropna(subset="oracle_score")
        lines = [_commonest("the oracle", best["best_tip"], best["oracle_score"])] if len(best) else []
        own = dict(list(here.groupby("algorithm")))
        lines += [_commonest(name, own[name]["tip"], own[name]["score"]) for name in scores.algorithms if name in own]
        columns: list[Column | str] = [
            "algorithm",
            "most_often_chose",
            "in_seeds",
            "of",
            Column("saved", "ticks saved by that tip", ".2f"),
        ]
        blocks = (
            games_plot(games, f"{population} players", caption),
            Table(pd.DataFrame(lines), columns if lines else ()),
        )
        yield Section(f"{task}, with {population} players", blocks)


def _commonest(name: str, tips: pd.Series, scores: pd.Series) -> dict[str, object]:
    chosen = tips == tips.mode()[0]
    counts = {"in_seeds": chosen.sum(), "of": len(tips), "saved": scores[chosen].mean()}
    return {"algorithm": name, "most_often_chose": in_words(tips[chosen].iloc[0]), **counts}


def in_words(tip: str) -> str:
    return "No tip." if tip == "none" else parse_tip(tip).text


KITCHENS = TaskFamily(
    title="Kitchen tips",
    description="Each algorithm watches one cohort cook unaided, and its tip is shown to a fresh one. The score is the "
    "ticks that this saves in the last round. Regret is the shortfall from the best tip for those people.",
    caveat="The people are simulated, so see whether a ranking holds across the populations.",
    scorer=TipsScorer,
    score="ticks saved",
    digits=2,
    score_range=(-10_000, 10_000),
    least_headroom=0.25,
    populations=STANDARD_POPULATIONS,
    illustrate=illustrate,
    glossary={
        "ticks saved": "A tick is the kitchen's time step, and the paper's two kitchens take 20 and 34 at best. This "
        "is how many fewer a person takes in the last round than the same person does with no advice.",
        **POPULATION.registry.descriptions(),
    },
    advice=lambda row: in_words(row["tip"]),
)
TRACK = Track(
    algorithm=TIP_ALGORITHM,
    family=lambda task: KITCHENS,
    catalogue=lambda: {
        "scenarios": SCENARIOS,
        "kitchen_populations": POPULATION.registry.descriptions(),
        "tip_algorithms": TIP_ALGORITHM.registry.descriptions(),
        "experts": EXPERT.registry.descriptions(),
        "q_estimators": ESTIMATOR.registry.descriptions(),
    },
    audit=Audit(probe, fresh_tasks=FRESH_KITCHENS),
    controls=Controls(CONSTANT, "random", OPTIMAL),
    references=REFERENCES,
    demand=demand,
    other_plugins=(EXPERT, ESTIMATOR, POPULATION, PERSON),
)
