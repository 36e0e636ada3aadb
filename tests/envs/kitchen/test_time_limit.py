from dataclasses import replace

import pytest

from tipbench.core.errors import InputError
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.solver import solve
from tipbench.envs.kitchen.time_limit import _lower_bound, refuse_unbeatable_limit, time_limit_warning


@pytest.mark.slow
@pytest.mark.parametrize("name", ["understaffed", "practice", *(f"generated-{seed}" for seed in range(6))])
def test_a_kitchen_is_refused_just_when_no_game_can_beat_its_limit(name):
    kitchen = load_scenario(name)
    optimum = solve(kitchen).optimal_ticks()
    assert _lower_bound(kitchen) <= optimum
    refuse_unbeatable_limit(replace(kitchen, time_limit=optimum + 1))
    with pytest.raises(InputError, match=f"the optimum is {optimum} ticks and the time limit is {optimum},"):
        refuse_unbeatable_limit(replace(kitchen, time_limit=optimum))


def test_a_kitchen_too_large_to_solve_is_judged_by_a_bound():
    huge = replace(load_scenario("fully-staffed"), orders=1000, max_active_orders=32)
    with pytest.raises(InputError, match="at least 3000 ticks"):
        refuse_unbeatable_limit(huge)
    refuse_unbeatable_limit(replace(huge, time_limit=3001))


def test_only_many_timeouts_are_remarked_on():
    kitchen = load_scenario("understaffed")
    assert not time_limit_warning(kitchen, 0.03)
    assert "58% of games time out at 50 ticks" in time_limit_warning(kitchen, 0.58)
