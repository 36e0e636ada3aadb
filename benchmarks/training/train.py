"""`tipbench.train`: the job of `tipbench train`."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tipbench.agents.experts.rollouts import expert_game
from tipbench.agents.experts.training import (
    CheckedExpert,
    Ready,
    check_model_path,
    make_expert,
    save_expert,
    train_expert,
)
from tipbench.agents.learning import Training, report_nothing
from tipbench.benchmarks.running.tracking import tracking
from tipbench.benchmarks.training.experts import PLAYERS, POPULATION, people_to_learn_from, reads_games
from tipbench.core.cache import cache_folder
from tipbench.core.errors import InputError
from tipbench.core.files import check_destinations
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import try_solve
from tipbench.envs.kitchen.traces import read_games, write_traces


@dataclass(frozen=True, eq=False)
class TrainedExpert:
    """What `train` returns."""

    expert: CheckedExpert
    game: Games  # the expert's own, from the start
    optimal_ticks: int | None  # None if the kitchen is too large to solve
    training_seconds: float  # of CPU; 0 for a model that came trained
    learned_from: Games | None  # people's games, for a learner that may read them
    model: Path | None  # where it was saved

    @property
    def ticks(self) -> int:
        return int(self.game.ticks[0])

    def summary(self) -> dict[str, Any]:
        """The figures, as plain values."""
        return {
            "ticks": self.ticks,
            "finished": bool(self.game.finished[0]),
            "optimal_ticks": self.optimal_ticks,
            "training_seconds": self.training_seconds,
            "logged_games": len(self.learned_from) if self.learned_from else 0,
        }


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
) -> TrainedExpert:
    """Train an expert in a kitchen, and return it with its game and the optimum.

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
        optimum = solution.optimal_ticks() if (solution := try_solve(kitchen)) else None
        seconds = 0.0 if came_trained else trained.seconds
        result = TrainedExpert(trained, expert_game(kitchen, trained), optimum, seconds, logs, saved)
        tracker.summarise(result.summary())
    if out is not None:
        write_traces([result.game], out)
    return result
