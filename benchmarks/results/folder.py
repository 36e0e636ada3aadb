"""The results folder: its format, and reading it back."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import field_validator

from tipbench.benchmarks import suites
from tipbench.benchmarks.suites import Algorithm, Grid, Strict
from tipbench.benchmarks.suites.user_files import portable
from tipbench.benchmarks.suites.versions import track_version
from tipbench.benchmarks.tracks import TRACKS
from tipbench.core.errors import InputError
from tipbench.core.files import write_text
from tipbench.core.formats import Format
from tipbench.core.tables import Table, read_table, unescape_formulas

FORMAT = Format("a run's description", version=1, key="format")
STATUSES = ["ok", "failed", "timed out"]
COHORT = ["track", "variant", "task", "population", "seed"]  # cells that agree in these face the same people
SCORES = ["score", "regret", "oracle_score", "unaided_score"]
ORACLE_SCORES = ["regret", "oracle_score"]  # both are empty where the best advice wasn't looked for
COLUMNS = [*COHORT[:4], "algorithm", "seed", *SCORES[:2], "status", *SCORES[2:], "seconds", "error"]
CURVE_COLUMNS = [*COHORT[:4], "algorithm", "curve", "step", "value"]
COPY = re.compile(r"code/\d+/[^/\\]+\.py")  # where a plug-in's file is kept
EARLIER_OWN_SECONDS = ("seconds.rank_seconds", "seconds.play")  # where 0.1.0, whose `seconds` were a cell's, kept them


class Manifest(Strict):
    """run.json: all that is needed to repeat a run."""

    format: int = FORMAT.version
    suite: str
    suite_version: int
    suite_hash: str
    seed: int
    time_limit: float
    grids: list[Grid]  # as they were run
    data_hashes: dict[str, dict[str, str]]  # by track and task
    file_hashes: dict[str, str]  # the user's own files
    code: dict[str, str]  # where in the folder each plug-in file was copied to
    packages: dict[str, str]
    started: str

    @field_validator("file_hashes", "code")
    @classmethod
    def _with_forward_slashes(cls, by_path: dict[str, str]) -> dict[str, str]:
        return {portable(path): value for path, value in by_path.items()}

    @property
    def size(self) -> int:
        return sum(grid.size for grid in self.grids)

    @property
    def algorithms(self) -> dict[str, Algorithm]:
        """By label."""
        return {algorithm.label: algorithm for grid in self.grids for algorithm in grid.algorithms}

    def version_of(self, track: str) -> int:
        """The track's own, in the suite that was run. Only scores of one version can be compared."""
        is_built_in = self.suite in suites.builtin_suites()
        return track_version(self.suite, track, self.suite_version) if is_built_in else self.suite_version

    def save(self, folder: Path) -> None:
        write_text(folder / "run.json", self.model_dump_json(indent=1) + "\n")


@dataclass(frozen=True)
class ResultsFolder:
    folder: Path
    manifest: Manifest
    rows: pd.DataFrame  # a row a cell


def read_manifest(folder: Path) -> Manifest:
    path = folder / "run.json"
    if not path.is_file():
        raise InputError(f"{folder} isn't a results folder: it has no run.json.")
    return FORMAT.load(path, Manifest)


def read_results(folder: Path | str) -> pd.DataFrame:
    """The results.csv of a finished run or a leaderboard entry, as `run` returns it: one row a cell."""
    return open_results(folder).rows


def open_results(folder: Path | str) -> ResultsFolder:
    """A finished run, checked. It may have been through a spreadsheet, or come from a stranger."""
    folder = Path(folder)
    manifest = read_manifest(folder)
    if not (folder / "results.csv").is_file():
        raise InputError(f"{folder} has no results.csv. If its run was cut short: tipbench run --resume {folder}")
    table = read_table(folder / "results.csv", COLUMNS[:-1], ["error"], others=True)
    columns = {name: _column(table, name) for name in table.rows}
    for name, known in (("track", list(TRACKS)), ("status", STATUSES)):
        columns[name] = np.array(known)[table.choices(name, {choice: code for code, choice in enumerate(known)})]
    for name in EARLIER_OWN_SECONDS:
        if (own := columns.pop(name, None)) is not None:
            columns["seconds"] = np.where(np.isnan(own), columns["seconds"], own)
    has_oracle = ~np.isnan([columns[name] for name in ORACLE_SCORES]).all(axis=0)
    for name in (*SCORES, "seconds"):
        needed = (columns["status"] == "ok") & (has_oracle | (name not in ORACLE_SCORES))
        if (blank := np.isnan(columns[name]) & needed).any():
            raise table.error(int(blank.argmax()), f"the status is ok, but {name} is empty.")
    rows = pd.DataFrame(columns)
    if len(set(zip(*(columns[name].tolist() for name in (*COHORT, "algorithm")), strict=True))) < len(rows):
        raise table.error(int(rows.duplicated([*COHORT, "algorithm"]).argmax()), "this cell is repeated.")
    rows.attrs["folder"] = str(folder)
    return ResultsFolder(folder, manifest, rows)


def read_curves(folder: Path) -> pd.DataFrame:
    """The curves.csv that a run has just written. It has no rows if no cell succeeded."""
    text = dict.fromkeys(CURVE_COLUMNS[:-2], str)
    rows = pd.read_csv(folder / "curves.csv", dtype=text, keep_default_na=False, na_values={"value": [""]})
    return rows.assign(**{name: unescape_formulas(rows[name]) for name in text})


def _column(table: Table, name: str) -> np.ndarray:
    """A track's own column holds numbers if all of its cells do. Its empty cells are NaN."""
    if name == "seed":
        return table.integers(name, maximum=2**53)
    if name in (*SCORES, "seconds", *EARLIER_OWN_SECONDS):
        return table.numbers(name, allow_empty=True)
    if name in COLUMNS:
        return np.asarray(table.rows[name].array, dtype=object)
    texts = table.rows[name].astype(object)
    try:
        return pd.to_numeric(texts).to_numpy()
    except ValueError:
        return texts.where(texts != "").to_numpy()
