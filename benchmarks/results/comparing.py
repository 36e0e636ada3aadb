"""`compare`: several runs in one table, if they faced the same people."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tipbench.benchmarks.results.folder import COHORT, ResultsFolder
from tipbench.benchmarks.results.statistics import family_of, tables_of
from tipbench.benchmarks.suites.user_files import plugin_file, portable
from tipbench.benchmarks.tracks import get_track
from tipbench.core.errors import InputError

MOST_ALGORITHMS = 500


def combine(runs: Sequence[ResultsFolder]) -> pd.DataFrame:
    """All the rows, each with its `run`. Where runs share an algorithm's name, each adds its folder's name."""
    tables: dict[tuple[str, ...], list[tuple[ResultsFolder, pd.DataFrame]]] = {}
    for run in runs:
        for track, variant, rows in tables_of(run.rows):
            tables.setdefault((track, variant, family_of(rows).title), []).append((run, rows))
    names = Counter(run.folder.resolve().name for run in runs)
    parts = []
    for (track, *_), shares in tables.items():
        for share in shares[1:]:
            _refuse_other_people(*shares[0], *share)
        labels = Counter(itertools.chain(*(rows["algorithm"].unique() for _, rows in shares)))
        if labels.total() > MOST_ALGORITHMS:
            raise InputError(f"The runs hold {labels.total():,} algorithms, and the limit is {MOST_ALGORITHMS}.")
        for run, rows in shares:
            place = name if names[name := run.folder.resolve().name] == 1 else run.folder
            renamed = {label: f"{label} ({place})" for label, count in labels.items() if count > 1}
            labelled = rows["algorithm"].replace(renamed | {name: name for name in get_track(track).references})
            version = run.manifest.version_of(track)
            parts.append(rows.assign(algorithm=labelled, run=str(run.folder), suite_version=version))
    return pd.concat(parts).drop_duplicates([*COHORT, "algorithm"], ignore_index=True)


def _refuse_other_people(
    one: ResultsFolder, rows: pd.DataFrame, other: ResultsFolder, other_rows: pd.DataFrame
) -> None:
    def refusal(what: str) -> InputError:
        return InputError(
            f"{one.folder} and {other.folder} didn't face the same people: their {rows['track'].iloc[0]} cells have "
            f"different {what}. Run both with the same --suite, --seed, --population and release of tipbench."
        )

    track = rows["track"].iloc[0]
    version, others_version = one.manifest.version_of(track), other.manifest.version_of(track)
    if one.manifest.suite == other.manifest.suite and version != others_version:
        raise InputError(
            f"{one.folder} ran version {version} of the {track} track of the suite {one.manifest.suite}, and "
            f"{other.folder} version {others_version}. Scores of different "
            "suite versions can't share a table. Run the older one again, or compare each version's runs apart."
        )
    for (what, mine), (_, theirs) in zip(_conditions(one, rows), _conditions(other, other_rows), strict=True):
        if mine != theirs:
            raise refusal(what)
    # Neither depends on the algorithm, so they show people who have changed under one name, as between two releases.
    for column, what in (("unaided_score", "scores with no advice"), ("oracle_score", "scores with the best advice")):
        scores = [part[part["status"] == "ok"].groupby(COHORT)[column].first() for part in (rows, other_rows)]
        if (np.abs(scores[0] - scores[1]) > 1e-6).any():
            raise refusal(what)


def _conditions(run: ResultsFolder, rows: pd.DataFrame) -> Iterator[tuple[str, Any]]:
    manifest, (track, variant) = run.manifest, rows[["track", "variant"]].iloc[0]
    for name in ("task", "population", "seed"):
        yield f"{name}s", set(rows[name])
    yield "combinations of tasks, populations and seeds", set(rows[COHORT].itertuples(index=False))
    grids = [grid for grid in manifest.grids if (grid.track, grid.variant) == (track, variant)]
    options = {key: grid.options for grid in grids for key in itertools.product(grid.tasks, grid.populations)}
    yield "options", {key: options.get(key) for key in set(zip(rows["task"], rows["population"], strict=True))}
    yield "data behind their tasks", {task: manifest.data_hashes.get(track, {}).get(task) for task in set(rows["task"])}
    files = {portable(plugin_file(name) or name) for name in set(rows["population"])}
    yield "versions of a population's file", {file: manifest.file_hashes.get(file) for file in files}
