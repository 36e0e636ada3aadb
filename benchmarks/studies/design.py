"""A study's design. `tipbench pilot` simulates it, `tipbench play` runs it and `tipbench analyze` reads its logs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from tipbench.core.errors import InputError, unknown_name
from tipbench.core.files import read_toml
from tipbench.core.formats import Format
from tipbench.core.tables import fold_label

FORMAT = Format("a study")
MAX_ARMS, MAX_ROUNDS, MAX_PLAYERS = 100, 100, 1_000_000
SET_BY_STUDY = ("name", "configurations", "n_players", "n_features", "feature_names", "seed")  # of a selector
DESIGNS = Path(__file__).parent / "designs"

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Money = Annotated[float, Field(ge=0)]


class DesignPart(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)


class Pay(DesignPart):
    completion: Money = 0  # for reaching the end of the study
    fee: float = Field(default=0, ge=0, le=10)  # the platform's cut, as a share of what participants get
    currency: Name = "$"


class StudyArm(DesignPart):
    name: Name


class SelectorArm(StudyArm):
    settings: dict[str, Any] = Field(default={})  # the selector's

    @field_validator("settings")
    @classmethod
    def _are_the_selectors_own(cls, settings: dict[str, Any]) -> dict[str, Any]:
        if fixed := settings.keys() & set(SET_BY_STUDY):
            raise ValueError(f"{min(fixed)!r} isn't a setting, because the study sets it")
        return settings


class Study(DesignPart):
    """What the designs of all games have."""

    format_version: int = Field(FORMAT.version, ge=1)
    title: Name = "Study"
    consent: str = ""
    completion_code: str = ""
    completion_url: str = Field("", pattern=r"^(https?://\S+)?$")  # a link back to the recruiting platform
    players: int = Field(100, ge=2, le=MAX_PLAYERS)  # recruited to each arm
    dropout: float = Field(0, ge=0, le=0.95)  # the share expected to leave before the end
    practice: bool = True
    game: str
    population: Name
    pay: Pay = Pay()
    arms: Sequence[StudyArm]

    @classmethod
    def parse(cls, document: Mapping[str, Any], source: object = "The study") -> Self:
        """Check what a study file holds. Errors name `source`."""
        return FORMAT.parse(source, document, cls)

    def revised(self, **changes: Any) -> Self:
        """With the changes that aren't None, checked again."""
        return self.parse(self.model_dump() | {key: new for key, new in changes.items() if new is not None})

    @property
    def control(self) -> str | None:
        """The name of the arm that the others are compared with."""
        raise NotImplementedError

    @property
    def sources(self) -> list[str]:
        """Whatever it names that may be a file."""
        raise NotImplementedError

    @property
    def notes(self) -> list[str]:
        """What a researcher should know of its design before running it."""
        return []

    @field_validator("arms")
    @classmethod
    def _names_differ(cls, arms: Sequence[StudyArm]) -> Sequence[StudyArm]:
        names = [fold_label(arm.name) for arm in arms]
        for arm in arms:
            if names.count(fold_label(arm.name)) > 1:
                raise ValueError(f"two arms are named {arm.name!r}")
        return arms


def built_in_studies() -> list[str]:
    return sorted(path.stem for path in DESIGNS.glob("*.toml"))


def design_file(name: str | Path) -> Path:
    return DESIGNS / f"{name}.toml"


def read_design(source: str | Path) -> dict[str, Any]:
    """What a built-in design or a TOML file holds. The files that it names are looked for beside it."""
    path = design_file(source) if source in built_in_studies() else Path(source)
    if not (path.suffix or path.is_file()):
        raise InputError(f"{unknown_name('study', str(source), built_in_studies())} Or give a TOML file.")
    document = _with_full_paths(read_toml(path), path.parent)
    if isinstance(document.get("items"), str) and isinstance(document.setdefault("images", ""), str):
        document |= {key: str((path.parent / document[key]).absolute()) for key in ("items", "images")}
    return document


def _with_full_paths(value: Any, folder: Path, key: str = "") -> Any:
    if isinstance(value, dict) and key != "settings":
        return {name: _with_full_paths(item, folder, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_full_paths(item, folder) for item in value]
    if isinstance(value, str) and key in ("scenario", "population", "bank", "selector", "coach"):
        file = value.rpartition(":")[0] if ".py:" in value else value
        if Path(file).suffix and (folder / file).is_file():
            return str((folder / value).absolute())
    return value
