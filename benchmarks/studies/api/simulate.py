"""`tipbench.simulate` and `tipbench.simulate_log`: simulated people's logs, in the formats of real ones."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, overload

import pandas as pd

from tipbench.benchmarks.studies.api.study_file import AnyStudy, load_study
from tipbench.benchmarks.studies.decisions.design import DecisionStudy
from tipbench.benchmarks.studies.decisions.simulator import StudyPeople
from tipbench.benchmarks.studies.design import built_in_studies
from tipbench.benchmarks.studies.games import refuse_below, study_name
from tipbench.benchmarks.studies.kitchen.design import KitchenStudy
from tipbench.benchmarks.studies.kitchen.simulator import UNSOLVED
from tipbench.benchmarks.studies.quizbowl.trials import log_of
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import make_trial
from tipbench.core.errors import InputError
from tipbench.core.files import check_destinations
from tipbench.core.report.blocks import Column, Table
from tipbench.core.result import Result
from tipbench.core.tables import write_table
from tipbench.core.threads import one_thread
from tipbench.core.transcripts import TRANSCRIPT, superseding, transcribing
from tipbench.envs.kitchen.cohorts import Population, repeated_rounds
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.results import count_replies
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import try_solve
from tipbench.envs.kitchen.tips import Tip
from tipbench.envs.kitchen.traces import write_traces
from tipbench.envs.quizbowl.logs import write_log
from tipbench.envs.quizbowl.session import Split
from tipbench.synthetic_humans.kitchen.persons import reply_notes
from tipbench.synthetic_humans.kitchen.simulation import record_cohort
from tipbench.synthetic_humans.quizbowl import DEFAULT_POPULATION

PLAYERS, ROUNDS = 180, 3


@overload
def simulate(
    scenario: str | Path | Scenario | None = None,
    population: str | Path | Population | None = None,
    *,
    players: int | None = None,
    rounds: int | None = None,
    tip: str | Tip | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> Games: ...


@overload
def simulate(
    *,
    study: str | Path | AnyStudy,
    population: Any = None,
    players: int | None = None,
    tip: str | Tip | None = None,
    phase: int = 2,
    seed: int = 0,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> Any: ...


def simulate(
    scenario: str | Path | Scenario | None = None,
    population: Any = None,
    *,
    study: str | Path | AnyStudy | None = None,
    players: int | None = None,
    rounds: int | None = None,
    tip: str | Tip | None = None,
    phase: int = 2,
    seed: int = 0,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> Games | list[Games] | pd.DataFrame:
    """Have simulated people play one kitchen, one arm of a kitchen study, or every arm of a decision study.

    Args:
        scenario: A kitchen's name or file; `fully-staffed` by default.
        population: A name, a fitted file or an object. By default the study's, or `calibrated`.
        study: Instead of a scenario, a study file or a paper's design: `normal` or `disrupted`.
        players: 180 by default, or the size of an arm in your own study.
        rounds: With a scenario; 3 by default.
        tip: Shown in every round that has no tip of its own. A study with no tip is its control arm.
        phase: Phase 1 of a study shows no tip in any round.
        seed: The same seed gives the same people, whatever the tip.
        out: A trace file or decision log to write.
        overwrite: Whether `out` may already exist.

    Returns:
        The `Games` of a scenario. For a study, a list of them, one for each kitchen in the order played.
        For a decision study, its log as a data frame, from people who gain what `pilot` forecasts.
    """
    if study and (scenario or rounds):
        raise InputError("Give either --study, or --scenario with --rounds.")
    if phase not in (1, 2) or (phase == 1 and tip):
        raise InputError("The phase is 1 or 2, and phase 1 shows no tip. Leave out --tip or --phase.")
    inputs: list[object] = [scenario, population, study]
    if study:
        design = load_study(study)
        if isinstance(design, DecisionStudy):
            if tip or phase != 2:
                raise InputError("--tip and --phase are for kitchens. A decision study plays all of its own arms.")
            refuse_below(1, players=players)
            check_destinations([out], [*inputs, *design.sources], overwrite)
            log = StudyPeople(design, population or design.population).log(players or design.players, seed)
            if out:
                write_table(log, out)
            return log
        if not isinstance(design, KitchenStudy):
            raise InputError(
                f"{study} is {study_name(design.game)}, which this doesn't play. `pilot` writes a simulated log of it."
            )
        played, inputs = design.rounds_with(tip, phase), [*inputs, *design.sources]
        people, size = design.population, PLAYERS if study in built_in_studies() else design.players
    else:
        played = repeated_rounds(scenario or "fully-staffed", ROUNDS if rounds is None else rounds, tip)
        people, size = "calibrated", PLAYERS
    check_destinations([out], inputs, overwrite)
    transcript = _transcript_beside(out) if out else None
    with superseding(transcript if overwrite else None), transcribing(transcript):
        games = record_cohort(population or people, played, size if players is None else players, seed).games()
    if (replies := count_replies(games)).get("fallback_moves"):
        warnings.warn(reply_notes(replies)[0], stacklevel=2)
    if out:
        write_traces(games, out)
    return games if study else games[0]


def simulation_result(played: Games | list[Games] | pd.DataFrame, out: Path) -> Result:
    """What the command says of the log that `simulate` wrote."""
    if isinstance(played, pd.DataFrame):
        by_arm = played.groupby(played["condition"].rename("arm"), sort=False)
        arms = by_arm.agg(people=("person", "nunique"), trials=("trial", "size"), accuracy=("final_right", "mean"))
        arms, values = arms.reset_index(), {"out": out, "players": played["person"].nunique()}
        return Result("A simulated study", [Table(arms)], tables={"arms": arms}, values=values, written=[out])
    cohort = played if isinstance(played, list) else [played]
    by_round = {int(number): games.take(games.round == number) for games in cohort for number in set(games.round)}
    rounds = pd.DataFrame(
        {"round": number, "scenario": games.scenario.name, "tip": games.tip[0], "mean_ticks": games.ticks.mean()}
        for number, games in sorted(by_round.items())
    )
    columns = "round", "scenario", "tip", Column("mean_ticks", format=".2f")
    table = Table(rounds, columns, f"The games of {len(by_round[1]):,} players")
    notes = [] if all(try_solve(games.scenario) for games in cohort) else [UNSOLVED]
    values = {"out": out, "players": len(by_round[1]), **(replies := count_replies(cohort))}
    notes += reply_notes(replies)
    written = [out, *filter(Path.exists, [_transcript_beside(out)] if replies else [])]
    return Result("Simulated games", [table], tables={"rounds": rounds}, values=values, notes=notes, written=written)


def _transcript_beside(out: str | Path) -> Path:
    return Path(out).with_suffix(f".{TRANSCRIPT}")


@one_thread
def simulate_log(
    selector: Any = "random",
    task: str = "crowd",
    population: Any = DEFAULT_POPULATION,
    *,
    players: int = 20,
    questions: int | None = None,
    split: Split = "training",
    rooms: bool = False,
    condition: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Have simulated people play Quizbowl, with a selector choosing their explanations.

    Args:
        selector: A name, `file.py:Name`, or what `make_selector` returned.
        task: `crowd`, `experts` or `teaming`, optionally with a bank, as in `crowd@bert`.
        population: A name, a fitted file or an object.
        players: How many play.
        questions: For each player. By default the task's.
        split: Which of the bank's questions: `training`, which no suite scores, `scoring` or `all`.
        rooms: Whether they compete in rooms, rather than each playing alone.
        condition: The log's name for the arm, and the start of each player's id. By default the selector's.
        settings: The selector's settings.
        seed: Draws the people and their questions.
        out: A CSV file to write, which `analyze`, `fit` and `evaluate` read.
        overwrite: Whether `out` may already exist.

    Returns:
        The log: a row for each player and question, with its propensity and context.
    """
    refuse_below(1, players=players, questions=questions)
    check_destinations([out], [selector, task.partition("@")[2], population], overwrite)
    trial = make_trial(task, population, seed, players=players, questions=questions, split=split)
    log = log_of(trial, selector, condition, rooms=rooms, **(settings or {}))
    if out:
        write_log(log, out)
    return log
