"""`tipbench.train`: an expert for a kitchen, and what it learns from when it isn't given people's games."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tipbench.agents.experts.online import OnlineLearner
from tipbench.agents.experts.rollouts import Exact, expert_game
from tipbench.agents.experts.training import Ready, check_model_path, make_expert, save_expert, train_expert
from tipbench.agents.learning import Training, report_nothing
from tipbench.benchmarks.running.tracking import tracking
from tipbench.core.cache import cache_folder
from tipbench.core.errors import InputError
from tipbench.core.files import check_destinations
from tipbench.core.result import Result
from tipbench.core.seeding import derive_seed
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import try_solve
from tipbench.envs.kitchen.trace_kitchens import kitchen_note
from tipbench.envs.kitchen.traces import read_games, write_traces
from tipbench.synthetic_humans.kitchen.simulation import simulate

POPULATION, PLAYERS, ROUNDS = "calibrated", 2000, 3


def train(
    scenario: str | Path | Scenario,
    expert: str | Path = "ppo",
    *,
    settings: Mapping[str, Any] | None = None,
    games: str | Path | Games | None = None,
    population: str | Path | None = None,
    players: int | None = None,
    out: str | Path | None = None,
    model: str | Path | None = None,
    device: str = "cpu",
    wandb: bool = False,
    seed: int = 0,
    overwrite: bool = False,
    progress: Callable[..., None] = report_nothing,
) -> Result:
    """Train an expert in a kitchen, and return a result with the `expert`, its `game` and `ticks`, and `optimal_ticks`.

    `expert` is a name, `file.py:Name` or a saved model. One that learns from people gets `games`, or else `players`
    simulated people of `population`. The expert's game is written to `out` as a trace, and its model to `model` or
    else the cache folder. `progress(done, **numbers)` gets the share done and the learning curves. The same kitchen,
    settings and seed are trained once, and then come from the cache.
    """
    name, settings, model = str(expert), dict(settings or {}), None if model is None else Path(model)
    check_destinations([out, model], [scenario, name, games, population, *settings.values()], overwrite)
    simulated = population is not None or players is not None
    if games is not None and simulated:
        raise InputError("Give either --games, or --population and --players.")
    learner = make_expert(name, **settings)
    check_model_path(learner, model)
    if not reads_games(learner) and (games is not None or simulated):
        raise InputError(f"{name} doesn't learn from people's games. Leave out --games, --population and --players.")
    logs = read_games(games, scenario) if isinstance(games, str | Path) else games
    kitchen = logs.scenario if logs is not None and logs is not games else load_scenario(scenario)
    check_destinations([out, model], [kitchen.file], overwrite)  # a trace may bring the scenario file beside it
    if reads_games(learner) and logs is None:
        logs = people_to_learn_from(
            kitchen, seed, str(population or POPULATION), PLAYERS if players is None else players
        )

    facts = {"scenario": kitchen.name, "expert": name, "settings": settings, "seed": seed, "device": device}
    folder, came_trained = Path(os.environ.get("WANDB_DIR") or cache_folder()), isinstance(learner, Ready)
    if wandb:
        folder.mkdir(parents=True, exist_ok=True)
    with tracking(wandb, "train", facts, folder) as tracker:

        def report(done: float, **numbers: float) -> None:
            tracker.log({"done": done, **numbers})
            progress(done, **numbers)

        trained = train_expert(Training(kitchen, seed, logs, device, report), name, **settings)
        saved = save_expert(trained, model, **facts) if model or not came_trained else None
        game, solution = expert_game(kitchen, trained), try_solve(kitchen)
        figures = {
            "ticks": int(game.ticks[0]),
            "finished": bool(game.finished[0]),
            "optimal_ticks": solution.optimal_ticks() if solution else None,
            "training_seconds": 0.0 if came_trained else trained.seconds,
            "logged_games": len(logs) if logs else 0,
        }
        tracker.summarise(figures)
    if out is not None:
        write_traces([game], out)
    source = f"simulated `{population or POPULATION}` people" if games is None else "people" if logs is games else games
    return Result(
        f"{name} in {kitchen.name}",
        list(_sentences(facts | figures, logs, source)),
        values=facts | figures | {"out": out, "model": saved},
        objects={"expert": trained, "game": game, "learned_from": logs},
        notes=[kitchen_note(kitchen)] if isinstance(games, str | Path) else [],
        written=[Path(path) for path in (out, saved) if path],
    )


def _sentences(found: dict[str, Any], logs: Games | None, source: object) -> Iterator[str]:
    outcome = "finishes {scenario} in" if found["finished"] else "is cut off in {scenario} at"
    best = "The optimum is {optimal_ticks}." if found["optimal_ticks"] else "The kitchen is too large to solve exactly."
    yield f"{{expert}} {outcome} {{ticks}} ticks. {best}".format(**found)
    if logs:
        yield f"It was given {len(logs):,} games from {source}: mean {logs.ticks.mean():.1f}, best {logs.ticks.min()}."
    if found["training_seconds"]:
        yield f"Training took {found['training_seconds']:.1f} CPU seconds."


def reads_games(learner: object) -> bool:
    """Whether it may learn from people's games, as any plug-in may."""
    return not isinstance(learner, OnlineLearner | Exact | Ready)


def people_to_learn_from(scenario: Scenario, seed: int, population: str = POPULATION, players: int = PLAYERS) -> Games:
    """Simulated people who saw no tip."""
    return simulate(scenario, population, players=players, rounds=ROUNDS, seed=derive_seed("logged people", seed))
