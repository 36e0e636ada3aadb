"""What an expert learns from, when it isn't given people's games."""

from tipbench.agents.experts.online import OnlineLearner
from tipbench.agents.experts.rollouts import Exact
from tipbench.agents.experts.training import Ready
from tipbench.core.seeding import derive_seed
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.synthetic_humans.kitchen.simulation import simulate

POPULATION, PLAYERS, ROUNDS = "calibrated", 2000, 3


def reads_games(learner: object) -> bool:
    """Whether it may learn from people's games, as any plug-in may."""
    return not isinstance(learner, OnlineLearner | Exact | Ready)


def people_to_learn_from(scenario: Scenario, seed: int, population: str = POPULATION, players: int = PLAYERS) -> Games:
    """Simulated people who saw no tip."""
    return simulate(scenario, population, players=players, rounds=ROUNDS, seed=derive_seed("logged people", seed))
