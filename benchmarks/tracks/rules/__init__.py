"""The `rules` track: read people's episodes of any problem, then give them an if-then rule."""

from tipbench.benchmarks.tracks.contract import Audit, Controls, FreshTasks, TaskFamily, Track
from tipbench.benchmarks.tracks.rules import scoring
from tipbench.benchmarks.tracks.rules.controls import CONSTANT, OPTIMAL, REFERENCES, STANDARD_POPULATIONS
from tipbench.benchmarks.tracks.rules.plugins import RULE_ALGORITHM
from tipbench.benchmarks.tracks.rules.report import illustrate
from tipbench.envs.rules.catalogue import PROBLEMS, load_problem
from tipbench.synthetic_humans.rules import POPULATIONS

ANY_PROBLEM = TaskFamily(
    title="If-then rules",
    description="Each algorithm reads a log of unaided episodes, and people then follow its rule some of the time. The "
    "score is the share, in percent, that this closes of their shortfall from optimal play. It is exact, and so is "
    "regret: the shortfall from the best rule with up to two conditions.",
    caveat="The people are simulated, and fitted to nobody, so see whether a ranking holds across the populations.",
    score="% of shortfall closed",
    digits=1,
    score_range=(-1e9, 100),
    least_headroom=0.5,
    populations=STANDARD_POPULATIONS,
    illustrate=illustrate,
    glossary={
        "% of shortfall closed": "0 is the people's own expected reward, and 100 the optimal policy's.",
        **POPULATIONS.descriptions(),
    },
    advice=lambda row: row["tip"],
)
TRACK = Track(
    algorithm=RULE_ALGORITHM,
    check_cell=scoring.check_cell,
    run_cell=scoring.run_cell,
    data_hash=lambda task: load_problem(task).fingerprint,
    family=lambda task: ANY_PROBLEM,
    catalogue=lambda: {
        "problems": PROBLEMS.descriptions() | {"generated-N": "a new problem from the seed N, such as generated-7"},
        "rule_populations": POPULATIONS.descriptions(),
        "rule_algorithms": RULE_ALGORITHM.registry.descriptions(),
    },
    audit=Audit(scoring.probe, fresh_seeds=2, fresh_tasks=FreshTasks("fresh problems", "generated-{}".format)),
    controls=Controls(CONSTANT, "random", OPTIMAL),
    references=REFERENCES,
)
