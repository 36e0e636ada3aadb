"""A run mixes no two versions of the user's files, and loses none."""

import json
import shutil
from pathlib import Path

import pytest

import tipbench
from tipbench import write_starter
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.running.cluster import _under
from tipbench.benchmarks.tracks.tips.scoring import TipsScorer

pytestmark = pytest.mark.slow

GRID = """
[[grid]]
track = "tips"
tasks = ["practice"]
populations = ["noisy"]
seeds = 3
options = { players = 5, scored_players = 5 }
"""
# Another process edits the weights, as a training job would.
READS_WEIGHTS = """
import pathlib, subprocess, sys
class Mine:
    def __init__(self, weights="w.json"):
        self.weights = weights
    def rank(self, scenario, games, rng):
        pathlib.Path(self.weights).read_text()
        subprocess.run([sys.executable, "-S", "-c", "open('w.json', 'a').write(' ')"])
        return []
"""
IDLE = "class Mine:\n    def rank(self, scenario, games, rng):\n        return []\n"


@pytest.fixture
def run(small):
    Path("tiny.toml").write_text(GRID)
    return lambda name, **options: tipbench.run(
        "tiny.toml", algorithms=name, jobs=1, report=False, out="out", **options
    )


@pytest.mark.parametrize(
    ("declaration", "settings"), [("DATA_FILES: list = ['w.json']", {}), ("", {"weights": "w.json"}), ("", {})]
)
def test_data_that_changes_stops_the_run_and_its_resumption(run, declaration, settings):
    Path("mine.py").write_text(READS_WEIGHTS + declaration)
    Path("w.json").write_text("1")
    with pytest.raises(tipbench.InputError, match=r"^w\.json changed during the run"):
        run("mine.py:Mine", settings=settings)
    with pytest.raises(tipbench.InputError, match=r"w\.json"):
        run("mine.py:Mine", settings=settings, resume=True)


def test_a_setting_may_name_a_log(run):
    Path("log.txt").touch()
    Path("mine.py").write_text(
        IDLE.replace("return", "open(self.log, 'a').write('.'); return") + "    def __init__(self, log): self.log = log"
    )
    run("mine.py:Mine", settings={"log": "log.txt"})
    assert Path("log.txt").read_text() == "..."


def test_overwriting_replaces_the_old_copies_and_nothing_of_the_users(run):
    def code():
        return sorted(path.relative_to("out/code").as_posix() for path in Path("out/code").rglob("*.py"))

    Path("helper.py").touch()
    Path("old.py").write_text("import helper\n" + IDLE)
    Path("new.py").write_text(IDLE)
    run("old.py:Mine")
    Path("out/code/notes.py").touch()
    run("new.py:Mine", overwrite=True)
    assert code() == ["1/new.py", "notes.py"]
    assert set(run("out/code/1/new.py:Mine", overwrite=True).status) == {"ok"}
    assert code() == ["1/new.py", "2/new.py", "notes.py"]
    assert json.loads(Path("out/run.json").read_text())["code"] == {"out/code/1/new.py": "code/2/new.py"}


def test_a_run_never_writes_over_its_input(run):
    Path("out").mkdir()
    Path("out/results.csv").write_text("what it learns from")
    Path("mine.py").write_text("DATA_FILES = ['out/results.csv']\n" + IDLE)
    with pytest.raises(tipbench.InputError, match="would replace the input"):
        run("mine.py:Mine", overwrite=True)
    assert Path("out/results.csv").read_text() == "what it learns from"


def test_a_population_is_made_again_when_its_neighbour_is_edited(small):
    starter, _, name = write_starter("kitchen-population", small).rpartition(":")
    shutil.move(starter, "cooks.py")
    Path("people.py").write_text(f"from cooks import {name}")
    cell = Cell("tips", "practice", f"people.py:{name}", "random", 0)
    before = TipsScorer(cell).setting
    assert TipsScorer(cell).setting is before
    Path("cooks.py").write_text(Path("cooks.py").read_text() + f"\n{name}.edited = True")
    assert TipsScorer(cell).setting.population.unused.edited


def test_a_windows_users_files_are_laid_out_on_any_worker():
    root = Path("root")
    assert _under(root, r"C:\lab\runs", r"..\ideas/mine.py") == _under(root, r"C:\lab\ideas\mine.py")
    assert _under(root, r"C:\lab", r"D:\lab\mine.py") == root / "d/lab/mine.py"
    assert _under(root, "/lab/runs", "../mine.py") == root / "lab/mine.py"
