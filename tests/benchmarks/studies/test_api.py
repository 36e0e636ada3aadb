"""The public functions, as a notebook calls them."""

import ast
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import tipbench
from tipbench.benchmarks.studies import games
from tipbench.benchmarks.studies.analysis_report import analysis_result
from tipbench.benchmarks.studies.comparison import Measure, compare_arms, in_order
from tipbench.benchmarks.studies.design import Study, design_file
from tipbench.benchmarks.studies.piloting.simulator import Pool, Simulator
from tipbench.synthetic_humans.kitchen import calibration
from tipbench.synthetic_humans.kitchen.simulation import load_population

QUICK = {"pool": 100, "trials": 100, "sensitivity": False}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())


def test_a_kitchen_study_from_simulation_to_tips_writes_only_what_is_asked():
    first, last = tipbench.simulate(study="disrupted", population="noisy", players=6, tip="keep-busy", out="games.csv")
    assert ({*map(str, first.tip)}, {*map(str, last.tip)}) == ({"chef:plate:0"}, {"keep-busy"})
    analysis = tipbench.analyze("games.csv", tips="server:cook:2")
    assert analysis.tables["arms"]["mean"].item() == last.last_rounds().ticks.mean()
    inferred = tipbench.infer("games.csv", "understaffed", algorithm="frequency")
    assert (inferred.players, inferred.tips) == (6, tipbench.rank_tips(last, "frequency"))
    pilot = tipbench.pilot("disrupted", tips="server:cook:2", population="noisy", **QUICK)
    assert [arm.arm for arm in pilot.arms] == ["algorithm"]
    assert (analysis.report, pilot.report, files()) == (None, None, ["games.csv"])
    assert tipbench.analyze(Path("games.csv"), out="report").report == Path("report/report.html")


@pytest.mark.slow
def test_a_quizbowl_study_from_simulation_to_pilot_takes_data_frames_and_objects():
    log = tipbench.simulate_log(players=8, questions=30, out="log.csv")
    for source in (log, "log.csv"):
        found = tipbench.evaluate(source, "random", condition="Random")
        assert found.estimates["self-normalised"].value == pytest.approx(log["ew"].mean())
    frame = pd.read_csv("log.csv")
    pd.testing.assert_frame_equal(tipbench.analyze(frame).arms, tipbench.analyze("log.csv").arms)
    fitted = tipbench.fit(frame, out="people.toml")
    study = tipbench.load_study("crowd").revised(questions=10, players=20)
    given = tipbench.pilot(study, selectors="everything", population=fitted.population, **QUICK)
    saved = tipbench.pilot(study, selectors="everything", population="people.toml", **QUICK)
    assert saved.control == pytest.approx(given.control, abs=0.005)  # the file's numbers are rounded


def test_simulate_plays_a_study_file_as_it_does_the_built_in():
    shutil.copy(design_file("disrupted"), "mine.toml")
    for source, out in [("disrupted", "a.csv"), ("mine.toml", "b.csv")]:
        tipbench.simulate(study=source, population="noisy", players=4, tip="server:cook:2", out=out)
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    Path("small.toml").write_text('players = 3\npopulation = "noisy"\n[[rounds]]\nscenario = "practice"\nrepeat = 2')
    (games,) = tipbench.simulate(study="small.toml")
    assert list(games) == list(tipbench.simulate("practice", "noisy", players=3, rounds=2))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tipbench.simulate(study="study.toml", out="study.toml", overwrite=True), "replace the input"),
        (lambda: tipbench.simulate(study="study.toml", out="people.toml", overwrite=True), "replace the input"),
        (lambda: tipbench.fit("games.csv", "study.toml", out="people.toml", overwrite=True), "replace the input"),
        (lambda: tipbench.calibrate("games.csv", out="games.csv", overwrite=True), "replace the input"),
        (lambda: tipbench.pilot("study.toml", tips="keep-busy", out="."), "already holds files"),
        (lambda: tipbench.pilot("study.toml", trials=0, out="new"), "trials must be at least 100"),
        (lambda: tipbench.simulate(study="crowd"), "`pilot` writes a simulated log"),
        (lambda: tipbench.fit("games.csv", bank="tfidf"), "--bank has no meaning for kitchen logs"),
        (lambda: tipbench.analyze([]), "at least one log"),
        (lambda: tipbench.replicate("chess", out="new"), "Unknown game"),
    ],
)
def test_bad_arguments_are_refused_and_change_nothing(call, cause):
    Path("people.toml").write_text("# mine")
    Path("study.toml").write_text('population = "people.toml"\n[[rounds]]\nscenario = "practice"')
    tipbench.simulate("practice", "noisy", players=2, rounds=1, out="games.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(tipbench.InputError, match=cause):
        call()
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.slow
def test_calibrate_fits_the_figures_that_it_is_given(monkeypatch):
    monkeypatch.setattr(calibration, "STAGES", ((200, 4),))  # the real sizes take minutes
    monkeypatch.setattr(calibration, "CHECK_PLAYERS", 2000)
    Path("f.csv").write_text(
        "study,arm,round,metric,value\nnormal,control,1,mean_ticks,27\nnormal,control,3,share_optimal,.2"
    )
    done = []
    found = tipbench.calibrate("f.csv", alternatives=0, out="people.toml", progress=done.append)
    assert found.errors["fitted"]["all"]["ticks_rmse"] < 0.75
    assert (load_population("people.toml").parameters, done) == (found.population.parameters, [1])
    Path("f.csv").write_text("study,arm,round,metric,value\nnormal,control,5,mean_ticks,27")
    with pytest.raises(tipbench.InputError, match="round 5 of the arm 'normal control'"):
        tipbench.calibrate("f.csv")


def test_a_new_game_supplies_only_its_analysis_and_its_simulator(monkeypatch):
    class DartsStudy(Study):
        control = property(lambda study: "old")
        sources = property(lambda study: [])

    class DartsSimulator(Simulator):
        outcome, pool_size = "points gained", 20_000

        def pools(self, people, size, seed):
            points = np.random.default_rng(seed).normal(size=(size, 1))
            return [Pool(None, points + 0.5 * number, 1, np.ones(1)) for number in range(len(self.study.arms))]

        def write_sample_log(self, people, path, seed):
            path.write_text("thrower,group,points\na,old,1\nb,old,3\nc,new,5\nd,new,7")

    def analyze(request):
        rows = pd.read_csv(request.logs[0])
        players = rows.assign(arm=in_order(rows["group"]), completed=True)
        return analysis_result(compare_arms("darts", players, [Measure("points", "points")], request.control))

    darts = games.Game("darts", {"control"}, analyze, simulator=DartsSimulator)
    monkeypatch.setitem(sys.modules, "tipbench.benchmarks.studies.darts.game", SimpleNamespace(GAME=darts))
    monkeypatch.setitem(games.COLUMNS, "darts", ("thrower", "points"))
    study = DartsStudy.parse({"game": "darts", "population": "pub", "arms": [{"name": "old"}, {"name": "new"}]})
    pilot = tipbench.pilot(study, out="pilot")
    assert 64 <= pilot.arms[0].plain_players_needed <= 68  # the textbook's, for half a standard deviation
    assert tipbench.analyze(pilot.simulated_log, control="old").effects["gain"][0] == 4
    with pytest.raises(tipbench.InputError, match="No simulated people can be fitted"):
        tipbench.fit(pilot.simulated_log)


def test_imports_run_from_the_api_through_the_games_to_the_root(repository):
    root = repository / "benchmarks/studies"
    folders = {path.parent.name for path in root.glob("*/__init__.py")}
    for path in root.rglob("*.py"):
        modules = [node.module for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)]
        used = folders & {name.split(".")[3] for name in modules if name.startswith("tipbench.benchmarks.studies.")}
        allowed = {"studies": set(), "api": folders}.get(path.parent.name, {path.parent.name, "piloting"})
        assert used <= allowed, path
