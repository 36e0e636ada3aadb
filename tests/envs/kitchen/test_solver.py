import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tipbench
from experiments.plain_search import plain_optimum
from tipbench.envs.kitchen.game import Game
from tipbench.envs.kitchen.graph import TooLargeError
from tipbench.envs.kitchen.quotas import Quota
from tipbench.envs.kitchen.scenario import parse_scenario
from tipbench.envs.kitchen.solver import solve
from tipbench.envs.kitchen.states import action_masks, successors
from tipbench.envs.kitchen.tips import GeneralTip


@st.composite
def small_kitchens(draw):
    subtasks = ["a", "b", "c"][: draw(st.integers(1, 3))]
    workers = draw(st.integers(1, 3))
    recipe = {name: [need for need in subtasks[:index] if draw(st.booleans())] for index, name in enumerate(subtasks)}
    document = {
        "orders": draw(st.integers(1, 2 if workers * len(subtasks) > 4 else 4)),
        "max_active_orders": draw(st.integers(1, 3)),
        "time_limit": 200,
        "recipe": dict(draw(st.permutations(list(recipe.items())))),
        "workers": {f"w{worker}": {name: draw(st.integers(1, 4)) for name in subtasks} for worker in range(workers)},
    }
    return parse_scenario(document)


def replayed(scenario, schedule):
    game = Game(scenario, cut_off=False)
    for tick, *assignment in schedule:
        while game.tick < tick:
            game.next_tick()
        game.assign(*assignment)
    while not game.finished:
        game.next_tick()
    return game


@pytest.mark.parametrize(("name", "ticks"), [("fully-staffed", 20), ("understaffed", 34), ("practice", 8)])
def test_optima(name, ticks):
    scenario = tipbench.load_scenario(name)
    assert solve(scenario).optimal_ticks() == replayed(scenario, solve(scenario).schedule()).tick == ticks


@pytest.mark.parametrize("name", ["fully-staffed", "understaffed"])
def test_agrees_with_every_reference_figure(shared, name):
    reference, scenario = (
        json.loads((shared / "kitchen/reference.json").read_text())[name],
        tipbench.load_scenario(name),
    )
    found = {str(tip): solve(scenario).optimal_ticks(tip) for tip in tipbench.count_tips(scenario)}
    assert found == reference["optimal_ticks_under_tip"]
    rows = [row.split(",") for row in reference["an_optimal_schedule"]]
    schedule = [(int(tick), worker, int(order), subtask) for tick, worker, order, subtask in rows]
    assert replayed(scenario, schedule).tick == reference["optimal_ticks"]


@given(small_kitchens(), st.data())
def test_agrees_with_brute_force(scenario, data):
    tip = data.draw(st.sampled_from(tipbench.count_tips(scenario)))
    assert solve(scenario).optimal_ticks() == plain_optimum(scenario)
    assert solve(scenario).optimal_ticks(tip) == plain_optimum(scenario, tip)
    game = replayed(scenario, solve(scenario).schedule(tip))
    assert game.tick == plain_optimum(scenario, tip)
    assert sum((move.worker, move.subtask) == (tip.worker, tip.subtask) for move in game.moves) == tip.times


@given(small_kitchens(), st.integers(0, 1000))
def test_q_values_meet_the_bellman_equation_off_the_optimal_path(scenario, seed):
    rng, game, solution = np.random.default_rng(seed), Game(scenario), solve(scenario)
    while not game.over:
        values, legal = solution.action_values(game.states)[0], action_masks(scenario, game.states)[0]
        assert (np.isfinite(values) == legal).all()
        assert values.max() == -solution.ticks_to_go(game.states)[0]
        action = rng.choice(np.flatnonzero(legal))
        after = successors(scenario, game.states, np.array([action]))
        assert values[action] == solution.action_values(after).max() - (action == 0)
        game.act(action)


def test_general_tips():
    scenario = tipbench.load_scenario("fully-staffed")
    assert solve(scenario).optimal_ticks(GeneralTip.LEAVE_IDLE) == 20
    never_idle = tipbench.simulate(scenario, "greedy", players=3000, rounds=1)
    assert not never_idle.left_idle.any()
    assert solve(scenario).optimal_ticks(GeneralTip.KEEP_BUSY) == never_idle.ticks.min() == 23


def test_the_earlier_of_two_conflicting_quotas_wins():
    solution = solve(tipbench.load_scenario("understaffed"))
    plan = solution.plan(Quota(1, 1, 2, 2), Quota(1, 1, 0, 1))
    assert plan.ticks_to_go[solution.graph.root, plan.start] == 34


def test_a_huge_kitchen_is_refused_with_the_limit():
    with pytest.raises(TooLargeError, match="limit is 16,777,216"):
        solve(tipbench.generate_scenario(0, workers=12, orders=40, max_active_orders=12))


@pytest.mark.slow
def test_generated_kitchens_are_repeatable_varied_and_can_be_finished_in_time():
    kitchens = [tipbench.load_scenario(f"generated-{seed}") for seed in range(30)]
    assert kitchens == [tipbench.generate_scenario(seed) for seed in range(30)]
    assert len({(kitchen.shape, kitchen.orders, kitchen.slots) for kitchen in kitchens}) > 15
    assert all(solve(kitchen).optimal_ticks() < kitchen.time_limit for kitchen in kitchens)
