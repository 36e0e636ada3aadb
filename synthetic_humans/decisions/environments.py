"""`Decisions-v0` with its people supplied, which `envs` may not import."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tipbench.core.seeding import rng_for
from tipbench.envs.decisions.env import DecisionsEnv, DecisionsVectorEnv
from tipbench.envs.decisions.task import DecisionTask, default_split, make_task, split_name
from tipbench.envs.public_studies import load_log
from tipbench.synthetic_humans.decisions.populations import REPLAY, load_advice_takers


def make_decisions_env(render_mode: str | None = None, **settings: Any) -> DecisionsEnv:
    """`settings` are task, population, prices and split."""
    return DecisionsEnv(_task(**settings), render_mode)


def make_decisions_vector_env(
    num_envs: int = 1, render_mode: str | None = None, max_episode_steps: int | None = None, **settings: Any
) -> DecisionsVectorEnv:
    return DecisionsVectorEnv(_task(**settings), num_envs, render_mode, max_episode_steps)


def _task(
    task: str = "decisions@cards",
    population: str | Path = REPLAY,
    prices: Sequence[float] | None = None,
    split: str | None = None,
) -> DecisionTask:
    kind, source = split_name(task)
    log, people = load_log(source), load_advice_takers(population)
    priced = make_task(log, kind, source, split or default_split(source)).priced(prices)
    return priced if people is None else priced.answered_as(people.meet(priced.log, rng_for("Decisions-v0")))


make_decisions_env.metadata = DecisionsEnv.metadata  # type: ignore[attr-defined]  # gymnasium.make reads it
