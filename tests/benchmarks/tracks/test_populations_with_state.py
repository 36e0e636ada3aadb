"""A cell's scores are the same whichever cells its population has already served."""

import pytest

from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks import get_track
from tipbench.benchmarks.tracks.selectors import make_trial
from tipbench.benchmarks.tracks.tips.scoring import TipsScorer

PEOPLE = """
import threading

import numpy as np

from tipbench.synthetic_humans import quizbowl
from tipbench.synthetic_humans.kitchen.simulation import load_population


class Counting:
    calls = 0

    def draw(self):
        self.calls += 1
        return self.calls

    def play(self, rounds, players, seed, record=False):
        return load_population("noisy").play(rounds, players, seed + self.draw(), record=record)

    def recruit(self, bank, seeds, experts):
        return quizbowl.load_population().recruit(bank, seeds // 2 + self.draw(), experts)


class Uncopyable(Counting):
    def __init__(self):
        self.lock = threading.Lock()


class Global(Counting):
    def draw(self):
        return int(np.random.randint(1000))
"""
SMALL = {
    "tips": ("vote", {"players": 10, "scored_players": 20, "search_games": 400, "rounds": 1}),
    "coaching": ("no-advice", {"players": 10, "practice_players": 0}),
}


@pytest.fixture(params=["Counting", "Uncopyable", "Global"])
def people(request, tmp_path):
    (tmp_path / "people.py").write_text(PEOPLE)
    return f"{tmp_path}/people.py:{request.param}"


@pytest.mark.parametrize("track", SMALL)
def test_a_kitchen_cell_is_the_same_the_second_time(track, people):
    algorithm, options = SMALL[track]
    cell = Cell(track, "understaffed", people, algorithm, 0, options=options)
    first, second = (get_track(track).run_cell(cell) for _ in range(2))
    assert (first.score, first.details["unaided_ticks"]) == (second.score, second.details["unaided_ticks"])


def test_the_games_that_an_algorithm_sees_are_the_same_the_second_time(people):
    cell = Cell("tips", "understaffed", people, "vote", 0, options=SMALL["tips"][1])
    assert TipsScorer(cell).observed().ticks.tolist() == TipsScorer(cell).observed().ticks.tolist()


def test_a_trial_has_the_same_people_at_every_call(people):
    trial = make_trial("crowd", people, players=4, questions=10)
    assert trial.run(trial.selector("none")).score == trial.run(trial.selector("none")).score
