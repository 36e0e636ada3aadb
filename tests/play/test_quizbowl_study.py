import shutil

import pytest

import tipbench
from tipbench.envs.quizbowl.bank import load_bank
from tipbench.envs.quizbowl.configurations import EXPLANATIONS
from tipbench.envs.quizbowl.context import FEATURES
from tipbench.envs.quizbowl.logs import log_contexts, read_log
from tipbench.play.controls import study_progress
from tipbench.play.export import export_logs
from tipbench.play.messages import RefusedError

PLUG_IN = """
from pathlib import Path

class Counting:
    '''Its arm is how many right answers it has been told of. It can't save itself.'''

    def __init__(self, configurations, n_players, n_features, seed):
        self.wins = 0

    def select(self, players, contexts):
        return [self.wins]

    def update(self, players, contexts, arms, rewards):
        self.wins += int(rewards[0] > 0)
        if Path(__file__).with_name("break").exists():
            raise RuntimeError("broken")
"""


DRAWING_PLUG_IN = """
import numpy as np

class Drawing:
    '''It draws its choice when asked for the chances.'''

    def __init__(self, configurations, n_players, n_features, seed):
        self.rng, self.arms = np.random.default_rng(seed), len(configurations)

    def probabilities(self, players, contexts):
        self.drawn = self.rng.integers(self.arms, size=len(players))
        return np.eye(self.arms)[self.drawn]

    def select(self, players, contexts):
        return self.drawn

    def update(self, players, contexts, arms, rewards):
        pass
"""


def only(selector):
    return [{"name": "only", "selector": selector}]


def test_a_view_holds_the_words_read_and_advice_on_no_more_than_those(site):
    study, bank = site("quizbowl", arms=only("everything"), words_per_minute=240), load_bank("demo")
    player = study.join()
    player.do("continue")
    question, words = player.question, bank.text.words(player.question)
    for heard in range(len(words) + 1):
        player.hear(heard)
        view = player.view
        assert (view["words"], view["result"], view["verdict"]) == (words[:heard], None, None)
        if heard < 4:
            assert view["advice"] is None
        else:
            update = -1 if heard == len(words) else heard // 4 - 1
            assert view["advice"]["guess"] == bank.text.answers[bank.text.guesses[question, update, 0]]
            assert all(number < heard for number in view["advice"]["highlights"])
            assert set(view["advice"]) == {"guess", "alternatives", "evidence", "highlights", "autopilot"}
    study.wait_until(lambda: player.view["result"])
    assert player.view["result"]["answer"] == player.truth
    assert [(row["buzzed"], row["heard"], row["ew"]) for row in player.played] == [(False, len(words), 0)]


def test_explanations_that_are_off_are_not_sent_and_only_practice_can_switch_them(site):
    player = site("quizbowl", practice=True, arms=only("none")).join()
    player.do("continue")
    player.hear(8)
    assert all(part is not None for part in player.view["advice"].values())
    view = player.do("switch", explanation="question highlights", on=False)
    assert [name for name in EXPLANATIONS if not view["shown"][name]] == ["question highlights", "evidence highlights"]
    assert [item["highlights"] for item in view["advice"]["evidence"]] == [None] * 4
    with pytest.raises(RefusedError):
        player.do("end practice")
    player.answer(player.truth)
    practised = player.question

    assert player.do("end practice")["totals"] == {"points": 0, "right": 0, "played": 0}
    player.hear(8)
    assert [name for name, part in player.view["advice"].items() if part is not None] == ["guess"]
    for kind, details in [("switch", {"explanation": "evidence", "on": True}), ("pause", {}), ("continue", {})]:
        with pytest.raises(RefusedError):
            player.do(kind, **details)
    while player.person.stage == "room":
        player.answer("no idea")
        player.do("continue")
    assert len({practised, *(row["question"] for row in player.played)}) == 5


def test_answers_are_scored_paid_and_exported_with_their_propensity(site, tmp_path):
    study = site("quizbowl", arms=only("random"), questions=3, pay={"question": 0.01, "correct": 0.1})
    player = study.join()
    player.do("continue")
    player.hear(10)
    position = 10 / load_bank("demo").n_words[player.question]
    assert player.answer(f"  {player.truth.upper()}!")["verdict"]["points"] == 10
    player.do("continue")
    assert player.answer("<b>wrong</b>")["verdict"] == {"typed": "<b>wrong</b>", "correct": False, "points": -5}
    player.do("continue")
    player.buzz()
    study.wait_until(lambda: player.view["result"])  # the time to answer runs out
    done = player.do("continue")
    assert (done["stage"], done["totals"], done["earned"]) == ("done", {"points": 0, "right": 1, "played": 3}, 0.13)

    log = read_log(export_logs(study.store, tmp_path, 30)["quizbowl"])
    wins = 0.999352 - 0.092241 * position - 1.149034 * position**2 + 0.609840 * position**3
    assert log["ew"].tolist() == pytest.approx([wins, 0, 0], abs=1e-5)
    assert log["propensity"].tolist() == pytest.approx([1 / 20] * 3)
    assert log_contexts(log)[:, FEATURES.index("accuracy")].tolist() == [0, 1, 0.5]


def test_someone_who_leaves_during_their_first_question_is_analysed_as_a_dropout(site, tmp_path):
    arms = [{"name": name, "selector": name} for name in ("none", "random")]
    study = site("quizbowl", arms=arms, questions=1, pay={"question": 0.25, "completion": 1.0})
    stays, leaves, _before_the_draw = study.join(), study.join(), study.join()
    for player in (stays, leaves):
        player.do("continue")
    stays.answer(stays.truth)
    stays.do("continue")
    log = export_logs(study.store, tmp_path, 0)["quizbowl"]
    assert read_log(log)["player"].tolist() == [stays.person.pseudonym]
    counts = tipbench.analyze([log], study.study).tables["arms"].set_index("arm")[["players", "dropped_out", "cost"]]
    assert counts.loc[[stays.person.arm, leaves.person.arm]].to_numpy().tolist() == [[1, 0, 1.25], [1, 1, 0]]


def test_completions_come_only_after_a_buzz_and_ignore_the_question(site):
    player = site("quizbowl").join()
    player.do("continue")
    assert player.draft("m") == []
    offered = []
    for _ in range(3):
        player.buzz()
        assert player.truth in player.draft(player.truth.split()[-1].lower())
        offered.append(player.draft("m"))
        player.do("answer", text="x")
        player.do("continue")
    assert offered[0] and offered == [offered[0]] * 3


@pytest.mark.parametrize("beat", [0.025, 0.07, 0.25])
def test_words_keep_the_study_s_pace_however_often_the_server_looks(site, beat):
    study = site("quizbowl", words_per_minute=180)
    player = study.join()
    player.do("continue")
    for _ in range(round(11.2 / beat)):
        study.host.pass_time(beat)
    assert len(player.view["words"]) == 31  # the first after a second, then three a second


def test_solo_reading_waits_for_the_player_and_survives_a_restart(site):
    study = site("quizbowl")
    player = study.join()
    player.do("continue")
    player.hear(9)
    before = player.view
    player.disconnect()
    for _ in range(200):
        study.host.pass_time(0.25)
    study.restart()
    assert player.view == before


@pytest.mark.slow
@pytest.mark.parametrize("selector", ["random", "linucb-tuned", "thompson", "pooled", "mine.py:Drawing"])
def test_a_selector_restarted_at_every_turn_chooses_as_one_never_stopped(site, tmp_path, selector):
    (tmp_path / "mine.py").write_text(DRAWING_PLUG_IN)
    steady, restarted = (site("quizbowl", arms=only(selector), questions=6) for _ in range(2))
    for _ in range(2):
        steady.join()
    for study in (steady, restarted):
        study.close()
    shutil.copy(steady.database, restarted.database)
    for study in (steady, restarted):
        study.restart()
    restarted.players = [type(player)(restarted, player.key) for player in steady.players]

    for study in (steady, restarted):
        for turn in range(6):
            for player in study.players:
                player.do("continue")
            if study is restarted:
                study.restart()
            for player in study.players:
                player.answer(player.truth if turn % 3 else "wrong")
    assert [p.played for p in restarted.players] == [p.played for p in steady.players]
    assert len({row["arm"] for player in steady.players for row in player.played}) > 1


def test_a_plug_in_without_state_keeps_its_learning_and_its_failure_is_told_and_loses_nothing(site, tmp_path):
    (tmp_path / "mine.py").write_text(PLUG_IN)
    study = site("quizbowl", arms=only("mine.py:Counting"))
    player = study.join()
    player.do("continue")
    player.answer(player.truth)
    study.restart()
    player.do("continue")
    player.buzz()
    (tmp_path / "break").touch()
    with pytest.raises(RefusedError, match="isn't you or your connection") as refusal:
        player.do("answer", text=player.truth)
    assert refusal.value.status == 500
    study.wait_until(lambda: player.view["fault"])  # the time runs out, and that fails too
    assert study_progress(study.database).fault == "The selector of the arm 'only' raised RuntimeError: broken"

    (tmp_path / "break").unlink()
    study.wait_until(lambda: player.view["result"])
    assert not player.do("continue")["fault"]
    player.answer("wrong")
    assert [(row["arm"], row["propensity"]) for row in player.played] == [(0, None), (1, None), (2, None)]
    assert player.view["totals"]["points"] == 15


def test_nobody_can_buzz_before_the_first_word(site):
    player = site("quizbowl").join()
    assert not player.do("continue")["room"]["can_buzz"]
    with pytest.raises(RefusedError, match="can't buzz"):
        player.do("buzz")


@pytest.mark.parametrize(("typed_after", "points"), [(11.5, 10), (13, 10), (14, -5), (20, -5)])
def test_the_time_to_answer_runs_with_the_page_closed_and_allows_for_a_slow_network(site, typed_after, points):
    study = site("quizbowl", answer_seconds=12)
    player = study.join()
    player.do("continue")
    assert player.buzz()["room"]["timer"] == {"seconds": 12, "left": pytest.approx(12)}
    player.disconnect()
    study.wait(typed_after)
    player.connect()
    player.draft(player.truth)
    study.wait_until(lambda: player.view["result"])
    assert player.view["totals"]["points"] == points


def test_a_sole_completion_is_the_answer_and_a_draft_never_outlives_its_question(site):
    study = site("quizbowl", questions=30)
    player = study.join()
    for _ in range(29):
        player.do("continue")
        player.buzz()
        starts = (player.truth[:length] for length in range(1, 40))
        start = next((text for text in starts if player.draft(text) == [player.truth]), player.truth)
        assert player.do("answer", text=start)["verdict"]["correct"]
    assert sum(row["typed"] in load_bank("demo").text.answers for row in player.played) > 20
    player.do("continue")
    player.buzz()
    study.wait_until(lambda: player.view["result"])
    assert player.view["verdict"] == {"typed": "", "correct": False, "points": -5}


def test_reading_waits_for_a_page_that_has_stopped_replying(site):
    study = site("quizbowl")
    player = study.join()
    player.disconnect()
    player.connect(browser="one")
    player.do("continue")
    while len(player.view["words"]) < 8:
        study.host.presence.hear_from(player.person.number)
        study.wait(0.25)
    study.wait(20)
    waited_at = len(player.view["words"])
    assert waited_at <= 8 + 4
    study.host.presence.hear_from(player.person.number)
    study.wait(1)
    assert len(player.view["words"]) == waited_at + 3
