"""Seeded problems of three unlike families. The seed's remainder by 3 picks the family."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tipbench.core.seeding import rng_for
from tipbench.envs.rules.problems import Problem, Trait, dense_transitions

Family = tuple[pd.DataFrame, tuple[str, ...], np.ndarray, np.ndarray]  # states, actions, chances, rewards


def generate_problem(seed: int, trait: Trait | None = None) -> Problem:
    rng = rng_for("generated problem", seed)
    states, actions, chances, rewards = (_unstructured, _stock, _smooth)[seed % 3](rng)
    return Problem(
        f"{trait or 'generated'}-{seed}",
        states,
        actions,
        dense_transitions(chances / chances.sum(axis=2, keepdims=True), rewards),
        start=np.full(len(states), 1 / len(states)),
        horizon=int(rng.integers(15, 21)),
        reward_noise=float(rng.choice([0.25, 0.5, 1.0])),
        distractors=("noise_1", "noise_2") if seed % 2 else (),
        trait=trait,
    )


def _grid(**features: Sequence[object]) -> pd.DataFrame:
    return pd.DataFrame(itertools.product(*features.values()), columns=list(features))


def _unstructured(rng: np.random.Generator) -> Family:
    """Each state and action has its own reward and three next states, all drawn at random."""
    colours = ["red", "green", "blue"][: rng.integers(2, 4)]
    states = _grid(level=range(rng.integers(3, 7)), load=range(rng.integers(2, 5)), colour=colours)
    chances = np.zeros((len(states), 3, len(states)))
    for row in chances.reshape(-1, len(states)):
        row[rng.choice(len(states), 3, replace=False)] = rng.dirichlet(np.ones(3))
    return states, ("a", "b", "c"), chances, rng.normal(size=(len(states), 3))


def _stock(rng: np.random.Generator) -> Family:
    """Stock is bought or sold in a market that moves by itself, so a rule changes what can be done later."""
    most, markets = int(rng.integers(5, 10)), ["slow", "steady", "busy", "frantic"][: rng.integers(3, 5)]
    states = _grid(stock=range(most + 1), market=markets)
    stock, market = np.divmod(np.arange(len(states)), len(markets))
    prices, sold = np.sort(rng.uniform(0.3, 2.5, len(markets))), np.minimum(stock, 2)
    rewards = np.column_stack([np.full(len(states), -rng.uniform(0.2, 0.8)), 0 * stock, sold * prices[market]])
    rewards += rng.normal(0, 0.3, rewards.shape) - rng.uniform(0, 0.08) * stock[:, None]
    after = np.column_stack([np.minimum(stock + 2, most), np.minimum(stock + 1, most), stock - sold])
    arrives = np.array([0.9, rng.uniform(0.1, 0.5), 1.0])[:, None]
    levels = arrives * np.eye(most + 1)[after] + (1 - arrives) * np.eye(most + 1)[stock, None]
    weather = 0.4 * np.eye(len(markets)) + 0.6 * rng.dirichlet(np.full(len(markets), 2), len(markets))
    chances = np.einsum("sal,sm->salm", levels, weather[market]).reshape(len(states), 3, -1)
    return states, ("buy", "hold", "sell"), chances, rewards


def _smooth(rng: np.random.Generator) -> Family:
    """Two readings on a fine grid, which each action pushes its own way. Rewards are smooth."""
    ticks = np.linspace(0, 3, 16).round(1).tolist()
    states = _grid(heat=ticks, pressure=ticks)
    points = states.to_numpy()
    aims = 1.5 + 0.8 * (points[:, None] - 1.5) + rng.normal(0, 0.3, (3, 2))
    nearness = np.exp(-((aims[:, :, None] - points) ** 2).sum(axis=3) / (2 * 0.17**2))
    chances = nearness * (nearness > 0.1 * nearness.max(axis=2, keepdims=True))
    waves = np.cos(points @ rng.normal(0, 1.2, (2, 8)) + rng.uniform(0, 2 * np.pi, 8))
    rewards = waves @ (rng.normal(0, 0.35, (8, 3)) + rng.normal(0, 0.35, (8, 1)))
    return states, ("vent", "stir", "feed"), chances, rewards
