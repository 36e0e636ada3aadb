"""`tipbench.replicate` and `tipbench.calibrate`."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from tipbench.benchmarks.replication import kitchen, quizbowl
from tipbench.benchmarks.replication.findings import MEANINGS, Replication, name_of
from tipbench.benchmarks.studies.games import refuse_below
from tipbench.benchmarks.studies.kitchen.paper import paper_arms
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.files import check_destinations, read_toml
from tipbench.core.report.blocks import Block, Bullets, Column, Table
from tipbench.core.report.folder import Out, check_folder, fresh_folder
from tipbench.core.result import Result
from tipbench.core.threads import one_thread
from tipbench.core.transcripts import TRANSCRIPT, superseding, transcribing
from tipbench.synthetic_humans.kitchen import POPULATIONS as KITCHEN_PEOPLE
from tipbench.synthetic_humans.kitchen import calibration
from tipbench.synthetic_humans.kitchen.population_file import write_population
from tipbench.synthetic_humans.kitchen.published import published_figures
from tipbench.synthetic_humans.quizbowl import POPULATIONS as QUIZBOWL_PEOPLE

GAMES: dict[str, Callable[..., Replication]] = {"kitchen": kitchen.replicate, "quizbowl": quizbowl.replicate}


@one_thread
def replicate(
    game: str | None = None,
    *,
    population: Any = None,
    studies: int | None = None,
    players: int | None = None,
    seed: int = 0,
    out: Out = None,
    overwrite: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> Result:
    """Rerun the published studies on simulated people, and set the results beside the published ones.

    Args:
        game: Only this game's study: `kitchen` or `quizbowl`.
        population: Any people of one game, which alone is then run: a name, a fitted file, a plug-in or an object.
        studies: How many times to rerun each. Fewer is quicker. A kitchen person, such as a language model, plays one.
        players: In each arm of the kitchen's study, instead of the real number.
        seed: Draws the people.
        out: A folder for the report, or True for a new one in `results/`.
        overwrite: Whether `out` may already hold files.
        progress: Called with the share of the work that is done.

    Returns:
        In `games[name].findings`, each finding: whether it was fitted, predicted or assumed, whether it holds, and
        how often a study of the real size finds it.
    """
    if game is not None and game not in GAMES:
        raise unknown_name("game", game, GAMES)
    if population is not None:
        game = game or _game_of(population)
    refuse_below(1 if game == "kitchen" else 2, studies=studies)
    refuse_below(2, players=players)
    if players and game != "kitchen":
        raise InputError("--players is for the kitchen's study. Add --game kitchen.")
    check_folder(out, overwrite, [population])
    names, done = [game] if game else list(GAMES), 0.0

    def advance(share: float) -> None:
        nonlocal done
        progress(done := done + share / len(names))

    transcript = None
    if out and population is not None:  # replies are kept as they come, so the folder is needed first
        out, overwrite = fresh_folder("replicate", out, overwrite), True
        transcript = out / TRANSCRIPT
    sizes = {"players": players} if players else {}
    with superseding(transcript), transcribing(transcript):
        games = {name: GAMES[name](seed, studies, advance, population, **sizes) for name in names}
    options = {
        "game": game,
        "population": population and name_of(population),
        "studies": studies,
        **sizes,
        "seed": seed,
    }
    given = " ".join(f"--{name} {value}" for name, value in options.items() if value is not None)
    bases: list[Block] = [
        "Every finding rests on one of three bases:",
        Bullets(f"{basis.capitalize()}: {meaning}" for basis, meaning in MEANINGS.items()),
    ]
    return Result(
        "The published studies, on simulated people",
        [*bases, *(found.as_section() for found in games.values())],
        subtitle=f"tipbench replicate {given}",
        tables={"findings": pd.concat([found.table.assign(game=name) for name, found in games.items()])},
        long_tables=["findings"],
        values={name: found.as_json() for name, found in games.items()},
        objects={"games": games},
        written=[transcript] if transcript and transcript.exists() else [],
    ).save(out, overwrite, name="replicate")


def _game_of(population: Any) -> str:
    """Those who recruit, or whose file or name says so, play Quizbowl."""
    if not isinstance(population, str | Path):
        return "quizbowl" if hasattr(population, "recruit") else "kitchen"
    if population in KITCHEN_PEOPLE.builtins or Path(population).suffix.lower() == ".npz":
        return "kitchen"
    if Path(population).suffix.lower() == ".toml":
        return "quizbowl" if read_toml(Path(population)).get("game") == "quizbowl" else "kitchen"
    if population in QUIZBOWL_PEOPLE.builtins:
        return "quizbowl"
    return "quizbowl" if hasattr(KITCHEN_PEOPLE.load(str(population)), "recruit") else "kitchen"


@one_thread
def calibrate(
    figures: str | Path | None = None,
    *,
    alternatives: int = 8,
    leave_out: bool = False,
    seed: int = 0,
    out: str | Path | None = None,
    overwrite: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> Result:
    """Refit the kitchen's `calibrated` people to the published study. To fit your own players, use `fit`.

    Args:
        figures: A CSV file of study, arm, round, metric and value. By default the published ones.
        alternatives: How many other parameter sets to keep, each fitted to resampled figures.
        leave_out: Whether also to refit without each arm in turn, and predict it.
        seed: Draws the simulated people.
        out: A `.toml` file for the population.
        overwrite: Whether `out` may already exist.
        progress: Called with the share of the work that is done.

    Returns:
        The `population`, and its `errors` on mean ticks and shares: `fitted` or `left_out`, then `all` or an arm.
    """
    refuse_below(0, alternatives=alternatives)
    check_destinations([out], [figures], overwrite)
    targets = calibration.Targets(paper_arms(), calibration.phase_two(published_figures(figures)))
    fitted, arms = targets.figures, targets.figures.groupby(["study", "arm"]).indices
    fits, n_fits = count(1), 1 + alternatives + leave_out * len(arms)

    def on_fit() -> None:
        progress(next(fits) / n_fits)

    population = calibration.calibrate(targets, alternatives, seed, on_fit)
    misses = {"fitted": calibration.prediction_errors(population, targets, seed)}
    if leave_out:
        misses["left_out"] = calibration.left_out_errors(targets, seed, on_fit)
    groups = {"all": fitted.index.to_numpy(), **{" ".join(arm): rows for arm, rows in arms.items()}}
    errors = {
        kind: {name: calibration.summarise_errors(fitted.iloc[rows], missed[rows]) for name, rows in groups.items()}
        for kind, missed in misses.items()
    }
    if out:
        write_population(population, Path(out), {"seed": seed, **errors})
    table = pd.concat({kind: pd.DataFrame(by_arm).T for kind, by_arm in errors.items()}, names=["figures", "arm"])
    columns = [Column("ticks_rmse", "mean ticks, RMSE"), Column("share_mae", "shares, mean absolute error")]
    return Result(
        "The calibrated people, refitted",
        [Table(table.reset_index(), ["figures", "arm", *columns])],
        values={"out": out, "parameters": population.parameters.model_dump(), **errors},
        objects={"population": population, "errors": errors},
        written=[Path(out)] if out else [],
    )
