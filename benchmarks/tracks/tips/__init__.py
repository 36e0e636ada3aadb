"""The `tips` track: watch one cohort cook unaided, then give a fresh one a tip."""

from tipbench.benchmarks.tracks.contract import Controls, TaskFamily, Track
from tipbench.benchmarks.tracks.tips import scoring
from tipbench.benchmarks.tracks.tips.audit import AUDIT
from tipbench.benchmarks.tracks.tips.controls import CONSTANT, OPTIMAL, REFERENCES
from tipbench.benchmarks.tracks.tips.plugins import ESTIMATOR, EXPERT, PERSON, POPULATION, TIP_ALGORITHM
from tipbench.benchmarks.tracks.tips.report import illustrate, in_words
from tipbench.envs.kitchen.catalogue import SCENARIOS
from tipbench.synthetic_humans.kitchen import STANDARD_POPULATIONS

KITCHENS = TaskFamily(
    title="Kitchen tips",
    description="Each algorithm watches one cohort cook unaided, and its tip is shown to a fresh one. The score is the "
    "ticks that this saves in the last round. Regret is the shortfall from the best count tip for those people.",
    caveat="The people are simulated, so see whether a ranking holds across the populations.",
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
    check_cell=scoring.check_cell,
    run_cell=scoring.run_cell,
    data_hash=scoring.data_hash,
    family=lambda task: KITCHENS,
    catalogue=lambda: {
        "scenarios": SCENARIOS,
        "kitchen_populations": POPULATION.registry.descriptions(),
        "tip_algorithms": TIP_ALGORITHM.registry.descriptions(),
        "experts": EXPERT.registry.descriptions(),
        "q_estimators": ESTIMATOR.registry.descriptions(),
    },
    audit=AUDIT,
    controls=Controls(CONSTANT, "random", OPTIMAL),
    references=REFERENCES,
    demand=scoring.demand,
    other_plugins=(EXPERT, ESTIMATOR, POPULATION, PERSON),
)
