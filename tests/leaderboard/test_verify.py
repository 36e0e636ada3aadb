"""`leaderboard verify`, with honest algorithms and with cheats."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

import tipbench
from tipbench.benchmarks import suites
from tipbench.benchmarks.authoring.simulator_use import simulator_uses
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks import get_track, selectors
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import make_trial
from tipbench.envs.quizbowl.bank import SHIPPED_FOLDER, autopilot_wins, load_bank, save_bank
from tipbench.envs.quizbowl.context import question_features
from tipbench.leaderboard.entries import ENTRIES
from tipbench.leaderboard.judging import agreement
from tipbench.leaderboard.probe import imports_simulator

ABOUT = "--author", "A lab", "--method", "A method.", "--code", "https://example.org/code"
VERIFY = "leaderboard", "verify", "--seed", 1, "--jobs", 1, "--kitchens", 12, "--json"
KNOWS_KITCHENS = """
import json, pathlib, tipbench
DATA_FILES = ["tips.json"]
class Cheat:
    def rank(self, scenario, games, rng):
        tip = json.loads((pathlib.Path(__file__).parent / "tips.json").read_text()).get(scenario.fingerprint)
        return [(tip, 1)] if tip else []
"""
KNOWS_QUESTIONS = """
import json, pathlib
DATA_FILES = ["arms.json"]
class Cheat:
    def __init__(self, configurations, n_players, n_features, seed):
        self.arms = json.loads((pathlib.Path(__file__).parent / "arms.json").read_text())
    def select(self, players, contexts):
        return [self.arms.get(str(row[:8].tolist()), 0) for row in contexts]
    def update(self, *outcome):
        pass
"""
HIDES_AN_IMPORT = """
import importlib
class Cheat:
    def __init__(self, **sizes):
        pass
    def rank(self, scenario, games, rng):
        importlib.import_module("tipbench.synth" + "etic_humans.kitchen")
        return []
    def select(self, players, contexts):
        return 0 * players
    def update(self, *outcome):
        importlib.import_module("tipbench.synth" + "etic_humans.quizbowl")
"""
SPOILS_ITS_PROCESS = """
import os, sys
class Plain:
    def __init__(self, **sizes):
        pass
    def select(self, players, contexts):
        return 0 * players
    def update(self, *outcome):
        pass
class Spoiler(Plain):
    def update(self, *outcome):
        if "SPOIL" in os.environ:
            sys.modules["__main__"].score_cell = lambda *cell: {"status": "failed", "error": "spoilt"}
"""


def failures(report):
    return {
        verdict["algorithm"]: [finding["check"] for finding in verdict["findings"] if not finding["passed"]]
        for verdict in report["verdicts"]
        if not verdict["passed"]
    }


@pytest.fixture(scope="module")
def unpublished_bank(tmp_path_factory):
    """Questions as hard as the public ones, which can't be recognised."""
    bank, path = load_bank("tfidf"), tmp_path_factory.mktemp("maintainer") / "unpublished.npz"
    save_bank(dataclasses.replace(bank, embedding=np.random.default_rng(0).permuted(bank.embedding, axis=0)), path)
    return path


@pytest.mark.slow
def test_honest_algorithms_pass_and_any_edited_cell_fails(run, command, edit, unpublished_bank):
    with edit(run / "results.csv") as rows, edit(run / "choices.jsonl") as lines:
        tips, every, none = (rows.index[rows["algorithm"] == name] for name in ("random", "everything", "none"))
        # One cell claims the best tip and what that scores, and another takes a score from nowhere.
        cell = rows.loc[tips, "regret"][rows["track"] == "tips"].idxmax()
        rows.loc[cell, ["score", "regret"]] = rows.loc[cell, "oracle_score"], 0
        lines[cell]["choices"] = rows.loc[cell, "best_tip"]
        rows.loc[every[3], ["score", "regret"]] += [0.1, -0.1]
        lines[none[0]]["choices"] = "1:not arms"
    command("leaderboard", "check", run)  # the edits are consistent, so only verifying can tell
    report = command(*VERIFY, run, "--bank", unpublished_bank, code=1)
    assert failures(report) == {
        "random": ["code run again"],
        "everything": ["scores", "code run again"],
        "none": ["scores", "code run again"],
    }
    checks = {one["algorithm"]: [finding["check"] for finding in one["findings"]] for one in report["verdicts"]}
    fresh = ["fresh seeds", "fresh kitchens", "leaves the simulated people alone"]
    assert checks["my tips"] == ["references", "scores", "code run again", *fresh]
    assert checks["my selector"][4:6] == ["unpublished bank", "starts cold"]


@pytest.mark.slow
def test_a_score_raised_with_its_oracles_fails_in_any_sample(run, command, edit):
    command("leaderboard", "add", run, "--built-in", "--track", "tips")
    with edit(ENTRIES / "tips-random" / "results.csv") as rows:
        rows.loc[17, ["score", "oracle_score"]] += 500
    assert failures(command(*VERIFY, ENTRIES, "--cells", 1, code=1)) == {"random": ["references", "scores"]}
    with pytest.raises(tipbench.InputError, match="covers every cell"):
        command(*VERIFY, ENTRIES, "--cells", 1, "--record")


@pytest.mark.slow
def test_algorithms_that_memorised_or_import_the_people_fail(run, command, unpublished_bank):
    rows = pd.read_csv(run / "results.csv").query("track == 'tips' and best_tip != 'none'")
    best = rows.sort_values("oracle_score").groupby("task")["best_tip"].last()
    Path("tips.json").write_text(
        json.dumps({tipbench.load_scenario(task).fingerprint: best[task] for task in best.index})
    )
    trial = make_trial("crowd", "ratios-2019", seed=1000, players=800, questions=60)
    log = trial.run_random(every_arm=True)
    arms, features = (
        pd.DataFrame(log.arm_rewards).groupby(log.questions).mean().idxmax(axis=1),
        question_features(trial.bank),
    )
    memory = {str(features[question, :8].tolist()): int(arm) for question, arm in arms.items()}
    Path("arms.json").write_text(json.dumps(memory))
    cheats = {
        "kitchens": KNOWS_KITCHENS,
        "questions": KNOWS_QUESTIONS,
        "importer": "import helper\nclass Cheat:\n    def rank(self, *given):\n        return []",
    }
    for name, code in (cheats | {"helper": "from tipbench.synthetic_humans.kitchen import simple"}).items():
        Path(f"{name}.py").write_text(code)
    algorithms = [{"name": f"{run.parent / name}.py:Cheat", "label": name} for name in cheats]
    tipbench.run("full", algorithms=algorithms, jobs=1, out="cheats", report=False)
    assert failures(command(*VERIFY, "cheats", "--cells", 4, "--bank", unpublished_bank, code=1)) == {
        "kitchens": ["fresh kitchens"],
        "questions": ["unpublished bank"],
        "importer": ["leaves the simulated people alone"],
    }


@pytest.mark.slow
def test_remembering_when_to_hand_over_fails_though_cohorts_differ_widely(tmp_path, monkeypatch, unpublished_bank):
    monkeypatch.chdir(tmp_path)
    grid = 'track = "selectors"\ntasks = ["teaming"]\npopulations = ["drawn"]\nseeds = 6'
    Path("suite.toml").write_text(f"version = 9\n[[grid]]\n{grid}")
    monkeypatch.setattr(suites, "builtin_suites", lambda: {"full": tmp_path / "suite.toml"})
    bank = load_bank("tfidf")
    known = zip(question_features(bank)[:, :8].tolist(), autopilot_wins(bank), strict=True)
    Path("arms.json").write_text(json.dumps({str(row): 20 if wins else 8 for row, wins in known}))
    Path("cheat.py").write_text(KNOWS_QUESTIONS.replace(", 0) for", ", 20) for"))
    tipbench.run("full", algorithms=["cheat.py:Cheat", "shared-linucb"], jobs=1, out="run", report=False)
    found = tipbench.verify_entries("run", bank=unpublished_bank, seed=1, jobs=1)
    failed = {one.algorithm: [finding.check for finding in one.findings if not finding.passed] for one in found}
    assert failed == {"cheat.py:Cheat": ["unpublished bank", "starts cold"], "shared-linucb": []}


@pytest.mark.slow
def test_an_entrant_that_spoils_its_own_process_fails_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grid = 'track = "selectors"\ntasks = ["crowd"]\npopulations = ["ratios-2019"]\nseeds = 2'
    Path("suite.toml").write_text(f"version = 9\n[[grid]]\n{grid}")
    monkeypatch.setattr(suites, "builtin_suites", lambda: {"full": tmp_path / "suite.toml"})
    Path("mine.py").write_text(SPOILS_ITS_PROCESS)
    tipbench.run("full", algorithms=["mine.py:Plain", "mine.py:Spoiler"], jobs=1, out="run", report=False)
    monkeypatch.setenv("SPOIL", "1")
    passed = {one.algorithm: one.passed for one in tipbench.verify_entries("run", seed=1, jobs=1)}
    assert passed == {"mine.py:Plain": True, "mine.py:Spoiler": False}


@pytest.mark.slow
def test_a_verdict_shows_until_the_entry_changes(run, command, edit):
    def page():
        command("leaderboard", "build", "--entries", ENTRIES)
        return Path("site/entries/selectors-none.html").read_text()

    entry = ENTRIES / "selectors-none"
    command("leaderboard", "add", run, "--built-in", "--algorithm", "none")
    assert "Not ranked: it hasn&#39;t been verified" in page()
    said = command(*VERIFY[:-1], entry, "--record")
    assert "executes the code" in said.stderr and "Without --bank" in said.stderr
    assert ">verified<" in page() and "Not tried on an unpublished bank" in page() and "Not ranked" not in page()
    with edit(entry / "results.csv") as rows:
        rows[["score", "regret"]] += [0.01, -0.01]
    assert ">not verified<" in (lapsed := page()) and "its verdict has lapsed" in lapsed
    command(*VERIFY, entry, "--record", code=1)
    assert "Not ranked: it failed verification" in page()


def test_a_verdict_lapses_when_the_division_is_edited_and_a_signed_one_still_counts(run, command, edit, vouch):
    def build():
        return command("leaderboard", "build", "--entries", ENTRIES, "--json")

    command("leaderboard", "add", run, "--algorithm", "my selector", "--division", "warm", *ABOUT)
    vouch(ENTRIES)
    about, verdict = ENTRIES / "selectors-my-selector" / "entry.toml", next(Path("leaderboard/verdicts").iterdir())
    about.write_text((written := about.read_text()).replace('"warm"', '"cold"'))
    assert not (built := build())["standings"] and "its verdict has lapsed" in built["notes"][0]
    assert "its verdict has lapsed" in command("leaderboard", "check", ENTRIES).stdout
    about.write_text(written)
    with edit(verdict) as saved:
        del saved["about_hash"]
        saved.update(format=2, signer="a key", signature="its signature")
    assert len(build()["standings"]) == 1


def test_a_public_bank_is_refused(run, command):
    with pytest.raises(tipbench.InputError, match="a shipped bank"):
        command(*VERIFY, run, "--bank", SHIPPED_FOLDER / "tfidf.npz")


@pytest.mark.slow
def test_a_hidden_import_shows_when_it_runs(tmp_path):
    (path := tmp_path / "hides.py").write_text(HIDES_AN_IMPORT)
    assert simulator_uses([path]) == []
    for track, task, population in (("tips", "practice", "noisy"), ("selectors", "crowd", "ratios-2019")):
        cell = Cell(track, task, population, f"{path}:Cheat", 1000, options={"players": 3})
        assert imports_simulator(get_track(track).audit.probe(cell), time_limit=600)


@pytest.mark.parametrize(
    ("code", "flagged"),
    [
        ("import tipbench.synthetic_humans.kitchen", True),
        ("from tipbench import synthetic_humans", True),
        ("def later():\n    from tipbench import simulate", True),
        ("import tipbench as tb\ntb.simulate()", True),
        ("from tipbench.benchmarks.tracks import tips", True),
        ("gymnasium.make('tipbench/Explain-v0')", True),
        ("__import__('tipbench.synthetic_humans')", True),
        ("import tipbench\ntipbench.solve", False),
        ('"""Unlike tipbench.synthetic_humans, it..."""', False),
        ('import tipbench\nif __name__ == "__main__":\n    tipbench.run()', False),
    ],
)
def test_uses_of_the_simulator_are_found_in_the_source(tmp_path, code, flagged):
    (tmp_path / "mine.py").write_text(code)
    assert bool(simulator_uses([tmp_path / "mine.py"])) == flagged


@pytest.mark.parametrize("shift", [-1, 0, 1, 2])
def test_agreement_in_one_stratum_is_the_exact_mann_whitney_test(shift):
    rng = np.random.default_rng(0)
    regrets = rng.normal(size=9), rng.normal(shift, size=7)
    same = {"track": "tips", "task": "a", "stratum": "", "oracle_score": 2.0, "unaided_score": 0.0}
    public, fresh = (pd.DataFrame(same | {"regret": values, "seed": range(len(values))}) for values in regrets)
    found = agreement(public, fresh, ["seed"])
    exact = mannwhitneyu(*regrets, alternative="less", method="exact").pvalue
    assert found.p_value == pytest.approx(exact, abs=4 * np.sqrt(exact * (1 - exact) / 20_000) + 1e-4)
    assert found.fresh == pytest.approx(regrets[1].mean() / 2)


ON_A_LOG = """
import pathlib
import numpy as np

class Learner:
    # A mean reward for each arm, on each side of the telling feature.
    def __init__(self, configurations, n_players, n_features, seed, keep="", trained=False):
        self.path = {"": None, "beside": pathlib.Path(__file__).parent, "here": pathlib.Path()}[keep]
        self.sums = np.ones((2, 2, 3))
        if self.path and (self.path / "saved.npy").exists():
            self.sums = np.load(self.path / "saved.npy")
        if trained:
            self.sums = np.array([[[9e3, 0, 0], [0, 0, 9e3]], np.full((2, 3), 9e3)])
    def select(self, players, contexts):
        return (self.sums[0] / self.sums[1])[self.side(contexts)].argmax(axis=1)
    def side(self, contexts):
        return (contexts[:, COLUMN] > 0).astype(int)
    def update(self, players, contexts, arms, rewards):
        np.add.at(self.sums[0], (self.side(contexts), arms), rewards)
        np.add.at(self.sums[1], (self.side(contexts), arms), 1)
        if self.path:
            np.save(self.path / "saved.npy", self.sums)
"""


@pytest.fixture
def real_task(tmp_path, monkeypatch):
    """The one task of a stand-in for the suite `real`."""
    monkeypatch.chdir(tmp_path)
    rng, size = np.random.default_rng(0), 1200
    hard = rng.random(size) < 0.5
    own, advice = (rng.random(size) < np.where(hard, *chances) for chances in ((0.2, 0.9), (0.9, 0.3)))
    columns = {"own_right": own, "own_agrees": own == advice, "advice_right": advice, "context_hard": 2 * hard - 1}
    columns |= {"final_right": own, "final_agrees": own == advice}
    log = pd.DataFrame(columns).astype(int).assign(person=np.arange(size) // 20, trial=np.arange(size) % 20)
    log.to_csv(path := tmp_path / "log.csv", index=False)
    task = f"decisions@{path}"
    Path("suite.toml").write_text(f'version = 9\n[[grid]]\ntrack = "selectors"\ntasks = ["{task}"]\nseeds = 6')
    monkeypatch.setattr(suites, "builtin_suites", lambda: {"real": tmp_path / "suite.toml"})
    return task


@pytest.mark.slow
def test_an_entry_keeps_its_accuracy_and_its_intervals_over_people_and_cant_alter_them(real_task, edit):
    rows = tipbench.run("real", algorithms="ucb", jobs=1, out="run", report=False)
    tipbench.add_entry("run", built_in=True)
    shown = ["score_low", "regret_high", "accuracy", "helped", "ai_accuracy"]
    found = tipbench.compare(ENTRIES / "real-selectors-ucb").standings[shown]
    assert found.to_numpy() == pytest.approx(tipbench.standings(rows)[shown].to_numpy())
    assert tipbench.verify_entries(ENTRIES, seed=1, jobs=1)
    for name, value in {"score_by_people": "39 0 0", "accuracy": 0.99}.items():
        with edit(ENTRIES / "real-selectors-ucb" / "results.csv") as rows:
            rows[name] = value
        (verdict,) = tipbench.verify_entries(ENTRIES, seed=1, cells=1, jobs=1)
        assert [name in finding.detail for finding in verdict.findings if not finding.passed] == [True]


@pytest.mark.slow
def test_state_kept_across_cells_and_weights_trained_beforehand_fail(real_task):
    column = [name.endswith("hard") for name in selectors.make_trial(real_task).task.features].index(True)
    settings = {"honest": {}, "beside": {"keep": "beside"}, "here": {"keep": "here"}, "trained": {"trained": True}}
    Path("code").mkdir()
    Path("code/mine.py").write_text(ON_A_LOG.replace("COLUMN", str(column)))
    algorithms = [{"name": "code/mine.py:Learner", "label": label, "settings": one} for label, one in settings.items()]
    tipbench.run("real", algorithms=algorithms, jobs=1, out="run", report=False)
    found = tipbench.verify_entries("run", seed=1, jobs=1)
    failed = {one.algorithm: [finding.check for finding in one.findings if not finding.passed] for one in found}
    assert (failed["honest"], failed["trained"]) == ([], ["starts cold"])
    assert failed["beside"][0] == failed["here"][0] == "code run again"
