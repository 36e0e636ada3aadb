"""The two tip algorithms that look at no move: `vote` and `random`."""

from collections import Counter

import numpy as np

from tipbench.agents.tips.ranking import ScoredTip, best_first
from tipbench.core.errors import InputError
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import all_tips


class Vote:
    """The tip that most players picked after their last round."""

    def rank(self, scenario: Scenario, games: Games, rng: np.random.Generator) -> list[ScoredTip]:
        """Each tip's share of the votes. Ties go by name, so that the order of the rows doesn't matter."""
        if not games.votes:
            raise InputError(
                f"`vote` needs a vote column, filled in for players whose last round was in {scenario.name}."
            )
        tally = Counter(sorted(games.votes.values(), key=str))
        return [ScoredTip(tip, count / len(games.votes)) for tip, count in tally.most_common()]


class RandomTips:
    """Every tip, in a random order."""

    def rank(self, scenario: Scenario, games: Games, rng: np.random.Generator) -> list[ScoredTip]:
        return best_first(ScoredTip(tip, rng.random()) for tip in all_tips(scenario))
