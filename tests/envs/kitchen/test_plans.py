import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tipbench
from tipbench.envs.kitchen import plans
from tipbench.envs.kitchen.quotas import Quota
from tipbench.envs.kitchen.scenario import parse_scenario
from tipbench.envs.kitchen.states import action_masks, initial_states, successors
from tipbench.envs.kitchen.vector_env import mask_table, place_in_table

KITCHEN = tipbench.generate_scenario(3, workers=2, orders=3, max_active_orders=2)
QUOTAS = st.builds(
    lambda worker, subtask, ends: Quota(worker, subtask, *sorted(ends)),
    st.integers(0, 1),
    st.integers(0, 1),
    st.tuples(st.integers(0, 3), st.integers(0, 3)),
)


def plain_best(graph, quotas):
    """Which quotas the best game breaks, earlier ones mattering more, and its ticks."""
    pairs = [quota.worker * len(KITCHEN.subtasks) + quota.subtask for quota in quotas]

    @functools.cache
    def best(node, counts):
        edges = graph.edges[graph.nodes["first_edge"][node] : graph.nodes["first_edge"][node + 1]].tolist()
        endings = [
            (broken, ticks + wait)
            for target, pair, wait in edges
            for broken, ticks in [best(target, tuple(n + (pair == own) for n, own in zip(counts, pairs, strict=True)))]
        ]
        return min(endings, default=([not q.fewest <= n <= q.most for q, n in zip(quotas, counts, strict=True)], 0))

    return best(graph.root, (0,) * len(quotas))


@pytest.mark.slow
@pytest.mark.parametrize("ample", [0, 2**28])
@given(st.lists(QUOTAS, max_size=3))
def test_a_plan_meets_the_earliest_quotas_that_it_can_as_fast_as_a_plain_search(ample, quotas):
    solution = tipbench.solve(KITCHEN)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plans, "MAX_AMPLE_BYTES", ample)
        plan = solution.plan(*quotas) if ample else plans.Planner(solution.graph).plan(quotas)
    assert plan.ticks_to_go[solution.graph.root, plan.start] == plain_best(solution.graph, quotas)[1]


def test_games_too_long_for_a_narrow_table_are_planned_rightly():
    workers = {"slow": {"cook": 999}, "fast": {"cook": 1}}
    document = {"orders": 40, "max_active_orders": 1, "time_limit": 10**5, "recipe": {"cook": []}, "workers": workers}
    assert tipbench.solve(parse_scenario(document)).optimal_ticks("slow:cook:39") == 39 * 1000 + 2


def test_the_table_of_masks_agrees_with_the_rules():
    table, states, rng = mask_table(KITCHEN), initial_states(KITCHEN, 20), np.random.default_rng(0)
    for _ in range(40):
        masks = action_masks(KITCHEN, states)
        np.testing.assert_array_equal(table[[place_in_table(KITCHEN.rules[0], state) for state in states]], masks)
        states = successors(KITCHEN, states, (rng.random(masks.shape) * masks).argmax(axis=1))
