"""Each database has people who finished and one in mid-game."""

import pandas as pd
import pytest
from pytest import approx


@pytest.mark.parametrize(
    ("name", "earned", "code"),
    [("kitchen", [2.7, 2.7, 0.6, 0], "C1A2B3"), ("solo", [1.5, 0.25], "KDQMXKNQ"), ("rooms", [0] * 4, "RAVDFNXV")],
)
def test_progress_and_payments(command, name, earned, code):
    progress = command(f"play progress {name}-study.sqlite")
    assert (progress["joined"], progress["earned"]) == (len(earned), approx(sum(earned)))
    command(f"play export {name}-study.sqlite --out logs --payments pay.csv")
    pay = pd.read_csv("pay.csv", index_col="participant")
    assert (pay["earned"].tolist(), pay.loc["finished-1", "completion_code"]) == (approx(earned), code)


@pytest.mark.slow
def test_a_kitchen_study_resumes(command, serve):
    browser = serve("kitchen")
    assert browser("finished-1").ask("view")["code"] == "C1A2B3"
    player = browser("mid-game")
    board = player.ask("join", {"participant": "mid-game", "agreed": True})["board"]
    assert (board["tick"], [worker["times"] for worker in board["workers"]]) == (12, [[2, 8, None], [3, 12, None]])
    player.do("assign", worker="sous-chef", order=1, subtask="plate")
    assert player.do("skip")["board"]["served"] == 1
    command("play export kitchen-study.sqlite --out logs")
    arms = command("analyze logs/kitchen.csv --study kitchen-study.toml")["arms"]
    assert sorted(arm["mean"] for arm in arms) == [38, 39]


@pytest.mark.slow
def test_a_solo_quizbowl_study_resumes(command, serve):
    browser = serve("solo")
    player = browser("mid-game")
    view = player.do("buzz")
    assert view["words"] == ["This", "man", "patented", "a", "device", "for"]
    assert view["advice"]["guess"] == "Leonardo da Vinci"
    assert player.do("answer", text="Abraham Lincoln")["totals"] == {"points": 20, "right": 2, "played": 2}
    assert player.do("continue")["room"]["turn"] == 3
    command("play export solo-study.sqlite --out logs")
    assert sorted(pd.read_csv("logs/quizbowl.csv")["buzz"]) == [6, 8, 10, 12, 16]


@pytest.mark.slow
def test_a_tournament_resumes(command, serve):
    browser = serve("rooms")
    player, rival = browser("mid-game"), browser("rival")
    assert (player.ask("view")["room"]["answering"], rival.ask("view")["totals"]["points"]) == (True, 10)
    assert player.do("answer", text="Isaac Newton")["totals"] == {"points": 5, "right": 1, "played": 2}
    player.do("continue")
    assert rival.do("continue")["code"]
    command("play export rooms-study.sqlite --out logs")
    assert command("analyze logs/quizbowl.csv")["arms"][0]["completed"] == 4
