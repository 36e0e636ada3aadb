"""The `tipbench` command.

Each public module here adds its commands in `register(app)`, and imports what they need only when they run, so that
`--help` is instant.
"""

import atexit
import gc
import importlib
import io
import pkgutil
import sys

import typer

from tipbench.core.errors import InputError

RARELY = 10_000  # new objects between collections of garbage. Python's usual 700 slows every import.
BRIEF = {"infer": 1_000_000, "analyze": 1_000_000}  # commands that are mostly imports, which leave no garbage
SHOWN_FIRST = ("run", "plugins", "infer", "kitchen", "evaluate", "pilot")


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Compare algorithms that advise people, on simulated people. Start with: tipbench run",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in dict.fromkeys([*SHOWN_FIRST, *(module.name for module in pkgutil.iter_modules(__path__))]):
        if not name.startswith("_"):
            importlib.import_module(f"{__name__}.{name}").register(app)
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
