"""Rounds as the database holds them, as games for a coach, and made-up ones to warm a coach up on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tipbench.agents.coaches.protocol import Briefing, Coach, get_advice
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.advice import Advice, parse_advice
from tipbench.envs.kitchen.game import Game
from tipbench.envs.kitchen.games import Ending, Games
from tipbench.envs.kitchen.replay import check_moves
from tipbench.envs.kitchen.results import in_order, no_moves
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import action_masks
from tipbench.envs.kitchen.trace_kitchens import scenario_hash

MADE_UP_PLAYERS, MADE_UP_ROUNDS = 6, 3

Record = dict[str, Any]


def unplayed(scenario: Scenario, tip: Advice) -> Record:
    kitchen = {"scenario": scenario.name, "scenario_hash": scenario_hash(scenario)}
    return kitchen | {"tip": str(tip or ""), "moves": [], "tick": 0, "outcome": None, "pay": 0}


def games_played(records: Mapping[str, Sequence[Record]], kitchen: Scenario) -> Games:
    """Those that were played out in this kitchen, from each player's rounds."""
    here = scenario_hash(kitchen)
    played = [
        (player, number, record)
        for player in sorted(records)
        for number, record in enumerate(records[player], start=1)
        if record["outcome"] and record["scenario_hash"] == here
    ]
    moves = no_moves(len(played), kitchen.n_assignments)
    for row, (_, _, record) in enumerate(played):
        for column, (tick, worker, order, subtask) in enumerate(record["moves"]):
            moves[row, column] = tick, kitchen.workers.index(worker), order - 1, kitchen.subtasks.index(subtask)
    results = check_moves(kitchen, in_order(moves))
    return Games(
        **vars(results),
        player=np.array([player for player, _, _ in played], object),
        round=np.array([number for _, number, _ in played], int),
        outcome=np.where(results.finished, Ending.FINISHED, Ending.TIMED_OUT).astype(np.int8),
        tip=np.fromiter((parse_advice(record["tip"]) for _, _, record in played), object),
        votes={},
    )


def rehearse(coach: Coach, kitchen: Scenario, coached_rounds: int, most_calls: int | None = None) -> None:
    """Have the coach advise made-up people through their first rounds: a few at once, and then one who is alone."""
    rng, rounds = rng_for("a coach's rehearsal"), range(min(coached_rounds, MADE_UP_ROUNDS))
    records: dict[int, dict[str, list[Record]]] = {
        size: {f"made-up-{number}": [_random_game(kitchen, None, rng)] for number in range(size)}
        for size in (MADE_UP_PLAYERS, 1)
    }
    for size, coached in [(size, coached) for size in records for coached in rounds][:most_calls]:
        so_far, people = np.full(size, coached), records[size]
        advice = get_advice(coach, Briefing(games_played(people, kitchen), [*people], so_far, coached_rounds - so_far))
        for played, tip in zip(people.values(), advice, strict=True):
            played.append(_random_game(kitchen, tip, rng))


def _random_game(kitchen: Scenario, tip: Advice, rng: np.random.Generator) -> Record:
    """One in which no worker is left idle."""
    game = Game(kitchen)
    while not game.over:
        next_tick, *assignments = np.flatnonzero(action_masks(kitchen, game.states)[0]).tolist()
        game.act(rng.choice(assignments or [next_tick]))
    ending = Ending.FINISHED if game.finished else Ending.TIMED_OUT
    return unplayed(kitchen, tip) | {"moves": game.moves, "tick": game.tick, "outcome": ending.label}
