"""One trial of a kitchen study on simulated people, its coaches, and its trace file."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tipbench.agents.coaches.protocol import Coach, Practice
from tipbench.benchmarks.studies.kitchen.design import KitchenArm, KitchenStudy
from tipbench.benchmarks.studies.kitchen.logs import COACH_FAILED, KitchenLogs, renamed
from tipbench.benchmarks.tracks.coaching.course import PRACTICE_PLAYERS, coach_round, practised
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.core.tables import write_table
from tipbench.envs.kitchen.advice import Shown
from tipbench.envs.kitchen.cohorts import Population
from tipbench.envs.kitchen.games import Ending, Games
from tipbench.envs.kitchen.traces import MOVE_COLUMNS, trace_frame
from tipbench.synthetic_humans.kitchen.courses import make_course
from tipbench.synthetic_humans.kitchen.simulation import record_cohort, start_cohort
from tipbench.synthetic_humans.kitchen.stepping import LiveCohort


def simulate_logs(study: KitchenStudy, population: str | Population, seed: int) -> KitchenLogs:
    """One trial with different people in each arm, all of whom complete it."""
    batches: list[Games] = []
    arms: dict[str, str] = {}
    coach_failed: dict[tuple[str, int], bool] = {}
    for number, arm in enumerate(study.arms, start=1):
        people = study.players, derive_seed("arm", seed, number)
        cohort = (
            play_coached(study, arm, population, *people)
            if arm.coach
            else record_cohort(population, study.rounds_of(arm), *people)
        )
        batches += [renamed(games, f"a{number}") for games in cohort.games()]
        arms |= dict.fromkeys(batches[-1].player, arm.name)
        if arm.coach:
            coach_failed |= dict.fromkeys(itertools.product(batches[-1].player, study.open_rounds), False)
    by_player = pd.Series(arms, dtype=pd.CategoricalDtype([arm.name for arm in study.arms]))
    return KitchenLogs(batches, by_player, coach_failed=coach_failed)


def write_logs(logs: KitchenLogs, path: Path | str, dropout: float = 0.0, seed: int = 0) -> None:
    """A trace file with an `arm` column. A share `dropout` of the players leave, each before a random round."""
    rows, rng = trace_frame(logs.games), rng_for("dropout", seed)
    rows["arm"] = rows["player"].map(logs.arms)
    if logs.coach_failed:
        rounds = zip(rows["player"], rows["round"], strict=True)
        rows[COACH_FAILED] = pd.array(list(map(logs.coach_failed.get, rounds)), "boolean").astype("Int64")
    leaves = rng.random(len(logs.arms)) < dropout
    leaves_in = np.where(leaves, rng.integers(1, rows["round"].max() + 1, len(leaves)), np.inf)
    last = rows["player"].map(pd.Series(leaves_in, logs.arms.index))
    farewell = (rows["round"] == last) & ~rows.duplicated(["player", "round"])
    rows.loc[farewell, list(MOVE_COLUMNS)] = None
    rows.loc[farewell, "outcome"] = Ending.DROPPED_OUT.label
    rows.loc[np.isfinite(last), "vote"] = None
    write_table(rows[(rows["round"] < last) | farewell], path)


def coach_of(study: KitchenStudy, arm: KitchenArm) -> Coach:
    """One that is trained on simulated people practises on `calibrated`, whoever it then meets."""
    rounds, coached = study.rounds_of(arm), study.open_rounds
    kitchen = rounds[coached[0] - 1].scenario
    watched = sum(round_.scenario == kitchen for round_ in rounds[: coached[0] - 1])
    course = make_course(kitchen, "calibrated", watched, len(coached))
    return practised(str(arm.coach), arm.settings, Practice(course, PRACTICE_PLAYERS))


def play_coached(study: KitchenStudy, arm: KitchenArm, population: Any, players: int, seed: int) -> LiveCohort:
    """A new coach, and people who play each round together."""
    people, coach = start_cohort(population, players, seed, record=True), coach_of(study, arm)
    coached = study.open_rounds
    for number, (kitchen, tip) in enumerate(study.rounds_of(arm), start=1):
        if number in coached:
            coach_round(people, kitchen, coach, coached.index(number), len(coached), derive_seed("coach", seed))
        else:
            people.step(kitchen, Shown.to_all(tip, players))
    return people
