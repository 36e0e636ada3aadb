"""`progress`, the payments and `analyze` tell one story."""

import pandas as pd
import pytest

import tipbench
from tipbench.core.errors import InputError


def go_quiet(*players):
    for player in players:
        player.site.store.execute("UPDATE participants SET active = 0 WHERE number = ?", player.person.number)


def agreed(study, folder):
    """Each of finished, playing and dropped out, and the sorted earnings, once all three are seen to give the same."""
    files = tipbench.export_study(study.database, folder / "logs", payments=folder / "pay.csv").files
    log = files.get("kitchen") or files["quizbowl"]
    progress, pay = tipbench.study_progress(study.database), pd.read_csv(files["payments"], index_col="player")
    counts = {arm.arm: [arm.finished, arm.playing, arm.dropped_out] for arm in progress.arms if arm.arm}
    for analysis in (tipbench.analyze(log), tipbench.analyze(log, study=study.study)):
        arms = analysis.tables["arms"].set_index("arm")[["completed", "playing", "dropped_out"]]
        assert arms.T.to_dict("list") == counts
    earned = analysis.tables["players"].set_index("player")["earned"]
    assert earned.to_dict() == pytest.approx(pay["earned"].to_dict())
    assert progress.earned == pytest.approx(earned.sum())
    totals = [int((pay["status"] == status).sum()) for status in ("finished", "playing", "dropped_out")]
    assert totals == [sum(column) for column in zip(*counts.values(), strict=True)]
    return totals, sorted(pay["earned"])


def test_in_the_kitchen(site, tmp_path):
    rounds = [{"scenario": "practice", "pay": 0.05, "repeat": 2}]
    study = site("kitchen", rounds=rounds, pay={"completion": 2.0}, arms=[{"name": "a"}, {"name": "b"}])
    players = finishes, skips_survey, in_survey, *beginners = [study.join() for _ in range(16)]
    for player in players:
        player.pass_check()
    for player in (finishes, skips_survey, in_survey) * 2:
        player.follow(tipbench.solve(tipbench.load_scenario("practice")).schedule())
        player.do("continue")
    finishes.do("survey", vote="keep-busy")
    go_quiet(finishes, skips_survey)
    assert agreed(study, tmp_path) == ([1, 1 + len(beginners), 1], [0] * len(beginners) + [0.1, 0.1, 2.1])

    analysis = tipbench.analyze(tmp_path / "logs/kitchen.csv")
    assert analysis.tables["arms"]["analysed"].sum() == 3  # in the last round, which most haven't reached
    assert "Still playing, and left out of the dropout test: 14." in " ".join(analysis.notes)


def test_in_solo_quizbowl(site, tmp_path):
    study = site("quizbowl", questions=2, pay={"completion": 2.0, "question": 0.05, "correct": 0.25})
    players = finishes, never_presses_finish, halfway, _listening, leaves_at_once = [study.join() for _ in range(5)]
    for player in players:
        player.do("continue")
    for player in (finishes, never_presses_finish, halfway):
        player.answer(player.truth)
        player.do("continue")
    for player in (finishes, never_presses_finish):
        player.answer("no idea")
    finishes.do("continue")
    go_quiet(never_presses_finish, leaves_at_once)
    assert agreed(study, tmp_path) == ([1, 2, 2], [0, 0, 0.3, 0.35, 2.35])


@pytest.mark.slow
def test_in_a_room_where_one_misses_a_question_and_one_misses_most(site, tmp_path):
    study = site("quizbowl", mode="rooms", rooms=1, players=3, pay={"completion": 2.0, "question": 0.05})
    players = stays, late_leaver, early_leaver = [study.join() for _ in range(3)]
    for player in players:
        player.do("continue")
    for question, player in ((1, early_leaver), (4, late_leaver)):
        study.wait_until(lambda number=question: stays.view.get("room", {}).get("turn") == number)
        player.disconnect()
    study.wait_until(lambda: stays.person.stage == "done")
    assert agreed(study, tmp_path / "away") == ([1, 1, 1], [0, 0.15, 2.2])
    late_leaver.do("continue")  # they come back for their code
    assert agreed(study, tmp_path / "back") == ([2, 0, 1], [0, 2.15, 2.2])


@pytest.mark.parametrize(("second", "cause"), [("gone", "line 3.*player_status"), ("playing", "line 3.*two values")])
def test_a_status_that_makes_no_sense_is_refused(tmp_path, second, cause):
    rows = ["player,question,turn,words,buzz,correct,player_status", "a,1,1,9,5,1,Finished", f"a,2,2,9,5,1,{second}"]
    (tmp_path / "log.csv").write_text("\n".join(rows))
    with pytest.raises(InputError, match=cause):
        tipbench.analyze(tmp_path / "log.csv")


def test_progress_and_the_report_say_why_their_head_count_and_cost_differ(site, tmp_path):
    study = site("quizbowl", questions=1, pay={"completion": 2.0, "fee": 0.25})
    for player in [study.join() for _ in range(3)][:2]:
        player.do("continue")
        player.answer("no idea")
        player.do("continue")
    progress = tipbench.study_progress(study.database)
    analysis = tipbench.analyze(
        tipbench.export_study(study.database, tmp_path / "logs").files["quizbowl"], study=study.study
    )
    assert (progress.joined, progress.earned, progress.cost) == (3, 4, 5)
    assert (analysis.arms.players.sum(), analysis.arms.cost.sum()) == (2, 5)
    assert "The 1 with no arm yet aren't in the game's log" in str(progress) and "fee of 25%" in str(progress)
    assert "play progress" in " ".join(analysis.notes) and "fee" in " ".join(analysis.notes)
