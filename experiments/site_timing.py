"""How long `tipbench leaderboard build` takes over a crowded leaderboard."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import tomli_w

from experiments import main
from tipbench.benchmarks.authoring.checker import Finding
from tipbench.benchmarks.tracks import get_track
from tipbench.core.files import write_text
from tipbench.core.seeding import rng_for
from tipbench.leaderboard.entries import SHIPPED, Entry, read_entries, read_entry
from tipbench.leaderboard.verdicts import record_verdict


def site_seconds(entries: int = 260) -> pd.DataFrame:
    """CPU seconds to build a site of so many copies of the shipped entries."""
    originals = [one for one in read_entries(SHIPPED) if one.name not in get_track(one.track).references]
    with tempfile.TemporaryDirectory() as folder:
        for number in range(entries):
            _copy(originals[number % len(originals)], number, Path(folder, "entries"))
        before = os.times()
        command = [sys.executable, "-m", "tipbench", "leaderboard", "build", "--entries", "entries", "--json"]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        return pd.DataFrame({"entries": [entries], "cpu_seconds": sum(os.times()[2:4]) - sum(before[2:4])})


def _copy(entry: Entry, number: int, folder: Path) -> None:
    """It has another name, and loses a little of each score at random."""
    copy = Path(shutil.copytree(entry.folder, folder / f"{entry.key}-{number}"))
    write_text(copy / "entry.toml", tomli_w.dumps(entry.about.model_dump() | {"name": f"{entry.name}-{number}"}))
    rows = pd.read_csv(copy / "results.csv")
    score = rows["score"] * rng_for("site", copy.name).uniform(0.9, 1, len(rows))
    rows.assign(score=score, regret=rows["oracle_score"] - score).to_csv(copy / "results.csv", index=False)
    record_verdict(read_entry(copy), [Finding("a copy, for timing", True)], {}, seed=0)


if __name__ == "__main__":
    main(site_seconds)
