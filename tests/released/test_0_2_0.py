"""A file of each format as release 0.2.0 wrote it. The leaderboard's entry and signed verdict are ones it shipped."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import tipbench
from tipbench.leaderboard.entries import read_entry
from tipbench.leaderboard.verdicts import read_verdict

RELEASE = "0.2.0"


def test_a_results_folder(command):
    scores = sorted(row["score"] for row in command("compare run")["standings"])
    assert scores == approx([0, 0, 0.002083, 0.608289, 0.611371, 1.7], abs=1e-6)
    assert len(tipbench.read_results("run")) == 12


@pytest.mark.slow
def test_a_suite():
    assert tipbench.run("suite.toml", jobs=1).status.tolist() == ["ok"] * 12


def test_an_entry_and_its_signed_verdict(command):
    (row,) = command("compare entries/selectors-ai-only")["standings"]
    assert row["score"] == approx(0.623276, abs=1e-6)
    verdict = read_verdict(read_entry(Path("entries/selectors-ai-only")))
    assert verdict.passed and verdict.findings[-1][0] == "code"


def test_traces_beside_their_kitchen():
    games = tipbench.read_games("traces.csv", "my-kitchen")
    assert (len(games), games.ticks.sum()) == (24, 242)


def test_a_quizbowl_log():
    (arm,) = tipbench.analyze("quizbowl-log.csv").tables["arms"].itertuples()
    assert (arm.players, arm.mean, arm.accuracy) == (6, approx(0.563655), 0.75)


def test_a_decision_log_and_the_people_fitted_to_it():
    arms = tipbench.analyze("decisions.csv").tables["arms"].set_index("arm").loc[["explained", "plain"]]
    assert [*arms.accuracy, *arms.over_reliance] == approx([34 / 60, 36 / 60, 16 / 27, 2 / 3])
    follows = tipbench.predict("decisions.csv", "decision-people.toml").follows
    assert follows.iloc[[0, 1, -1]].tolist() == approx([0.994791, 0.980183, 0.276037], abs=1e-6)


def test_a_bank(command):
    shown = command("bank show bank.npz")
    assert (shown["questions"], shown["has_text"], shown["expected_wins"]) == (6, True, approx(0.471295, abs=1e-6))
    assert shown["content_hash"].startswith("3720df21f14514d8")


@pytest.mark.parametrize(("file", "ticks"), [("kitchen-people.toml", 10.0645), ("clone.npz", 10.068)])
def test_fitted_and_cloned_cooks(file, ticks):
    assert tipbench.simulate("my-kitchen.toml", file, players=2000, rounds=2, seed=0).ticks.mean() == approx(ticks)


def test_fitted_quizbowl_players():
    log = tipbench.simulate_log(population="quizbowl-people.toml", players=300, questions=10)
    assert [log.ew.mean(), log.position.mean()] == approx([0.520, 0.421], abs=0.01)


def test_a_saved_expert(command):
    assert command("train my-kitchen.toml --expert expert.npz")["ticks"] == 8


@pytest.mark.slow
def test_a_dataset():
    pytest.importorskip("d3rlpy")
    buffer, about = tipbench.load_d3rlpy("datasets/my-kitchen-traces-v0.h5")
    assert (len(buffer.episodes), buffer.transition_count, about["n_actions"]) == (24, 338, 9)


@pytest.mark.parametrize(
    ("name", "likeliest", "chance", "chosen"),
    [
        ("linucb", [0, 0], 1, [0, 0]),
        ("linucb-tuned", [1, 1], 1, [1, 1]),
        ("shared-linucb", [2, 1], 1, [2, 1]),
        ("ucb", [1, 1], 1, [1, 1]),
        ("thompson", [2, 2], 0.99998, [2, 2]),
        ("neighbours", [1, 1], 1, [1, 1]),
        ("offline", [0, 0], 1 / 3, [0, 1]),
        ("pooled", [2, 1], 1, [2, 1]),
    ],
)
def test_a_saved_selector(name, likeliest, chance, chosen):
    configurations = np.array([[0, 0], [1, 0], [0, 1]], bool)
    selector = tipbench.make_selector(name, configurations=configurations, n_players=2, n_features=2, seed=0)
    selector.restore(f"selectors/{name}.npz")
    players, contexts = np.arange(2), np.array([[1.0, 0.5], [-1.0, 0.25]])
    probabilities = selector.probabilities(players, contexts)
    assert probabilities.argmax(axis=1).tolist() == likeliest
    assert probabilities.max(axis=1) == approx(chance, abs=1e-5)
    assert selector.select(players, contexts).tolist() == chosen


@pytest.mark.parametrize(
    ("name", "log", "earned", "code"),
    [("kitchen", "kitchen", [2.7, 0], "C1A2B3"), ("solo", "quizbowl", [1.5, 0.25], "HLQGFFQQ")],
)
def test_a_database_with_mechanical_turk_ids_exports_whole(command, name, log, earned, code):
    command(f"play export {name}-study.sqlite --out logs --payments pay.csv")
    pay = pd.read_csv("pay.csv", index_col="participant").loc[["A1FINISHED", "A2MIDGAME"]]
    assert pay.assignment_id.tolist() == ["3ASSIGNMENTONE", "3ASSIGNMENTTWO"]
    assert (pay.earned.tolist(), pay.completion_code.iloc[0]) == (approx(earned), code)
    assert set(pd.read_csv(f"logs/{log}.csv").player) == set(pay.player)
    assert not any("ASSIGNMENT" in file.read_text() for file in Path("logs").glob("*.csv"))


@pytest.mark.slow
def test_a_kitchen_study_resumes(serve):
    browser = serve("kitchen")
    assert browser("A1FINISHED").ask("view")["code"] == "C1A2B3"
    board = browser("A2MIDGAME").do("tick")["board"]
    assert (board["tick"], board["orders"][0]["statuses"][0]) == (2, "done")
