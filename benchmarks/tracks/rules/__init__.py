"""The `rules` track: read people's episodes of any problem, then give them an if-then rule."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from tipbench.agents.rules.ranking import make_rule_algorithm, rank_rules
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.contract import Audit, Controls, FreshTasks, TaskFamily, Track
from tipbench.benchmarks.tracks.curves import Scores
from tipbench.benchmarks.tracks.plugin_kinds import EXERCISE_SEED, PluginKind, Settings, Starter
from tipbench.benchmarks.tracks.rules.people import ALGORITHMS, CONSTANT, OPTIMAL, REFERENCES, STANDARD_POPULATIONS
from tipbench.benchmarks.tracks.rules.scoring import RulesScorer, probe
from tipbench.core.report.blocks import Block, Column, Section, Table
from tipbench.envs.rules.catalogue import GENERATED, PROBLEMS, is_generated
from tipbench.synthetic_humans.rules import POPULATIONS

TASKS = ("generated-1003", "blackjack")
KINDS = ("skill", "drift", "cut-off", *["generated"] * 8)  # in the shares of the suite `full`


def fresh_task(seed: int) -> str:
    return f"{KINDS[seed % len(KINDS)]}-{seed}"


def exercise(name: str, settings: Settings, case: int) -> object:
    cell = Cell("rules", TASKS[case], "noisy", name, EXERCISE_SEED, options={"episodes": 60})
    episodes, search = RulesScorer(cell).observed()
    ranking = rank_rules(episodes, make_rule_algorithm(name, **settings), search, EXERCISE_SEED)
    return [(str(entry.rule), entry.score) for entry in ranking]


def illustrate(scores: Scores) -> Iterator[Block]:
    """How far each algorithm's claims can be trusted, and for each task the rules themselves."""
    rows = scores.rows.reindex(columns=list(dict.fromkeys([*scores.rows, "covered"])))
    rows = rows[rows["algorithm"].isin(scores.algorithms)]
    labels = {"offered": "offered a rule", "harmed": "did harm", "covered": "interval held the true gain"}
    claims = rows.assign(offered=rows["tip"] != "none", harmed=rows["gain"] < -1e-9).groupby("algorithm")
    yield Table(
        claims[list(labels)].mean().reindex(scores.algorithms).reset_index(),
        ["algorithm", *(Column(name, label, ".0%") for name, label in labels.items())],
        "Shares of all cells; for intervals, of the cells that had one. frequency's scores aren't in units of reward.",
    )
    columns = [Column("algorithm"), Column("tip_text", "rule"), Column("gain", "reward gained an episode")]
    columns.append(Column("score", ANY_PROBLEM.score, ".1f"))
    for task, here in rows[rows["task"].isin(scores.tasks)].groupby("task", sort=False):
        population, seed = here["population"].iloc[0], here["seed"].iloc[0]
        here = here[(here["population"] == population) & (here["seed"] == seed)].sort_values("score", ascending=False)
        best = here.assign(algorithm="the best rule", tip_text=here.best_tip_text, gain=here.best_gain)
        best = best.assign(score=here.oracle_score)
        table = Table(pd.concat([best.head(1), here])[[column.name for column in columns]], columns)
        yield Section(f"{task}, with {population} people, seed {seed}", [table])


RULE_ALGORITHM = PluginKind(
    name="rule-algorithm",
    registry=ALGORITHMS,
    method="rank_rules",
    starter=Starter(Path(__file__).parent / "starters" / "my_rules.py", "MyRules"),
    exercise=exercise,
    cases=("in a generated problem, with labels and numbers", "in Blackjack, whose episodes differ in length"),
    aliases=("rule", "rules"),
    last_resort=True,  # q-gain, frequency and noisy mean the kitchen's, unless this track is asked for
)
ANY_PROBLEM = TaskFamily(
    title="If-then rules",
    description="Each algorithm reads a log of unaided episodes, and people then follow its rule some of the time. The "
    "score is the share, in percent, that this closes of their shortfall from optimal play. It is exact, and so is "
    "regret: the shortfall from the best rule with up to two conditions.",
    caveat="The people are simulated, and fitted to nobody, so see whether a ranking holds across the populations.",
    scorer=RulesScorer,
    score="% of shortfall closed",
    digits=1,
    score_range=(-1e9, 100),
    least_headroom=0.5,
    populations=STANDARD_POPULATIONS,
    is_drawn=is_generated,
    illustrate=illustrate,
    glossary={
        "% of shortfall closed": "0 is the people's own expected reward, and 100 the optimal policy's.",
        **POPULATIONS.descriptions(),
    },
    advice=lambda row: row["tip_text"],
)
TRACK = Track(
    algorithm=RULE_ALGORITHM,
    family=lambda task: ANY_PROBLEM,
    catalogue=lambda: {
        "problems": PROBLEMS.descriptions() | GENERATED,
        "rule_populations": POPULATIONS.descriptions(),
        "rule_algorithms": RULE_ALGORITHM.registry.descriptions(),
    },
    audit=Audit(probe, fresh_seeds=2, fresh_tasks=FreshTasks("fresh problems", fresh_task)),
    controls=Controls(CONSTANT, "random", OPTIMAL),
    references=REFERENCES,
)
