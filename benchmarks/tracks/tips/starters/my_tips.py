"""A tip algorithm: recommend what the faster games did."""

import numpy as np

import tipbench


class MyTips:
    def __init__(self, caution: float = 10.0) -> None:
        """Each argument is a setting, as in --set caution=30."""
        self.caution = caution

    def rank(self, scenario: tipbench.Scenario, games: tipbench.Games, rng: np.random.Generator) -> list:
        """Return (tip, score) pairs, best first. The first is shown to a fresh cohort; return [] to show none.

        `games` has a row for each unaided game: ticks, finished, counts (games, workers, subtasks), player and round.
        It also has `votes`. Draw any random numbers from `rng`.
        """
        ticks_saved = games.ticks.mean() - games.ticks
        scored = []
        for tip in tipbench.all_tips(scenario):
            matching = games.matches(tip)
            # The mean saving in the games that did as the tip says, shrunk towards 0 where they are few.
            score = ticks_saved[matching].sum() / (matching.sum() + self.caution) if matching.any() else 0.0
            if score > 0:
                scored.append((tip, score))
        return sorted(scored, key=lambda pair: -pair[1])
