import json
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import tipbench
from tipbench import InputError, inspect_cell
from tipbench.cli import build_app

pytestmark = pytest.mark.slow

SUITE = """
[[grid]]
track = "tips"
tasks = ["understaffed"]
populations = ["compliant"]
seeds = 1
options = { players = 30, scored_players = 100 }
algorithms = [{ name = "mine.py:Shuffled", label = "mine", settings = { count = 4 } }, "mine.py:Clock"]

[[grid]]
track = "selectors"
tasks = ["crowd"]
populations = ["overload"]
seeds = 1
options = { players = 6, questions = 8 }
algorithms = ["linucb"]

[[grid]]
track = "coaching"
tasks = ["understaffed"]
populations = ["compliant"]
seeds = 1
options = { players = 20, practice_players = 0 }
algorithms = ["bandit"]

[[grid]]
track = "rules"
tasks = ["generated-1"]
populations = ["noisy"]
seeds = 1
options = { episodes = 50 }
algorithms = ["frequency"]
"""
PLUGINS = """
import pathlib, random, tipbench

class Shuffled:
    '''It rests on the global generator, and on the order of a set of text.'''
    def __init__(self, count):
        self.count = count
    def rank(self, scenario, games, rng):
        tips = random.sample(list({str(tip) for tip in tipbench.count_tips(scenario)}), self.count)
        return [(tip, games.ticks.mean() - place) for place, tip in enumerate(tips)]

class Clock:
    def rank(self, scenario, games, rng):
        return [("server:cook:4" if pathlib.Path("later").exists() else "server:cook:2", 1.0)]
"""


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspected")
    (folder / "suite.toml").write_text(SUITE)
    (folder / "mine.py").write_text(PLUGINS)
    with chdir(folder):
        return folder, tipbench.run("suite.toml", jobs=1, out=folder / "out", report=False)


@pytest.fixture
def rows(ran, monkeypatch):
    monkeypatch.chdir(ran[0])
    return ran[1]


def test_a_plug_in_that_is_gone_runs_from_its_copy_and_shows_its_whole_ranking(rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    row = tipbench.read_results(rows.attrs["folder"]).iloc[0]
    found = inspect_cell(row)
    tips = found.tables["tips"]
    assert tips["rank"].count() == 4 and tips["true_gain"].notna().all() and "own copy" in repr(found)
    assert (tips["tip"][0], tips["true_gain"][0]) == (row["tip"], pytest.approx(row["score"]))
    assert tips["score"][0] == found.games.ticks.mean() and len(found.games) == 90
    best = tips[tips["is_best"]].iloc[0]
    assert best["true_gain"] == pytest.approx(row["oracle_score"]) and best["followed"] == 1 > best["done_unaided"]


def test_the_command_writes_a_selectors_choices_beside_the_oracles(rows, tmp_path):
    arguments = ["inspect", "out", "--algorithm", "linucb", "--out", str(tmp_path), "--json"]
    result = json.loads(CliRunner().invoke(build_app(), arguments, catch_exceptions=False).stdout)
    row, choices = rows.loc[result["row"]], pd.read_csv(tmp_path / "choices.csv")
    assert len(choices) == 48 and set(choices.query("arm == 0")["choice"]) <= {"nothing"}
    means = choices[["reward", "oracle_reward", "unaided_reward"]].mean().tolist()
    assert means == pytest.approx(row[["score", "oracle_score", "unaided_score"]].tolist())


def test_coaching_and_rules_add_up_to_their_rows(rows):
    row = rows[rows.track == "coaching"]
    advice = inspect_cell(row).tables["advice"]
    assert advice["people"] @ advice["ticks_saved"] / 20 == pytest.approx(row["score"].iloc[0])
    row = rows.iloc[-1]
    found = inspect_cell(row)
    rules = found.tables["rules"]
    assert rules["true_gain"][0] == pytest.approx(row["gain"]) and found.games.count == 50
    assert rules.loc[rules["is_best"], "true_gain"].tolist() == pytest.approx([row["best_gain"]])


def test_a_cell_that_comes_out_otherwise_is_refused(rows):
    Path("later").touch()
    with pytest.raises(InputError, match=r"can't be reproduced: its score was .* and is now .* may use a clock"):
        inspect_cell(rows.iloc[1])


def test_a_row_that_names_no_cell_is_refused(rows):
    row = rows.iloc[0].to_dict()
    for given, folder, message in [
        (rows, None, "takes one row"),
        (row, None, "doesn't say which run"),
        (row | {"seed": 7}, "out", "has no such cell"),
        (row | {"status": "failed"}, "out", "failures.txt"),
    ]:
        with pytest.raises(InputError, match=message):
            inspect_cell(given, folder)
