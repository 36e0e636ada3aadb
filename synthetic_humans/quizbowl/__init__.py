"""Simulated Quizbowl players, and fitting them to logs."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tipbench.core.errors import InputError
from tipbench.core.plugins import Registry
from tipbench.synthetic_humans.loading import find_population

if TYPE_CHECKING:
    from tipbench.envs.quizbowl.session import QuizbowlPopulation

DEFAULT_POPULATION = "ratios-2019"
_BUILTINS = {
    "ratios-2019": ("ratios_2019", "explanations help in the ratios of the authors' 2019 study"),
    "overload": ("overload", "explanations take three times the attention, so showing everything hurts"),
    "diverse": ("diverse", "players differ widely in what helps them, what it costs them and their trust"),
    "over-trust": ("over_trust", "players trust the guess too much, and more with each explanation"),
    "no-effect": ("no_effect", "explanations change nothing, so no selector can be ahead"),
    "drawn": ("drawn", "each cohort has its own skill, topics, trust and use for each explanation"),
    "drawn-overload": ("drawn_overload", "drawn cohorts, whom explanations cost three times the attention"),
    "drawn-diverse": ("drawn_diverse", "drawn cohorts, whose players differ widely from each other too"),
    "drawn-over-trust": ("drawn_over_trust", "drawn cohorts, who trust the guess too much"),
}
DRAWN_POPULATIONS = tuple(name for name in _BUILTINS if name.startswith("drawn"))
FIXED_POPULATIONS = tuple(name for name in _BUILTINS if name not in DRAWN_POPULATIONS)
POPULATIONS = Registry(
    "Quizbowl population",
    "tipbench.quizbowl_populations",
    {name: (f"{__name__}.populations:{target}", text) for name, (target, text) in _BUILTINS.items()},
)


def load_population(
    name: "str | Path | QuizbowlPopulation" = DEFAULT_POPULATION, /, **settings: Any
) -> "QuizbowlPopulation":
    """A built-in population, a fitted `.toml` file, or a plug-in. A population object is returned as it is."""
    return find_population(name, settings, POPULATIONS, _read_file, "recruit(bank, seeds, experts)")


def _read_file(path: Path, settings: Mapping[str, Any]) -> "QuizbowlPopulation":
    from tipbench.synthetic_humans.quizbowl.populations import read_population

    if settings:
        raise InputError(f"{path}: a population file takes no settings. Edit the file instead.")
    return read_population(path)
