"""A submission: one algorithm's share of a results folder, on one track. Nothing here runs its code."""

import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from tipbench.benchmarks.cells import COLD, WARM
from tipbench.benchmarks.choices import CellKey, read_choices
from tipbench.benchmarks.results.folder import ResultsFolder
from tipbench.benchmarks.suites import Algorithm, show_setting
from tipbench.benchmarks.suites.user_files import absolute, portable, relocate
from tipbench.benchmarks.suites.versions import track_version
from tipbench.benchmarks.tracks import get_track
from tipbench.benchmarks.tracks.contract import UnpublishedData
from tipbench.core.errors import InputError, unknown_name

SIMULATED_SUITE, REAL_SUITE = "full", "real"
RANKED_SUITES, RANKED_SEED = (REAL_SUITE, SIMULATED_SUITE), 0  # in the site's order


@dataclass(frozen=True)
class Submission(ResultsFolder):
    @property
    def track(self) -> str:
        return self.manifest.grids[0].track

    @cached_property
    def name(self) -> str:
        return self.rows["algorithm"].iloc[0]

    @property
    def algorithm(self) -> Algorithm:
        return self.manifest.grids[0].algorithms[0]

    @cached_property
    def version(self) -> int:
        """Of its track, in its suite. Only scores of one version can be compared."""
        return self.manifest.version_of(self.track)

    @cached_property
    def current_version(self) -> int:
        return track_version(self.manifest.suite, self.track)

    @property
    def is_current(self) -> bool:
        return self.version == self.current_version

    @property
    def division(self) -> str:
        return WARM if "division" in self.rows and (self.rows["division"] == WARM).any() else COLD

    @property
    def paths(self) -> list[str]:
        """The texts in the algorithm's name and settings that may be paths."""
        paths = []

        def note(path: str) -> str:
            paths.append(portable(path))
            return path

        relocate([self.algorithm.name, self.algorithm.settings], note)
        return list(dict.fromkeys(paths))

    @property
    def is_built_in(self) -> bool:
        """Whether it is a built-in with its default settings."""
        return self.algorithm.name in get_track(self.track).algorithm.registry.builtins and not self.algorithm.settings

    @property
    def faced_ranked_people(self) -> bool:
        """Those of its version, which may not be the current one."""
        return self.manifest.suite in RANKED_SUITES and self.manifest.seed == RANKED_SEED

    @property
    def why_unranked(self) -> str:
        """Empty if it can be ranked."""
        suite = self.manifest.suite
        if suite not in RANKED_SUITES:
            return f"it ran the suite {suite}, and only {' and '.join(RANKED_SUITES)} are ranked"
        if not self.is_current:
            return f"it ran version {self.version} of the suite, and must be run again on {self.current_version}"
        if self.manifest.seed != RANKED_SEED:
            return f"with seed {self.manifest.seed} it faced other people than the ranked runs, which use {RANKED_SEED}"
        return ""

    @property
    def unpublished(self) -> UnpublishedData | None:
        """How to try it on a maintainer's data, if any of its tasks can move there."""
        unpublished, tasks = get_track(self.track).audit.unpublished, self.manifest.grids[0].tasks
        return unpublished if unpublished and any(unpublished.task_on(task, Path()) for task in tasks) else None

    def choices(self) -> dict[CellKey, Any]:
        own = self.track, self.algorithm.label
        return {key: chosen for key, chosen in read_choices(self.folder).items() if (key[0], key[4]) == own}

    def code_files(self) -> dict[str, Path]:
        """The folder's copy of each file that the algorithm needs, by the path that it was run from."""
        files = {}
        for source in self.manifest.code.keys() & self.paths:
            home = (self.folder / self.manifest.code[source]).parent
            for path in sorted(home.rglob("*")):
                if path.is_file() and "__pycache__" not in path.parts:
                    files[portable(PurePosixPath(source).parent / path.relative_to(home).as_posix())] = path
        return files

    def copy_code(self, folder: Path) -> dict[str, Path]:
        """Copy the code into `folder`, laid out as it is here. Returns each copy, by the path that it was run from."""
        copies = {}
        for source, path in self.code_files().items():
            copies[source] = folder / path.relative_to(self.folder)
            copies[source].parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copies[source])
        return copies

    def algorithm_at(self, folder: Path) -> Algorithm:
        """The algorithm, with its files found in `folder`, which holds this one's code."""

        def move(path: str) -> str:
            copy = self.manifest.code.get(portable(path))
            is_outside = folder.is_absolute() and portable(path) in self.manifest.file_hashes
            return (folder / copy).as_posix() if copy else str(absolute(path)) if is_outside else path

        name, settings = relocate([self.algorithm.name, self.algorithm.settings], move)
        return Algorithm(name=name, label=self.algorithm.label, settings=settings)

    def command_from(self, folder: Path) -> str:
        """What runs it again, with its code in `folder`."""
        algorithm = self.algorithm_at(folder)
        words = ["tipbench", "run", "--suite", self.manifest.suite, "--track", self.track]
        words += ["--seed", str(self.manifest.seed), "--algorithm", algorithm.name]
        for name, value in algorithm.settings.items():
            words += ["--set", f"{name}={show_setting(value)}"]
        return shlex.join(words)


def split(results: ResultsFolder) -> list[Submission]:
    """One for each track and algorithm."""
    submissions = []
    names = list(zip(results.rows["track"].tolist(), results.rows["algorithm"].tolist(), strict=True))
    parts = (
        results.rows.groupby(["track", "algorithm"], sort=False) if len(set(names)) > 1 else [(names[0], results.rows)]
    )
    for (track, label), rows in parts:
        grids = [
            grid.model_copy(update={"algorithms": [algorithm]})
            for grid in results.manifest.grids
            for algorithm in grid.algorithms
            if (grid.track, algorithm.label) == (track, label)
        ]
        hashes = {track: results.manifest.data_hashes[track]}
        manifest = results.manifest.model_copy(update={"grids": grids, "data_hashes": hashes})
        submissions.append(Submission(results.folder, manifest, rows.reset_index(drop=True)))
    return submissions


def choose(found: Sequence[Submission], track: str | None, name: str | None, built_ins: bool) -> list[Submission]:
    """Of those with this track and name: every built-in, or else just one, which is by preference not a built-in."""
    if track and track not in (tracks := dict.fromkeys(one.track for one in found)):
        raise unknown_name("track", track, tracks)
    found = [one for one in found if track in (None, one.track)]
    chosen = [one for one in found if name in (None, one.name, one.algorithm.name)]
    if not chosen:
        raise unknown_name("algorithm", str(name), dict.fromkeys(one.name for one in found))
    if built_ins:
        if not (chosen := [one for one in chosen if one.is_built_in]):
            raise InputError("The runs hold no built-in algorithm with its default settings.")
        return chosen
    if len(chosen := [one for one in chosen if not one.is_built_in] or chosen) > 1:
        names = ", ".join(f"{one.name} ({one.track})" for one in chosen)
        raise InputError(f"An entry is one algorithm on one track. Choose with --algorithm or --track from: {names}.")
    return chosen
