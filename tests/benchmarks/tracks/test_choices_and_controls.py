"""What every track promises the leaderboard: a score follows from the choices, and the controls are what they say."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tipbench
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.choices import pack, unpack
from tipbench.benchmarks.suites import load_suite
from tipbench.benchmarks.tracks import get_track
from tipbench.synthetic_humans.kitchen import STANDARD_POPULATIONS

TIPS = Cell("tips", "understaffed", "noisy", "q-gain", 1000, options={"players": 30, "search_games": 20_000})
RULES = Cell("rules", "generated-1003", "noisy", "q-gain", 1000, options={"episodes": 60})
COACHING = Cell("coaching", "understaffed", "noisy", "bandit", 1000, options={"players": 30, "practice_players": 0})
QUIZBOWL = Cell("selectors", "mid-question", "ratios-2019", "thompson", 1000, options={"players": 5})


def outcome(cell, **changes):
    return get_track(cell.track).run_cell(replace(cell, **changes))


@pytest.mark.slow
@pytest.mark.parametrize("cell", [TIPS, RULES, COACHING, QUIZBOWL], ids=lambda cell: cell.track)
def test_the_recorded_choices_alone_give_the_score(cell):
    played = [outcome(cell), outcome(cell, algorithm="random")]
    assert played[0].score != played[1].score
    for one in played:
        assert outcome(cell, algorithm="", choices=json.loads(json.dumps(one.choices))).score == one.score


@given(st.lists(st.integers(0, 2**20)))
def test_packed_numbers_come_back(numbers):
    assert unpack(pack(np.array(numbers, dtype=int))).tolist() == numbers


def test_the_ai_alone_plays_the_published_optimum():
    for cell in (TIPS, COACHING):
        alone = outcome(cell, algorithm="optimal-play")
        assert alone.details["unaided_ticks"] - alone.score == pytest.approx(34)
    assert outcome(RULES, algorithm="optimal-play").score == pytest.approx(100)


@pytest.mark.slow
def test_the_constant_tip_is_one_for_everyone_and_near_the_best_on_average():
    cell = replace(TIPS, options={"players": 1, "scored_players": 300, "search_games": 60_000})
    chosen = {
        outcome(cell, algorithm="constant-tip", population=name, seed=len(name)).choices
        for name in ("noisy", "routine")
    }
    means = {
        str(tip): np.mean(
            [
                outcome(cell, population=name, choices=str(tip), options=cell.options | {"search_games": 0}).score
                for name in STANDARD_POPULATIONS
            ]
        )
        for tip in tipbench.all_tips(tipbench.load_scenario(cell.task))
    }
    assert len(chosen) == 1 and means[chosen.pop()] > max(means.values()) - 0.15


@pytest.mark.slow
def test_the_oracle_has_the_general_tips_unless_nobody_does():
    cell = replace(TIPS, task="generated-1001", options={"players": 30, "search_games": 60_000})
    busy, counts_only = outcome(cell, choices="keep-busy"), cell.options | {"general": False}
    assert busy.details["best_tip"] == "keep-busy" and busy.regret == 0
    for algorithm in ("tailored", "constant-tip"):
        details = outcome(cell, algorithm=algorithm, options=counts_only).details
        assert ":" in details["tip"] and ":" in details["best_tip"]


def test_the_constant_rule_is_one_for_everyone():
    first, second = (outcome(RULES, algorithm="constant-rule", population=name) for name in ("noisy", "hoarding"))
    assert first.choices == second.choices and first.regret >= 0 and second.regret >= 0


@pytest.mark.parametrize("suite", ["quick", "full", "real", "paper", "spreads", "variants"])
def test_every_table_of_a_suite_has_its_controls(suite):
    for grid in load_suite(suite).grid:
        track = get_track(grid.track)
        usual = track.algorithm.registry.builtins.keys() - track.family(grid.tasks[0]).left_out
        assert set(track.controls) <= ({algorithm.name for algorithm in grid.algorithms} or usual)


@pytest.mark.slow
def test_an_algorithm_starts_warm_if_it_is_given_a_log_or_says_so(tmp_path):
    class Trained:
        warm_start = True

        def __init__(self, **sizes):
            pass

        def select(self, players, contexts):
            return 0 * players

        def update(self, *outcome):
            pass

    algorithms = [Trained, "offline", "ucb"]
    rows = tipbench.run(
        tasks="crowd", populations="ratios-2019", algorithms=algorithms, jobs=1, out=tmp_path, report=False
    )
    table = tipbench.standings(rows)
    assert table["division"].to_dict() == {"ucb": "cold", "offline": "warm", "Trained": "warm"}
    assert table["rank"].tolist()[:2] == [1, 1]
