"""The closing survey: each player picks the tip that they think best."""

from collections.abc import Sequence

import numpy as np
from pydantic import ConfigDict
from pydantic.dataclasses import dataclass
from scipy.special import softmax

from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import GeneralTip, Tip, count_tips


@dataclass(frozen=True, config=ConfigDict(extra="forbid", allow_inf_nan=False))
class Ballot:
    """Log-odds of picking a tip. People warn against a slow worker, and describe what they did in their best round."""

    slowness: float = 0.5  # for each tick by which the tip's worker is slower at its subtask than the others
    overuse: float = 0.3  # against, for each such tick of work that the tip still asks for
    experience: float = 1.5  # for a tip that their best round matched
    general: float = 2.0  # for a general tip

    def chances(self, results: Sequence[Results]) -> tuple[list[Tip], np.ndarray]:
        """The tips on offer for the last kitchen, and float (players, tips): each player's chance of picking each."""
        scenario = results[-1].scenario
        here = [result for result in results if result.scenario == scenario][::-1]
        best, players = np.argmin([result.ticks for result in here], axis=0), np.arange(len(here[0]))
        tips: list[Tip] = [*count_tips(scenario), *GeneralTip]
        matched = np.array([np.array([result.matches(tip) for result in here])[best, players] for tip in tips]).T
        handicap = extra_ticks(scenario)
        appeal = [
            handicap[tip.pair(scenario)] * self.slowness
            - max(handicap[tip.pair(scenario)], 0) * self.overuse * tip.times
            for tip in count_tips(scenario)
        ]
        return tips, softmax(np.array([*appeal, self.general, self.general]) + self.experience * matched, axis=1)

    def cast(self, results: Sequence[Results], seed: int) -> list[Tip]:
        tips, chances = self.chances(results)
        draws = rng_for("vote", seed).random((len(chances), 1))
        return [tips[index] for index in (chances.cumsum(axis=1)[:, :-1] < draws).sum(axis=1)]


def extra_ticks(scenario: Scenario) -> np.ndarray:
    """(workers, subtasks): how much longer each worker takes than the others do on average."""
    times = np.array(scenario.times, float)
    return (times - times.mean(axis=0)) * len(times) / max(len(times) - 1, 1)
