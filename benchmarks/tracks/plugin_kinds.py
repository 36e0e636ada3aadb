"""A kind of plug-in, as a track describes it to `tipbench new`, `check` and `run`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tipbench.core.errors import InputError
from tipbench.core.plugins import Registry

EXERCISE_SEED = 1000  # no suite scores it
Settings = dict[str, Any]


class Starter(NamedTuple):
    file: Path
    name: str  # the class in that file
    # Tries one, with {} for file.py:Name, on a seed that the leaderboard doesn't score.
    command: str = "tipbench run --algorithm {} --baselines --seed 1000"


@dataclass(frozen=True)
class PluginKind:
    name: str
    registry: Registry
    method: str  # by which a plug-in of this kind is known
    starter: Starter
    # Given a plug-in's name, its settings and a case, raises where the plug-in breaks its contract. It returns what
    # the plug-in did, which must be the same each time. Case 0 is the usual one, and case 1 has other sizes.
    exercise: Callable[[str, Settings, int], object]
    cases: tuple[str, str]  # each completes "works ..."
    also_fits: Callable[[Any], bool] = lambda plugin: False  # for a plug-in that lacks the method, such as a function
    aliases: tuple[str, ...] = ()
    is_population: bool = False  # and so may use the simulated people
    # It can also take other kinds' names, plug-ins and populations, and gets one only where no other kind does.
    last_resort: bool = False

    def fits(self, plugin: object) -> bool:
        return hasattr(plugin, self.method) or self.also_fits(plugin)


def need(condition: object, explanation: str) -> None:
    """An exercise's assertion."""
    if not condition:
        raise InputError(explanation)
