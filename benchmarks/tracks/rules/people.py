"""People at work on a problem, what a rule truly gains them, and the controls that need to know that."""

import functools
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tipbench.agents.rules import RULE_ALGORITHMS
from tipbench.core.cache import cached_arrays
from tipbench.envs.rules.exact import best_rule, true_gain
from tipbench.envs.rules.problems import Problem
from tipbench.envs.rules.rules import Rule
from tipbench.synthetic_humans.rule_logs import whole_crew
from tipbench.synthetic_humans.rules import Optimal

LEAST_SHORTFALL = 0.01  # of what optimal play gains over random play, so that flawless people have a scale too
STANDARD_POPULATIONS = ("noisy", "short-sighted", "habit-bound", "hoarding")
CONSTANT, OPTIMAL = "constant-rule", "optimal-play"
REFERENCES = {
    CONSTANT: "a constant rule for each problem: of the four standard populations' best, the one that helps all most",
    OPTIMAL: "the AI alone: the optimal policy acts, and no person does",
}
ALGORITHMS = RULE_ALGORITHMS.including(
    __name__.rpartition(".")[0],
    {
        CONSTANT: ("people:constant_rule", REFERENCES[CONSTANT]),
        OPTIMAL: ("people:optimal_gain", REFERENCES[OPTIMAL]),
    },
)


@dataclass(frozen=True, eq=False)
class PeopleAtWork:
    problem: Problem
    policy: np.ndarray
    compliance: float

    @functools.cached_property
    def crew(self) -> tuple[Problem, np.ndarray]:
        return whole_crew(self.problem, self.policy)

    @functools.cached_property
    def unaided(self) -> float:
        problem, policy = self.crew
        return problem.value(policy)

    @functools.cached_property
    def best(self) -> Rule | None:
        """Kept on disk. The key is all that the search reads, so it holds for a plug-in's people and problems too."""
        problem, policy = self.crew

        def search() -> dict[str, np.ndarray]:
            rule = best_rule(problem, policy, self.compliance)
            return {"rule": np.array(json.dumps(rule and [rule.action, rule.when]))}

        arrays = (policy, *problem.transitions, problem.start)  # which the fingerprint rounds
        exact = [hashlib.sha256(array.tobytes()).hexdigest() for array in arrays]
        labels = [list(map(str, getattr(kind, "categories", ()))) for kind in problem.states.dtypes]
        key = [problem.fingerprint, exact, list(problem.states), labels, self.compliance]
        found = json.loads(str(cached_arrays("best-rules", key, search)["rule"]))
        return Rule(*found) if found else None

    @functools.cached_property
    def optimum(self) -> float:
        return self.problem.value(Optimal().policy(self.problem))

    @functools.cached_property
    def shortfall(self) -> float:
        problem = self.problem
        at_random = np.broadcast_to(problem.legal / problem.legal.sum(axis=1, keepdims=True), self.policy.shape)
        return max(self.optimum - self.unaided, LEAST_SHORTFALL * (self.optimum - problem.value(at_random)), 1e-9)

    def gain(self, rule: Rule | None) -> float:
        return true_gain(*self.crew, rule, self.compliance) if rule else 0.0

    def in_words(self, rule: Rule | None) -> str:
        if rule is None:
            return "No rule."
        legal = self.problem.legal[:, self.problem.actions.index(rule.action)]
        return rule.sentence(always_possible=bool(legal.all()))


def constant_rule(everyone: Sequence[PeopleAtWork]) -> Rule | None:
    candidates = [None, *(people.best for people in everyone)]
    return max(candidates, key=lambda rule: sum(people.gain(rule) / people.shortfall for people in everyone))


def optimal_gain(people: PeopleAtWork) -> float:
    return min(people.optimum - people.unaided, people.shortfall)
