"""Planning under quotas, such as a count tip: the fewest ticks to the end, given the counts so far.

A table holds them for every node and every number of jobs that some workers may still be given. Counting what is left,
rather than what has been done, lets one table serve every count of a worker and subtask.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tipbench.core.frozen import frozen
from tipbench.core.jit import borrowing_kernel, kernel
from tipbench.core.timing import shared_work
from tipbench.envs.kitchen.graph import WAIT, Graph, GraphArrays, TooLargeError
from tipbench.envs.kitchen.quotas import Quota
from tipbench.envs.kitchen.rules import HANDOVER_TICKS
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import CountTip

LANES = 8  # a row is a multiple of this long, to suit vector instructions
unsigned = np.uint64  # as an index, it spares compiled code a test for negative numbers


class Axis(NamedTuple):
    """An allowance that each assignment of the pair uses one of."""

    pair: int
    spare: int  # how much of it may be left at the end


class PlanTable(NamedTuple):
    """A *tally* numbers what is left of each allowance, the first counting fastest. The last tally is an overdraft."""

    ticks_to_go: np.ndarray  # (nodes, tallies), with `never` where the allowances can't be kept
    next_tally: np.ndarray  # int32 (tallies, pairs + 1): after an edge with that pair. WAIT indexes the last column.
    never: int  # over twice the ticks of any game
    sizes: tuple[int, ...]  # of each axis

    def tally(self, allowances: Sequence[int]) -> int:
        return sum(left * math.prod(self.sizes[:axis]) for axis, left in enumerate(allowances))


class _Steps(NamedTuple):
    """By pair, as in `next_tally`, and then by tally."""

    drop: np.ndarray  # how far the tally falls
    floor: np.ndarray  # `never` where the pair may not be assigned, and otherwise 0
    final: np.ndarray  # likewise, where the game may not end
    never: np.int16 | np.int32


def table_bytes(graph: Graph, sizes: Sequence[int]) -> int:
    return len(graph) * _width(sizes) * _never(graph.scenario).itemsize


def make_table(graph: Graph, axes: Sequence[Axis], sizes: tuple[int, ...]) -> PlanTable:
    """For the graph's present nodes, with allowances from 0 to one less than `sizes`."""
    never, pairs = _never(graph.scenario), math.prod(graph.scenario.shape)
    tallies = np.arange(_width(sizes), dtype=np.int32)
    drop, may_end = np.zeros(pairs + 1, np.int32), tallies < math.prod(sizes)
    may_assign = np.tile(may_end, (pairs + 1, 1))
    for index, axis in enumerate(axes):
        drop[axis.pair] = math.prod(sizes[:index])
        left = tallies // drop[axis.pair] % sizes[index]
        may_assign[axis.pair] &= left > 0
        may_end &= left <= axis.spare
    ticks_to_go = np.empty((len(graph), len(tallies)), never.dtype)
    _back_up(graph.arrays, _Steps(drop, ~may_assign * never, ~may_end * never, never), ticks_to_go.ravel())
    next_tally = np.where(may_assign, tallies - drop[:, None], tallies[-1])
    return PlanTable(ticks_to_go, np.ascontiguousarray(next_tally.T), int(never), sizes)


def _width(sizes: Sequence[int]) -> int:
    return (math.prod(sizes) // LANES + 1) * LANES


def _never(scenario: Scenario) -> np.int16 | np.int32:
    """In the narrowest type that serves. Someone is working at every tick of a game in the graph."""
    longest_game = scenario.orders * sum(max(times) + HANDOVER_TICKS for times in zip(*scenario.times, strict=True))
    return np.int16(2**14) if longest_game < 2**12 else np.int32(2**30)


@borrowing_kernel
def _back_up(graph: GraphArrays, steps: _Steps, table: np.ndarray) -> None:
    """`table` is flat."""
    (nodes, edges, _), (drop, floor, final, never) = graph, steps
    width, narrow = unsigned(len(final)), table.dtype.type
    for node in range(len(table) // len(final)):
        first, last, row = nodes[node]["first_edge"], nodes[node + 1]["first_edge"], unsigned(node) * width
        for tally in range(width):
            table[row + tally] = final[tally] if first == last else never
        for index in range(first, last):
            edge = edges[unsigned(index)]
            pair, wait, after = edge["pair"], edge["ticks"], unsigned(edge["target"]) * width
            fall = unsigned(drop[pair])
            for tally in range(width - fall):
                ticks = max(narrow(table[after + tally] + wait), floor[pair, tally + fall])
                table[row + tally + fall] = min(table[row + tally + fall], ticks)


PLAN_CACHE_BYTES = 2**27
MAX_AMPLE_BYTES = 2**28  # of a table that is larger than was asked for
MAX_PLAN_BYTES = 2**31


class Plan(NamedTuple):
    """A `PlanTable`, and the tally at which a game starts. Under one quota, a tally counts the jobs still allowed."""

    ticks_to_go: np.ndarray
    next_tally: np.ndarray
    never: int
    start: int


def quota_of(scenario: Scenario, tip: CountTip) -> Quota:
    return tip.quota(scenario)


class Planner:
    """One kitchen's plans. It keeps the tables that were used last."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._tables: dict[tuple[Axis, ...], PlanTable] = {}

    def plan(self, quotas: Sequence[Quota], covering: int = 0) -> Plan:
        """For every node that follows from the start, and up to the node `covering`.

        A quota that can't be met along with the earlier ones is left out.
        """
        if plan := self._meeting(quotas, covering):
            return plan
        kept: list[Quota] = []
        for quota in quotas:
            if self._meeting([*kept, quota], covering):
                kept.append(quota)
        return self.plan(kept, covering)

    def _meeting(self, quotas: Sequence[Quota], covering: int) -> Plan | None:
        """None if no game meets them all."""
        orders, subtasks = self._graph.scenario.orders, len(self._graph.scenario.subtasks)
        ranges: dict[int, tuple[int, int]] = {}
        for quota in quotas:
            fewest, most = ranges.get(pair := quota.worker * subtasks + quota.subtask, (0, orders))
            ranges[pair] = max(fewest, quota.fewest), min(most, quota.most)
        if any(fewest > most for fewest, most in ranges.values()):
            return None
        # "Never" is both a count and a cap. Tips come first and habits later, so it shares a table with its like.
        axes = tuple(
            Axis(pair, orders if fewest == 0 and (most > 0 or place > 0) else most - fewest)
            for place, (pair, (fewest, most)) in enumerate(ranges.items())
        )
        allowances = [most for _, most in ranges.values()]
        table = self._table(axes, allowances, covering)
        plan = Plan(table.ticks_to_go, table.next_tally, table.never, table.tally(allowances))
        return plan if plan.ticks_to_go[self._graph.root, plan.start] < plan.never else None

    def _table(self, axes: tuple[Axis, ...], allowances: list[int], covering: int) -> PlanTable:
        table = self._tables.pop(axes, None)
        is_too_small = table and any(left >= size for left, size in zip(allowances, table.sizes, strict=True))
        if table is None or is_too_small or len(table.ticks_to_go) <= covering:
            sizes = self._sizes(allowances, table.sizes if table else (0,) * len(axes))
            room = max(PLAN_CACHE_BYTES - table_bytes(self._graph, sizes), PLAN_CACHE_BYTES // 2)
            while sum(kept.ticks_to_go.nbytes for kept in self._tables.values()) > room:
                del self._tables[next(iter(self._tables))]
            with shared_work():
                table = frozen(make_table(self._graph, axes, sizes))
        self._tables[axes] = table
        return table

    def _sizes(self, allowances: list[int], before: tuple[int, ...]) -> tuple[int, ...]:
        """With room for the counts that tend to be asked for next, unless that takes much memory."""
        scenario, least = self._graph.scenario, tuple(left + 1 for left in allowances)
        if table_bytes(self._graph, least) > MAX_PLAN_BYTES:
            raise TooLargeError(
                f"{scenario.name} is too large to plan around so high a count: "
                f"the limit is {MAX_PLAN_BYTES // 2**30} GiB. Use fewer orders."
            )
        grown = [min(scenario.orders + 1, max(size + size // 4, was)) for size, was in zip(least, before, strict=True)]
        every_count = [scenario.orders + 1, *grown[1:]] if grown else []
        fitting = (sizes for sizes in (every_count, grown) if table_bytes(self._graph, sizes) <= MAX_AMPLE_BYTES)
        return tuple(next(fitting, least))


def ticks_keeping_busy(graph: Graph) -> np.ndarray:
    """The fewest ticks from each node for a player who waits only when nothing can be assigned."""
    ticks_to_go = np.zeros(len(graph), np.int32)
    _back_up_busy(graph.nodes, graph.edges, ticks_to_go)
    return ticks_to_go


@kernel
def _back_up_busy(nodes: np.ndarray, edges: np.ndarray, ticks_to_go: np.ndarray) -> None:
    for node in range(len(ticks_to_go)):
        first, last = nodes[node]["first_edge"], nodes[node + 1]["first_edge"]
        for index in range(first, last):
            ticks = edges[index]["ticks"] + ticks_to_go[edges[index]["target"]]
            if index == first or (edges[index]["pair"] != WAIT and ticks < ticks_to_go[node]):  # waiting comes last
                ticks_to_go[node] = ticks
