"""What each version of a built-in suite holds.

`recorded/` has the earlier versions, and any whose data must be downloaded, so that their runs check anywhere.
"""

from pathlib import Path

from tipbench.benchmarks import suites
from tipbench.benchmarks.tracks import get_track
from tipbench.core.errors import InputError
from tipbench.core.files import read_text, write_text

RECORDED = Path(__file__).parent / "recorded"


class SuiteVersion(suites.Strict):
    suite_hash: str
    grids: list[suites.Grid]
    data_hashes: dict[str, dict[str, str]]  # by track and task


def data_hashes(grids: list[suites.Grid]) -> dict[str, dict[str, str]]:
    hashes: dict[str, dict[str, str]] = {grid.track: {} for grid in grids}
    for grid in grids:
        hashes[grid.track] |= {task: get_track(grid.track).data_hash(task) for task in grid.tasks}
    return hashes


def current_version(name: str) -> int:
    return suites.read_suite(name).version


def suite_at(name: str, version: int) -> SuiteVersion:
    suite = suites.load_suite(name)
    if version <= suite.version and (record := RECORDED / f"{name}-{version}.json").is_file():
        return SuiteVersion.model_validate_json(read_text(record))
    if version == suite.version:
        return _as_it_is(suite)
    cure = "Run it again" if version < suite.version else "Upgrade tipbench"
    raise InputError(f"this is version {version} of the suite {name}, and the current one is {suite.version}. {cure}.")


def record_version(name: str) -> None:
    """Put the suite on record as it is now. Call this before changing it and raising its version."""
    suite = suites.load_suite(name)
    write_text(RECORDED / f"{name}-{suite.version}.json", _as_it_is(suite).model_dump_json(indent=1) + "\n")


def _as_it_is(suite: suites.Suite) -> SuiteVersion:
    return SuiteVersion(suite_hash=suite.content_hash, grids=suite.grid, data_hashes=data_hashes(suite.grid))
