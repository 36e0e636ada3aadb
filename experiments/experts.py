"""How close each learned expert comes to the optimum."""

from typing import Any

import numpy as np
import pandas as pd

from experiments import listed, main
from tipbench.agents.experts.rollouts import expert_game
from tipbench.agents.experts.training import make_expert, train_expert
from tipbench.agents.learning import Training
from tipbench.benchmarks.training.train import people_to_learn_from, reads_games
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import solve


def learned_experts(
    experts: str | list[str] = "ppo",
    scenarios: str | list[str] = "fully-staffed,understaffed",
    seeds: int = 5,
    settings: dict[str, Any] | None = None,
) -> pd.DataFrame:
    """Each expert is trained as `tipbench train` does, with `settings`."""
    kitchens = [load_scenario(name) for name in listed(scenarios)]
    return pd.DataFrame(
        [_row(name, kitchen, seeds, settings or {}) for name in listed(experts) for kitchen in kitchens]
    )


def _row(name: str, scenario: Scenario, seeds: int, settings: dict[str, Any]) -> dict[str, object]:
    offline, ticks, seconds, best_logged = reads_games(make_expert(name, **settings)), [], [], []
    for seed in range(seeds):
        games = people_to_learn_from(scenario, seed) if offline else None
        expert = train_expert(Training(scenario, seed, games), name, **settings)
        ticks.append(int(expert_game(scenario, expert).ticks[0]))
        seconds.append(expert.seconds)
        best_logged += [int(games.ticks.min())] if games else []
    return {
        "expert": name,
        "kitchen": scenario.name,
        "optimum": solve(scenario).optimal_ticks(),
        "ticks, by seed": ticks,
        "best logged game, by seed": best_logged,
        "CPU seconds": round(np.mean(seconds)),
    }


if __name__ == "__main__":
    main(learned_experts)
