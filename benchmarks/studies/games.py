"""What the study commands need of a game, and understanding what they were asked: which game, and with what."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.report.blocks import Table
from tipbench.core.result import Result
from tipbench.core.tables import kind_of_table
from tipbench.envs.public_studies import log_path

if TYPE_CHECKING:
    from tipbench.benchmarks.studies.design import Study

# The columns by which each game's log is told. Its package's `game.py` defines GAME, and is imported only if needed.
COLUMNS = {
    "kitchen": ("player", "round", "tick", "worker", "order", "subtask"),
    "quizbowl": ("player", "question", "turn", "words", "buzz", "correct"),
    "decisions": ("person", "advice_right", "final_agrees", "final_right"),
    "episodes": ("action", "reward"),
}
PACKAGES = {"episodes": "rules"}
STUDY_NAMES = {"quizbowl": "a Quizbowl study", "decisions": "a decision study", "episodes": "a trial of tips"}
Log: TypeAlias = str | Path | pd.DataFrame
Logs: TypeAlias = Log | Sequence[Log]


class Request(NamedTuple):
    """The logs, and what the user said about them."""

    logs: Sequence[Path | pd.DataFrame]
    study: Any = None  # a design of the logs' own game
    scenarios: Sequence[str | Path] = ()
    tips: Sequence[str] = ()
    control: str | None = None
    length: int | None = None
    bank: str | None = None
    predicates: Mapping[str, Any] | None = None
    ignore: Sequence[str] = ()
    known: Sequence[str] = ()
    seed: int = 0
    out: Path | str | None = None  # where a fit is to be saved

    @property
    def inputs(self) -> list[object]:
        """Whatever may be a file that no output should land on."""
        files = [log for log in self.logs if isinstance(log, Path)]
        return [*files, *self.scenarios, self.bank, *(self.study.sources if self.study else ())]


class Game(NamedTuple):
    name: str
    options: Collection[str]  # the request's fields that it heeds, of those that a user may leave out
    analyze: Callable[[Request], Result]  # ends with `analysis_report.analysis_result`
    fit: Callable[[Request], Result] | None = None  # saves the population to `out`, and ends with `fit_result`
    simulator: Any = None  # its subclass of `piloting.simulator.Simulator`
    pilot_result: Callable[..., Result] | None = None  # in place of `piloting.report.pilot_result`


class Later:
    """Stands for `module:name` in tipbench, and imports it on first use, so that `analyze` waits for no simulator."""

    def __init__(self, target: str) -> None:
        self._target = f"tipbench.{target}"

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return resolve_name(self._target)(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(resolve_name(self._target), name)


def study_name(game: str) -> str:
    return STUDY_NAMES.get(game, f"a {game} study")


def get_game(name: str) -> Game:
    return import_module(f"tipbench.benchmarks.studies.{PACKAGES.get(name, name)}.game").GAME


def understand(logs: Logs, study: "Study | None", seed: int = 0, **options: Any) -> tuple[Game, Request]:
    """The one game that all the logs, and the study, are of. An option that it wouldn't heed is refused."""
    given = [logs] if isinstance(logs, str | Path | pd.DataFrame) else list(logs)
    sources = [log if isinstance(log, pd.DataFrame) else log_path(log) for log in given]
    if not sources:
        raise InputError("Give at least one log.")
    if len({log.resolve() if isinstance(log, Path) else id(log) for log in sources}) < len(sources):
        raise InputError("A log is given twice, which would count its players twice.")
    found = {name: kind_of_table(log, COLUMNS) for name, log in by_name(sources).items()}
    source, expected = ("the study", study.game) if study else next(iter(found.items()))
    for name, game in found.items():
        if game != expected:
            raise InputError(
                f"{name} is {'an' if game == 'episodes' else 'a'} {game} log, but {source} is of the {expected} game."
            )
    for option, value in options.items():
        if value and option not in get_game(expected).options:
            raise InputError(f"--{option.removesuffix('s')} has no meaning for {expected} logs, so leave it out.")
    return get_game(expected), Request(sources, study, seed=seed, **options)


def by_name(logs: Iterable[Log]) -> dict[str, Log]:
    """A file goes by its path, and a data frame by its place."""
    return {f"table {n}" if isinstance(log, pd.DataFrame) else str(log): log for n, log in enumerate(logs, start=1)}


def fit_result(
    request: Request, population: Any, report: dict[str, Any], tables: Mapping[str, Table], notes: Sequence[str]
) -> Result:
    """`report` names the `game`, what was fitted, and how well that predicts people who were held out."""
    return Result(
        f"People fitted to a {report['game']} log",
        list(tables.values()),
        tables={name: table.data for name, table in tables.items()},
        values={**report, "notes": notes, "report": None, "out": request.out},
        objects={"population": population},
        report=report,
        notes=notes,
        written=[Path(request.out)] if request.out else [],
    )


def held_out_caption(held_out: int, players: int) -> str:
    return f"The fit on {held_out:,} of {players:,} players, who were held out"


def as_list(given: Any) -> list[Any]:
    """One name or path, or several."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def refuse_below(minimum: int, **numbers: int | None) -> None:
    for name, number in numbers.items():
        if number is not None and number < minimum:
            raise InputError(f"{name} must be at least {minimum}, but is {number}.")
