"""Whatever a plug-in does by accident, a cell's result depends on that cell alone."""

import pytest

import tipbench
from tipbench.benchmarks.results.summary import summarise
from tipbench.benchmarks.results.tables import standings_table

pytestmark = pytest.mark.slow

UNRULY = """
import os, pathlib, time
import numpy as np

print("loading")
DRAWN_AT_IMPORT = np.random.rand()
SEEN = []

class Careless:
    def __init__(self, shift=0, sign=""):
        print("making")
        self.calls = 0
    def rank(self, scenario, games, rng):
        print("ranking")
        self.calls += 1
        SEEN.append(scenario)
        note = f"{self.calls} {len(SEEN)} {DRAWN_AT_IMPORT} {np.random.rand()} {np.geterr()}"
        os.chdir("..")
        np.seterr(all="ignore")
        return [(f"{scenario.workers[0]}:{scenario.subtasks[0]}:1", 1.0, None, note)]

ready = Careless()

class Forks:
    def rank(self, scenario, games, rng):
        if not os.fork():
            time.sleep(600)
        os._exit(3)

class Garbled:
    def rank(self, scenario, games, rng):
        raise ValueError("bad \\udc80\\rname")

class Edited:
    def rank(self, scenario, games, rng):
        with open(__file__, "a") as file:
            file.write("# edited")
        return []
"""
GRID = """
[[grid]]
track = "tips"
tasks = ["practice"]
populations = ["noisy"]
seeds = 2
options = { players = 5, scored_players = 5 }
"""


@pytest.fixture
def run(small):
    (small / "unruly.py").write_text(UNRULY)
    (small / "tiny.toml").write_text(GRID)
    return lambda algorithms, **options: tipbench.run("tiny.toml", algorithms=algorithms, report=False, **options)


def test_nothing_carries_over_from_one_cell_to_the_next(run):
    careless = {"name": "unruly.py:Careless", "settings": {"shift": -0.5, "sign": "="}}
    one, two = (run(["unruly.py:ready", careless], jobs=jobs) for jobs in (1, 2))
    assert one.note.tolist() == two.note.tolist()
    assert one.note.nunique() == 2 and set(one.status) == {"ok"}
    assert one.loc[1, ["setting.shift", "setting.sign"]].tolist() == [-0.5, "="]


def test_odd_failures_are_recorded_and_told_apart_from_cells_not_run(run):
    rows = run(["unruly.py:Garbled", "unruly.py:Forks", "random"], jobs=1)
    assert rows.error[:2].tolist() == ["ValueError: bad ? name", "The process died, with exit code 3."]
    assert sorted(standings_table(summarise(rows.iloc[:-1])[0]).data["place"]) == ["1 not run", "2 failed", "2 failed"]


def test_a_file_edited_in_mid_run_stops_it(run, small):
    with pytest.raises(tipbench.InputError, match=r"unruly\.py changed during the run"):
        run("unruly.py:Edited", jobs=1, out="out")
    assert (small / "out/code/1/unruly.py").read_text() == UNRULY


def test_a_plugin_that_prints_leaves_the_json_whole(run, cli, small):
    run("unruly.py:Careless", jobs=1, out="out")
    assert cli("run", "--resume", "out", "--json")["failed"] == 0
    tipbench.write_traces(tipbench.simulate("practice", "noisy", players=2), small / "games.csv")
    assert cli("infer", "games.csv", "--scenario", "practice", "--algorithm", "unruly.py:Careless", "--json")["tips"]
