"""The user's own files that a cell names: scenarios, banks, fitted populations and plug-ins."""

import ast
import hashlib
import modulefinder
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tipbench.core.errors import InputError
from tipbench.core.files import read_text

MAX_PATH = 4096


def relocate(value: Any, move: Callable[[str], str]) -> Any:
    """A copy of JSON-like `value`, with `move` applied to each text that may be a path.

    The path may be part of the text: a plug-in's `file.py:Name`, or a selectors task's `NAME@bank.npz`.
    """
    if isinstance(value, dict):
        return {key: relocate(item, move) for key, item in value.items()}
    if isinstance(value, list):
        return [relocate(item, move) for item in value]
    if not isinstance(value, str) or len(value) > MAX_PATH:
        return value
    if source := plugin_file(value):
        return move(source) + value.removeprefix(source)
    if task := re.fullmatch(r"([a-z-]+@)(.+\.npz)", value):
        return task[1] + move(task[2])
    return move(value) if Path(value).suffix else value


def plugin_file(name: str) -> str | None:
    source = name.rpartition(":")[0]
    return source if source.endswith(".py") else None


def files_named(value: Any) -> list[Path]:
    """The existing files that JSON-like `value` names."""
    named: set[Path] = set()

    def note(path: str) -> str:
        named.add(Path(path))
        return path

    relocate(value, note)
    return sorted(filter(is_file, named))


def files_needed(value: Any) -> list[Path]:
    """As `files_named`, with what each plug-in needs from its own folder."""
    named = files_named(value)
    return sorted(set(named).union(*(plugin_needs(path) for path in named if path.suffix == ".py")))


def plugin_needs(path: Path) -> set[Path]:
    """A plug-in's file, the modules that it imports from beside it, and the files in its `DATA_FILES` list."""
    finder = modulefinder.ModuleFinder(path=[str(path.parent)])
    with suppress(SyntaxError, ImportError):  # loading the plug-in reports these
        finder.run_script(str(path))
    found = [absolute(file) for module in finder.modules.values() if (file := vars(module)["__file__"])]
    modules = {path.parent / file.relative_to(absolute(path.parent)) for file in found}  # spelled as `path` is
    return {path, *modules, *_declared_data(path)}


def is_file(path: Path | str) -> bool:
    """False, rather than an error, for a text that is too long to be a file's name."""
    return os.path.isfile(path)  # noqa: PTH113


def absolute(path: Path | str) -> Path:
    """`path` from the root, with no `..`, and with links left as they are."""
    return Path(os.path.normpath(Path(path).absolute()))


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _declared_data(path: Path) -> list[Path]:
    """Read without running the file."""
    names = []
    with suppress(SyntaxError, ValueError, TypeError):
        for statement in ast.parse(read_text(path)).body:
            if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "DATA_FILES":
                names = [str(name) for name in ast.literal_eval(statement.value)]
    for name in names:
        if not (path.parent / name).is_file() or not absolute(path.parent / name).is_relative_to(absolute(path.parent)):
            raise InputError(f"{path}: DATA_FILES lists {name!r}, which isn't a file in the plug-in's folder.")
    return [path.parent / name for name in names]
