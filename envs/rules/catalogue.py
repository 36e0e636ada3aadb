"""Finding a problem by name."""

import functools
import re
from typing import cast

import gymnasium

from tipbench.core.errors import InputError, unknown_name
from tipbench.core.plugins import Registry
from tipbench.envs.rules.generated import generate_problem
from tipbench.envs.rules.problems import Problem, Trait
from tipbench.envs.rules.toy_text import problem_from_env

PROBLEMS = Registry(
    "problem",
    "tipbench.problems",
    {
        "taxi": (f"{__package__}.toy_text:taxi", "Gymnasium's Taxi, for 30 steps"),
        "frozen-lake": (f"{__package__}.toy_text:frozen_lake", "Gymnasium's slippery FrozenLake, for 50 steps"),
        "cliff-walking": (f"{__package__}.toy_text:cliff_walking", "Gymnasium's CliffWalking, for 30 steps"),
        "blackjack": (f"{__package__}.blackjack:blackjack", "Gymnasium's Blackjack"),
        "kitchen": (f"{__package__}.kitchen:kitchen", "the understaffed kitchen, one job at a time"),
    },
)
GENERATED = {
    "generated-N": "a new problem from the seed N, such as generated-7",
    "skill-N": "the same with named people of unlike skill, who play two episodes each",
    "drift-N": "the same over a year in which both choices and rewards drift",
    "cut-off-N": "the same with most episodes cut off",
}


def is_generated(name: str) -> bool:
    return re.sub(r"-\d{1,18}\Z", "-N", name) in GENERATED.keys() - {name}


def load_problem(source: str | Problem | gymnasium.Env) -> Problem:
    """A built-in, `generated-N`, a Gymnasium id, or `file.py:Name` for a function that makes a problem or an env."""
    if isinstance(source, Problem):
        return source
    if isinstance(source, gymnasium.Env):
        return problem_from_env(source)
    if source in PROBLEMS.builtins or is_generated(source):
        return _built_in(source)
    if source in gymnasium.registry:
        return problem_from_env(source)
    if ":" not in source and not source.endswith(".py") and source not in PROBLEMS.names():
        raise unknown_name("problem", source, [*PROBLEMS.names(), *GENERATED, "a Gymnasium id", "or file.py:Name"])
    made = PROBLEMS.make(source)
    if not isinstance(made, Problem | gymnasium.Env):
        raise InputError(f"{source} gave {type(made).__name__}, not a Problem or a Gymnasium environment.")
    return load_problem(made)


@functools.lru_cache(maxsize=64)
def _built_in(name: str) -> Problem:
    if name in PROBLEMS.builtins:
        return PROBLEMS.make(name)
    kind, _, seed = name.rpartition("-")
    return generate_problem(int(seed), None if kind == "generated" else cast(Trait, kind))
