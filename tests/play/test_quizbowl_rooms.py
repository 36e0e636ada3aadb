from collections import Counter

import pandas as pd
import pytest

import tipbench
from tipbench.envs.quizbowl.logs import read_log
from tipbench.play.controls import start_tournament, study_progress
from tipbench.play.messages import RefusedError

ONE_ARM = [{"name": "none", "selector": "none"}]


def tournament(site, people, **changes):
    arms = [{"name": name, "selector": name} for name in ("everything", "none")]
    study = site(
        "quizbowl", **{"mode": "rooms", "rooms": 2, "rounds": 2, "players": people // 2, "arms": arms} | changes
    )
    players = [study.join() for _ in range(people)]
    for player in players:
        player.do("continue")
    return study, players


def rooms_of(players):
    levels = [player.view["room"]["contest"]["level"] for player in players]
    return [[p for p, own in zip(players, levels, strict=True) if own == level] for level in sorted(set(levels))]


def all_continue(players):
    for player in players:
        player.do("continue")


def test_rooms_are_seeded_by_practice_and_swap_their_best_and_worst(site):
    study, players = tournament(site, 10, practice=True, questions=2)
    for number, player in enumerate(players):
        player.answer(player.truth if number % 2 else "wrong")
        assert player.do("end practice")["stage"] == "lobby"
    study.wait_until(lambda: players[0].person.stage == "room")
    top, bottom = rooms_of(players)
    assert (top, bottom) == (players[1::2], players[::2])
    assert sorted(player.person.arm for player in players) == ["everything"] * 5 + ["none"] * 5

    all_continue(players)
    assert len({player.question for player in players}) == 1
    top[2].answer("wrong")
    top[0].answer(top[0].truth)
    all_continue(top)
    assert top[0].view["room"]["phase"] == "waiting"
    study.restart()
    bottom[1].answer(bottom[1].truth)
    all_continue(bottom)
    new_top, _ = rooms_of(players)
    assert set(new_top) == set(top) - {top[2]} | {bottom[1]}

    all_continue(players)
    study.wait_until(lambda: all(player.person.stage == "done" for player in players))
    assert [(row["round"], row["room"]) for row in bottom[1].played] == [(1, 2), (2, 1)]


def test_in_a_room_one_answers_at_a_time_and_nobody_sees_another_s_screen(site):
    study, players = tournament(site, 4, rooms=1)
    study.wait_until(lambda: players[0].person.stage == "room")
    all_continue(players)
    first, second, *others = players
    first.hear(8)
    for player in players:
        assert (player.view["advice"]["evidence"] is None) == (player.person.arm == "none")
    first.buzz()
    with pytest.raises(RefusedError, match="buzzed first"):
        second.do("buzz")
    with pytest.raises(RefusedError):
        second.do("answer", text="not my turn")
    assert first.do("answer", text="my secret guess")["result"] is None
    for private in ("my secret guess", first.person.platform_id, first.person.pseudonym):
        assert private not in str(second.view)
    with pytest.raises(RefusedError):
        first.do("buzz")
    second.hear(12)
    second.answer(second.truth)
    outcomes = [(row["buzzed"], row["correct"], row["heard"]) for (row,) in (player.played for player in players)]
    assert outcomes == [(True, False, 8), (True, True, 12), *[(False, False, 12)] * len(others)]


def test_a_tournament_can_start_short_and_someone_who_misses_it_gets_no_code(site):
    study, (stays, leaves) = tournament(site, 2, players=5)
    study.wait_until(lambda: stays.view["lobby"] == {"here": 2, "needed": 10})
    assert start_tournament(study.database) == 2
    study.wait_until(lambda: stays.person.stage == "room")
    leaves.disconnect()
    study.wait_until(lambda: stays.person.stage == "done")
    assert (len(stays.played), len(leaves.played), leaves.person.stage) == (4, 0, "missed")
    assert "code" not in leaves.view


@pytest.mark.slow
@pytest.mark.parametrize("away_seconds", [32, 900])
@pytest.mark.parametrize("rounds", [1, 2])
def test_a_deserted_room_keeps_its_questions_and_holds_nobody_up(site, away_seconds, rounds):
    study, players = tournament(site, 4, rounds=rounds, words_per_minute=1200)
    study.wait_until(lambda: players[0].person.stage == "room")
    all_continue(players)
    leave, stay = rooms_of(players)
    for player in leave:
        player.disconnect()
    study.wait(away_seconds)
    assert [player.played for player in leave] == [[], []]
    assert away_seconds < 900 or {player.person.stage for player in stay} == {"done"}
    study.restart()  # which reconnects everyone
    study.wait_until(lambda: all(player.person.stage == "done" for player in players))
    assert all(len({row["question"] for row in player.played}) == 4 and player.view["code"] for player in players)


@pytest.mark.parametrize(
    ("n_arms", "each", "rooms"), [(2, 2, 2), (2, 2, 3), (2, 3, 3), (2, 5, 3), (3, 4, 3), (3, 2, 5)]
)
def test_every_room_starts_with_every_arm_in_even_numbers(site, n_arms, each, rooms):
    arms = [{"name": f"arm {number}", "selector": "none"} for number in range(n_arms)]
    study, players = tournament(site, 3 * n_arms * each, players=each, rooms=rooms, arms=arms)
    study.wait_until(lambda: all(player.person.stage == "room" for player in players))
    assert set(Counter(player.person.arm for player in players).values()) == {3 * each}
    for room in {player.person.state["room"] for player in players}:
        sizes = Counter(player.person.arm for player in players if player.person.state["room"] == room).values()
        assert len(sizes) == n_arms and max(sizes) - min(sizes) <= 1


def test_a_long_wait_in_the_lobby_is_not_dropping_out(site):
    study, (_stays, leaves) = tournament(site, 2, players=5)
    leaves.disconnect()
    study.store.execute("UPDATE participants SET active = active - 3600")
    study.wait(1)
    undrawn = study_progress(study.database).arms[-1]
    assert (undrawn.playing, undrawn.dropped_out) == (1, 1)


def test_someone_who_leaves_is_logged_only_for_what_they_heard_and_finishes_only_by_coming_back(site, tmp_path):
    pay = {"completion": 1.0, "question": 0.1}
    study, (stays, leaves) = tournament(site, 2, players=2, rooms=1, rounds=1, questions=6, pay=pay, arms=ONE_ARM)
    study.wait_until(lambda: stays.person.stage == "room")
    for _ in range(2):
        all_continue([stays, leaves])
        stays.answer(stays.truth)
    all_continue([stays, leaves])
    leaves.hear(5)
    leaves.disconnect()
    stays.hear(9)
    while stays.person.stage == "room":
        stays.answer(stays.truth)
        stays.do("continue")
        study.wait_until(lambda: stays.person.stage != "room" or stays.view["room"]["phase"] == "reading")
    assert [row["heard"] for row in leaves.played] == [1, 1, 5] and len(stays.played) == 6
    tipbench.export_study(study.database, tmp_path / "logs", payments=tmp_path / "pay.csv", idle_minutes=0)
    owed = pd.read_csv(tmp_path / "pay.csv")
    assert owed[["status", "earned"]].to_numpy().tolist() == [["finished", 1.6], ["dropped_out", 0.3]]
    assert "code" not in leaves.view and leaves.do("continue")["code"] and leaves.view["earned"] == 1.3


def test_the_export_tells_tournaments_apart(site, tmp_path):
    study, players = tournament(site, 4, rooms=1, rounds=1, questions=1)
    players += [study.join() for _ in range(4)]
    all_continue(players[4:])
    study.wait_until(lambda: all(player.person.stage == "done" for player in players))
    log = read_log(tipbench.export_study(study.database, tmp_path / "logs").files["quizbowl"]).set_index("player")
    assert log.loc[[player.person.pseudonym for player in players], "tournament"].tolist() == ["1"] * 4 + ["2"] * 4
