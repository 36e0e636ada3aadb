"""`human-q-gain`: `q-gain` with the humans' own value function in place of the optimal one.

Q is the exact value of a move when play goes on by a policy fitted to the cohort. All else is as in `q-gain`.
"""

import numpy as np
from pydantic.dataclasses import dataclass

from tipbench.agents.experts.rollouts import ExactExpert
from tipbench.agents.tips.adherence_aware import Surrogate, rank_by_values, usual_policy
from tipbench.agents.tips.ranking import ScoredTip
from tipbench.agents.tips.rule_mining import Filters
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import solve


@dataclass(frozen=True, kw_only=True)
class HumanQGain(Filters):
    def rank(self, scenario: Scenario, games: Games, rng: np.random.Generator) -> list[ScoredTip]:
        own_values = Surrogate(solve(scenario), usual_policy(games, rng), adherence=0.0)
        return rank_by_values(own_values, games, self, ExactExpert(scenario))
