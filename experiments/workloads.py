"""The work that is timed. Each function prepares a job, which does the work and returns how many units it did."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from experiments.plain_search import plain_optimum
from tipbench.agents.selectors import make_selector
from tipbench.benchmarks.studies.kitchen.paper import study_rounds
from tipbench.core.errors import require
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import Solution
from tipbench.envs.quizbowl.configurations import standard_configurations
from tipbench.synthetic_humans.kitchen.simulation import load_population

Job = Callable[[], int]
PLAYERS, FEATURES = 20, 16


def vector_steps(env_id: str, num_envs: int = 1024, steps: int = 400) -> Job:
    """Random legal actions, drawn beforehand so that only the environment is timed."""
    env: Any = gymnasium.make_vec(env_id, num_envs=num_envs, vectorization_mode="vector_entry_point")
    rng, actions = rng_for("speed"), []
    info = env.reset(seed=0)[1]
    for _ in range(steps):
        actions.append((rng.random((num_envs, env.single_action_space.n)) * info.get("action_mask", 1)).argmax(axis=1))
        info = env.step(actions[-1])[-1]

    def job() -> int:
        env.reset(seed=0)
        for batch in actions:
            env.step(batch)
        return steps * num_envs

    return job


def single_steps(env_id: str, steps: int = 20_000) -> Job:
    """As `vector_steps`, through `gymnasium.make`, with the resets between episodes."""
    env: Any = gymnasium.make(env_id)
    rng, actions = rng_for("speed"), []
    info = env.reset(seed=0)[1]
    for _ in range(steps):
        actions.append(int((rng.random(env.action_space.n) * info.get("action_mask", 1)).argmax()))
        *_, terminated, truncated, info = env.step(actions[-1])
        if terminated or truncated:
            info = env.reset()[1]

    def job() -> int:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return steps

    return job


def calibrated_ticks(players: int = 5000) -> Job:
    """The disrupted study's tipped arm, in a kitchen already solved."""
    people, rounds = load_population("calibrated"), study_rounds("disrupted", "server:cook:2")
    return lambda: sum(int(results.ticks.sum()) for results in people.play(rounds, players, seed=0).results)


def our_linucb(questions: int = 500) -> Job:
    contexts, rewards = _bandit_data(questions)
    players, configurations = np.arange(PLAYERS), standard_configurations()

    def job() -> int:
        selector = make_selector(
            "linucb", configurations=configurations, n_players=PLAYERS, n_features=FEATURES, seed=0
        )
        for context, reward in zip(contexts, rewards, strict=True):
            selector.update(players, context, selector.select(players, context), reward)
        return rewards.size

    return job


def library_linucb(questions: int = 25) -> Job:
    """One model a player, with the paper's settings."""
    online = require("contextualbandits.online", "bandits")
    contexts, rewards = _bandit_data(questions)
    settings = {"alpha": 0.1, "ucb_from_empty": False, "njobs": 1, "random_state": 1}
    models = [online.LinUCB(len(standard_configurations()), **settings) for _ in range(PLAYERS)]

    def job() -> int:
        for context, reward in zip(contexts, rewards, strict=True):
            for model, features, earned in zip(models, context[:, None], reward[:, None], strict=True):
                model.partial_fit(features, model.predict(features), earned)
        return rewards.size

    return job


def exact_solves(scenario: Scenario, repeats: int = 20) -> Job:
    return lambda: len([Solution(scenario).optimal_ticks() for _ in range(repeats)])


def plain_solves(scenario: Scenario) -> Job:
    return lambda: len([plain_optimum(scenario)])


def _bandit_data(questions: int) -> tuple[np.ndarray, np.ndarray]:
    rng = rng_for("speed")
    return rng.standard_normal((questions, PLAYERS, FEATURES)), rng.random((questions, PLAYERS))
