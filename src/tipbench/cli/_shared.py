"""Options and output that the commands share."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tipbench.core.errors import InputError

if TYPE_CHECKING:
    from rich.progress import Progress

    from tipbench.core.result import Result

SCENARIO_HELP = "fully-staffed, understaffed, practice, generated-N or a TOML file."

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object on standard output, and nothing else.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting, such as alpha=0.5. Repeatable.")
]
Report = Annotated[Path | None, typer.Option(help="The report's folder; by default a new one in results/.")]
TipOption = Annotated[
    str | None, typer.Option("--tip", help="WORKER:SUBTASK:TIMES, as in server:cook:2, or leave-idle or keep-busy.")
]
Scenarios = Annotated[
    list[str] | None, typer.Option("--scenario", help="The kitchen, if the logs don't say or it is a file. Repeatable.")
]


def given(options: Mapping[str, Any], *own: str) -> dict[str, Any]:
    """A command's `locals()`, as it starts, as the arguments of its public function, whose names they share.

    An option that was left out takes the function's default. `own` are those that only the command has.
    """
    parsers = {"settings": parse_settings, "predicates": parse_predicates, "sweep": parse_sweep}
    return {
        name: parsers[name](value) if name in parsers else value
        for name, value in options.items()
        if value is not None and name not in ("as_json", *own)
    }


def parse_settings(pairs: Sequence[str] | None) -> dict[str, Any]:
    """`NAME=VALUE` pairs. A value is JSON where it can be, and text otherwise."""
    settings = {}
    for pair in pairs or ():
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise InputError(f"--set takes NAME=VALUE, not {pair!r}.")
        settings[name] = _value(text)
    return settings


def parse_predicates(pairs: Sequence[str] | None) -> dict[str, str]:
    predicates = {}
    for pair in pairs or ():
        name, _, test = pair.partition("=")
        if not name.strip().replace(" ", "_").isidentifier() or not test or test.startswith("="):
            raise InputError(f'--predicate takes NAME=TEST, as in "low=fuel < 2 * km", and not {pair!r}.')
        predicates[name.strip()] = test.strip()
    return predicates


def parse_sweep(pairs: Sequence[str] | None) -> dict[str, list[Any]]:
    """`NAME=A,B,...` pairs, with each value read as a setting's is. A JSON list of values works too."""
    sweep: dict[str, list[Any]] = {}
    for pair in pairs or ():
        name, _, text = (part.strip() for part in pair.partition("="))
        if not (name and text):
            raise InputError(f"--sweep takes NAME=A,B,..., such as alpha=0.1,1, not {pair!r}.")
        values = _value(text if isinstance(_value(text), list) else f"[{text}]")
        words = [word.strip() for word in text.split(",")]
        sweep.setdefault(name, []).extend(values if isinstance(values, list) else map(_value, filter(None, words)))
    return sweep


def _value(text: str) -> Any:
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except json.JSONDecodeError:
        return text


def show(result: "Result", as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_json(), indent=2))
    else:
        result.print()


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """Progress bars on standard error, shown only on a terminal. What a plug-in prints meanwhile goes there too."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with redirect_stdout(sys.stderr), progress:
        yield progress


@contextmanager
def working(description: str) -> Iterator[Callable[[float], None]]:
    """A moving bar. Call what it yields with the share that is done, if the work can tell."""
    with progress_bars() as progress:
        bar = progress.add_task(description.replace("[", "\\["), total=None)
        yield lambda share: progress.update(bar, total=100, completed=round(100 * share))
