"""Noticing that a file was edited in mid-run, which would mix two versions of it in one table."""

from pathlib import Path

from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.results import Manifest
from tipbench.benchmarks.user_files import file_hash, files_named, is_file
from tipbench.core.errors import InputError

INPUTS = (".py", ".toml", ".npz")  # a setting may also name a file that its plug-in writes to


class Watch:
    def __init__(self, manifest: Manifest) -> None:
        self.hashes = {Path(name): digest for name, digest in manifest.file_hashes.items() if name.endswith(INPUTS)}
        tasks = files_named([grid.tasks for grid in manifest.grids])
        self.of_every_cell = self.hashes.keys() - tasks
        self.checked: set[tuple[Path, int, int]] = set()

    def check(self, cell: Cell) -> None:
        """Call before saving the cell's result."""
        for path in self.of_every_cell.union(self.hashes.keys() & files_named(cell.task)):
            if not (is_file(path) and self._is_unchanged(path)):
                raise InputError(
                    f"{path} changed during the run. Put it back as it was to resume (the results folder has each "
                    "plug-in under code/), or start a new run."
                )

    def _is_unchanged(self, path: Path) -> bool:
        status = path.stat()
        version = path, status.st_mtime_ns, status.st_size
        if version not in self.checked and file_hash(path) == self.hashes[path]:
            self.checked.add(version)
        return version in self.checked
