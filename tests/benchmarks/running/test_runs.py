import json
import re
import subprocess
import sys

import pandas as pd
import pytest

import tipbench
from tipbench.benchmarks.running.runner import plan_run
from tipbench.benchmarks.suites import builtin_suites, load_suite
from tipbench.benchmarks.tracks import get_track
from tipbench.core.errors import InputError

SELECTOR_GRID = """
[[grid]]
track = "selectors"
tasks = ["crowd"]
populations = ["ratios-2019"]
seeds = 2
algorithms = ["random", { name = "linucb", label = "=<b>$x_{$</b>" }, "ai-only"]
"""


@pytest.mark.slow
def test_one_seed_gives_one_table_with_any_jobs_and_any_rivals(cli, small, table_in):
    (small / "small.toml").write_text((small / "small.toml").read_text() + SELECTOR_GRID)
    found = cli("run", "--suite", "small.toml", "--jobs", 2, "--out", "all", "--json")
    shown = cli("run", "--suite", "small.toml", "--jobs", 1, "--out", "one", "--algorithm", "random").stdout
    everything, alone = table_in(small / "all"), table_in(small / "one")
    expected = everything[everything.algorithm == "random"].reset_index(drop=True)
    pd.testing.assert_frame_equal(alone, expected[alone.columns], check_dtype=False, check_exact=True)
    assert (found["cells"], found["failed"], set(alone.track)) == (18, 0, {"tips", "selectors"})
    assert "Kitchen tips" in shown and "Quizbowl selectors" in shown
    assert everything.groupby(["task", "seed"]).oracle_score.nunique().eq(1).all()

    page = (small / "all/report.html").read_text()
    assert page.count("<img") == 6
    assert "<b>$x" not in page and "&lt;b&gt;$x" in page
    assert not re.search(r"""(src|href)=["']?(https?:)?//""", page)
    assert "'=<b>" in (small / "all/results.csv").read_text()
    manifest = json.loads((small / "all/run.json").read_text())
    assert manifest["data_hashes"]["tips"]["practice"] == tipbench.load_scenario("practice").fingerprint


@pytest.mark.slow
def test_python_gives_a_dataframe_for_a_class_and_overwrites_nothing(small):
    class Fixed:
        def __init__(self, times):
            self.times = times

        def rank(self, scenario, games, rng):
            return [(tipbench.CountTip(scenario.workers[1], scenario.subtasks[1], self.times), 1)]

    run = {"algorithms": Fixed, "settings": {"times": 1}, "report": False, "jobs": 1}
    first, second = tipbench.run("small.toml", **run), tipbench.run("small.toml", seed=1, **run)
    assert first.attrs["folder"] != second.attrs["folder"]
    assert set(first.algorithm) == {"Fixed(times=1)"} and first.tip[0] == "server:cook:1"
    assert not set(first.seed) & set(second.seed)
    with pytest.raises(tipbench.InputError, match="already holds files"):
        tipbench.run("small.toml", out=first.attrs["folder"])


@pytest.mark.parametrize(
    ("fault", "status", "trace"),
    [("raise", "failed", "ZeroDivisionError"), ("hang", "timed out", "plugins.py"), ("die", "failed", "exit code 3")],
)
@pytest.mark.slow
def test_a_faulty_plugin_fails_only_its_own_cells(small, fault, status, trace):
    (small / "small.toml").write_text((small / "small.toml").read_text().replace("seeds = 3", "seeds = 1"))
    tipbench.run("small.toml", algorithms="random", jobs=1, report=False)  # so that what cells share is ready
    moody = {"name": "plugins.py:Moody", "label": "moody", "settings": {"fault": fault}}
    rows = tipbench.run(
        "small.toml",
        algorithms=[moody, "random"],
        time_limit=4 if fault == "hang" else 600,
        jobs=1,
        out="out",
        report=fault == "raise",
    )
    assert rows.status.tolist() == ["ok", "ok", status, "ok"]
    if fault == "raise":
        assert "Failed: moody in 1 of 2 cells." in (small / "out/report.html").read_text().partition("<h2")[0]
    assert trace in (small / "out/failures.txt").read_text()
    assert tipbench.standings(rows)["rank"].isna().to_dict() == {"random": False, "moody": True}


@pytest.mark.slow
def test_a_plugin_that_changes_its_inputs_harms_no_other_cell(small):
    beside, alone = (
        tipbench.run("small.toml", algorithms=names, jobs=1, report=False).query("algorithm == 'q-gain'")
        for names in (["plugins.py:Vandal", "q-gain"], ["q-gain"])
    )
    assert beside.score.tolist() == alone.score.tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"suite": "quik"}, "Did you mean 'quick'"),
        ({"track": "tip"}, "Did you mean 'tips'"),
        ({"algorithms": "qgain"}, "Did you mean 'q-gain'"),
        ({"algorithms": "plugins.py:Slo"}, "Did you mean 'Slow'"),
        ({"algorithms": "linucb", "settings": {"alfa": 1}}, "alfa"),
        ({"algorithms": "linucb", "populations": "noisy"}, "is for the selectors track"),
        ({"seed": 1.5}, "whole number"),
        ({"populations": "nosy"}, "Did you mean 'noisy'"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(small, options, cause):
    with pytest.raises(tipbench.InputError, match=cause):
        tipbench.run(**options)
    assert not (small / "results").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", builtin_suites())
def test_every_built_in_suite_can_be_planned(name, request, monkeypatch, tmp_path):
    if name in ("real", "dots"):
        studies = [task.partition("@")[2] for task in load_suite(name).grid[0].tasks]
        monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path))
        with pytest.raises(InputError, match=f"tipbench download {studies[0]}"):
            plan_run(name)
        pytest.importorskip("rdata")
        tipbench.download_studies(studies, folder=request.getfixturevalue("shared") / "decisions")
    assert plan_run(name).size > 0


def test_the_full_suite_has_every_population():
    for grid in load_suite("full").grid:
        assert set(grid.populations) == set(get_track(grid.track).family(grid.tasks[0]).populations)


def test_list_names_everything(cli):
    named = cli("list", "--json")
    assert "quick" in named["suites"] and "q-gain" in named["tip_algorithms"] and "linucb" in named["selectors"]


def test_a_plugin_named_by_a_relative_path_brings_the_files_that_it_imports(small):
    (small / "ideas").mkdir()
    (small / "ideas/mine.py").write_text("from my_helper import Quiet as Mine\n")
    (small / "ideas/my_helper.py").write_text("class Quiet:\n    def rank(self, scenario, games, rng): return []\n")
    rows = tipbench.run("small.toml", algorithms="ideas/mine.py:Mine", jobs=1, report=False, out="out")
    assert set(rows.status) == {"ok"}
    assert {path.name for path in (small / "out/code/1").iterdir()} == {"mine.py", "my_helper.py"}


@pytest.mark.slow
def test_without_the_extras_the_full_suite_leaves_out_what_needs_them():
    script = (
        "from importlib.machinery import PathFinder\n"
        "find, hidden = PathFinder.find_spec, ('torch', 'contextualbandits')\n"
        "PathFinder.find_spec = lambda name, *rest: None if name in hidden else find(name, *rest)\n"
        "from tipbench.benchmarks.running.runner import plan_run; print(*plan_run('full').algorithms)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert {"tailored", "pooled"} <= set(done.stdout.split()), done.stderr
    assert not {"paper-pipeline", "cb-linucb"} & set(done.stdout.split())
    assert "Leaving out paper-pipeline" in done.stderr and "pip install '.[rl]'" in done.stderr


@pytest.mark.slow
def test_a_population_object_is_one_population(small):
    from tipbench.synthetic_humans.quizbowl.populations import overload

    asked = {"algorithms": "none", "tasks": "crowd", "jobs": 1, "report": False}
    rows = tipbench.run(populations=overload(), **asked)
    assert rows["score"].tolist() == tipbench.run(populations="overload", **asked)["score"].tolist()
