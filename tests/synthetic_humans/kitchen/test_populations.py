import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tipbench
from tipbench.envs.kitchen.cohorts import repeated_rounds
from tipbench.envs.kitchen.plans import quota_of
from tipbench.envs.kitchen.replay import check_moves
from tipbench.envs.kitchen.scenario import parse_scenario
from tipbench.synthetic_humans.kitchen import POPULATIONS
from tipbench.synthetic_humans.kitchen.play import Intent, Styles, play_games
from tipbench.synthetic_humans.kitchen.simulation import load_population
from tipbench.synthetic_humans.kitchen.traits import luck_of

HUGE = tipbench.generate_scenario(0, workers=12, orders=20, max_active_orders=12)


def styles(scenario, players, foresight=0.0, appeal=0.0, tip=None):
    appeals = np.broadcast_to(appeal, (players, 2, *scenario.shape))
    intents = [Intent(quota_of(scenario, tip) if tip else None)]
    each = np.full(players, foresight), np.zeros(players), np.zeros(players, int)
    return Styles(appeals, *each, intents, luck_of(players, 0, 0))


@given(st.integers(1000, 1010), st.data())
def test_perfect_foresight_plays_the_optimum_under_any_tip(seed, data):
    scenario = dataclasses.replace(tipbench.generate_scenario(seed), time_limit=1000)
    tip = data.draw(st.sampled_from(tipbench.count_tips(scenario)))
    results = play_games(scenario, styles(scenario, 20, foresight=60, tip=tip))
    assert (results.ticks == tipbench.solve(scenario).optimal_ticks(tip)).all()
    assert results.matches(tip).all()


def test_choices_follow_the_softmax():
    workers = {"quick": {"work": 1}, "slow": {"work": 3}}
    document = {"orders": 1, "max_active_orders": 1, "time_limit": 9, "recipe": {"work": []}, "workers": workers}
    scenario = parse_scenario(document)
    results = play_games(scenario, styles(scenario, 50_000, foresight=0.4, appeal=np.array([[0], [0.3]])))
    assert np.mean(results.ticks == 4) == pytest.approx(1 / (1 + np.exp(2 * 0.4 - 0.3)), abs=0.01)


@pytest.mark.parametrize("limit", [19, 20, 21, 23])
def test_games_are_cut_off_as_the_replay_says(limit):
    scenario = dataclasses.replace(tipbench.load_scenario("fully-staffed"), time_limit=limit)
    results = play_games(scenario, styles(scenario, 300, foresight=1), record=True)
    replayed = check_moves(scenario, results.moves)
    assert (replayed.ticks == results.ticks).all()
    assert (replayed.finished == results.finished).all()
    assert results.finished.any() == (limit >= 20)


@pytest.mark.parametrize("name", POPULATIONS.builtins)
def test_a_seed_fixes_the_people_whether_or_not_they_are_recorded(name):
    people, rounds = load_population(name), repeated_rounds("fully-staffed", 2, "chef:plate:0")
    first, again, other = (people.play(rounds, 200, seed, record=keep) for seed, keep in [(1, 0), (1, 1), (2, 0)])
    assert (first.results[-1].ticks == again.results[-1].ticks).all()
    assert (first.results[-1].ticks != other.results[-1].ticks).any()
    assert len(again.votes) == 200


def test_only_compliant_people_always_follow():
    tip = tipbench.parse_tip("server:cook:2")
    shares = {
        name: [
            tipbench.simulate("understaffed", name, players=1000, tip=shown).matches(tip).mean()
            for shown in (None, tip)
        ]
        for name in ("compliant", "noisy", "greedy")
    }
    assert shares["compliant"][1] == 1
    for unaided, advised in (shares["noisy"], shares["greedy"]):
        assert advised == pytest.approx(0.6 + 0.4 * unaided, abs=0.04)


@pytest.mark.parametrize("name", ["noisy", "greedy", "compliant", "calibrated"])
def test_followers_plan_so_that_a_good_tip_helps(name):
    unaided, advised = (
        tipbench.simulate("understaffed", name, players=2000, tip=tip).last_rounds().ticks.mean()
        for tip in (None, "server:cook:2" if name == "calibrated" else "sous-chef:chop:3")
    )
    assert advised < unaided - 0.2


@pytest.mark.slow
def test_people_who_need_no_optimum_play_a_kitchen_too_large_to_solve():
    tip = tipbench.CountTip(HUGE.workers[3], HUGE.subtasks[0], 4)
    results = play_games(HUGE, styles(HUGE, 20, appeal=5, tip=tip), record=True)
    assert results.matches(tip)[results.finished].all()
    games = tipbench.simulate(HUGE, "greedy", players=5)
    assert games.finished.any()
    assert (check_moves(HUGE, games.moves).ticks == games.ticks).all()
    with pytest.raises(tipbench.InputError, match="too large"):
        tipbench.simulate(HUGE, "noisy", players=5)
