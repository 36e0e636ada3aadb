"""Q for each logged decision and action, from wherever the user has it."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pandas as pd

from tipbench.agents.q_networks import SAVED_SUFFIXES, library_of, load_saved, q_network
from tipbench.core.errors import InputError
from tipbench.core.labelled import by_label
from tipbench.core.tables import fold
from tipbench.envs.rules.catalogue import PROBLEMS, load_problem
from tipbench.envs.rules.episodes import STEP, Episodes
from tipbench.envs.rules.model_check import mismatch
from tipbench.envs.rules.problems import MAX_TABLE, Problem
from tipbench.envs.rules.toy_text import TOY_TEXT, make_newest, named_parts, problem_from_env

YES_AND_NO = {"1.0": "yes", "true": "yes", "0.0": "no", "false": "no"}
Values = dict[str, np.ndarray]  # by action, under the log's name for it if it has one


def with_q(episodes: Episodes, source: Any) -> tuple[Episodes, np.ndarray]:
    """The log with all of the source's actions, and Q: (decisions, actions), with -inf for an illegal action.

    The source is a problem or Gymnasium environment with an exact model, a Stable-Baselines3 or d3rlpy Q-network, or a
    function of the features' data frame. Each may be given by its name, its file or `file.py:Name`.
    """
    name = str(source) if isinstance(source, str | Path) else getattr(source, "__name__", type(source).__name__)
    if isinstance(source, str | Path):
        source = _load(name)
    if isinstance(source, Problem | gymnasium.Env):
        values = _exact_q(source if isinstance(source, Problem) else _problem_of(source, episodes), episodes)
    elif library_of(source):
        values = _network_q(source, episodes, name)
    elif callable(source):
        values = _function_q(source, episodes, name)
    else:
        raise InputError(f"Q can't come from {name}. Give an environment, a trained Q-network or a function.")

    actions = tuple(dict.fromkeys([*episodes.actions, *(values if episodes.legal is None else ())]))
    q = np.column_stack([values.get(action, np.full(len(episodes), -np.inf)) for action in actions])
    q = q if episodes.legal is None else np.where(episodes.legal, q, -np.inf)
    if np.isnan(q).any() or np.isposinf(q).any() or not np.isfinite(q[np.arange(len(q)), episodes.action]).all():
        raise InputError(
            f"Q from {name} must be finite for every action taken, and otherwise finite or -inf (illegal)."
        )
    return replace(episodes, actions=actions, legal=np.isfinite(q)), q


def _load(name: str) -> Any:
    if Path(name).suffix.lower() in SAVED_SUFFIXES:
        return load_saved(Path(name))
    if name in gymnasium.registry:
        return load_problem("blackjack") if name == "Blackjack-v1" else gymnasium.make(name)
    if (game := name.rpartition("-v")[0]) in TOY_TEXT:
        return make_newest(game)
    if ":" not in name:
        return load_problem(name)
    found = PROBLEMS.load(name)
    try:
        inspect.signature(found).bind()
    except (TypeError, ValueError):
        return found
    return found()  # it takes no states, so it makes the source


def _problem_of(env: gymnasium.Env, episodes: Episodes) -> Problem:
    """With no time limit, there is time after the log's last step to pass through every state."""
    features, actions = named_parts(env) or (None, None)
    problem = problem_from_env(env, features, actions, horizon=1)
    unlimited = min(episodes.horizon + len(problem.states), MAX_TABLE // problem.legal.size)
    return replace(problem, horizon=_time_limit(env) or unlimited)


def _time_limit(env: Any) -> int | None:
    return env.spec.max_episode_steps if env.spec else getattr(env, "_max_episode_steps", None)


def _exact_q(problem: Problem, episodes: Episodes) -> Values:
    state, names = state_numbers(problem, episodes), _as_logged(problem.actions, episodes, problem.name)
    action = np.array([names.index(name) if name in names else -1 for name in episodes.actions])[episodes.action]
    if cause := mismatch(problem, episodes, state, action):
        raise InputError(
            f"The log didn't come from {problem.name}: {cause}. Give Q from a function that makes the environment "
            "with the log's own arguments, as file.py:Name, or leave Q out."
        )
    q = replace(problem, horizon=max(problem.horizon, episodes.horizon)).q_values()
    return dict(zip(names, q[episodes.step, state].T, strict=True))


def state_numbers(problem: Problem, episodes: Episodes) -> np.ndarray:
    """The log holds the problem's features, or one column with the state's number."""
    features = episodes.features.drop(columns=STEP)
    if set(map(fold, problem.states)) <= set(map(fold, features)):
        known, logged = _comparable(problem.states, problem.states), _comparable(features, problem.states)
        if not known.is_unique:
            raise InputError(f"{problem.name}'s features don't tell its states apart, so its Q can't be looked up.")
        state = known.get_indexer(logged)
    else:
        numbers = _observations(episodes, (), f"{problem.name}, whose features are {', '.join(problem.states)},")
        state = pd.RangeIndex(len(problem.states)).get_indexer(numbers)
    if (state < 0).any():
        raise InputError(f"{problem.name} has no state {features.iloc[state.argmin()].to_dict()}, which the log holds.")
    return state


def _comparable(features: pd.DataFrame, states: pd.DataFrame) -> pd.MultiIndex:
    """The columns that `states` has, whatever their letter case. Gymnasium writes yes and no as 1 and 0."""
    columns = []
    for name, kind in states.dtypes.items():
        column = features.rename(columns=fold)[fold(name)]
        if kind.kind != "f" or column.dtype.kind != "f":
            column = column.astype("category").map(lambda label: YES_AND_NO.get(text := str(label).lower(), text))
        columns.append(column)
    return pd.MultiIndex.from_arrays(columns)


def _as_logged(known: Sequence[str], episodes: Episodes, name: str) -> list[str]:
    """A source's actions as the log calls them: by their names, in any letter case, or by their numbers."""
    spellings = {fold(action): action for action in episodes.actions}
    for names in (known, map(str, range(len(known)))):
        logged = [spellings.get(fold(action), action) for action in names]
        if set(_taken(episodes)) <= set(logged):
            return logged
    raise InputError(f"{name} has the actions {', '.join(known)}, but the log has {', '.join(episodes.actions)}.")


def _taken(episodes: Episodes) -> list[str]:
    return [episodes.actions[action] for action in np.flatnonzero(np.bincount(episodes.action))]


def _network_q(model: Any, episodes: Episodes, name: str) -> Values:
    numbers = episodes.features.drop(columns=STEP).select_dtypes("number").dropna().to_numpy()
    network = q_network(model, name, numbers if episodes.observations is None else episodes.observations)
    assert network is not None
    observations = _observations(episodes, network.observation_shape, name)
    space = getattr(model, "observation_space", None)
    if isinstance(space, gymnasium.spaces.Discrete) and not np.isin(observations, np.arange(space.n)).all():
        raise InputError(f"{name} takes a state's number, from 0 to {space.n - 1}, but the log holds others.")
    names = _as_logged(list(map(str, range(network.n_actions))), episodes, name)
    return dict(zip(names, network.values(observations).T, strict=True))


def _observations(episodes: Episodes, shape: tuple[int, ...], name: str) -> np.ndarray:
    """The features in the order of their columns."""
    features, size = episodes.features.drop(columns=STEP), int(np.prod(shape))
    if episodes.observations is not None and episodes.observations.shape[1] == size:
        return episodes.observations.reshape(-1, *shape)
    if features.shape[1] != size or not all(map(pd.api.types.is_numeric_dtype, features.dtypes)):
        wanted = f"{size} numbers" if size > 1 else "one number"
        raise InputError(
            f"{name} takes a state as {wanted}, but the log's features are {', '.join(features) or 'none'}. "
            "Leave out any others with --ignore. If the step is one of them, give it a column of its own."
        )
    return features.to_numpy().reshape(-1, *shape)


def _function_q(function: Any, episodes: Episodes, name: str) -> Values:
    returned, taken = function(episodes.features.copy()), _taken(episodes)
    try:
        if isinstance(returned, pd.DataFrame | dict):
            columns = {str(action): by_label(column, name, len(episodes)) for action, column in returned.items()}
        else:
            table = np.asarray(returned, float).T
            columns = dict(zip(taken if len(table) == len(taken) else episodes.actions, table, strict=True))
        if set(taken) <= set(columns):
            return {action: np.broadcast_to(np.asarray(q, float), len(episodes)) for action, q in columns.items()}
    except InputError:
        raise
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"{name} must return a row for each state, and a column for each of {', '.join(episodes.actions)}."
    )
