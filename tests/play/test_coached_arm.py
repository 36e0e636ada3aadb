import asyncio
import os
import subprocess
import sys
import threading

import httpx
import pandas as pd
import pytest

import tipbench
from tipbench.play.app import create_app

KITCHEN = tipbench.load_scenario("understaffed")
ROUNDS = [{"scenario": "understaffed", "tip": "none"}, {"scenario": "understaffed", "repeat": 2}]
COACHES = """
import threading

class Counting:
    '''Says how many games it was shown, and how often it has been asked.'''
    calls = 0
    def advise(self, briefing, rng):
        self.calls += 1
        return [[f"server:chop:{len(briefing.games)}", f"server:plate:{self.calls}"] for _ in briefing.people]

class Scripted:
    def __init__(self, script):
        self.script = script
    def advise(self, briefing, rng):
        return [self.script[so_far] for so_far in briefing.coached]

class Failing:
    def __init__(self, fault):
        self.fault = fault
    def advise(self, briefing, rng):
        if not briefing.coached.any():
            return ["server:cook:2"] * len(briefing.people)
        if self.fault == "hang":
            threading.Event().wait()
        return {"raise": lambda: 1 / 0, "exit": exit, "nonsense": lambda: ["waiter:sing:1"]}[self.fault]()
"""

COMPILING = """
import runpy, sys
from pathlib import Path
from numba.core import event
import tipbench

site = runpy.run_path(sys.argv[1])["Site"](Path(sys.argv[2]), Path("study.sqlite"))
with event.install_recorder("numba:compile") as compiled:
    players = [site.join() for _ in range(3)]
    for player in players:
        player.pass_check()
    for number in range(3):
        for player in players:
            while player.person.stage == "round":
                board = player.view["board"]
                free = [worker["name"] for worker in board["workers"] if not worker["job"]]
                names = [step["name"] for step in board["recipe"]]
                steps = [(o["number"], *step) for o in board["orders"] for step in zip(names, o["statuses"])]
                ready = [step[:2] for step in steps if step[2] == "available"]
                for worker, (order, subtask) in zip(free, ready[:: -1 if number else 1]):
                    player.do("assign", worker=worker, order=order, subtask=subtask)
                player.do("skip")
            player.do("continue")
print([step.data["dispatcher"] for _, step in compiled.buffer], tipbench.study_progress(site.database).coach_failures)
"""


@pytest.fixture
def coached(site, tmp_path):
    (tmp_path / "coaches.py").write_text(COACHES)

    def open_site(coach, rounds=ROUNDS, **settings):
        return site("kitchen", rounds=rounds, arms=[{"name": "coached", "coach": coach, "settings": settings}])

    return open_site


def joined(site):
    player = site.join()
    player.pass_check()
    return player


def play_on(player):
    """Play this round, and return the next one's tip."""
    player.follow(tipbench.solve(KITCHEN).schedule())
    return player.do("continue").get("round", {}).get("tip")


def test_a_coach_learns_across_people_and_restarts_and_its_advice_reaches_the_analysis(coached, tmp_path):
    site = coached("coaches.py:Counting")
    first, second = joined(site), joined(site)
    assert play_on(first) == "The server should chop once.\nThe server should plate once."
    site.restart()
    assert first.view["round"]["tip"] == "The server should chop once.\nThe server should plate once."
    assert play_on(second) == "The server should chop twice.\nThe server should plate twice."
    assert play_on(first) == "The server should chop 3 times.\nThe server should plate 3 times."
    play_on(first)

    log = tipbench.export_study(site.database, tmp_path / "logs").files["kitchen"]
    games = tipbench.read_games(log, KITCHEN)
    shown = [str(advice) for advice in games.tip[games.player == first.person.pseudonym]]
    assert shown == ["None", "server:chop:1 + server:plate:1", "server:chop:3 + server:plate:3"]
    assert tipbench.analyze(log, site.study).tables["players"]["rounds_played"].sum() == 4


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["raise", "exit", "nonsense", "hang"])
def test_a_failing_coach_costs_nobody_their_game(coached, tmp_path, monkeypatch, fault):
    site = coached("coaches.py:Failing", fault=fault)
    player = joined(site)
    assert play_on(player) == "The server should cook twice."
    if fault == "hang":
        monkeypatch.setattr("tipbench.play.kitchen.coaching.PATIENCE", 0.05)
    assert play_on(player) == "The server should cook twice."
    play_on(player)
    assert player.person.stage == "survey" and tipbench.study_progress(site.database).coach_failures == 1
    files = tipbench.export_study(site.database, tmp_path / "logs").files
    assert pd.read_csv(files["participants"])["coach_failures"].tolist() == [1]
    analysis = tipbench.analyze(
        files["kitchen"]
    )  # everyone got the same advice, and no study says that it is a coach's
    assert analysis.tables["advice"]["coach_failed"].tolist()[1:] == [0, 1]
    assert any("failed or was late in 1 of 2 coached rounds, for 1 of 1 people" in note for note in analysis.notes)


def test_people_and_the_analysis_are_told_of_changes_but_not_of_other_words_for_the_same_advice(coached, tmp_path):
    script = {
        "server:cook:2": "new",
        "sous-chef:cook:2": None,  # the two of them cook four orders
        "server:cook:2 + leave-idle": "changed",
        "leave-idle + server:cook:2": None,
        "none": "withdrawn",
        "None": None,
    }
    rounds = [ROUNDS[0], {"scenario": "understaffed", "repeat": len(script)}]
    site = coached("coaches.py:Scripted", rounds, script=list(script))
    player = site.join()
    assert player.view["has_coach"] and player.view["time_limits"] == [50]
    player.pass_check()
    for news in script.values():
        play_on(player)
        assert player.view["round"]["tip_news"] == news
    play_on(player)
    advice = tipbench.analyze(tipbench.export_study(site.database, tmp_path / "logs").files["kitchen"]).tables["advice"]
    assert advice["changed"].tolist() == [False, *(news is not None for news in script.values())]


def test_others_play_on_while_someone_waits_for_the_coach(coached, monkeypatch):
    monkeypatch.setattr("tipbench.play.kitchen.coaching.PATIENCE", 600)
    site, released = coached("no-advice"), threading.Event()
    site.host.flows["study"].coached["coached"].coach.advise = lambda *_: released.wait() and ["keep-busy"]
    waiting, other = joined(site), joined(site)
    waiting.follow(tipbench.solve(KITCHEN).schedule())

    async def both():
        transport = httpx.ASGITransport(create_app(site.host, asyncio.Event()))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:

            def move(player, kind):
                body = {"request": kind * 4, "step": player.person.step, "action": {"kind": kind}}
                return client.post("/api/move", json=body, headers={"Authorization": f"Bearer {player.key}"})

            held = asyncio.create_task(move(waiting, "continue"))
            await asyncio.sleep(0.05)
            assert (await move(other, "tick")).json()["board"]["tick"] == 1 and not held.done()
            released.set()
            return (await held).json()

    assert asyncio.run(both())["round"]["tip"] == "Keep everyone busy."


def test_an_unknown_coach_is_refused_before_anyone_plays(coached):
    with pytest.raises(tipbench.InputError, match="Unknown coach"):
        coached("bandid")


@pytest.mark.slow
def test_our_coach_advises_people_who_arrive_one_at_a_time(coached, monkeypatch):
    monkeypatch.setattr("tipbench.play.kitchen.coaching.PATIENCE", 600)
    site = coached("coach")
    for _ in range(2):
        player = joined(site)
        for _ in range(3):
            play_on(player)
        assert player.person.stage == "survey"
        site.restart()
    assert tipbench.study_progress(site.database).coach_failures == 0


@pytest.mark.slow
def test_with_an_empty_kernel_cache_nothing_is_compiled_once_people_can_join(study_file, tmp_path, repository):
    study = study_file("kitchen", rounds=ROUNDS, arms=[{"name": "coached", "coach": "coach"}])
    command = [sys.executable, "-c", COMPILING, repository / "tests/play/conftest.py", study]
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels"), "TIPBENCH_CACHE": str(tmp_path / "cache")}
    assert subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).strip() == "[] 0"
    assert list((tmp_path / "kernels").rglob("*.nbc"))
