"""Noticing that a file was edited in mid-run, which would mix two versions of it in one table.

`FileUse` listens in the process that runs cells, and `Watch` judges in the one that collects them.
"""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.suites import Grid
from tipbench.benchmarks.suites.user_files import absolute, files_named, files_needed, is_file, portable
from tipbench.core.cache import cache_folder
from tipbench.core.code_files import plugin_needs
from tipbench.core.errors import InputError
from tipbench.core.files import file_hash
from tipbench.core.plugin_imports import loaded_plugins


class Watch:
    """Plug-ins and their `DATA_FILES` may never change. Nor may any other file, but for a plug-in's own output."""

    def __init__(self, grids: list[Grid], file_hashes: dict[str, str]) -> None:
        content = [grid.model_dump() for grid in grids]
        self.hashes = {absolute(path): file_hashes.get(portable(path), "") for path in files_needed(content)}
        for name in {name for grid in grids for name in (*grid.tasks, *grid.populations) if is_file(name)}:
            self.hashes.setdefault(absolute(name), file_hash(Path(name)))  # one with no suffix
        self.named = set(self.hashes)
        plugins = [path for path in files_named(content) if path.suffix == ".py"]
        self.of_every_cell = {absolute(file) for path in plugins for file in plugin_needs(path)}
        self.outputs: set[Path] = set()

    def check_all(self) -> None:
        for path in list(self.hashes):
            self._check(path)

    def check(self, cell: Cell, record: dict[str, Any]) -> None:
        """Call before saving the cell's result."""
        self.note(record)
        named = files_named([cell.task, cell.population, dict(cell.settings), dict(cell.options)])
        own = {absolute(path) for path in (*map(str, named), cell.task, cell.population)} & self.hashes.keys()
        for path in self.of_every_cell | (own - self.outputs):
            self._check(path)

    def note(self, record: dict[str, Any]) -> None:
        """Each file that a plug-in read, whether it lists it or not, must be as the earlier cells found it."""
        read = {Path(name): found for name, found in record.get("read", {}).items()}
        # A setting may name a log. A file that a setting names, and that is read before it is written, is an input.
        self.outputs |= set(map(Path, record.get("wrote", ()))) - (self.named & read.keys()) - self.of_every_cell
        for path in read.keys() - self.outputs:
            if self.hashes.setdefault(path, read[path]) != read[path]:
                raise _changed(path)

    def _check(self, path: Path) -> None:
        if not is_file(path) or file_hash(path) != self.hashes[path]:
            raise _changed(path)


def _changed(path: Path) -> InputError:
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return InputError(
        f"{shown} changed during the run. Put it back as it was to resume (the results folder has each plug-in and "
        "its DATA_FILES under code/), or start a new run."
    )


class FileUse:
    """Sees what Python opens in the working folder and the plug-ins' folders, but not what a C library opens."""

    def __init__(self) -> None:
        self.read: dict[str, str] = {}
        self.wrote: set[str] = set()
        self.working_folder = Path.cwd()
        self.not_data = [absolute(folder) for folder in (sys.prefix, sys.base_prefix, cache_folder())]
        self.hashing = threading.local()
        self.listening = False

    def listen(self) -> None:
        """A hook slows all of Python a little, so it waits for the first cell that has a plug-in."""
        if not self.listening:
            self.listening = True
            sys.addaudithook(self._hear)

    def take(self) -> dict[str, Any]:
        """The part of a cell's record that `Watch` reads."""
        used = {"read": self.read, "wrote": sorted(self.wrote)}
        self.read, self.wrote = {}, set()
        return {key: files for key, files in used.items() if files}

    def _hear(self, event: str, arguments: tuple) -> None:
        if event not in ("open", "os.rename", "sqlite3.connect") or getattr(self.hashing, "now", False):
            return
        self.hashing.now = True
        with suppress(OSError, TypeError, ValueError):  # a descriptor, or a file that the caller will fail on too
            path = absolute(os.fsdecode(arguments[event == "os.rename"]))
            if event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self.wrote.add(str(path))
            elif str(path) not in self.read and str(path) not in self.wrote and self._is_users(path) and is_file(path):
                self.read[str(path)] = file_hash(path)
        self.hashing.now = False

    def _is_users(self, path: Path) -> bool:
        folders = [self.working_folder, *(folder for plugin in loaded_plugins() for folder in plugin.folders)]
        return any(
            not any(part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts)
            and not any(path.is_relative_to(other) and not folder.is_relative_to(other) for other in self.not_data)
            for folder in filter(path.is_relative_to, folders)
        )
