import dataclasses
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tipbench import InputError, all_tips, count_tips, generate_scenario, load_scenario, rank_tips, solve, write_traces
from tipbench.agents.experts.rollouts import ExactExpert, expert_game
from tipbench.agents.tips import observed_play
from tipbench.agents.tips.adherence_aware import Surrogate
from tipbench.agents.tips.choices import N_CUES, TICKS_LOST, WAITS
from tipbench.agents.tips.rollouts import MANNER, ModelPlayers, roll_out
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.cohorts import repeated_rounds
from tipbench.envs.kitchen.games import Ending
from tipbench.envs.kitchen.states import initial_states
from tipbench.envs.kitchen.tips import GeneralTip
from tipbench.synthetic_humans.kitchen import POPULATIONS

UNSEEN = Path(__file__).with_name("unseen_people.py")


def observed(scenario, population, players=180, rounds=3, tip=None):
    design = repeated_rounds(scenario, rounds, tip)
    return POPULATIONS.make(population).play(design, players, 1000, record=True).games()[0]


def true_gain(scenario, population, tip, players=600):
    people = POPULATIONS.make(population)
    unaided, advised = (people.play(repeated_rounds(scenario, 3, shown), players, 1001) for shown in (None, tip))
    return unaided.results[-1].ticks.mean() - advised.results[-1].ticks.mean()


@pytest.mark.parametrize(
    "population",
    ["noisy", "greedy", "rule-of-thumb", *(f"{UNSEEN}:{name}" for name in ("Dawdlers", "Blunderers", "FairSharers"))],
    ids=lambda name: name.rpartition(":")[2],
)
def test_its_count_tip_gains_most_of_what_the_best_one_would(population):
    scenario = load_scenario("generated-1000")
    top = rank_tips(observed(scenario, population), "tailored", general=False)[0]
    best = max(count_tips(scenario), key=lambda tip: true_gain(scenario, population, tip, 150))
    gain = true_gain(scenario, population, top.tip)
    assert gain > 0.7 * true_gain(scenario, population, best) > 0
    assert top.interval[0] < gain < top.interval[1]


def test_every_tip_gets_a_gain_inside_its_interval_and_the_same_seed_gives_the_same_answer():
    games = observed("fully-staffed", "noisy", 60)
    ranking = rank_tips(games, seed=3)
    assert {entry.tip for entry in ranking} == set(all_tips(games.scenario))
    assert {entry.tip for entry in rank_tips(games, general=False)} == set(count_tips(games.scenario))
    assert all(entry.interval[0] <= entry.score <= entry.interval[1] for entry in ranking)
    assert [entry.score for entry in ranking] == sorted((entry.score for entry in ranking), reverse=True)
    assert ranking == rank_tips(games, "tailored", seed=3)


def test_a_general_tip_is_credited_only_where_it_helps():
    for kitchen, population, helps in (
        ("generated-1001", "noisy", True),
        ("fully-staffed", "greedy", False),
    ):
        scores = {entry.tip: entry.score for entry in rank_tips(observed(kitchen, population), "tailored")}
        assert (scores["keep-busy"] > 0.2) == (true_gain(kitchen, population, GeneralTip.KEEP_BUSY) > 0.2) == helps


def test_gains_are_in_proportion_to_adoption():
    games = observed("understaffed", "noisy", 30)
    everyone, half = (rank_tips(games, "tailored", adoption=share)[0] for share in (1, 0.5))
    assert (half.tip, half.score) == (everyone.tip, pytest.approx(everyone.score / 2))


@pytest.mark.parametrize("name", ["fully-staffed", "understaffed", "practice", "generated-1003"])
def test_perfect_players_get_no_tip(name):
    scenario = load_scenario(name)
    assert rank_tips(expert_game(scenario, ExactExpert(scenario), 100, rng_for("ties")), "tailored") == []


@pytest.mark.parametrize(("population", "kind"), [("noisy", "planning"), ("routine", "repeating")])
def test_the_held_out_games_favour_the_right_kind_of_player(population, kind):
    note = rank_tips(observed("fully-staffed", population), "tailored")[0].note
    shares = {name: int(share) for share, name in re.findall(r"(\d+)% (\w+ing)", note)}
    assert shares[kind] > max(shares["reacting"], 34)


@pytest.mark.slow
@settings(max_examples=15)
@given(kitchen=st.integers(1000, 3000), workers=st.integers(1, 3), orders=st.integers(1, 3), players=st.integers(1, 4))
def test_tiny_kitchens_and_cohorts_give_finite_answers(kitchen, workers, orders, players):
    scenario = generate_scenario(kitchen, workers=workers, orders=orders)
    ranking = rank_tips(observed(scenario, "rule-of-thumb", players, rounds=1 + kitchen % 3), "tailored")
    assert np.isfinite([entry.interval for entry in ranking]).all()
    assert workers > 1 or not ranking


@pytest.mark.slow
def test_a_kitchen_too_large_to_solve_gets_a_tip_that_helps():
    scenario = generate_scenario(1003, workers=6, orders=16, max_active_orders=12)
    top = rank_tips(observed(scenario, "rule-of-thumb", 30), "tailored")[0]
    assert "without looking ahead" in top.note
    assert true_gain(scenario, "rule-of-thumb", top.tip) > 0


def test_a_kitchen_past_the_limit_is_refused():
    scenario = generate_scenario(1003, workers=20, orders=200, max_active_orders=20)
    with pytest.raises(InputError, match="too large to model"):
        rank_tips(observed(scenario, "routine", 1, rounds=1), "tailored")


def test_a_large_cohort_is_sampled_and_each_player_keeps_their_own_previous_game():
    games = observed("understaffed", "fixed-roles", 1500)
    play = observed_play.observe_play(games, None, rng_for("sample"))
    assert len(play.last_games) == observed_play.MOST_PLAYERS
    assert (play.last_games.round == 3).all()
    np.testing.assert_array_equal(play.previous, observed_play.rosters(play.last_games))  # these people never vary


def test_games_that_were_advised_or_abandoned_are_left_out():
    games = observed("understaffed", "noisy", 40)
    tips, outcomes = games.tip.copy(), games.outcome.copy()
    tips[:30], outcomes[30:60] = count_tips(games.scenario)[0], Ending.DROPPED_OUT
    mixed = dataclasses.replace(games, tip=tips, outcome=outcomes)
    assert rank_tips(mixed, "tailored") == rank_tips(games.take(slice(60, None)), "tailored")
    assert "had a tip on show" in rank_tips(mixed.take(slice(30)), "tailored")[0].note
    with pytest.raises(InputError, match="nothing to learn from"):
        rank_tips(mixed.take(slice(30, 60)), "tailored")


def test_infer_uses_it_by_default(cli, tmp_path):
    write_traces([observed("fully-staffed", "noisy", 40)], tmp_path / "games.csv")
    answer = cli("infer", "games.csv", "--scenario", "fully-staffed", "--json")
    assert answer["algorithm"] == "tailored"
    assert answer["tips"][0]["text"].startswith("The ")
    assert len(answer["tips"][0]["interval"]) == 2


def test_with_full_adherence_the_adherence_aware_baseline_is_q_gain():
    games = observed("fully-staffed", "noisy", 60)
    ours, papers = rank_tips(games, "adherence-aware", adherence=1), rank_tips(games, "q-gain")
    assert {entry.tip: entry.score for entry in ours} == pytest.approx({entry.tip: entry.score for entry in papers})


def test_the_surrogate_runs_from_the_humans_own_value_to_the_optimum():
    scenario = dataclasses.replace(load_scenario("understaffed"), time_limit=500)
    solution, policy = solve(scenario), np.zeros(N_CUES + 6)
    policy[[WAITS, TICKS_LOST, N_CUES + 4]] = -1, -0.3, -1
    values = [Surrogate(solution, policy, share).ticks_to_go(initial_states(scenario))[0] for share in (0, 0.5, 1)]
    games, luck = 20_000, rng_for("luck").integers(2**62, size=20_000)
    people = ModelPlayers(
        np.tile(np.float32(policy), (games, 1)), np.zeros((games, 4, 3), np.int8), np.zeros(games, MANNER), luck
    )
    assert values[0] == pytest.approx(roll_out(scenario, solution, people, None).mean(), abs=0.2)
    assert values[0] > values[1] > values[2] == 34


@pytest.mark.parametrize("algorithm", ["human-q-gain", "adherence-aware"])
def test_the_baselines_find_a_tip_that_helps(algorithm):
    top = rank_tips(observed("generated-1000", "compliant"), algorithm)[0]
    assert true_gain("generated-1000", "compliant", top.tip) > 0.5
