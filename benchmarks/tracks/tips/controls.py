"""The tips track's controls, which need the simulator or the solver, and so are played by the track."""

import numpy as np

from tipbench.agents.tips import TIP_ALGORITHMS
from tipbench.benchmarks.tracks.tips.setting import Setting, best_of
from tipbench.core.cache import cached_arrays
from tipbench.core.seeding import derive_seed
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import solve
from tipbench.envs.kitchen.tips import Tip
from tipbench.synthetic_humans.kitchen import STANDARD_POPULATIONS
from tipbench.synthetic_humans.kitchen.simulation import load_population

CONSTANT, OPTIMAL = "constant-tip", "optimal-play"
REFERENCES = {
    CONSTANT: "the best constant tip: one for each kitchen, chosen on other seeds of all seven standard populations",
    OPTIMAL: "the AI alone: the exact solver cooks, and no person does",
}
ALGORITHMS = TIP_ALGORITHMS.including(
    __name__.rpartition(".")[0],
    {CONSTANT: ("controls:constant_tip", REFERENCES[CONSTANT]), OPTIMAL: ("controls:optimum", REFERENCES[OPTIMAL])},
)


def constant_tip(setting: Setting) -> Tip | None:
    """The standard populations share out the games of the setting's search."""
    scenario, candidates = setting.scenario, setting.candidates
    everyone = [Setting(scenario, load_population(name), setting.rounds) for name in STANDARD_POPULATIONS]

    def ticks(tip: Tip | None, players: int, stage: int) -> float:
        share, seed = -(-players // len(everyone)), derive_seed("constant tip", scenario.fingerprint, stage)
        return sum(people.last_round(tip, share, seed).ticks.mean() for people in everyone)

    key = [scenario.fingerprint, [repr(people.population) for people in everyone], setting.rounds, setting.search]
    found = cached_arrays("best-tips", key, lambda: {"place": np.array(best_of(candidates, setting.search, ticks))})
    return candidates[int(found["place"])]


def optimum(scenario: Scenario) -> int:
    return solve(scenario).optimal_ticks()
