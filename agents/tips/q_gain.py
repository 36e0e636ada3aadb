"""`q-gain` in the kitchen: the method of Bastani, Bastani and Sinchaisri.

The equation is in `agents/q_gain_equation.py`. Here a step is a tick, an action a whole turn, and a score is in ticks.
"""

from typing import Literal

import numpy as np
from pydantic.dataclasses import dataclass

from tipbench.agents.tips.expert_settings import UsesEstimator
from tipbench.agents.tips.ranking import ScoredTip
from tipbench.agents.tips.rule_mining import consult, gather_evidence, rank_by_rules, turn_values
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario


@dataclass(frozen=True, kw_only=True)
class QGain(UsesEstimator):
    def rank(self, scenario: Scenario, games: Games, rng: np.random.Generator) -> list[ScoredTip]:
        evidence = gather_evidence(games, self.slowest)
        expert, estimator = self.train(scenario, games, rng)
        assert estimator
        ranking = rank_by_rules(evidence, turn_values(estimator, evidence), consult(expert, evidence), self)
        return self.noted(ranking, scenario)


@dataclass(frozen=True, kw_only=True)
class PaperPipeline(QGain):
    """`paper-pipeline`: all of the paper's method. Policy gradient at its settings, a random forest, then `q-gain`."""

    expert: Literal["reinforce"] = "reinforce"
    estimator: Literal["forest"] = "forest"

    def __post_init__(self) -> None:
        self.expert_settings.setdefault("paper", True)
        super().__post_init__()
