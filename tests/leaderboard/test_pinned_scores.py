"""Reference scores of the `full` suite. A change that moves one needs a new version of that track, and new entries.

After raising it in benchmarks/suites/full.toml: python tests/leaderboard/test_pinned_scores.py TRACK
With `real` for TRACK, this puts that suite on record as it is now.
"""

import json
import sys
from pathlib import Path

import pytest

from tipbench.benchmarks.suites import Algorithm, load_suite
from tipbench.benchmarks.suites.versions import data_hashes, record_version, track_version
from tipbench.benchmarks.tracks import get_track
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import make_trial
from tipbench.core.seeding import digest
from tipbench.envs.public_studies import public_studies
from tipbench.leaderboard.entries import SHIPPED, read_entry

PINS = Path(__file__).with_name("pinned_scores.json")
PINNED = {"rules": ("random",), "tips": ("q-gain", "vote"), "selectors": ("linucb", "none"), "coaching": ("bandit",)}
ADVICE = "This track has changed. Raise its version, run this file to pin it again, and run its entries again."


def measure(track):
    """Every population, on the first tasks in turn, and one of the selectors' slow oracles."""
    grids, scores = [grid for grid in load_suite("full").grid if grid.track == track], {}
    for grid in grids:
        for number, population in enumerate(grid.populations):
            task, seed = grid.tasks[number % len(grid.tasks)], number % grid.seeds
            for name in PINNED[track]:
                key = f"{name} on {task}, {population}, seed {seed}"
                if track != "selectors" or number == 0:
                    outcome = get_track(track).run_cell(grid.cell(task, population, seed, Algorithm(name=name)))
                    scores |= {key: outcome.score, f"{key}: oracle": outcome.oracle_score}
                else:
                    trial = make_trial(task, population, seed, **grid.options)
                    scores[key] = trial.run(trial.selector(name)).score
    cells = digest([grid.model_dump(exclude={"algorithms"}) for grid in grids])
    return {
        "version": track_version("full", track),
        "hashes": {"cells": cells, "data": digest(data_hashes(grids))},
        "scores": {key: round(scores[key], 9) for key in scores},
    }


@pytest.mark.slow
@pytest.mark.parametrize("track", PINNED)
def test_each_track_scores_as_it_did_at_its_version(track):
    pinned, now = json.loads(PINS.read_text())[track], measure(track)
    assert now["version"] == pinned["version"], "Run this file to pin the new version."
    assert now["hashes"] == pinned["hashes"], ADVICE
    assert now["scores"] == pytest.approx(pinned["scores"], abs=1e-6), ADVICE


def pin(track):
    """A version may be pinned again until entries of it ship."""
    pins, now = json.loads(PINS.read_text()), measure(track)
    if now != pins.get(track, now) and read_entry(SHIPPED / f"{track}-random").is_current:
        sys.exit(f"{track}: {ADVICE}")
    PINS.write_text(json.dumps(pins | {track: now}, indent=1) + "\n")
    print(f"Pinned {len(now['scores'])} scores to version {now['version']} of {track}.")


def record_real():
    studies, tasks = public_studies(), [task for grid in load_suite("real").grid for task in grid.tasks]
    record_version("real", {"selectors": {task: studies[task.partition("@")[2]].log_hash for task in tasks}})


if __name__ == "__main__":
    for name in sys.argv[1:] or [*PINNED, "real"]:
        record_real() if name == "real" else pin(name)
