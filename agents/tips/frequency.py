"""`frequency`, the paper's baseline: `q-gain` with Q replaced by how often the expert takes that turn there.

An expert with several equally good turns takes each equally often.
"""

import numpy as np
from pydantic.dataclasses import dataclass

from tipbench.agents.tips.expert_settings import UsesExpert
from tipbench.agents.tips.ranking import ScoredTip
from tipbench.agents.tips.rule_mining import consult, gather_evidence, rank_by_rules
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario


@dataclass(frozen=True, kw_only=True)
class Frequency(UsesExpert):
    def rank(self, scenario: Scenario, games: Games, rng: np.random.Generator) -> list[ScoredTip]:
        evidence = gather_evidence(games, self.slowest)
        expert = consult(self.train(scenario, games, rng)[0], evidence)
        expert_turns = set(zip(expert.turns.source.tolist(), *expert.turns.jobs.T.tolist(), strict=True))
        turns_in_state = np.bincount(expert.turns.source)

        def how_often(rows: np.ndarray, jobs: np.ndarray) -> np.ndarray:
            turns = zip(rows.tolist(), *jobs.T.tolist(), strict=True)
            return np.array([turn in expert_turns for turn in turns], bool) / turns_in_state[rows]

        return self.noted(rank_by_rules(evidence, how_often, expert, self), scenario)
