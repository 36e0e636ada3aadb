import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipbench.agents.tips.choices import AS_LAST_ROUND, N_CUES, NEWER_ORDER, TICKS_LOST, WAITS, choices_in, rosters
from tipbench.agents.tips.rollouts import MANNER, ModelPlayers, roll_out
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.catalogue import generate_scenario, load_scenario
from tipbench.envs.kitchen.cohorts import Round
from tipbench.envs.kitchen.results import NO_MOVE
from tipbench.envs.kitchen.solver import solve
from tipbench.envs.kitchen.tips import count_tips, parse_tip
from tipbench.synthetic_humans.kitchen import POPULATIONS

small_kitchens = st.integers(1000, 3000).map(lambda seed: generate_scenario(seed, orders=3, max_active_orders=2))


def played(scenario, population, players=20):
    return POPULATIONS.make(population).play([Round(scenario)], players, 1000, record=True).games()[0]


def players_with(scenario, cues, games=8, last_round=None, **manner):
    weights = np.zeros((games, N_CUES + np.prod(scenario.shape)), np.float32)
    weights[:, list(cues)] = list(cues.values())
    manners = np.zeros(games, MANNER)
    for name, value in manner.items():
        manners[name] = value
    if last_round is None:
        last_round = np.full((games, scenario.orders, len(scenario.subtasks)), NO_MOVE, np.int8)
    return ModelPlayers(weights, last_round, manners, rng_for("luck").integers(2**62, size=games))


@given(scenario=small_kitchens, population=st.sampled_from(["noisy", "fixed-roles", "routine"]))
def test_every_choice_has_a_move_taken_and_a_move_that_loses_nothing(scenario, population):
    games = played(scenario, population)
    choices = choices_in(games, rosters(games), solve(scenario), rng_for("order"))
    first = choices.first[:-1]
    assert (np.diff(choices.first) > 1).all()
    assert np.add.reduceat(choices.taken, first).all()
    assert (np.minimum.reduceat(choices.cues[:, TICKS_LOST], first) == 0).all()


def test_with_one_worker_the_ticks_lost_add_up_to_the_gap_from_the_optimum():
    scenario = generate_scenario(1000, workers=1)
    games = played(scenario, "noisy")
    choices = choices_in(games, rosters(games), solve(scenario), rng_for("order"))
    lost = np.bincount(choices.game, choices.cues[choices.taken, TICKS_LOST])
    np.testing.assert_array_equal(lost, games.ticks - solve(scenario).optimal_ticks())


@given(scenario=small_kitchens, pick=st.integers(0, 1000))
def test_players_who_never_lose_a_tick_reach_the_solvers_optimum_under_any_tip(scenario, pick):
    tips = [None, *count_tips(scenario)]
    tip, solution = tips[pick % len(tips)], solve(scenario)
    ticks = roll_out(scenario, solution, players_with(scenario, {TICKS_LOST: -100}), tip)
    assert (ticks == min(solution.optimal_ticks(tip), scenario.time_limit)).all()


@given(scenario=small_kitchens, pick=st.integers(0, 1000), eagerness=st.sampled_from([0, 12]))
def test_followers_who_dont_look_ahead_need_no_solver_and_never_beat_it(scenario, pick, eagerness):
    tip, solution = count_tips(scenario)[pick % len(count_tips(scenario))], solve(scenario)
    players = players_with(scenario, {WAITS: -3}, eagerness=eagerness, pacing=1)
    ticks = roll_out(scenario, None, players, tip)
    np.testing.assert_array_equal(ticks, roll_out(scenario, solution, players, tip))
    assert ticks.min() >= min(solution.optimal_ticks(tip), scenario.time_limit)


def test_random_players_take_as_long_as_the_graph_says():
    scenario = load_scenario("generated-1003")
    graph = solve(scenario).graph
    chance = np.zeros((graph.root + 1, scenario.time_limit + 1))  # of each number of ticks to go
    for node in range(graph.root + 1):
        edges = graph.edges[graph.nodes["first_edge"][node] : graph.nodes["first_edge"][node + 1]]
        chance[node, 0] = not len(edges)
        for target, _, ticks in edges.tolist():
            later = np.minimum(np.arange(chance.shape[1]) + ticks, scenario.time_limit)
            np.add.at(chance[node], later, chance[target] / len(edges))
    ticks = roll_out(scenario, None, players_with(scenario, {}, games=20_000), None)
    assert ticks.mean() == pytest.approx(chance[-1] @ np.arange(chance.shape[1]), abs=0.15)


def test_strict_repeaters_take_as_long_as_the_routine_that_they_copy():
    scenario = load_scenario("understaffed")
    games = played(scenario, "routine", 200)
    oldest_first = {AS_LAST_ROUND: 200, NEWER_ORDER: -30}
    ticks = roll_out(scenario, None, players_with(scenario, oldest_first, 200, rosters(games)), None)
    assert (ticks == games.ticks).mean() > 0.6


@pytest.mark.parametrize("manner", ["planning", "focus"])
def test_thinking_about_a_tip_makes_it_cheaper_to_follow(manner):
    scenario = load_scenario("understaffed")
    tip, solution = parse_tip("server:cook:2"), solve(scenario)
    naive, thoughtful = (players_with(scenario, {WAITS: -3}, 500, **{manner: level}) for level in (0, 3))
    assert roll_out(scenario, solution, thoughtful, tip).mean() < roll_out(scenario, solution, naive, tip).mean() - 1
