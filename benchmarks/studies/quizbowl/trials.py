"""A Quizbowl study on simulated people, each alone or with the arms mixed in rooms, and its log."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.quizbowl.design import QuizbowlArm, QuizbowlStudy
from tipbench.benchmarks.tracks.selectors.quizbowl.tournament import play_tournament
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import Trial, make_trial
from tipbench.core.errors import InputError
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.envs.quizbowl.configurations import teaming_arms
from tipbench.envs.quizbowl.logs import SWITCHES, make_log
from tipbench.envs.quizbowl.tournament import ROOMS

LARGEST_COHORT, LARGEST_ROOM = 200, 8  # a larger study is simulated as several of this size
FEWEST_COHORTS = 5


class SideBySide:
    """Several selectors as one. Player i is served by `selectors[arm_of[i]]`."""

    def __init__(self, selectors: Sequence[Any], arm_of: np.ndarray) -> None:
        self.selectors, self.arm_of = selectors, arm_of

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        chosen = np.zeros(len(players), np.int64)
        for number, selector in enumerate(self.selectors):
            own = self.arm_of[players] == number
            chosen[own] = selector.select(players[own], contexts[own])
        return chosen

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        for number, selector in enumerate(self.selectors):
            own = self.arm_of[players] == number
            selector.update(players[own], contexts[own], arms[own], rewards[own])


def arm_size(study: QuizbowlStudy) -> int:
    """The people of one arm who are simulated together."""
    most = LARGEST_COHORT if study.mode == "solo" else math.ceil(LARGEST_ROOM * study.rooms / len(study.arms))
    return min(study.players, most)


def cohort_size(study: QuizbowlStudy) -> int:
    """The people who are simulated together: one arm's, or in rooms a whole tournament's."""
    return arm_size(study) * (1 if study.mode == "solo" else len(study.arms))


def play_every_arm(study: QuizbowlStudy, people: Any, size: int, seed: int) -> np.ndarray:
    """float (arms, cohorts, players, questions): the expected wins of at least `size` people, under each arm."""
    cohorts = range(max(math.ceil(size / cohort_size(study)), FEWEST_COHORTS))
    trials = (_trial(study, people, cohort_size(study), derive_seed("pilot", seed, cohort)) for cohort in cohorts)
    return np.stack([_under_each_arm(study, trial) for trial in trials], axis=1)


def simulate_quizbowl_log(study: QuizbowlStudy, seed: int, people: Any = None) -> pd.DataFrame:
    """One trial, with different people in each arm. Its dropouts each leave after a random question."""
    people = people or study.population
    if study.mode == "solo":
        trials = (_trial(study, people, study.players, derive_seed("arm", seed, arm.name)) for arm in study.arms)
        parts = [log_of(trial, _selector(trial, arm), arm.name) for trial, arm in zip(trials, study.arms, strict=True)]
    else:
        sizes = np.diff(
            [*range(0, len(study.arms) * study.players, cohort_size(study)), len(study.arms) * study.players]
        )
        parts = [_tournament_log(study, people, int(size), number, seed) for number, size in enumerate(sizes, start=1)]
    log = pd.concat(parts, ignore_index=True)
    player, ids = pd.factorize(log["player"])
    return log[log["turn"] <= questions_played(study, ids.shape, seed)[player]]


def questions_played(study: QuizbowlStudy, shape: tuple[int, ...], seed: int) -> np.ndarray:
    """How far each player gets."""
    rng = rng_for("dropout", seed)
    leaves = rng.random(shape) < study.dropout
    return np.where(leaves, rng.integers(1, max(study.questions, 2), shape), study.questions)


def _trial(study: QuizbowlStudy, people: Any, players: int, seed: int) -> Trial:
    task = f"{study.cohort}@{study.bank}"
    trial = make_trial(task, people, seed, players=players, questions=study.questions, split="all")
    return replace(trial, design=replace(trial.design, arms=teaming_arms)) if study.teaming else trial


def _selector(trial: Trial, arm: QuizbowlArm) -> Any:
    """As `tipbench play` starts it: with no earlier cohort's log to learn from."""
    return trial.untrained_selector(arm.selector, **arm.settings)


def _in_turn(study: QuizbowlStudy, trial: Trial, shift: int = 0) -> SideBySide:
    selectors = [_selector(trial, arm) for arm in study.arms]
    return SideBySide(selectors, (np.arange(trial.n_players) + shift) % len(study.arms))


def _under_each_arm(study: QuizbowlStudy, trial: Trial) -> Sequence[np.ndarray] | np.ndarray:
    if study.mode == "solo":
        return [trial.run(_selector(trial, arm)).wins for arm in study.arms]
    wins = np.zeros((len(study.arms), trial.n_players, trial.n_questions))
    for shift in range(len(study.arms)):  # the tournament is repeated until everyone has been in every arm
        selectors = _in_turn(study, trial, shift)
        wins[selectors.arm_of, np.arange(trial.n_players)] = play_tournament(trial, selectors, study.rooms).log.wins
    return wins


def _tournament_log(study: QuizbowlStudy, people: Any, players: int, number: int, seed: int) -> pd.DataFrame:
    trial = _trial(study, people, players, derive_seed("tournament", seed, number))
    selectors = _in_turn(study, trial)
    log = log_of(trial, selectors, f"t{number}", rooms=True, n_rooms=study.rooms)
    names = np.array([arm.name for arm in study.arms])
    return log.assign(condition=names[selectors.arm_of[pd.factorize(log["player"])[0]]], tournament=str(number))


def log_of(
    trial: Trial,
    selector: Any,
    condition: str | None = None,
    *,
    rooms: bool = False,
    n_rooms: int = ROOMS,
    **settings: Any,
) -> pd.DataFrame:
    """The log of a selector, given by name or as an object. A player's id is the condition and a number."""
    arms = trial.design.arms()
    if trial.design.chooses_again or arms.shown[:, len(SWITCHES) :].any():
        raise InputError(f"A log holds one of teaming's 22 arms a question, so it can't hold {trial.design.name!r}.")
    if isinstance(selector, str):
        selector = trial.selector(selector, **settings)
    condition = condition or getattr(selector, "name", type(selector).__name__)
    tournament = play_tournament(trial, selector, n_rooms, propensities=True) if rooms else None
    log = tournament.log if tournament else trial.run(selector, propensities=True)
    rows = log.players, log.turns
    names = np.array([f"{condition}-{number + 1:0{len(str(trial.n_players))}}" for number in range(trial.n_players)])
    return make_log(
        player=names[log.players],
        condition=condition,
        question=log.questions,
        turn=log.turns + 1,
        words=log.n_words[rows],
        heard=log.words_read[rows],
        buzzed=tournament.buzzed[rows] if tournament else True,
        correct=log.correct[rows],
        shown=arms.shown[log.arms, : len(SWITCHES)],
        guess_shown=~arms.withholds[log.arms],
        handed_over=arms.hands_over[log.arms] if arms.hands_over.any() else None,
        propensity=log.propensities,
        ew=log.rewards,
        contexts=log.contexts,
        room=tournament.rooms[rows] + 1 if tournament else None,
        round=tournament.rounds[rows] if tournament else None,
    )
