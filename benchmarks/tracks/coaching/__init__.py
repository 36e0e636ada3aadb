"""The `coaching` track: advise each person in a cohort, round by round."""

from tipbench.agents.coaches import COACHES, OWN_COACHES
from tipbench.agents.tips import TIP_ALGORITHMS
from tipbench.benchmarks.tracks.coaching import scoring
from tipbench.benchmarks.tracks.coaching.audit import AUDIT
from tipbench.benchmarks.tracks.coaching.plugins import COACH
from tipbench.benchmarks.tracks.coaching.report import illustrate
from tipbench.benchmarks.tracks.contract import Controls, TaskFamily, Track
from tipbench.benchmarks.tracks.tips import KITCHENS
from tipbench.benchmarks.tracks.tips.controls import OPTIMAL, REFERENCES
from tipbench.benchmarks.tracks.tips.scoring import data_hash

USUAL = {*OWN_COACHES, "tailored", "q-gain", "random"} - {"each-person"}  # for a grid that names no algorithms

COACHING = TaskFamily(
    title="Kitchen coaching",
    description="A cohort cooks unaided, and then each coach gives every person their advice before each further "
    "round. The score is the ticks that this saves in the last of them. The oracle gives each person one tip, chosen "
    "from their unaided games with the simulator's help. A coach that adapts can beat it, and has negative regret.",
    caveat="The people are simulated, and the costs of a second or changed tip are assumed, so see whether a ranking "
    "holds across the populations.",
    score="ticks saved",
    digits=2,
    score_range=KITCHENS.score_range,
    least_headroom=KITCHENS.least_headroom,
    populations=KITCHENS.populations,
    illustrate=illustrate,
    glossary=KITCHENS.glossary,
    left_out=[name for name in COACHES.builtins if name not in USUAL],
)
TRACK = Track(
    algorithm=COACH,
    check_cell=scoring.check_cell,
    run_cell=scoring.run_cell,
    data_hash=data_hash,
    family=lambda task: COACHING,
    catalogue=lambda: {
        "coaches": {
            name: text for name, text in COACH.registry.descriptions().items() if name not in TIP_ALGORITHMS.names()
        }
    },
    audit=AUDIT,
    demand=scoring.demand,
    controls=Controls("best-tip", "random", OPTIMAL),
    references={
        "no-advice": "the same people, shown nothing",
        "best-tip": "the best constant tip for each kitchen and population, chosen on other seeds",
        "personal": "the oracle, fitted with the simulator",
        OPTIMAL: REFERENCES[OPTIMAL],
    },
)
