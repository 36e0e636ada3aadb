import random

import pandas as pd
import pytest
import tomli_w

import tipbench
from tipbench.agents.tips.ranking import rank_tips
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.solver import solve
from tipbench.envs.kitchen.traces import read_games
from tipbench.play.export import export_logs
from tipbench.play.messages import RefusedError
from tipbench.synthetic_humans.kitchen.simulation import simulate


def optimal(name):
    return solve(load_scenario(name)).schedule()


def test_optimal_play_gets_the_optimum_its_bonus_and_then_the_code(site):
    player = site("kitchen", practice=True, completion_code="C0DE").join()
    assert player.pass_check()["round"]["number"] == 0
    assert player.person.arm is None
    player.follow(optimal("practice"))
    assert player.view["summary"]["pay"] is None

    assert player.do("continue")["round"]["tip"] == "The chef should never plate."
    player.follow(optimal("fully-staffed"))
    assert player.view["summary"] == {
        "played": [{"ticks": 20, "finished": True, "pay": 0.85}],
        "pay": {"base": 0.1, "bonus": 0.75},
    }
    assert "twice" not in str(player.view)

    second = player.do("continue")["round"]
    assert (second["tip"], second["left"]) == ("The server should cook twice.", ["chef"])
    player.follow(optimal("understaffed"))
    assert player.view["summary"]["played"][-1]["ticks"] == 34
    assert "C0DE" not in str(player.do("continue"))
    with pytest.raises(RefusedError, match="choose a tip"):
        player.do("survey", vote="chef:cook:1")
    done = player.do("survey", vote="server:cook:2")
    assert (done["code"], done["earned"]) == ("C0DE", 2.45)


def test_the_check_must_be_passed(site):
    player = site("kitchen").join()
    with pytest.raises(RefusedError):
        player.do("continue")
    assert player.do("check", choices=[])["stage"] == "instructions"
    hints = [question["hint"] for question in player.do("check", choices=[1, 0, 0, 1])["check"]]
    assert [hint is not None for hint in hints] == [False, True, False, False]
    assert player.pass_check()["stage"] == "round"
    assert player.person.state["check_attempts"] == 3


def test_kitchens_that_differ_in_a_skill_look_the_same_until_it_is_tried(site, tmp_path):
    def views(cooking):
        document = load_scenario("fully-staffed").as_document()
        document["workers"]["server"]["cook"] = cooking
        (tmp_path / "mine.toml").write_text(tomli_w.dumps(document))
        player = site("kitchen", rounds=[{"scenario": "mine.toml"}]).join()
        seen = [player.view]
        for kind, details in [
            ("check", {"choices": [1, 2, 0, 1]}),
            ("assign", {"worker": "server", "order": 1, "subtask": "chop"}),
            ("skip", {}),
            ("assign", {"worker": "server", "order": 1, "subtask": "cook"}),
        ]:
            player.do(kind, **details)
            seen.append(player.view)
        return seen

    slow, fast = views(12), views(7)
    assert slow[:-1] == fast[:-1]
    assert [worker["times"] for worker in fast[-1]["board"]["workers"]] == [[None] * 3, [None] * 3, [3, 7, None]]


def test_a_repeated_move_counts_once_and_a_stale_or_illegal_one_not_at_all(site):
    player = site("kitchen").join()
    step = player.pass_check()["step"]
    player.do("tick", request="once", step=step)
    after = player.view
    assert player.do("tick", request="once", step=step)["board"]["tick"] == 1
    with pytest.raises(RefusedError, match="moved on"):
        player.do("tick", request="from another tab", step=step)
    with pytest.raises(RefusedError, match="waiting for a prerequisite"):
        player.do("assign", worker="chef", order=1, subtask="cook")
    with pytest.raises(RefusedError):
        player.do("buzz")
    assert player.view == after


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_random_play_with_restarts_exports_the_games_that_were_shown(site, tmp_path, seed):
    study, rng = site("kitchen"), random.Random(seed)
    player, shown = study.join(), []
    player.pass_check()
    while (view := player.view)["stage"] != "survey":
        if rng.random() < 0.05:
            study.restart()
            assert player.view == view
        if view["stage"] == "summary":
            shown.append(view["summary"]["played"][-1])
            player.do("continue")
            continue
        board = view["board"]
        legal = [
            {"worker": worker["name"], "order": order["number"], "subtask": subtask["name"]}
            for worker in board["workers"]
            for order in board["orders"]
            for subtask, status in zip(board["recipe"], order["statuses"], strict=True)
            if status == "available" and not worker["job"]
        ]
        if legal and rng.random() < 0.2 + seed / 4:
            player.do("assign", **rng.choice(legal))
        else:
            player.do(rng.choice(["tick", "skip"]))

    log = export_logs(study.store, tmp_path, 30)["kitchen"]
    for name, result in zip(["fully-staffed", "understaffed"], shown, strict=True):
        (game,) = read_games(log, name)
        assert (game.ticks, game.outcome) == (result["ticks"], "finished" if result["finished"] else "timed out")
        assert result["finished"] or result["pay"] == 0


@pytest.mark.parametrize(("idle_minutes", "outcome"), [(0, "dropped out"), (30, "unfinished")])
def test_those_who_stop_are_in_the_export(site, tmp_path, idle_minutes, outcome):
    study = site("kitchen")
    _never_started, mid_round, between_rounds = study.join(), study.join(), study.join()
    mid_round.pass_check()
    mid_round.do("assign", worker="chef", order=2, subtask="chop")
    between_rounds.pass_check()
    between_rounds.follow(optimal("fully-staffed"))

    files = export_logs(study.store, tmp_path, idle_minutes)
    first = {
        game.player: (game.outcome, len(game.assignments)) for game in read_games(files["kitchen"], "fully-staffed")
    }
    assert first == {mid_round.person.pseudonym: (outcome, 1), between_rounds.person.pseudonym: ("finished", 12)}
    cells = pd.read_csv(files["kitchen"], dtype=str)
    assert cells[["round", "tick", "order"]].stack().dropna().str.isdecimal().all()
    if idle_minutes:  # someone who is only resting has no game in the next round yet
        assert set(cells["round"]) == {"1"}
    else:
        (second,) = read_games(files["kitchen"], "understaffed")
        assert (second.outcome, second.assignments, str(second.tip)) == (outcome, [], "server:cook:2")
    assert sorted(pd.read_csv(files["participants"])["stage"]) == ["instructions", "round", "summary"]


@pytest.mark.slow
def test_an_export_flows_into_fit_and_infer(site, tmp_path):
    study = site("kitchen", arms=[{"name": "control"}, {"name": "tip", "tip": "server:cook:2"}])
    cohorts = [simulate(name, "greedy", players=22, rounds=1, seed=1000) for name in ("fully-staffed", "understaffed")]
    for number, games in enumerate(zip(*cohorts, strict=True)):
        player = study.join()
        player.pass_check()
        for game in games[: min(number, 2)]:  # the first two leave early
            player.follow(game.assignments)
            player.do("continue")
    log = export_logs(study.store, tmp_path, 0)["kitchen"]

    fitted = tipbench.fit(log, study.study, out=tmp_path / "people.toml")
    assert fitted.report["players"] == 21
    assert "2 games weren't used" in " ".join(fitted.notes)
    refitted = simulate("understaffed", str(tmp_path / "people.toml"), players=500, rounds=1, seed=1001)
    assert refitted.ticks.mean() == pytest.approx(cohorts[1].ticks[2:].mean(), abs=1.5)
    assert rank_tips(read_games(log, "understaffed"), "q-gain")
