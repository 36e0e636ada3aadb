"""What each version of a built-in suite holds.

A suite's version rises with any change to it. A track's version is the suite's when that track last changed, and scores
can be compared if it is the same. `recorded/` has the earlier versions, and any whose data must be downloaded, so that
their runs check anywhere.
"""

from pathlib import Path

from pydantic import Field

from tipbench.benchmarks import suites
from tipbench.benchmarks.tracks import get_track
from tipbench.core.errors import InputError
from tipbench.core.files import read_text, write_text

RECORDED = Path(__file__).parent / "recorded"


class SuiteVersion(suites.Strict):
    suite_hash: str
    grids: list[suites.Grid]
    data_hashes: dict[str, dict[str, str]]  # by track and task
    track_versions: dict[str, int] = Field(default_factory=dict)


def data_hashes(grids: list[suites.Grid]) -> dict[str, dict[str, str]]:
    hashes: dict[str, dict[str, str]] = {grid.track: {} for grid in grids}
    for grid in grids:
        hashes[grid.track] |= {task: get_track(grid.track).data_hash(task) for task in grid.tasks}
    return hashes


def current_version(name: str) -> int:
    return suites.read_suite(name).version


def track_version(name: str, track: str, version: int | None = None) -> int:
    """In that version of a built-in suite, by default the current one."""
    suite = suites.read_suite(name)
    if version is None or version == suite.version:
        return suite.track_versions.get(track, suite.version)
    record = _recorded(name, version)
    return record.track_versions.get(track, version) if record else version


def suite_at(name: str, version: int) -> SuiteVersion:
    suite = suites.load_suite(name)
    if version <= suite.version and (record := _recorded(name, version)):
        return record
    if version == suite.version:
        return _as_it_is(suite)
    cure = "Run it again" if version < suite.version else "Upgrade tipbench"
    raise InputError(f"this is version {version} of the suite {name}, and the current one is {suite.version}. {cure}.")


def record_version(name: str, hashes: dict[str, dict[str, str]] | None = None) -> None:
    """Put the suite on record as it is now. Call this before changing it and raising its version.

    `hashes` are those of its data, if that isn't on this machine.
    """
    suite = suites.load_suite(name)
    write_text(RECORDED / f"{name}-{suite.version}.json", _as_it_is(suite, hashes).model_dump_json(indent=1) + "\n")


def _recorded(name: str, version: int) -> SuiteVersion | None:
    path = RECORDED / f"{name}-{version}.json"
    return SuiteVersion.model_validate_json(read_text(path)) if path.is_file() else None


def _as_it_is(suite: suites.Suite, hashes: dict[str, dict[str, str]] | None = None) -> SuiteVersion:
    return SuiteVersion(
        suite_hash=suite.content_hash,
        grids=suite.grid,
        data_hashes=hashes or data_hashes(suite.grid),
        track_versions=suite.track_versions,
    )
