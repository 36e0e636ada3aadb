"""`vote`: the tip that most players picked after their last round."""

from collections import Counter

import numpy as np

from tipbench.agents.tips.ranking import ScoredTip
from tipbench.core.errors import InputError
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario


class Vote:
    def rank(self, scenario: Scenario, games: Games, rng: np.random.Generator) -> list[ScoredTip]:
        """Each tip's share of the votes. Ties go by name, so that the order of the rows doesn't matter."""
        if not games.votes:
            raise InputError(
                f"`vote` needs a vote column, filled in for players whose last round was in {scenario.name}."
            )
        tally = Counter(sorted(games.votes.values(), key=str))
        return [ScoredTip(tip, count / len(games.votes)) for tip, count in tally.most_common()]
