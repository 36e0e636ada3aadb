from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import tipbench
from tipbench.envs.quizbowl.bank import load_bank
from tipbench.envs.quizbowl.logs import read_log


def scores(printed):
    return {row["algorithm"]: row["score"] for row in printed["standings"]}


def test_a_results_folder(command):
    expected = {"q-gain, all players": 1.70, "vote": 0.39, "none": 0.62856, "linucb": 0.56878}
    assert scores(command("compare run")) == approx(expected, abs=1e-5)


@pytest.mark.slow
def test_a_suite():
    planned = ["track", "task", "population", "algorithm", "seed"]
    rows = tipbench.run("suite.toml", jobs=1)
    assert set(rows["status"]) == {"ok"}
    assert sorted(rows[planned].to_numpy().tolist()) == sorted(pd.read_csv("run/results.csv")[planned].values.tolist())
    assert rows["setting.slowest"].dropna().tolist() == [1.0, 1.0]


def test_leaderboard_entries(command):
    assert scores(command("compare entries/selectors-linucb")) == approx({"linucb": 0.589789}, abs=1e-6)
    assert scores(command("compare entries/tips-first-tip")) == approx({"First tip": -0.392344}, abs=1e-6)
    assert command("leaderboard build --entries entries --out site")["entries"] == 2
    pages = "".join(page.read_text(encoding="utf-8") for page in Path("site").rglob("*.html"))
    assert all(text in pages for text in ("A lab", "The first count tip.", "0.590"))


def test_traces(command):
    games = tipbench.read_games("traces.csv", "fully-staffed")
    assert len(games) == 60 and {len(game.assignments) for game in games} == {12}
    assert [point["mean"] for point in command("analyze traces.csv")["curves"]] == approx([25.85, 24.5, 22.65])


def test_a_quizbowl_log(command):
    assert read_log("quizbowl-log.csv")["propensity"].tolist() == approx([0.05] * 96)
    (arm,) = command("analyze quizbowl-log.csv")["arms"]
    assert (arm["arm"], arm["players"], arm["mean"]) == ("random", 8, approx(0.629533))


def test_a_bank(command):
    shown = command("bank show bank.npz")
    assert (shown["questions"], shown["threshold"], shown["expected_wins"]) == (6, 0.5, approx(0.839630))
    assert shown["content_hash"].startswith("cbf34a60a1363d05")
    bank = load_bank("bank.npz")
    assert (bank.text.answer(0), bank.text.words(0)[:4]) == ("Isaac Newton", ["This", "man", "wrote", "at"])


def test_a_fitted_kitchen_population():
    games = tipbench.simulate("understaffed", "kitchen-people.toml", players=4000, rounds=3, seed=0)
    assert games.ticks.reshape(-1, 3)[:, -1].mean() == approx(37.98, abs=0.15)  # the people it started from take 38.3


@pytest.mark.slow
def test_a_fitted_quizbowl_population(command):
    pilot = command(
        "pilot --study crowd --selector random --population quizbowl-people.toml --pool 300 --no-sensitivity"
    )
    assert pilot["control"]["mean"] == approx(0.626, abs=0.02)  # the people it started from get 0.582


def test_a_study_file(command):
    pilot = command("pilot --study kitchen-study.toml --pool 200 --trials 100 --no-sensitivity")
    assert (pilot["players"], [arm["tip"] for arm in pilot["arms"]]) == (2, ["server:cook:2"])
    assert 4 * 2.2 < pilot["cost"] <= 4 * 2.7  # four people get 2.20 for finishing, and some a bonus of 0.50


def test_a_saved_expert(command):
    assert command("train practice --expert expert.npz --out game.csv")["ticks"] == 8
    first = pd.read_csv("game.csv").query("tick == 0")
    assert dict(zip(first.worker, first.subtask, strict=True)) == {
        "chef-1": "beans",
        "chef-2": "beef",
        "chef-3": "rice",
    }


@pytest.mark.parametrize(
    ("name", "likeliest", "chances", "chosen"),
    [
        ("linucb", [3, 17], [1, 1], [3, 17]),
        ("linucb-tuned", [3, 17], [1, 1], [3, 17]),
        ("shared-linucb", [17, 17], [1, 1], [17, 17]),
        ("ucb", [17, 17], [1, 1], [17, 17]),
        ("thompson", [17, 17], [0.43346, 0.43346], [3, 3]),
        ("neighbours", [3, 10], [1, 1], [3, 10]),
        ("offline", [0, 0], [0.05, 0.05], [5, 2]),
        ("pooled", [19, 19], [0.234375, 0.1875], [0, 18]),
    ],
)
def test_a_saved_selector(name, likeliest, chances, chosen):
    configurations = tipbench.standard_configurations()
    selector = tipbench.make_selector(name, configurations=configurations, n_players=2, n_features=2, seed=0)
    selector.restore(f"selectors/{name}.npz")
    players, contexts = np.arange(2), np.array([[1.0, 0.5], [-1.0, 0.25]])
    probabilities = selector.probabilities(players, contexts)
    assert probabilities.argmax(axis=1).tolist() == likeliest
    assert probabilities.max(axis=1) == approx(chances, abs=1e-5)
    assert selector.select(players, contexts).tolist() == chosen
