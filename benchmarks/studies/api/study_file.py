"""Reading a study of any game."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tipbench.benchmarks.studies.design import FORMAT, Study, read_design
from tipbench.benchmarks.studies.games import Later
from tipbench.core.errors import InputError, unknown_name

if TYPE_CHECKING:
    from tipbench.benchmarks.studies.decisions.design import DecisionStudy
    from tipbench.benchmarks.studies.kitchen.design import KitchenStudy
    from tipbench.benchmarks.studies.quizbowl.design import QuizbowlStudy

    AnyStudy = KitchenStudy | QuizbowlStudy | DecisionStudy
else:
    AnyStudy = Study

GAMES = {
    "kitchen": Later("benchmarks.studies.kitchen.design:KitchenStudy"),
    "quizbowl": Later("benchmarks.studies.quizbowl.design:QuizbowlStudy"),
    "decisions": Later("benchmarks.studies.decisions.design:DecisionStudy"),
}


def load_study(source: str | Path | AnyStudy) -> AnyStudy:
    """A built-in design by name, or a study file. `study.revised(players=50)` gives a changed copy."""
    return parse_study(read_design(source), source) if isinstance(source, str | Path) else source


def parse_study(document: Mapping[str, Any], source: object = "The study") -> AnyStudy:
    FORMAT.check(source, document)  # since a newer format may have other games
    if (game := str(document.get("game", "kitchen"))) not in GAMES:
        raise InputError(f"{source}: game: {unknown_name('game', game, GAMES)}")
    return GAMES[game].parse(document, source)
