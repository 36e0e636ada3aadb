"""The exact answer for a kitchen: its optimum, a schedule and Q-values, with or without a tip.

The time limit is ignored.
"""

import functools
import threading

import numpy as np

from tipbench.envs.kitchen.game import Assignment, Game
from tipbench.envs.kitchen.graph import Graph, TooLargeError, too_large
from tipbench.envs.kitchen.plans import BROKEN_QUOTA, Plan, Quota, make_plan, quota_of, ticks_keeping_busy
from tipbench.envs.kitchen.rules import NEXT_TICK
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import action_masks, successors, take_states
from tipbench.envs.kitchen.tips import CountTip, GeneralTip, Tip

PLAN_CACHE_BYTES = 2**27
BATCH = 2**16


class Solution:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.graph = Graph(scenario)
        self._plans: dict[tuple[Quota, ...], Plan] = {}
        self._lock = threading.RLock()

    def optimal_ticks(self, tip: Tip | None = None) -> int:
        """The fastest game, among those that follow the tip. `leave-idle` permits waiting, so it rules nothing out."""
        if isinstance(tip, GeneralTip):
            return max(move.end(self.scenario) for move in self.schedule(tip))
        if tip is None:
            return int(self.graph.nodes["ticks_to_go"][self.graph.root])
        return int(self.plan(quota_of(self.scenario, tip)).ticks_to_go[self.graph.root, 0])

    def ticks_to_go(
        self, states: np.ndarray, tip: CountTip | None = None, counts: np.ndarray | None = None
    ) -> np.ndarray:
        """The fewest ticks from each state to the end.

        With a tip, `counts` is how often its worker has been given its subtask, and inf means that it can't be met.
        """
        with self._lock:
            nodes = self.graph.find(states)
            if tip is None:
                return self.graph.nodes["ticks_to_go"][nodes].astype(float)
            plan = self.plan(quota_of(self.scenario, tip), covering=nodes.max(initial=0))
        ticks = plan.ticks_to_go[nodes, np.minimum(0 if counts is None else counts, tip.times + 1)]
        return np.where(ticks >= BROKEN_QUOTA, np.inf, ticks)

    def q_values(
        self, states: np.ndarray, actions: np.ndarray, tip: CountTip | None = None, counts: np.ndarray | None = None
    ) -> np.ndarray:
        """Q for one legal action a state: minus the ticks still to come, with the best play afterwards."""
        counted = np.zeros(self.scenario.n_actions, int)
        if tip is not None:
            worker, subtask = tip.pair(self.scenario)
            counted[1:].reshape(self.scenario.action_shape)[worker, :, subtask] = 1
        counts_after = counted[actions] + (0 if counts is None else counts)
        to_go = self.ticks_to_go(successors(self.scenario, states, actions), tip, counts_after)
        return -to_go - ((actions == NEXT_TICK) & (states["open"] > 0))

    def action_values(
        self, states: np.ndarray, tip: CountTip | None = None, counts: np.ndarray | None = None
    ) -> np.ndarray:
        """float (states, actions): Q for every action, and -inf for an illegal one."""
        values = np.full((len(states), self.scenario.n_actions), -np.inf)
        all_rows, all_actions = np.nonzero(action_masks(self.scenario, states))
        for first in range(0, len(all_rows), BATCH):
            rows, actions = all_rows[first : first + BATCH], all_actions[first : first + BATCH]
            so_far = None if counts is None else counts[rows]
            values[rows, actions] = self.q_values(take_states(states, rows), actions, tip, so_far)
        return values

    def schedule(self, tip: Tip | None = None) -> list[Assignment]:
        """One optimal game. Where there is a choice, it assigns work early."""
        game = Game(self.scenario, cut_off=False)
        count_tip = tip if isinstance(tip, CountTip) else None
        busy_to_go = ticks_keeping_busy(self.graph) if tip is GeneralTip.KEEP_BUSY else None
        while not game.finished:
            given = [(move.worker, move.subtask) for move in game.moves]
            count = given.count((count_tip.worker, count_tip.subtask)) if count_tip else 0
            values = self.action_values(game.states, count_tip, np.array([count]))[0]
            assignments = np.flatnonzero(np.isfinite(values))
            assignments = assignments[assignments != NEXT_TICK]
            if busy_to_go is not None and len(assignments):
                after = successors(self.scenario, take_states(game.states, 0 * assignments), assignments)
                values[NEXT_TICK], values[assignments] = -np.inf, -busy_to_go[self.graph.find(after)]
            game.act(1 + int(values[1:].argmax()) if values[1:].max() >= values[NEXT_TICK] else NEXT_TICK)
        return game.moves

    def plan(self, *quotas: Quota, covering: int = 0) -> Plan:
        """The plan under the quotas, for every node that follows from the start and up to the node `covering`."""
        with self._lock:
            plan = self._plans.get(quotas)
            if plan is None or len(plan.ticks_to_go) <= covering:
                if sum(kept.ticks_to_go.nbytes for kept in self._plans.values()) > PLAN_CACHE_BYTES:
                    self._plans.clear()
                plan = self._plans[quotas] = make_plan(self.graph, quotas)
            return plan


def solve(scenario: Scenario) -> Solution:
    """Solve a kitchen, or raise TooLargeError. The last few are kept in memory."""
    solution = try_solve(scenario)
    if solution is None:
        raise too_large(scenario)
    return solution


@functools.lru_cache(maxsize=4)
def try_solve(scenario: Scenario) -> Solution | None:
    """As `solve`, with None for a kitchen that is too large."""
    try:
        return Solution(scenario)
    except TooLargeError:
        return None
