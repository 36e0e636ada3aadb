"""A track is one folder and one registry line. A toy one is added to a copy of tipbench, as a contributor would."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tipbench.benchmarks.tracks import TRACKS

SESSION = """
import tipbench

mine = tipbench.write_starter("mean-guesser")
assert tipbench.check_plugin(mine).kind == "mean-guesser" and tipbench.check_plugin(mine)
assert "average" in tipbench.list_names()["mean_guessers"]
rows = tipbench.run("full", track="toy", algorithms=mine, baselines=True, jobs=1, out="run")
table = tipbench.standings(rows)
assert list(table.index) == ["average", mine, "zero"] and table["rank"].isna().tolist() == [False, False, True], table
assert table.loc["zero", "regret"] == 5
tipbench.add_entry("run", built_in=True, entries="entries")
assert all(one.passed for one in tipbench.verify_entries("entries", seed=1, jobs=1, record=True))
tipbench.build_leaderboard(entries="entries")
"""


@pytest.mark.slow
def test_a_toy_track_runs_reports_and_appears_on_the_site(repository, tmp_path):
    package = shutil.copytree(repository / "src" / "tipbench", tmp_path / "copy" / "tipbench")
    shutil.copytree(repository / "benchmarks", package / "benchmarks")
    for folder in ("envs", "synthetic_humans", "agents", "leaderboard"):
        (package / folder).symlink_to(repository / folder)
    tracks = package / "benchmarks" / "tracks"
    shutil.copytree(Path(__file__).with_name("toy_track"), tracks / "toy")
    line = '    "toy": "tipbench.benchmarks.tracks.toy",\n'
    registry = tracks / "__init__.py"
    registry.write_text(registry.read_text().replace("TRACKS = {\n", "TRACKS = {\n" + line))
    (tracks.parent / "suites" / "full.toml").write_text(
        'version = 9\n[[grid]]\ntrack = "toy"\ntasks = ["low", "high"]\nseeds = 8\n'
    )

    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    done = subprocess.run(
        [sys.executable, "-c", SESSION], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    report, site = ((tmp_path / name).read_text() for name in ("run/report.html", "site/index.html"))
    for words in ("Toy means", "distance closed", "The numbers are made up.", "a guess that ignores its data"):
        assert words in report and words in site
    assert "leader is average" in report and "entries/toy-average.html" in site


def test_shared_code_names_no_track(repository):
    rooms = [f"benchmarks/{room}" for room in ("authoring", "results", "running", "suites")]
    for room in (*rooms, "leaderboard"):
        for path in (repository / room).rglob("*.py"):
            if "entries" not in path.parent.parts:
                nodes = list(ast.walk(ast.parse(path.read_text())))
                texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
                modules = {str(node.module) for node in nodes if isinstance(node, ast.ImportFrom)}
                assert not texts & set(TRACKS), path
                assert not [module for module in modules if module.startswith(tuple(TRACKS.values()))], path
