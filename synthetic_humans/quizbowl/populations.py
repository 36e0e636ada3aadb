"""The named populations. All play alike unaided, and each makes its own assumption about explanations."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import validate_call

from tipbench.synthetic_humans.quizbowl.cohort import People
from tipbench.synthetic_humans.quizbowl.drawn import DrawnPeople, drawn_around
from tipbench.synthetic_humans.quizbowl.parameters import Response, Size
from tipbench.synthetic_humans.quizbowl.population_file import read_population

CALIBRATED_FILE = Path(__file__).parent / "ratios-2019.toml"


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
