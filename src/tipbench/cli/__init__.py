"""The `tipbench` command.

Commands import what they need only when they run, so that `--help` is instant.
"""

import atexit
import gc
import io
import sys
from collections.abc import Callable

import typer

from tipbench.cli import (
    bank,
    compare,
    download,
    infer,
    kitchen,
    leaderboard,
    logs,
    pilot,
    play,
    plugins,
    replicate,
    run,
)
from tipbench.core.errors import InputError

RARELY = 10_000  # new objects between collections of garbage. Python's usual 700 slows every import.
BRIEF = {"infer": 1_000_000, "analyze": 1_000_000}  # commands that are mostly imports, which leave no garbage
BENCHMARK, STUDIES, KITCHEN, QUIZBOWL = "Benchmark", "Human studies", "Kitchen", "Quizbowl"
COMMANDS: dict[str, list[Callable[..., None]]] = {  # by their panel of `tipbench --help`
    BENCHMARK: [run.run, plugins.list_, plugins.new, plugins.check, compare.compare, compare.inspect],
    STUDIES: [
        infer.infer,
        pilot.pilot,
        pilot.simulate,
        logs.analyze,
        logs.fit,
        logs.predict,
        logs.evaluate,
        download.download,
        replicate.replicate,
    ],
    KITCHEN: [kitchen.solve, kitchen.train, kitchen.dataset, kitchen.clone, replicate.calibrate],
}


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="A benchmark for algorithms that advise people: score your algorithm, find a tip in your log, or run your "
        "own study. Start with: tipbench run",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for panel, commands in COMMANDS.items():
        for command in commands:
            app.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)
    for panel, group in ((BENCHMARK, leaderboard), (STUDIES, play), (QUIZBOWL, bank)):
        app.add_typer(group.app, rich_help_panel=panel)
    return app


def main() -> None:
    gc.set_threshold(BRIEF.get("".join(sys.argv[1:2]), RARELY))
    atexit.register(gc.freeze)  # the last collection frees nothing that exiting wouldn't
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # Windows gives files a code page
    try:
        build_app()(prog_name="tipbench")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"Error: {place}{error.strerror or error}", file=sys.stderr)
        sys.exit(2)
