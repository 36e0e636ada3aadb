import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tipbench.benchmarks.tracks.selectors import make_trial
from tipbench.benchmarks.tracks.selectors.quizbowl.tournament import _first_right_rival, play_tournament
from tipbench.envs.quizbowl.session import Buzzes
from tipbench.envs.quizbowl.tournament import next_rooms, referee, seed_rooms


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 6), st.booleans()), min_size=1, max_size=12))
def test_the_referee_agrees_with_reading_word_by_word(seats):
    rooms, words, correct = map(np.array, zip(*seats, strict=True))
    ended, expected = {}, {}
    for word in range(1, 7):
        for player in np.flatnonzero(words == word)[::-1]:
            room = rooms[player]
            expected[player] = (ended[room], False, False) if room in ended else (word, correct[player], True)
            if correct[player]:
                ended.setdefault(room, word)
    buzzes, buzzed = referee(rooms, Buzzes(words, correct), -np.arange(len(rooms)))
    assert dict(enumerate(zip(*buzzes, buzzed, strict=True))) == expected
    rivals = [[w for j, (r, w, c) in enumerate(seats) if j != i and r == rooms[i] and c] for i in range(len(seats))]
    assert _first_right_rival(rooms, Buzzes(words, correct)).tolist() == [min(r, default=np.inf) for r in rivals]


def test_the_top_fifth_go_up_and_the_bottom_fifth_down():
    rooms = seed_rooms(-np.arange(30))
    assert rooms.tolist() == [0] * 10 + [1] * 10 + [2] * 10
    assert next_rooms(rooms, np.arange(30)).tolist() == [1, 1] + [0] * 8 + [2, 2] + [1] * 6 + [0, 0] + [2] * 8 + [1, 1]


@given(st.lists(st.integers(-20, 50), min_size=1, max_size=25), st.integers(1, 6))
def test_rooms_keep_their_sizes_and_nobody_skips_one(points, n_rooms):
    rooms = seed_rooms(np.arange(len(points)), n_rooms)
    assert np.ptp(np.bincount(rooms)) <= 1
    moved = next_rooms(rooms, points)
    assert sorted(moved) == sorted(rooms) and np.abs(moved - rooms).max() <= 1


def test_a_simulated_tournament_has_six_rounds_and_one_winner_a_question():
    trial = make_trial("experts", seed=1000)
    played = play_tournament(trial, trial.selector("linucb"))
    assert np.flatnonzero(np.diff(played.rooms).any(axis=0)).tolist() == [23, 47, 71, 95, 119]
    assert all((played.log.correct & (played.rooms == room)).sum(axis=0).max() == 1 for room in range(3))
    assert not played.log.wins[~played.buzzed].any()


def test_someone_alone_in_a_middle_room_changes_places_with_a_better_winner_below():
    rooms = [0, 0, 1, 2, 2]
    assert next_rooms(rooms, [20, 0, 10, -5, 30]).tolist() == [0, 0, 2, 2, 1]
    assert next_rooms(rooms, [20, 0, 30, -5, 10]).tolist() == [0, 1, 0, 2, 2]
