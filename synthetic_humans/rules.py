"""People in any known problem. A population's `policy(problem)` gives their chances: (steps, states, actions).

Each kind misjudges the actions' worth in one way, and then chooses with noise. They are assumed, not fitted to anyone.
"""

from typing import Annotated, Any

import numpy as np
from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass
from scipy.special import softmax

from tipbench.core.errors import InputError, with_method
from tipbench.core.plugins import Registry
from tipbench.envs.rules.problems import Problem

POPULATIONS = Registry(
    "population",
    "tipbench.rule_populations",
    {
        "noisy": (f"{__name__}:Noisy", "know each action's worth, and choose with noise"),
        "short-sighted": (f"{__name__}:ShortSighted", "discount what comes later"),
        "habit-bound": (f"{__name__}:HabitBound", "fall back on the action that is most often right"),
        "hoarding": (f"{__name__}:Hoarding", "undervalue a reward now, and save for later"),
        "optimal": (f"{__name__}:Optimal", "never err, so no rule helps: a control"),
    },
)
Share = Annotated[float, Field(ge=0, le=1)]
Noise = Annotated[float, Field(gt=0, le=1000)]
STRICT = ConfigDict(extra="forbid")


@dataclass(frozen=True, config=STRICT)
class Optimal:
    def policy(self, problem: Problem) -> np.ndarray:
        q = problem.q_values()
        best = np.isclose(q, q.max(axis=2, keepdims=True), rtol=0, atol=1e-9)
        return best / best.sum(axis=2, keepdims=True)


@dataclass(frozen=True, config=STRICT)
class Noisy:
    noise: Noise = 1.0  # the softmax temperature, in typical costs of a mistake
    slips: Share = 0.05  # of choices, made at random

    def policy(self, problem: Problem) -> np.ndarray:
        worth = self.worth(problem)
        chosen = softmax(worth / (self.noise * _typical_mistake(problem, worth)), axis=2)
        return (1 - self.slips) * chosen + self.slips * problem.legal / problem.legal.sum(axis=1, keepdims=True)

    def worth(self, problem: Problem) -> np.ndarray:
        return problem.q_values()


@dataclass(frozen=True, config=STRICT)
class ShortSighted(Noisy):
    noise: Noise = 0.5
    discount: Share = 0.3

    def worth(self, problem: Problem) -> np.ndarray:
        return problem.q_values(discount=self.discount)


@dataclass(frozen=True, config=STRICT)
class Hoarding(Noisy):
    noise: Noise = 0.5
    present: Share = 0.3  # the weight of the reward at hand

    def worth(self, problem: Problem) -> np.ndarray:
        return problem.q_values() - (1 - self.present) * problem.rewards


@dataclass(frozen=True, config=STRICT)
class HabitBound(Noisy):
    noise: Noise = 0.5
    habit: Share = 0.5  # of choices, where the habitual action is legal

    def policy(self, problem: Problem) -> np.ndarray:
        thoughtful, best = super().policy(problem), Optimal().policy(problem)
        usual = np.einsum("ts,tsa->a", problem.occupancy(best), best).round(9).argmax()
        by_habit = self.habit * problem.legal[:, [usual]]
        return (1 - by_habit) * thoughtful + by_habit * np.eye(len(problem.actions))[usual]


def _typical_mistake(problem: Problem, worth: np.ndarray) -> float:
    """The median cost of an action other than the best, in the states that optimal play meets."""
    costs = worth.max(axis=2, keepdims=True) - worth
    visits = np.broadcast_to(problem.occupancy(Optimal().policy(problem))[..., None], costs.shape)
    mistakes = np.isfinite(costs) & (costs > 1e-9) & (visits > 0)
    if not mistakes.any():
        return 1.0
    return float(np.quantile(costs[mistakes], 0.5, weights=visits[mistakes], method="inverted_cdf"))


def policy_of(problem: Problem, population: str, /, **settings: Any) -> np.ndarray:
    """A population's chances of each action, checked: (steps, states, actions)."""
    people, shape = POPULATIONS.make(population, **settings), (problem.horizon, *problem.shape)
    with_method(people, f"The population {population!r}", "policy(problem)")
    policy = np.asarray(people.policy(problem), float)
    if (
        policy.shape != shape
        or (policy < 0).any()
        or policy[:, ~problem.legal].any()
        or not np.allclose(policy.sum(2), 1)
    ):
        raise InputError(
            f"The population {population!r} must give {shape} chances that add up to 1 over legal actions."
        )
    return policy
