"""`Explain-v0` with its players supplied, which `envs` may not import."""

from pathlib import Path
from typing import Any

from tipbench.envs.quizbowl.explain_env import ExplainEnv, ExplainVectorEnv
from tipbench.envs.quizbowl.session import QuizbowlPopulation
from tipbench.synthetic_humans.quizbowl import DEFAULT_POPULATION, load_population


def make_explain_env(population: str | Path | QuizbowlPopulation = DEFAULT_POPULATION, **settings: Any) -> ExplainEnv:
    """`settings` are bank, group, questions, curve, teaming, split and render_mode."""
    return ExplainEnv(load_population(population), **settings)


def make_explain_vector_env(
    num_envs: int = 1, population: str | Path | QuizbowlPopulation = DEFAULT_POPULATION, **settings: Any
) -> ExplainVectorEnv:
    return ExplainVectorEnv(load_population(population), num_envs, **settings)


make_explain_env.metadata = ExplainEnv.metadata  # type: ignore[attr-defined]  # gymnasium.make reads it
