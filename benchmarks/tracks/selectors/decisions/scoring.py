"""Scoring a cell: the mean reward, less the same people's accuracy on their own."""

import numpy as np

from tipbench.benchmarks.cells import Cell, Outcome
from tipbench.benchmarks.choices import pack
from tipbench.benchmarks.tracks.selectors.algorithms import check_algorithm
from tipbench.benchmarks.tracks.selectors.decisions.controls import CONTROLS, disagreement
from tipbench.benchmarks.tracks.selectors.decisions.evidence import decisions_evidence
from tipbench.benchmarks.tracks.selectors.decisions.trial import ReplayTrial, make_replay_trial, open_task
from tipbench.benchmarks.tracks.selectors.driving import RecordedArms
from tipbench.core.errors import InputError
from tipbench.core.timing import Stopwatch
from tipbench.envs.decisions.task import ADVISE, ALONE, HAND_OVER

QUIZBOWL_ONLY = {"autopilot": "it shows the guesser's buzz or wait, and a decision log has no such switch"}
CURVE_STEPS = 20  # equal parts of a run


def check_cell(cell: Cell) -> None:
    if why := QUIZBOWL_ONLY.get(cell.algorithm):
        raise InputError(f"The selector {cell.algorithm!r} is for Quizbowl alone, so it can't play {cell.task}: {why}.")
    check_algorithm(cell, _trial(cell), CONTROLS)


def run_cell(cell: Cell) -> Outcome:
    trial, stopwatch, warnings = _trial(cell), Stopwatch(), []
    reads_log = False
    if cell.choices is not None:
        arms = trial.run(RecordedArms(cell.choices)).arms
    elif cell.algorithm in CONTROLS:
        arms = CONTROLS[cell.algorithm](trial)
    else:
        with stopwatch:
            selector = trial.selector(cell.algorithm, **cell.settings)
        arms = trial.run(selector, stopwatch=stopwatch).arms
        reads_log = selector.supports("fit_log") and trial.leaves_people_out
        if selector.supports("fit_log") and not reads_log:
            warnings.append(f"{cell.algorithm} got no other people's log where the cohort is everyone, so it is cold.")
    task, gains, ceiling = trial.task, trial.gains(arms), trial.gains(trial.ceiling_arms())
    chosen = {"advised": arms == ADVISE, "handed_over": arms == HAND_OVER}
    part = np.arange(len(arms)) * min(CURVE_STEPS, len(arms)) // len(arms)
    totals = {"cumulative_gain": gains, "cumulative_gain_ceiling": ceiling}
    return Outcome(
        score=float(gains.mean()),
        oracle_score=float(ceiling.mean()),
        unaided_score=0.0,
        details={
            "disagreement_score": float(trial.gains(disagreement(trial)).mean()),
            "recent_score": trial.run(trial.selector("recent")).score,
            "accuracy": float(task.outcomes[trial.rows, arms].mean()),
            "own_accuracy": float(task.outcomes[trial.rows, ALONE].mean()),
            **{name: float(flags.mean()) for name, flags in chosen.items()},
            "advice_price": float(task.prices[ADVISE]),
            "handover_price": float(task.prices[HAND_OVER]),
            "people": trial.n_players,
            "trials": len(arms),
            "assumes": "no carry-over",
        },
        curves={name: np.bincount(part, values).cumsum() / len(arms) for name, values in totals.items()}
        | {name: np.bincount(part, flags) / np.bincount(part) for name, flags in chosen.items()},
        warnings=warnings,
        choices=pack(arms),
        warm_start=reads_log,
        seconds=stopwatch.seconds,
        evidence=lambda: decisions_evidence(trial, arms),
    )


def data_hash(task: str) -> str:
    return open_task(task).hash


def _trial(cell: Cell) -> ReplayTrial:
    return make_replay_trial(cell.task, cell.population, cell.seed, **cell.options)
