"""`random`: every count tip, in a random order."""

import numpy as np

from tipbench.agents.tips.ranking import ScoredTip, best_first
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import count_tips


class RandomTips:
    def rank(self, scenario: Scenario, games: Games, rng: np.random.Generator) -> list[ScoredTip]:
        return best_first(ScoredTip(tip, rng.random()) for tip in count_tips(scenario))
