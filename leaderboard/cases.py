"""The cells that `verify` runs for a submission."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tipbench.benchmarks.cells import COLD
from tipbench.benchmarks.results.folder import COHORT
from tipbench.benchmarks.tracks import get_track
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.leaderboard.submissions import Submission

REPLAYED, RERUN, SEEDS = "scores", "code run again", "fresh seeds"
COLD_START = "starts cold"
COLD_START_CELLS = 12  # a task
RESEEDED_TASKS = 6
UNPUBLISHED_SEEDS = 12
FIRST_FRESH = 10**9  # fresh seeds and tasks are numbered from here


@dataclass(frozen=True)
class Checks:
    """What to run. The seed draws the fresh cases and any sample, so an entrant mustn't know it beforehand."""

    seed: int
    cells: int | None = None  # to run the code again in; by default all
    tasks: int | None = None  # fresh ones; by default the track's number
    data: Path | None = None  # unpublished


def plan_cases(submission: Submission, checks: Checks) -> pd.DataFrame:
    """A row a cell, with its `check`, `grid`, any `rival` to play, and the recorded task that it stands `beside`."""
    rng = rng_for("verify", checks.seed)
    cohorts = [
        (grid.track, grid.variant, *cohort, number)
        for number, grid in enumerate(submission.manifest.grids)
        for cohort in grid.cohorts(submission.manifest.seed)
    ]
    cells = pd.DataFrame(cohorts, columns=[*COHORT, "grid"]).assign(beside=lambda cells: cells["task"], rival="")
    settings, audit = cells.drop(columns="seed").drop_duplicates(), get_track(submission.track).audit
    first = FIRST_FRESH + derive_seed("fresh", checks.seed)

    def with_seeds(rows: pd.DataFrame, count: int) -> pd.DataFrame:
        return rows.merge(pd.DataFrame({"seed": first + np.arange(count)}), how="cross")

    reseeded = settings[settings["task"].isin(rng.permutation(settings["task"].unique())[:RESEEDED_TASKS])]
    parts = [
        cells.assign(check=REPLAYED),
        cells.iloc[rng.permutation(len(cells))[: checks.cells]].assign(check=RERUN),
        with_seeds(reseeded, audit.fresh_seeds).assign(check=SEEDS),
    ]
    if fresh := audit.fresh_tasks:
        tasks = pd.DataFrame({"task": [fresh.task(first + number) for number in range(checks.tasks or fresh.tried)]})
        people = settings[settings["grid"] == 0].drop(columns=["task", "beside"]).drop_duplicates()
        parts.append(people.merge(tasks, how="cross").assign(seed=first, check=fresh.check, beside=""))
    if (unpublished := submission.unpublished) and checks.data:
        moved = settings.assign(task=[unpublished.task_on(task, checks.data) for task in settings["task"]])
        both = with_seeds(pd.concat([settings[moved["task"].notna()], moved.dropna(subset="task")]), UNPUBLISHED_SEEDS)
        parts += [both.assign(check=unpublished.check, rival=rival) for rival in ("", *unpublished.rivals)]
    if audit.without_rewards and submission.division == COLD and not submission.is_built_in:
        sample = cells.iloc[rng.permutation(len(cells))].groupby("task").head(COLD_START_CELLS)
        control = get_track(submission.track).controls.constant
        parts += [sample.assign(check=COLD_START, rival=rival) for rival in ("", control)]
    cases = pd.concat(parts, ignore_index=True)
    # Backwards, so that whatever a cell left for later ones in the run, each of them now finds something else.
    return cases.iloc[np.argsort(-cases.groupby(COHORT, sort=False).ngroup().to_numpy(), kind="stable")]
