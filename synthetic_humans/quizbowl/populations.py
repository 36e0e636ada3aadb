"""A population's TOML file, and the named ones. These play alike unaided, and differ in how explanations help."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import validate_call

from tipbench.core.files import write_text
from tipbench.core.formats import Format
from tipbench.synthetic_humans.quizbowl.cohort import People
from tipbench.synthetic_humans.quizbowl.drawn import DrawnPeople, drawn_around
from tipbench.synthetic_humans.quizbowl.parameters import Response, Size

# Version 1 lacks `weighing` and `first_persuasion`, whose defaults are how its players played.
FORMAT = Format("a Quizbowl population", 2, "version", {"game": "quizbowl"})
HEADING = "# Simulated Quizbowl players. docs/people.md in tipbench says what each number means.\n"
CALIBRATED_FILE = Path(__file__).parent / "ratios-2019.toml"


def read_population(path: Path | str) -> People:
    return FORMAT.load(path, People, without=["fit"])


def write_population(people: People, path: Path | str, fit: Mapping[str, Any] | None = None) -> None:
    """`fit` tells a reader how the numbers were found. It isn't read back."""
    content = FORMAT.header | people.model_dump() | ({"fit": fit} if fit else {})
    write_text(path, HEADING + tomli_w.dumps(rounded(content)))


def rounded(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: rounded(item) for key, item in value.items()}
    return float(f"{value:.4g}") if isinstance(value, float) else value


@functools.cache
def ratios_2019() -> People:
    return read_population(CALIBRATED_FILE)


def overload() -> People:
    return _responding(lambda usual: {"effort": usual.effort.times(3)})


def diverse() -> People:
    return _responding(lambda usual: {"insight_sd": 1.0, "effort_sd": 0.9, "trust_sd": 2 * usual.trust_sd})


def over_trust() -> People:
    return _responding(lambda usual: {"trust": 1.0, "persuasion": 0.3, "trust_rate": usual.trust_rate / 5})


def no_effect() -> People:
    return _responding(
        lambda usual: {"insight": usual.insight.times(0), "effort": usual.effort.times(0), "first_persuasion": 0}
    )


def _drawn(centre: Callable[[], People]) -> Callable[..., DrawnPeople]:
    @validate_call
    def population(*, assumed_spreads: Size = 1.0) -> DrawnPeople:
        return drawn_around(centre(), assumed_spreads)

    return population


drawn, drawn_overload = _drawn(ratios_2019), _drawn(overload)
drawn_diverse, drawn_over_trust = _drawn(diverse), _drawn(over_trust)


def _responding(changes: Callable[[Response], dict[str, Any]]) -> People:
    groups = dict(ratios_2019())
    return People(**{name: g.changed(response=g.response.changed(**changes(g.response))) for name, g in groups.items()})
