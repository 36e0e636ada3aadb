"""What a server offers: one study, or a menu of casual games."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from tipbench.benchmarks.studies.api.study_file import load_study
from tipbench.benchmarks.studies.design import Study
from tipbench.core.errors import InputError
from tipbench.play.flow import FLOWS, flow_of
from tipbench.play.store import Store

STUDY = "study"  # the name of the only one, when play isn't casual


@dataclass(frozen=True)
class Studies:
    named: dict[str, Study]
    casual: bool

    def designs(self) -> dict[str, dict[str, Any]]:
        return {name: flow_of(study.game).design(study) for name, study in self.named.items()}


def one_study(source: str, bank: str | None = None) -> Studies:
    study = load_study(source)
    return Studies({STUDY: flow_of(study.game).playable(study, source, bank)}, casual=False)


def casual_studies(scenario: str | None = None, bank: str | None = None, selectors: Sequence[str] = ()) -> Studies:
    named: dict[str, Study] = {}
    for game in FLOWS:
        named |= flow_of(game).casual_studies(scenario=scenario, bank=bank, selectors=selectors)
    return Studies(named, casual=True)


def adopt(store: Store, studies: Studies) -> None:
    """Tie the database to these studies, unless it holds people who played different ones."""
    before, now = store.setting("designs"), studies.designs()
    if before != now and store.value("SELECT count(*) FROM participants"):
        if before.keys() != now.keys():
            raise InputError(f"{store.path} holds other games than these. Pass --database with a new name.")
        before = {name: _with_newer_keys(before[name], study) for name, study in studies.named.items()}
        if changed := sorted({key for name in now for key in now[name] if now[name][key] != before[name].get(key)}):
            raise InputError(
                f"{store.path}: people have already played this study, and it has changed since "
                f"({', '.join(changed)}). Undo the change, or pass --database with a new name."
            )
    store.set_setting("designs", now)
    store.set_setting("studies", {name: study.model_dump(mode="json") for name, study in studies.named.items()})


def _with_newer_keys(stored: Any, part: object) -> Any:
    """A design that an earlier release stored, with the keys that it didn't know and that `part` leaves alone."""
    if isinstance(part, list) and isinstance(stored, list) and len(part) == len(stored):
        return list(map(_with_newer_keys, stored, part))
    if not (isinstance(part, BaseModel) and isinstance(stored, dict)):
        return stored
    defaults = part.model_dump(mode="json", exclude=part.model_fields_set)
    return defaults | {key: _with_newer_keys(value, getattr(part, key, None)) for key, value in stored.items()}
