"""Scoring a cell: a cohort is coached, and compared with the same people, on the same luck, left alone."""

import functools
import json
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tipbench.agents.coaches import OWN_COACHES
from tipbench.agents.coaches.making import make_coach
from tipbench.agents.coaches.protocol import Coach, Practice
from tipbench.agents.coaches.references import practice_games
from tipbench.benchmarks.cells import Cell, Evidence, Outcome, no_advice_given
from tipbench.benchmarks.tracks.coaching.course import coach_cohort
from tipbench.benchmarks.tracks.coaching.evidence import coaching_evidence
from tipbench.benchmarks.tracks.coaching.practice import PRACTICE_PLAYERS, practised, practises
from tipbench.benchmarks.tracks.coaching.recording import RecordedCoach, as_choices
from tipbench.benchmarks.tracks.contract import Demand
from tipbench.benchmarks.tracks.plugin_kinds import refuse_settings
from tipbench.benchmarks.tracks.tips.controls import OPTIMAL, optimum
from tipbench.benchmarks.tracks.tips.setting import TIMEOUT_PLAYERS, Arrays, Setting, is_ours
from tipbench.core.errors import InputError
from tipbench.core.frozen import shared_cache
from tipbench.core.seeding import derive_seed
from tipbench.envs.kitchen.advice import Shown, TipPair
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.coach_env import COACHED_ROUNDS, MOST_ROUNDS, UNAIDED_ROUNDS, Course, Pupils
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.time_limit import refuse_unbeatable_limit
from tipbench.synthetic_humans.afresh import afresh
from tipbench.synthetic_humans.kitchen import POPULATIONS
from tipbench.synthetic_humans.kitchen.courses import make_course
from tipbench.synthetic_humans.kitchen.simulation import MAX_RECORDED_ASSIGNMENTS, load_population

ORACLE = "personal"


class CoachingOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    players: int = Field(400, ge=1, le=100_000)
    unaided_rounds: int = Field(UNAIDED_ROUNDS, ge=1, le=MOST_ROUNDS)
    coached_rounds: int = Field(COACHED_ROUNDS, ge=1, le=MOST_ROUNDS)
    practice_players: int = Field(PRACTICE_PLAYERS, ge=0, le=100_000)  # whom the references are fitted on
    population_settings: dict[str, Any] = {}


class Classroom(NamedTuple):
    """What the cells of one kitchen and population share."""

    course: Course
    unaided: Setting


def check_cell(cell: Cell) -> None:
    options, scenario = options_of(cell), classroom_of(cell).course.scenario
    rounds = options.unaided_rounds + options.coached_rounds + 1
    if options.players * rounds * scenario.n_assignments > MAX_RECORDED_ASSIGNMENTS:
        raise InputError(f"That is over the limit of {MAX_RECORDED_ASSIGNMENTS:,} assignments. Use fewer players.")
    if cell.algorithm == OPTIMAL:
        refuse_settings(cell.algorithm, cell.settings)
    else:
        make_coach(cell.algorithm, **cell.settings)


def demand(cell: Cell) -> Demand:
    options, (course, unaided) = options_of(cell), classroom_of(cell)
    practice, cohort = Practice(course, options.practice_players), options.players * (unaided.rounds + 1)
    shared = practice_games(practice) + unaided.timeout_players * unaided.rounds
    coach = make_coach(cell.algorithm, **cell.settings) if cell.algorithm in OWN_COACHES else None
    training = coach.training_games(practice) if hasattr(coach, "training_games") else 0  # type: ignore[union-attr]
    return Demand(shared, cohort * (2 if practice.players else 1), cohort + training)


def run_cell(cell: Cell) -> Outcome:
    options, (course, unaided) = options_of(cell), classroom_of(cell)
    practice, cohort = Practice(course, options.practice_players), (options.players, cohort_seed(cell))
    plays_alone = cell.algorithm == OPTIMAL
    if cell.choices is not None:
        coach: Coach = RecordedCoach(cell.choices, course.coached_rounds)
    else:
        coach = practised("no-advice" if plays_alone else cell.algorithm, cell.settings, practice)
    people, seconds = _play(course, coach, *cohort)
    alone = _reference_ticks("no-advice", unaided, practice, *cohort)
    saved = alone - _mean_ticks(people)
    coached = slice(course.unaided_rounds, -1)
    if plays_alone:
        saved[coached] = alone[coached] - optimum(course.scenario)
    *_, last_saved, kept = saved
    *_, before_last, last, _ = (shown.by_person() for shown in people.shown)
    details: dict[str, float | str] = {
        "total_saved": saved[:-1].sum(),
        "saved_afterwards": kept,
        "unaided_ticks": alone[-2],
        "commonest_advice": str(Counter(last).most_common(1)[0][0] or "none"),
        "share_advised": np.not_equal(last, None).mean(),  # type: ignore[call-overload]
        "share_two_tips": sum(isinstance(advice, TipPair) for advice in last) / len(last),
        "share_changed": (last != before_last).mean(),
    }
    curves, oracle_score = {"ticks_saved": saved}, np.nan
    if practice.players:
        curves["ticks_saved_oracle"] = alone - _reference_ticks(ORACLE, unaided, practice, *cohort)
        oracle_score = curves["ticks_saved_oracle"][-2]
    warnings = [*_practice_warnings(practice.players), *unaided.warnings(cell.population)]

    def evidence() -> Evidence:
        names = ("no-advice", ORACLE) if practice.players else ("no-advice",)
        return coaching_evidence(people, *(_play(course, practised(name, {}, practice), *cohort)[0] for name in names))

    return Outcome(
        last_saved,
        oracle_score,
        unaided_score=0.0,
        details=details,
        curves=curves,
        warnings=warnings,
        choices=None if plays_alone else as_choices(people.shown[coached]),
        warm_start=practises(cell.algorithm),
        seconds=seconds,
        evidence=no_advice_given if plays_alone else evidence,
    )


def _practice_warnings(players: int) -> list[str]:
    if not players:
        return ["With no practice, the references advise nothing, and there is no regret or normalised score."]
    shrunk = "The references practised on fewer people than usual, so regret and normalised scores may flatter a coach."
    return [shrunk] if players < PRACTICE_PLAYERS else []


def options_of(cell: Cell) -> CoachingOptions:
    return cell.options_as(CoachingOptions)


def classroom_of(cell: Cell) -> Classroom:
    options = options_of(cell)
    version = POPULATIONS.version(cell.population)  # a file may be edited between runs in one process
    settings = json.dumps(options.population_settings, sort_keys=True)
    sizes = options.unaided_rounds, options.coached_rounds, min(options.players, TIMEOUT_PLAYERS)
    return _classroom(load_scenario(cell.task), cell.population, settings, sizes, cell.task, version)


def cohort_seed(cell: Cell) -> int:
    return derive_seed("coached cohort", load_scenario(cell.task).fingerprint, cell.seed)


@functools.lru_cache(maxsize=512)
def _classroom(scenario: Scenario, name: str, settings: str, sizes: tuple[int, ...], *identity: object) -> Classroom:
    refuse_unbeatable_limit(scenario)
    population = afresh(lambda: load_population(name, **json.loads(settings)), "play")
    *rounds, timeout_players = sizes
    unaided = Setting(scenario, population, sum(rounds), timeout_players=timeout_players, on_disk=is_ours(name))
    return Classroom(make_course(scenario, population, *rounds), unaided)


def _play(course: Course, coach: Coach, players: int, seed: int) -> tuple[Pupils, float]:
    """The whole course and then one more unaided round, with the coach's seconds."""
    people = course.start(players, seed, record=True)
    seconds = coach_cohort(people, course.scenario, coach, course.coached_rounds, derive_seed("coach", seed))
    people.step(course.scenario, Shown.to_all(None, players))
    return people, seconds


def _mean_ticks(people: Pupils) -> np.ndarray:
    return np.array([results.ticks.mean() for results in people.results])


@shared_cache(maxsize=256)
def _reference_ticks(name: str, unaided: Setting, practice: Practice, players: int, seed: int) -> np.ndarray:
    def play() -> Arrays:
        return {"ticks": _mean_ticks(_play(practice.course, practised(name, {}, practice), players, seed)[0])}

    key = [name, practice.course.unaided_rounds, practice.players, players, seed]
    return unaided.kept("coached-references", key, play)["ticks"]
