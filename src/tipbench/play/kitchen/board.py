"""What a player sees of a kitchen."""

from collections.abc import Collection, Sequence
from typing import Any

from tipbench.envs.kitchen.game import Assignment, Game
from tipbench.envs.kitchen.scenario import Scenario


def skill(scenario: Scenario, worker: str, subtask: str) -> list[Any]:
    """One thing that a player can learn. With the time in it, a namesake in another kitchen stays unknown."""
    return [worker, subtask, scenario.times[scenario.workers.index(worker)][scenario.subtasks.index(subtask)]]


def recipe_view(scenario: Scenario) -> list[dict[str, Any]]:
    return [
        {"name": name, "typical": round(typical, 1), "needs": [scenario.subtasks[need] for need in needs]}
        for name, typical, needs in zip(scenario.subtasks, scenario.typical, scenario.prerequisites, strict=True)
    ]


def board_view(game: Game, known: Collection[list[Any]]) -> dict[str, Any]:
    """A worker's time is included only if it is among the `known` skills."""
    scenario, workers = game.scenario, []
    for name in scenario.workers:
        job, skills = game.job(name), [skill(scenario, name, subtask) for subtask in scenario.subtasks]
        started = next((move.tick for move in reversed(game.moves) if move.worker == name), None)
        workers.append(
            {
                "name": name,
                "job": job._asdict() | {"started": started} if job else None,
                "times": [fact[-1] if fact in known else None for fact in skills],
            }
        )
    orders = [
        {"number": order, "statuses": [game.status(order, subtask) for subtask in scenario.subtasks]}
        for order in game.open_orders
    ]
    return {
        "tick": game.tick,
        "time_limit": scenario.time_limit,
        "slots": scenario.slots,
        "total_orders": scenario.orders,
        "served": int(game.states["opened"][0]) - len(orders),
        "recipe": recipe_view(scenario),
        "orders": orders,
        "workers": workers,
    }


def schedule_view(scenario: Scenario, moves: Sequence[Assignment]) -> list[dict[str, Any]]:
    return [move._asdict() | {"end": move.end(scenario)} for move in moves]
