"""What a player sees: the kitchen, and the comprehension check, which asks about the rules and suggests no strategy."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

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


class CheckQuestion(NamedTuple):
    text: str
    options: tuple[str, ...]
    answer: int
    hint: str


QUESTIONS = (
    CheckQuestion(
        "What is your goal in each round?",
        ("To give every worker the same amount of work", "To finish all orders in the fewest ticks", "To click fast"),
        1,
        "Look again at “Your goal”. The clock moves only when you move it.",
    ),
    CheckQuestion(
        "You have given a worker a task. Can you take it back?",
        ("Yes, at any time", "Yes, until the next tick", "No"),
        2,
        "Look again at “Give out tasks”.",
    ),
    CheckQuestion(
        "How do you find out how long a worker takes at a task?",
        ("By giving them that task", "It is always the typical time", "It changes at random, so I can't"),
        0,
        "Look again at “Get to know your team”.",
    ),
    CheckQuestion(
        "A worker is free and a task is ready. What may you do?",
        ("I must assign it", "I may assign it, or go to the next tick without doing so", "I must wait a tick"),
        1,
        "Look again at “Move the clock”.",
    ),
)


def mistakes(choices: list[int]) -> list[int]:
    """The numbers of the questions that weren't answered right."""
    return [number for number, question in enumerate(QUESTIONS) if choices[number : number + 1] != [question.answer]]


def check_view(wrong: list[int]) -> list[dict[str, object]]:
    return [
        {"text": question.text, "options": question.options, "hint": question.hint if number in wrong else None}
        for number, question in enumerate(QUESTIONS)
    ]
