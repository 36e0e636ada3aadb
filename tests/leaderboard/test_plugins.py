"""`tipbench new`, the checker, and the ways to name a plug-in."""

import shlex
import shutil
from pathlib import Path

import pytest

import tipbench
from tipbench import write_starter
from tipbench.benchmarks.authoring.kinds import plugin_kinds
from tipbench.benchmarks.tracks import TRACKS, get_track
from tipbench.core import plugins
from tipbench.envs import quizbowl

STATEFUL = """
    def get_state(self):
        return {"gram": self.gram}
    def set_state(self, state):
        self.gram = state["gram"]
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    plugins._entry_points.cache_clear()
    yield
    plugins._entry_points.cache_clear()


@pytest.mark.slow
@pytest.mark.parametrize("kind", plugin_kinds())
def test_each_starter_passes_from_a_file_a_module_and_an_entry_point(kind, command):
    module = f"installed_{plugin_kinds()[kind].starter.name}"
    as_file = command("new", kind, module, "--json")["plugin"]
    as_module = as_file.replace(".py", "")
    (package := Path("mine-1.0.dist-info")).mkdir()
    (package / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(
        f"[{plugin_kinds()[kind].registry.entry_point_group}]\nmine = {as_module}\n"
    )
    for name in (as_file, as_module, "mine"):
        report = command("check", name, "--json")
        assert (report["kind"], report["passed"]) == (kind, True)


@pytest.mark.parametrize("kind", ["expert", "guesser"])
def test_the_suggested_command_works(kind, command):
    shutil.copytree(Path(quizbowl.__path__[0]) / "demo", ".", dirs_exist_ok=True)
    words = shlex.split(command("new", kind, "--json")["commands"][1])
    command(*words[1:])
    assert Path(words[-1]).stat().st_size


@pytest.mark.slow
def test_the_other_starters_run_in_a_suite():
    tips, cooks, players, estimator = (
        write_starter(kind) for kind in ("tips", "kitchen-population", "quizbowl-population", "estimator")
    )
    Path("suite.toml").write_text(f"""
        [[grid]]
        track = "tips"
        tasks = ["understaffed"]
        populations = ["{cooks}"]
        seeds = 1
        algorithms = ["{tips}", "q-gain", {{ name = "q-gain", settings = {{ estimator = "{estimator}" }} }}]
        [[grid]]
        track = "selectors"
        tasks = ["crowd"]
        populations = ["{players}"]
        seeds = 1
        algorithms = ["everything"]
    """)
    rows = tipbench.run("suite.toml", jobs=1, report=False)
    assert list(rows["status"]) == ["ok"] * 4 and (rows["oracle_score"] > rows["unaided_score"]).all()
    assert rows["tip"][1] == rows["tip"][2]  # playing out the exact expert gives the exact Q


@pytest.mark.parametrize(
    ("kind", "old", "new", "explanation"),
    [
        ("tips", "-pair[1]", "pair[1]", "Put the best first"),
        ("tips", "(tip, score))", "('cook:x:1', score))", "Unknown understaffed worker 'cook'"),
        (
            "tips",
            "ticks_saved = ",
            "ticks_saved = 1 / 0 + ",
            "ZeroDivisionError: division by zero (my_tips.py, line 19",
        ),
        ("tips", "scored = []", "raise SystemExit(3)", "SystemExit: 3"),
        ("tips", "scored = []", "scored = []; games.ticks[0] = 0", "read-only"),
        ("tips", "(tip, score))", "(tip, score + np.random.default_rng().random()))", "Two runs differed"),
        ("tips", "import tipbench\n", "import tipbench\nfrom tipbench import simulate\n", "uses tipbench.simulate"),
        ("selector", "configurations.shape[1] + n_features", "5 + 33", "ValueError"),
        ("selector", "any_arm = ", "any_arm = 20 + ", "returned arms out of range"),
        ("selector", "def update", "def learn", "has no method update()"),
        ("selector", "rows.T @ rewards\n", "rows.T @ rewards\n" + STATEFUL, "After set_state()"),
        ("expert", "costs == costs.min(axis=1, keepdims=True)", "costs.argmin(axis=1)", "not bool"),
        ("expert", "self.tolerance + 1e-6", "0", "never gives out work"),
        ("estimator", "-1.0 *", "1.0 *", "minus the ticks still to come"),
        ("guesser", "predict_log_proba", "predict", "score gave shape"),
        ("kitchen-population", "record=record", "record=False", "must keep the moves"),
        ("kitchen-population", "default_rng(seed)", "default_rng()", "same people and luck"),
        ("quizbowl-population", "self.caution[players, None]", "np.random.rand(len(players), 1)", "two answers"),
        ("quizbowl-population", "after_word + 1", "1", "above after_word"),
    ],
)
def test_the_checker_explains_a_fault(command, kind, old, new, explanation):
    name = write_starter(kind)
    path = Path(name.partition(":")[0])
    path.write_text(path.read_text().replace(old, new))
    assert explanation in command("check", name, code=1).stdout


def test_the_checker_takes_a_class_and_settings():
    class Remembers:
        calls = 0

        def rank(self, scenario, games, rng):
            Remembers.calls += 1
            return [(tipbench.count_tips(scenario)[0], Remembers.calls)]

    report = tipbench.check_plugin(Remembers)
    assert not report and "keep no state in the class" in report.problems[0]
    assert "It takes: caution" in tipbench.check_plugin(write_starter("tips"), settings={"cauton": 1}).problems[0]
    with pytest.raises(tipbench.InputError, match="no method that shows its kind"):
        tipbench.check_plugin(dict)
    with pytest.raises(tipbench.InputError, match="tip-algorithm or selector"):
        tipbench.check_plugin("random")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (kind, name)
        for kind, known in plugin_kinds().items()
        for name in known.registry.builtins
        if name in ("exact", "tfidf")
        or (kind.endswith(("population", "algorithm", "selector")) and name != "paper-pipeline")
        if not name.startswith(("cb-", *(one for track in TRACKS for one in get_track(track).references)))
    ],
)
def test_built_ins_that_need_no_extra_pass(kind, name):
    assert tipbench.check_plugin(name, kind).problems == []


@pytest.mark.slow
def test_new_overwrites_nothing(cli):
    Path("my_tips.py").write_text("mine")
    assert "already exists" in cli("new", "tip-algorithm", code=2).stderr
    assert Path("my_tips.py").read_text() == "mine"
