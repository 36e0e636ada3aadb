"""A study with the leaderboard's arms, in which a question may be handed over or the guess withheld."""

import pytest

import tipbench
from tipbench.envs.quizbowl.bank import autopilot_wins, load_bank
from tipbench.envs.quizbowl.logs import read_log
from tipbench.play.messages import RefusedError

IN_TURN = """
class InTurn:
    '''It counts back from the last arm: withholding, handing over, and then showing everything.'''

    def __init__(self, configurations, n_players, n_features, seed, first=0):
        self.arms, self.played = len(configurations), [first] * n_players

    def select(self, players, contexts):
        return [self.arms - 1 - self.played[player] % 3 for player in players]

    def update(self, players, contexts, arms, rewards):
        for player in players:
            self.played[player] += 1
"""


@pytest.fixture
def teaming(site, tmp_path):
    (tmp_path / "mine.py").write_text(IN_TURN)

    def open_site(first=0, **changes):
        arms = [{"name": "mine", "selector": "mine.py:InTurn", "settings": {"first": first}}]
        return site("quizbowl", **{"teaming": True, "arms": arms, "questions": 3} | changes)

    return open_site


def test_a_withheld_guess_is_never_sent_and_a_handed_over_question_is_the_autopilot_s(teaming, tmp_path):
    study, bank = teaming(pay={"correct": 0.1}), load_bank("demo")
    player = study.join()
    assert player.view["rules"]["teaming"]
    player.do("continue")
    player.hear(12)
    assert (player.view["plays"], player.view["advice"]) == ("player", None)
    assert player.answer(player.truth)["advice"] is None

    player.do("continue")
    question = player.question
    with pytest.raises(RefusedError, match="can't buzz"):
        player.buzz()
    study.wait_until(lambda: player.view["buzzed_at"])
    study.restart()
    assert not player.view["room"]["answering"] and player.draft(player.truth) == []
    with pytest.raises(RefusedError):
        player.do("answer", text=player.truth)
    study.wait_until(lambda: player.view["result"])
    assert player.view["verdict"]["typed"] == player.view["advice"]["guess"]

    player.do("continue")
    player.answer("no idea")
    wins = autopilot_wins(bank)[question]
    assert player.do("continue")["earned"] == pytest.approx(0.1 + 0.1 * (wins > 0))

    path = tipbench.export_study(study.database, tmp_path / "logs").files["quizbowl"]
    log = read_log(path)
    assert log[["arm", "guess_shown", "handed_over"]].to_numpy().tolist() == [[21, 0, 0], [20, 1, 1], [19, 1, 0]]
    assert (log["ew"][1], log["heard"][1]) == (
        pytest.approx(wins),
        bank.words_read[question, bank.autopilot_buzz[question]],
    )
    analysis = tipbench.analyze(path, study.study)
    assert analysis.tables["teaming"].iloc[0, 1:].tolist() == pytest.approx([1 / 3, 1 / 3])
    assert any("22 arms" in note for note in analysis.notes)


def test_in_a_room_the_computer_races_for_those_who_are_there_and_for_nobody_else(teaming):
    study, bank = teaming(first=1, mode="rooms", rooms=1, players=3, questions=1), load_bank("demo")
    *present, absent = players = [study.join() for _ in range(3)]
    for player in players:
        player.do("continue")
    study.wait_until(lambda: absent.person.stage == "room")
    absent.disconnect()
    study.wait_until(lambda: absent.person.stage != "room")
    rows = [row for player in present for row in player.played]
    wins = autopilot_wins(bank)[rows[0]["question"]]
    assert sorted(row["ew"] for row in rows) == pytest.approx([0, wins]) and absent.played == []
    assert sum(row["buzzed"] for row in rows) == (1 if wins else 2)


def test_a_study_that_people_have_played_can_t_change_its_arms(teaming, study_file):
    study = teaming()
    study.join()
    study.study.write_text(study.study.read_text().replace("teaming = true", ""))
    with pytest.raises(tipbench.InputError, match=r"changed since \(teaming\)"):
        study.restart()
