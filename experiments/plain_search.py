"""A plain memoised search in Python, written from the rules in words and sharing no code with the solver.

It is the solver's peer in speed.py, and its independent check in the tests. It tries every turn at every tick.
"""

import functools
import math
from collections.abc import Iterator

from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import CountTip

Job = tuple[int, int]  # order, subtask
Workers = tuple[tuple[Job, int] | None, ...]  # each one's job and its ticks left


def plain_optimum(scenario: Scenario, tip: CountTip | None = None) -> float:
    """The fewest ticks, or inf if no game matches the tip."""
    subtasks = range(len(scenario.subtasks))
    counted = tip.pair(scenario) if tip else None

    def turns(workers: Workers, offered: list[Job], worker: int = 0) -> Iterator[tuple[Workers, int]]:
        """Each way to hand out work, with how many of the tip's assignments it makes."""
        if worker == len(workers):
            yield workers, 0
            return
        yield from turns(workers, offered, worker + 1)
        for job in offered if workers[worker] is None else ():
            given = (*workers[:worker], (job, scenario.times[worker][job[1]] + 1), *workers[worker + 1 :])
            for result, count in turns(given, [other for other in offered if other != job], worker + 1):
                yield result, count + ((worker, job[1]) == counted)

    @functools.cache
    def ticks_to_go(done: frozenset[Job], workers: Workers, count: int) -> float:
        unfinished = [order for order in range(scenario.orders) if any((order, step) not in done for step in subtasks)]
        if not unfinished:
            return 0 if tip is None or count == tip.times else math.inf
        started = done | {work[0] for work in workers if work}
        offered = [
            (order, step)
            for order in unfinished[: scenario.max_active_orders]
            for step in subtasks
            if (order, step) not in started and all((order, need) in done for need in scenario.prerequisites[step])
        ]
        best = math.inf
        for busy, more in turns(workers, offered):
            if any(busy):
                ending = {work[0] for work in busy if work and work[1] == 1}
                later = tuple((work[0], work[1] - 1) if work and work[1] > 1 else None for work in busy)
                best = min(best, 1 + ticks_to_go(done | ending, later, count + more))
        return best

    return ticks_to_go(frozenset(), (None,) * len(scenario.workers), 0)
