"""Gymnasium's tabular environments as problems, with named features."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
import pandas as pd
from gymnasium.envs import toy_text

from tipbench.core.errors import InputError
from tipbench.envs.rules.problems import END, Problem, transitions_of

TAXI_STANDS = ("red", "green", "yellow", "blue")
TOY_TEXT = ("Taxi", "FrozenLake", "FrozenLake8x8", "CliffWalking")
WATCHING_WRAPPERS = (  # which change no move or reward
    *("TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "Monitor", "DataCollector"),
    *("RecordVideo", "HumanRendering", "RenderCollection"),
)
Features = Callable[[int], Mapping[str, Any]]


def problem_from_env(
    env: gymnasium.Env | str,
    features: Features | None = None,
    actions: Sequence[str] | None = None,
    horizon: int | None = None,
) -> Problem:
    """A problem from an environment that lists its model in `P` and `initial_state_distrib`, as Gymnasium's own do.

    `features` names the parts of a state, given its number. The horizon is by default the environment's time limit.
    """
    try:
        made = gymnasium.make(env) if isinstance(env, str) else env
    except gymnasium.error.Error as error:
        raise InputError(f"{env}: {error}") from error
    inner: Any = made.unwrapped
    name = made.spec.id if made.spec else type(inner).__name__
    if not (hasattr(inner, "P") and hasattr(inner, "initial_state_distrib")):
        raise InputError(f"{name} has no exact model: it needs the tables P and initial_state_distrib, as in Taxi.")
    _refuse_unlisted_rules(made, name)
    horizon = horizon or (made.spec.max_episode_steps if made.spec else None)
    if not horizon:
        raise InputError(f"{name} has no time limit, so give it one, as in problem_from_env(env, horizon=100).")
    entries = [
        (state, action, chance, END if ends else after, reward)
        for state in range(len(inner.P))
        for action, outcomes in inner.P[state].items()
        for chance, after, reward, ends in outcomes
    ]
    states = pd.DataFrame([features(state) if features else {"state": state} for state in range(len(inner.P))])
    names = tuple(map(str, actions or range(inner.action_space.n)))
    if len(names) != inner.action_space.n:
        raise InputError(f"{name} has {inner.action_space.n} actions, but {len(names)} were named.")
    return Problem(name, states, names, transitions_of(entries), np.array(inner.initial_state_distrib), horizon)


def named_parts(env: Any) -> tuple[Features, tuple[str, ...]] | None:
    """The features and the actions' names of one of Gymnasium's own environments, whatever its map."""
    inner = env.unwrapped
    if isinstance(inner, toy_text.FrozenLakeEnv):
        return _place(inner.ncol), ("left", "down", "right", "up")
    if isinstance(inner, toy_text.CliffWalkingEnv):
        return _place(inner.shape[1]), ("up", "right", "down", "left")
    if not isinstance(inner, toy_text.TaxiEnv):
        return None

    def features(state: int) -> dict[str, Any]:
        row, column, passenger, destination = inner.decode(state)
        waiting = (*TAXI_STANDS, "aboard")[passenger]
        return {"row": row, "column": column, "passenger": waiting, "destination": TAXI_STANDS[destination]}

    return features, ("south", "north", "east", "west", "pick up", "drop off")


def taxi() -> Problem:
    return _named("Taxi", horizon=30)


def frozen_lake() -> Problem:
    return _named("FrozenLake", horizon=50)


def cliff_walking() -> Problem:
    return _named("CliffWalking", horizon=30)


def make_newest(name: str, **arguments: Any) -> Any:
    """Gymnasium retires old versions of its tabular environments, whose default rules the newer ones keep."""
    return gymnasium.make(f"{name}-v{gymnasium.envs.registration.find_highest_version(None, name)}", **arguments)


def _named(name: str, horizon: int) -> Problem:
    env = make_newest(name)
    features, actions = named_parts(env) or (None, None)
    return problem_from_env(env, features, actions, horizon)


def _place(width: int) -> Features:
    return lambda state: {"row": state // width, "column": state % width}


def _refuse_unlisted_rules(env: Any, name: str) -> None:
    """`P` knows nothing of wrappers, or of Taxi's fickle passenger."""
    if getattr(env.unwrapped, "fickle_passenger", False):
        raise InputError(f"{name} has no exact model with fickle_passenger, which its table P leaves out.")
    while env is not env.unwrapped:
        kind = type(env)
        passes_on = all(getattr(kind, method) is getattr(gymnasium.Wrapper, method) for method in ("step", "reset"))
        if not (passes_on or isinstance(env, gymnasium.ObservationWrapper) or kind.__name__ in WATCHING_WRAPPERS):
            raise InputError(
                f"{name} is wrapped in {kind.__name__}, which its table P knows nothing of, so P isn't its exact "
                "model. Take the wrapper off, or build a tipbench.Problem with its rules."
            )
        env = env.env
