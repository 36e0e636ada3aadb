"""Each of our workloads against its peer, in one process and on one thread."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from experiments import main
from experiments import workloads as work
from tipbench.core.errors import MissingExtraError, unknown_name
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.scenario import Scenario, parse_scenario
from tipbench.envs.kitchen.solver import Solution

SECONDS_A_SIDE, MOST_HEATS = 1.0, 7


@dataclass(frozen=True)
class Race:
    name: str
    peer_name: str
    unit: str
    ours: Callable[[], work.Job]
    peer: Callable[[], work.Job]


def races() -> list[Race]:
    cartpole = "vector CartPole", partial(work.vector_steps, "CartPole-v1")
    frozen_lake = "FrozenLake", partial(work.single_steps, "FrozenLake-v1")
    paper = load_scenario("fully-staffed")
    larger = replace(paper, name="the same with 6 orders", orders=6)

    def against(peer: tuple[str, Any], name: str, unit: str, ours: Any, *arguments: Any) -> Race:
        return Race(name, peer[0], unit, partial(ours, *arguments), peer[1])

    def solving(kitchen: Scenario) -> Race:
        plain = "plain memoised search", partial(work.plain_solves, kitchen)
        return against(plain, f"solver, {kitchen.name}", "solves", work.exact_solves, kitchen)

    return [
        against(cartpole, "vector Kitchen-v0", "steps", work.vector_steps, "tipbench/Kitchen-v0"),
        against(cartpole, "vector Quizbowl-v0", "steps", work.vector_steps, "tipbench/Quizbowl-v0"),
        # A step is a whole question.
        against(cartpole, "vector Explain-v0", "steps", work.vector_steps, "tipbench/Explain-v0", 1024, 120),
        against(frozen_lake, "single Kitchen-v0", "steps", work.single_steps, "tipbench/Kitchen-v0"),
        against(frozen_lake, "single Quizbowl-v0", "steps", work.single_steps, "tipbench/Quizbowl-v0"),
        against(cartpole, "calibrated players", "ticks", work.calibrated_ticks),
        against(("contextualbandits", work.library_linucb), "linucb", "decisions", work.our_linucb),
        solving(paper),
        solving(larger),
    ]


def run_race(race: Race) -> dict[str, Any]:
    """The best rate of each side, in units a CPU second, over heats that alternate between them."""
    result: dict[str, Any] = {"name": race.name, "peer": race.peer_name, "unit": race.unit}
    try:
        jobs = race.ours(), race.peer()
    except MissingExtraError as error:
        return result | {"ours_per_second": None, "peer_per_second": None, "ratio": None, "skipped": str(error)}
    jobs[0]()  # compiles
    best, spent = [0.0, 0.0], [0.0, 0.0]
    with threadpool_limits(1):
        for _ in range(MOST_HEATS):
            for side, job in enumerate(jobs):
                if spent[side] < SECONDS_A_SIDE:
                    started = time.process_time()
                    units = job()
                    seconds = max(time.process_time() - started, 1e-6)
                    best[side], spent[side] = max(best[side], units / seconds), spent[side] + seconds
    return result | {"ours_per_second": best[0], "peer_per_second": best[1], "ratio": best[0] / best[1]}


def solve_large_kitchen() -> dict[str, Any]:
    """The solver's time and memory for the paper's kitchen with a fourth worker and eight orders, all open at once."""
    document = load_scenario("fully-staffed").as_document()
    document.update(orders=8, max_active_orders=8)
    document["workers"]["porter"] = {"chop": 2, "cook": 10, "plate": 3}
    tracemalloc.start()
    started = time.process_time()
    solution = Solution(parse_scenario(document))
    seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"states": len(solution.graph), "seconds": seconds, "peak_mib": peak / 2**20}


def speeds(only: str = "") -> pd.DataFrame:
    """Each workload that has `only` in its name. Machines differ, so read the ratios rather than the rates."""
    if not (chosen := [race for race in races() if only.lower() in race.name.lower()]):
        raise unknown_name("workload", only, [race.name for race in races()])
    table = pd.DataFrame(map(run_race, chosen))
    if only.lower() in "solver":
        note = "Solving 4 workers with 8 open orders ({states:,} states) took {seconds:.1f} s and {peak_mib:,.0f} MiB."
        table.attrs["note"] = note.format(**solve_large_kitchen())
    return table


if __name__ == "__main__":
    main(speeds)
