"""A fitted kitchen population as a TOML file. `calibrated` is one of these."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel, ConfigDict

from tipbench.core.errors import check_whole, validated
from tipbench.core.files import write_text
from tipbench.core.formats import Format
from tipbench.synthetic_humans.kitchen.calibrated import CalibratedPopulation
from tipbench.synthetic_humans.kitchen.parameters import Parameters, ParameterSet
from tipbench.synthetic_humans.kitchen.voting import Ballot

# Version 1 lacks two parameters, whose defaults switch them off.
FORMAT = Format("a kitchen population", version=2, marks={"game": "kitchen"})
CALIBRATED_FILE = Path(__file__).with_name("calibrated.toml")


class _PopulationFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: int
    parameters: Parameters
    ballot: Ballot = Ballot()
    alternatives: list[Parameters] = []
    fit: dict[str, Any] = {}  # how it was fitted, for the reader only


def calibrated(**settings: Any) -> CalibratedPopulation:
    """The people fitted to the published study. See `read_population` for the settings."""
    return read_population(CALIBRATED_FILE, settings)


def read_population(path: Path | str, settings: Mapping[str, Any] | None = None) -> CalibratedPopulation:
    """The setting `variant=k` takes the k-th alternative set, from 1. Any other setting replaces that parameter."""
    file, changes = FORMAT.load(path, _PopulationFile), dict(settings or {})
    sets, variant = [file.parameters, *file.alternatives], changes.pop("variant", 0)
    check_whole(f"{path}: variant", variant, 0, len(sets) - 1)
    sets = [validated(Parameters, parameters.model_dump() | changes, path) for parameters in sets]
    return CalibratedPopulation(sets[variant], file.ballot, tuple(sets[1:]))


def write_population(population: CalibratedPopulation, path: Path | str, fit: Mapping[str, Any] | None = None) -> None:
    """`fit` records how it was fitted, and how well."""
    sections = [
        tomli_w.dumps(FORMAT.header),
        _explained("parameters", population.parameters),
        _explained("ballot", population.ballot),
        tomli_w.dumps({"fit": dict(fit or {})}),
        *(f"[[alternatives]]\n{tomli_w.dumps(other.model_dump())}" for other in population.alternatives),
    ]
    write_text(path, "\n".join(sections))


def _explained(table: str, parameters: ParameterSet) -> str:
    fields = type(parameters).model_fields
    return f"[{table}]\n" + "".join(f"{name} = {value}  # {fields[name].description}\n" for name, value in parameters)
