"""The rules track's controls, which need the simulator or the solver, and so are played by the track."""

from collections.abc import Sequence

from tipbench.agents.rules import RULE_ALGORITHMS
from tipbench.benchmarks.tracks.rules.people import PeopleAtWork
from tipbench.envs.rules.rules import Rule

STANDARD_POPULATIONS = ("noisy", "short-sighted", "habit-bound", "hoarding")
CONSTANT, OPTIMAL = "constant-rule", "optimal-play"
REFERENCES = {
    CONSTANT: "a constant rule for each problem: of the four standard populations' best, the one that helps all most",
    OPTIMAL: "the AI alone: the optimal policy acts, and no person does",
}
ALGORITHMS = RULE_ALGORITHMS.including(
    __name__.rpartition(".")[0],
    {
        CONSTANT: ("controls:constant_rule", REFERENCES[CONSTANT]),
        OPTIMAL: ("controls:optimal_gain", REFERENCES[OPTIMAL]),
    },
)


def constant_rule(everyone: Sequence[PeopleAtWork]) -> Rule | None:
    candidates = [None, *(people.best for people in everyone)]
    return max(candidates, key=lambda rule: sum(people.gain(rule) / people.shortfall for people in everyone))


def optimal_gain(people: PeopleAtWork) -> float:
    return min(people.optimum - people.problem.value(people.policy), people.shortfall)
