from dataclasses import replace
from types import SimpleNamespace

import pytest
import tomli_w

import tipbench
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks import get_track
from tipbench.core import timing
from tipbench.core.errors import InputError
from tipbench.envs.kitchen.tips import GeneralTip

SOURCE = """
import tipbench
from tipbench.core import timing
from tipbench.synthetic_humans.kitchen.simulation import load_population

class Given:
    def __init__(self, ranking): self.ranking = ranking
    def rank(self, scenario, games, rng): return self.ranking

class Rescales:
    def rank(self, scenario, games, rng): tipbench.solve(scenario).graph.nodes["ticks_to_go"] //= 4

class Slow:
    def rank(self, scenario, games, rng):
        timing.time.now += 5
        return []

class SlowCooks:
    def play(self, *arguments, **named):
        timing.time.now += 100
        return load_population("routine").play(*arguments, **named)

class SlowSelector:
    def __init__(self, configurations, n_players, n_features, seed): timing.time.now += 5
    def select(self, players, contexts):
        timing.time.now += 1
        return 0 * players
    def update(self, players, contexts, arms, rewards): pass
"""
CELL = Cell("tips", "understaffed", "noisy", "q-gain", 0, options={"players": 20, "scored_players": 200})


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugins") / "mine.py"
    path.write_text(SOURCE)
    return path


def run(**changes):
    cell = replace(CELL, **changes)
    return get_track(cell.track).run_cell(cell)


def kitchen_file(folder, **changes):
    (folder / "mine.toml").write_text(tomli_w.dumps(tipbench.load_scenario("understaffed").as_document() | changes))
    return str(folder / "mine.toml")


@pytest.mark.parametrize("general", GeneralTip)
def test_the_first_tip_is_the_one_scored(mine, general):
    first, alone, count = (
        run(algorithm=f"{mine}:Given", settings={"ranking": ranking})
        for ranking in ([(general, 2), ("server:cook:2", 1)], [(general, 2)], [("server:cook:2", 1)])
    )
    assert first.details["tip"] == general
    assert 0 != first.score == alone.score != count.score


@pytest.mark.parametrize("scores", [(1, 2, 3), (2, 3, 1)])
def test_a_ranking_whose_first_tip_is_not_its_best_is_refused(mine, scores):
    ranking = [(f"server:cook:{times}", score) for times, score in enumerate(scores)]
    with pytest.raises(InputError, match="Put the best first"):
        run(algorithm=f"{mine}:Given", settings={"ranking": ranking})


def test_writing_to_the_solution_fails_that_cell_alone(mine):
    before = run()
    with pytest.raises(ValueError, match="read-only"):
        run(algorithm=f"{mine}:Rescales")
    assert (run().score, tipbench.solve("understaffed").optimal_ticks()) == (before.score, 34)


@pytest.mark.slow
def test_seconds_are_the_algorithms_own_on_both_tracks(mine, monkeypatch):
    clock = SimpleNamespace(now=0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(timing, "time", clock)
    monkeypatch.setattr(timing.OWN_CLOCK, "skipped", 0)
    assert run(task="practice", population=f"{mine}:SlowCooks", algorithm=f"{mine}:Slow").seconds == 5
    assert clock.now > 1000
    quiz = {"track": "selectors", "task": "crowd@demo", "population": "ratios-2019", "options": {"questions": 30}}
    assert run(**quiz, algorithm=f"{mine}:SlowSelector").seconds == 5 + 30


def test_a_kitchen_that_cannot_be_finished_in_time_is_refused(tmp_path):
    with pytest.raises(InputError, match="the optimum is 34 ticks and the time limit is 30"):
        get_track("tips").check_cell(replace(CELL, task=kitchen_file(tmp_path, time_limit=30)))


def test_a_cell_says_when_people_cannot_look_ahead(tmp_path, monkeypatch):
    monkeypatch.setattr("tipbench.envs.kitchen.graph.MAX_EDGES", 10)
    large = {"task": kitchen_file(tmp_path, orders=2, time_limit=99), "algorithm": "random"}
    (warning,) = run(**large, population="greedy").warnings
    assert "too large to solve exactly" in warning and "look-ahead" in warning
    assert not run(**large, population="routine").warnings
    assert not run().warnings


@pytest.mark.slow
def test_output_and_report_say_when_the_limit_decides(tmp_path, cli):
    grid = {"track": "tips", "tasks": [kitchen_file(tmp_path, time_limit=37)], "populations": ["routine"], "seeds": 2}
    (tmp_path / "suite.toml").write_text(tomli_w.dumps({"grid": [grid | {"algorithms": ["vote"]}]}))
    printed = cli("run", "--suite", "suite.toml", "--jobs", 1, "--out", "out").stdout
    for text in (printed, (tmp_path / "out" / "report.html").read_text()):
        assert text.count("the time limit, not the tip, decides the answer") == 1
