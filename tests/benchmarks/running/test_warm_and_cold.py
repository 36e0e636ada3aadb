"""A cache never changes a result."""

import dataclasses
import itertools
import pickle

import matplotlib
import numpy as np
import pandas as pd
import pytest

import tipbench
from tipbench.agents.coaches import references as coach_references
from tipbench.agents.tips.simple import Vote
from tipbench.benchmarks.authoring.simulator_use import simulator_uses
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.running import local, reuse
from tipbench.benchmarks.running.runner import plan_run
from tipbench.benchmarks.tracks import coaching, contract, get_track
from tipbench.benchmarks.tracks.rules import people as rules_people
from tipbench.benchmarks.tracks.selectors.quizbowl import trial
from tipbench.benchmarks.tracks.tips import gantt, scoring, setting
from tipbench.core.report.blocks import Figure
from tipbench.core.report.images import images_of
from tipbench.envs.kitchen.cohorts import Round
from tipbench.envs.rules.catalogue import load_problem
from tipbench.envs.rules.exact import best_rule
from tipbench.leaderboard.probe import ANSWERS, imports_simulator
from tipbench.synthetic_humans.kitchen import STANDARD_POPULATIONS
from tipbench.synthetic_humans.kitchen.population_file import CALIBRATED_FILE
from tipbench.synthetic_humans.kitchen.simulation import last_round, load_population
from tipbench.synthetic_humans.rules import policy_of

SMALL = {"players": 20, "scored_players": 50, "search_games": 2000}
SUITE = """[[grid]]
track = "tips"
tasks = ["understaffed"]
populations = ["routine"]
seeds = 2
options = { players = 20, scored_players = 50, search_games = 2000 }
algorithms = ["vote"]
"""
MEDDLER = """from tipbench.agents.tips.simple import Vote
Vote.rank = lambda *arguments: []
class Meddler(Vote): ...
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


def afresh(cell):
    """What a new process would find."""
    contract._slot.cache_clear()
    outcome, games = get_track("tips").run_cell(cell), scoring.TipsScorer(cell).observed()
    seen = games.moves.tobytes(), games.ticks.tolist(), games.left_idle.tolist(), dict(games.votes), list(games)
    return outcome.score, outcome.regret, outcome.details, outcome.warnings, pickle.dumps(outcome.curves), seen


@pytest.mark.slow
def test_cells_that_differ_in_anything_never_share_an_entry(tmp_path, monkeypatch):
    cell = Cell("tips", "understaffed", "calibrated", "random", 0, options=SMALL)
    options = {"players": 21, "rounds": 2, "scored_players": 51, "search_games": 700}
    options["population_settings"] = {"foresight": 3}
    cells = [
        *(dataclasses.replace(cell, population=name) for name in STANDARD_POPULATIONS),
        *(dataclasses.replace(cell, options=SMALL | {name: value}) for name, value in options.items()),
        *(dataclasses.replace(cell, **change) for change in ({"seed": 1}, {"task": "practice"}, {"algorithm": "vote"})),
    ]
    cold = [afresh(one) for one in cells]
    with monkeypatch.context() as patch:
        patch.setattr(setting.Setting, "last_round", None)
        patch.setattr(setting, "record_cohort", None)
        warm = [afresh(one) for one in cells]
    monkeypatch.setattr(setting, "DESCRIBED", ())
    assert cold == warm == [afresh(one) for one in cells]


def test_an_edited_file_of_people_is_noticed_and_a_plugins_people_stay_off_the_disk(tmp_path):
    cell, text = Cell("tips", "understaffed", "mine.toml", "vote", 0, options=SMALL), CALIBRATED_FILE.read_text()
    (tmp_path / "mine.py").write_text("from tipbench.synthetic_humans.kitchen.simple import NOISY")
    afresh(dataclasses.replace(cell, population="mine.py:NOISY"))
    assert not (tmp_path / "cache").exists()
    (tmp_path / "mine.toml").write_text(text)
    before = afresh(cell)
    (tmp_path / "mine.toml").write_text(text.replace("\nforesight = ", "\nforesight = 5 #"))
    assert afresh(cell)[2]["unaided_ticks"] < before[2]["unaided_ticks"]


def test_a_selectors_references_are_the_same_from_the_disk(monkeypatch):
    monkeypatch.setattr(trial, "ORACLE_PLAYS", 2000)
    monkeypatch.setattr(trial, "FIXED_ARM_SEARCH", [(100, None)])

    def references():
        trial._references.cache_clear()
        sizes = itertools.product((0, 1), (3, 4))
        found = [trial.make_trial("crowd", seed=seed, players=n, questions=7).references() for seed, n in sizes]
        return [{name: np.asarray(value).tolist() for name, value in vars(one).items()} for one in found]

    cold, warm = references(), references()
    monkeypatch.setenv("TIPBENCH_CACHE_MB", "0")
    assert cold == warm == references()
    trial._references.cache_clear()
    trial._rehearsed.cache_clear()


@pytest.mark.parametrize("population", STANDARD_POPULATIONS)
def test_sitting_out_the_earlier_rounds_leaves_the_last_as_it_was(population):
    people, kitchen = load_population(population), tipbench.load_scenario("understaffed")
    first, second = (tipbench.parse_tip(tip) for tip in ("server:cook:2", "keep-busy"))
    for tips in ([None] * 3, [first] * 3, [second, None, first], [first]):
        rounds = [Round(kitchen, tip) for tip in tips]
        whole = people.play(rounds, 40, 3).results[-1]
        np.testing.assert_equal(last_round(people, rounds, 40, 3).arrays, whole.arrays)


@pytest.mark.slow
def test_a_baseline_is_kept_whole_and_no_plugin_can_spoil_it(tmp_path, monkeypatch):
    monkeypatch.delenv("TIPBENCH_REUSE_CELLS")
    (tmp_path / "suite.toml").write_text(SUITE)
    (tmp_path / "meddler.py").write_text(MEDDLER)
    monkeypatch.setattr(Vote, "rank", Vote.rank)  # planning imports the plug-in here too, so put this back afterwards
    cold = tipbench.run("suite.toml", algorithms="meddler.py:Meddler", baselines=True, jobs=1, report=False)
    assert ((cold["tip"] == "none") == (cold["algorithm"] != "vote")).all()
    monkeypatch.setattr(local.Worker, "run", None)
    warm = tipbench.run("suite.toml", jobs=1, report=False)
    pd.testing.assert_frame_equal(warm, cold[cold["algorithm"] == "vote"].reset_index(drop=True))


def test_a_kept_cell_is_found_only_as_it_was_run(tmp_path, monkeypatch):
    monkeypatch.delenv("TIPBENCH_REUSE_CELLS")
    (tmp_path / "suite.toml").write_text(SUITE)
    (tmp_path / "library").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "library")
    manifest, cell = plan_run("suite.toml"), Cell("tips", "understaffed", "routine", "q-gain", 0)
    kept = reuse.KeptCells(manifest)
    kept.keep(cell, {"status": "failed"})
    assert not kept.find(cell)
    for settings in ({}, {"expert": "mine"}):
        kept.keep(dataclasses.replace(cell, settings=settings), {"status": "ok"})
    assert reuse.KeptCells(manifest).find(cell) == {"status": "ok"}
    for change in ({"seed": 1}, {"settings": {"slowest": 1}}, {"settings": {"expert": "mine"}}, {"options": SMALL}):
        assert not kept.find(dataclasses.replace(cell, **change))
    for change in ({"time_limit": 1}, {"data_hashes": {"tips": {"understaffed": "edited"}}}):
        assert not reuse.KeptCells(manifest.model_copy(update=change)).find(cell)
    (tmp_path / "library" / "numpy-99.dist-info").mkdir()
    assert not reuse.KeptCells(manifest).find(cell)


@pytest.mark.parametrize(
    ("code", "reaches"),
    [
        ("from tipbench.core import cache", True),
        ("from tipbench.agents.learning import cached_arrays", True),
        ("from tipbench.agents.experts import saving\nsaving.cache_folder()", True),
        ("import tipbench\ntipbench.core.cache.read_entry", True),
        ("import os\nos.environ['TIPBENCH_CACHE']", True),
        ("open('~/.cache/tipbench/computed')", True),
        ("import functools\nfunctools.cache(print)\nclass A:\n  def f(self): self.cache, self.cache_folder", False),
    ],
)
def test_code_that_reaches_for_the_cache_is_flagged(tmp_path, code, reaches):
    (tmp_path / "mine.py").write_text(code)
    assert bool(simulator_uses([tmp_path / "mine.py"])) == reaches


def test_an_entry_that_reads_cached_answers_shows_when_it_runs(tmp_path):
    afresh(Cell("tips", "practice", "routine", "vote", 0, options=SMALL))
    (best_tip,) = tmp_path.glob("cache/*/best-tips/*")
    assert imports_simulator(best_tip.read_bytes, 600)


def all_are_watched(entries):
    return {bool(ANSWERS.search(str(path))) for path in entries} == {True}


def test_a_coachs_references_are_the_same_from_the_disk(tmp_path, monkeypatch):
    small = {"players": 10, "practice_players": 20, "unaided_rounds": 1, "coached_rounds": 2}
    cell = Cell("coaching", "practice", "noisy", "no-advice", 0, options=small)
    options = [{"players": 11}, {"practice_players": 0}, {"unaided_rounds": 2, "coached_rounds": 1}]
    changes = [{}, {"seed": 1}, {"population": "compliant"}, *({"options": small | one} for one in options)]

    def outcomes():
        contract._slot.cache_clear()
        found = [coaching.TRACK.run_cell(dataclasses.replace(cell, **change)) for change in changes]
        return [(one.details, one.warnings, one.curves) for one in found]

    cold = outcomes()
    assert all_are_watched(tmp_path.glob("cache/*/coached-references/*"))
    with monkeypatch.context() as patch:
        patch.setattr(coach_references, "_try_tips", None)
        np.testing.assert_equal(outcomes(), cold)
    monkeypatch.setenv("TIPBENCH_CACHE_MB", "0")
    np.testing.assert_equal(outcomes(), cold)


def test_the_best_rule_is_the_same_from_the_disk(tmp_path, monkeypatch):
    problems = map(load_problem, ("blackjack", "generated-1"))
    cases = [
        (problem, policy_of(problem, people), compliance)
        for problem, people, compliance in itertools.product(problems, ("noisy", "optimal"), (0.1, 1))
    ]
    searched = [best_rule(*case) for case in cases]
    assert None in searched
    assert [rules_people.PeopleAtWork(*case).best for case in cases] == searched
    assert all_are_watched(tmp_path.glob("cache/*/best-rules/*"))
    monkeypatch.setattr(rules_people, "best_rule", None)
    assert [str(rules_people.PeopleAtWork(*case).best) for case in cases] == list(map(str, searched))


@pytest.mark.slow
def test_a_kept_gantt_chart_is_the_one_that_would_be_drawn():
    games, other = (tipbench.simulate("practice", people, players=5) for people in ("noisy", "fixed-roles"))
    figure = gantt.games_plot(games, "cooks", "Games.")
    assert images_of(figure) != images_of(gantt.games_plot(other, "cooks", "Games."))
    assert images_of(figure) == images_of(Figure(figure.data, lambda data: figure.draw(data), "Games."))
    with matplotlib.rc_context({"font.size": 7}):
        smaller = images_of(figure)
    assert smaller != images_of(figure)
