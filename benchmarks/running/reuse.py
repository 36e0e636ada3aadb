"""Keeping the results of cells that are built in through and through, so that baselines run only once."""

import dataclasses
import itertools
import json
import os
import platform
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing

import numpy as np

from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.results.folder import Manifest
from tipbench.benchmarks.running.local import Record, run_locally
from tipbench.benchmarks.running.plan import Job
from tipbench.benchmarks.tracks import get_track
from tipbench.core.cache import read_entry, write_entry
from tipbench.core.code_files import package_hash
from tipbench.core.seeding import digest


def run_or_reuse(
    manifest: Manifest, waiting: Callable[[str], Iterable[Job]], processes: int, objects: dict[str, bytes]
) -> Generator[tuple[Job, Record], None, None]:
    """Each track's `waiting` jobs with their records, as `run_locally` gives them.

    Cells that will be kept run first, in processes of their own, where no plug-in can have altered a baseline.
    """
    kept, found = KeptCells(manifest), np.zeros(manifest.size, bool)

    def run(wanted: Callable[[Job], bool]) -> Generator[tuple[Job, Record], None, None]:
        lanes = [filter(wanted, waiting(track)) for track in manifest.data_hashes]
        return run_locally(lanes, processes, manifest.time_limit, objects)

    for job in itertools.chain(*map(waiting, manifest.data_hashes)):
        if record := kept.find(job.cell):
            found[job.number] = True
            yield job, record
    with closing(run(lambda job: not found[job.number] and kept.covers(job.cell))) as finishing:
        for job, record in finishing:
            kept.keep(job.cell, record)
            yield job, record
    yield from run(lambda job: not kept.covers(job.cell))


class KeptCells:
    """A record lasts until tipbench, a library or the task's data changes. Its seconds are those of its first run."""

    def __init__(self, manifest: Manifest) -> None:
        self._is_on = os.environ.get("TIPBENCH_REUSE_CELLS") != "0"
        self._data_hashes = manifest.data_hashes
        self._context = digest(platform.node(), package_hash(), manifest.time_limit) if self._is_on else ""

    def covers(self, cell: Cell) -> bool:
        """Text in a setting or an option may name a user's file or plug-in, whose changes we can't all see."""
        track = get_track(cell.track)
        return (
            self._is_on
            and cell.algorithm in track.algorithm.registry.builtins
            and cell.population in track.family(cell.task).populations
            and ":" not in cell.task
            and _only_numbers([cell.settings, cell.options])
        )

    def find(self, cell: Cell) -> Record | None:
        found = read_entry("cells", self._key(cell)) if self.covers(cell) else None
        return json.loads(found) if found else None

    def keep(self, cell: Cell, record: Record) -> None:
        if record["status"] == "ok" and self.covers(cell):
            write_entry("cells", self._key(cell), json.dumps(record).encode())

    def _key(self, cell: Cell) -> object:
        return self._context, self._data_hashes[cell.track][cell.task], dataclasses.asdict(cell)


def _only_numbers(value: object) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return all(map(_only_numbers, value.values() if isinstance(value, Mapping) else value))
    return value is None or isinstance(value, int | float)
