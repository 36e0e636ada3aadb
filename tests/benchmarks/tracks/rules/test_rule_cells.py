import pytest

import tipbench
from tipbench.benchmarks import suites
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks import get_track

TRACK = get_track("rules")
OWN_TASK = """
import gymnasium, tipbench

def lake():
    env = gymnasium.make("FrozenLake-v1", desc=["SF", "FG"], is_slippery=False)
    return tipbench.problem_from_env(env, lambda s: {"row": s // 2, "column": s % 2}, "left down right up".split(), 3)
"""


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", sorted(TRACK.algorithm.registry.builtins.keys() - {"optimal-play"}))
def test_no_algorithm_beats_the_best_rule_and_a_cell_repeats(algorithm):
    cell = Cell("rules", "generated-4", "habit-bound", algorithm, 0, options={"episodes": 40})
    first, second = TRACK.run_cell(cell), TRACK.run_cell(cell)
    assert first.details == second.details
    assert first.score <= first.oracle_score + 1e-9 < 100
    assert (first.score > 0) or algorithm == "random"


@pytest.mark.slow
def test_the_starter_passes_its_check_and_runs_on_an_environment_of_ones_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(OWN_TASK)
    (tmp_path / "suite.toml").write_text(
        '[[grid]]\ntrack = "rules"\ntasks = ["own.py:lake"]\npopulations = ["noisy"]\nseeds = 2\n'
    )
    starter = tipbench.write_starter("rule-algorithm")
    assert tipbench.check_plugin(starter)
    rows = tipbench.run("suite.toml", algorithms=[starter, "q-gain"], jobs=1, out="run")
    assert len(rows) == 4
    assert (rows["best_gain"] > 0).all()
    assert (rows["regret"] >= -1e-9).all()
    page = (tmp_path / "run" / "report.html").read_text()
    assert "the best rule" in page and "choose &#34;" in page and "-&gt;" not in page


@pytest.mark.slow
def test_a_verified_entry_gets_its_table_on_the_site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    suite = tmp_path / "small.toml"
    suite.write_text(
        'version = 9\n[[grid]]\ntrack = "rules"\ntasks = ["generated-0..1"]\npopulations = ["noisy"]\nseeds = 2'
    )
    monkeypatch.setattr(suites, "builtin_suites", lambda: {"full": suite, "quick": suite})
    tipbench.run("full", algorithms=tipbench.write_starter("rules"), jobs=1, out="run", report=False)
    tipbench.add_entry(
        "run", name="Surplus", author="tests", method="The starter.", code="https://example.org/code", entries="entries"
    )
    assert all(one.passed for one in tipbench.verify_entries("entries", kitchens=12, seed=1, jobs=1, record=True))
    tipbench.build_leaderboard(entries="entries", out="site")
    page = (tmp_path / "site" / "index.html").read_text(encoding="utf-8")
    assert "If-then rules" in page
    assert "Surplus" in page
