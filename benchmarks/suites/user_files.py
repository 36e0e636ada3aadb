"""The user's own files that a cell names: scenarios, banks, fitted populations and plug-ins."""

import os
import re
from collections.abc import Callable
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any

from tipbench.core.code_files import plugin_needs

MAX_PATH = 4096


def relocate(value: Any, move: Callable[[str], str]) -> Any:
    """A copy of JSON-like `value`, with `move` applied to each text that may be a path.

    The path may be part of the text: a plug-in's `file.py:Name`, or a task's `NAME@FILE`.
    """
    if isinstance(value, dict):
        return {key: relocate(item, move) for key, item in value.items()}
    if isinstance(value, list):
        return [relocate(item, move) for item in value]
    if not isinstance(value, str) or len(value) > MAX_PATH:
        return value
    if source := plugin_file(value):
        return move(source) + value.removeprefix(source)
    if task := re.fullmatch(r"([a-z-]+@)(.+\.\w+)", value):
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


def is_file(path: Path | str) -> bool:
    """False, rather than an error, for a text that is too long to be a file's name."""
    return os.path.isfile(path)  # noqa: PTH113


def absolute(path: Path | str) -> Path:
    """`path` from the root, with no `..`, and with links left as they are."""
    return Path(os.path.normpath(Path(path).absolute()))


def portable(path: PurePath | str) -> str:
    """One spelling of `path`, with forward slashes, whichever system it was written on."""
    return PureWindowsPath(str(path)).as_posix()
