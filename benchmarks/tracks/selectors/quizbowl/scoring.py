"""Scoring a cell: the selector chooses explanations for a cohort of players, and the score is their mean EW."""

from dataclasses import replace
from typing import Any

import numpy as np

from tipbench.benchmarks.cells import Cell, Outcome
from tipbench.benchmarks.choices import pack
from tipbench.benchmarks.tracks.selectors.algorithms import check_algorithm
from tipbench.benchmarks.tracks.selectors.driving import RecordedArms, supports
from tipbench.benchmarks.tracks.selectors.quizbowl.evidence import quizbowl_evidence
from tipbench.benchmarks.tracks.selectors.quizbowl.play import FixedArms, Log
from tipbench.benchmarks.tracks.selectors.quizbowl.tasks import DESIGNS, parse_task
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import Trial, make_trial
from tipbench.core.errors import InputError
from tipbench.core.timing import Stopwatch
from tipbench.envs.quizbowl.configurations import EXPLANATIONS, Arms

TASKS = {name: design.description for name, design in DESIGNS.items()}
NOT_IN_QUIZBOWL = {"disagreement": "a Quizbowl player gives no answer before seeing the help"}


def check_cell(cell: Cell) -> None:
    if why := NOT_IN_QUIZBOWL.get(cell.algorithm):
        raise InputError(f"The selector {cell.algorithm!r} is for tasks on a decision log, not {cell.task}: {why}.")
    check_algorithm(cell, _trial(cell), ("best-fixed", "ai-only"))


def run_cell(cell: Cell) -> Outcome:
    trial = _trial(cell)
    references = trial.references()
    stopwatch = Stopwatch()
    details: dict[str, float] = {}
    curves: dict[str, np.ndarray] = {}
    selector: Any = None
    if cell.choices is not None:
        selector = RecordedArms(cell.choices)
    elif cell.algorithm == "best-fixed":
        selector = best_fixed(trial)
    elif cell.algorithm != "ai-only":
        with stopwatch:
            selector = trial.selector(cell.algorithm, **cell.settings)
    if selector is None:
        wins, log = ai_only(trial), None
    else:
        log = trial.run(selector, stopwatch=stopwatch)
        wins, (details, curves) = log.wins, _describe(log, trial.design.arms())
    lines = {
        "cumulative_ew": wins,
        "cumulative_ew_oracle": references.oracle,
        "cumulative_ew_ai_only": references.ai_only,
    }
    return Outcome(
        score=float(wins.mean()),
        oracle_score=references.oracle_score,
        unaided_score=references.unaided_score,
        details={"ai_only_score": references.ai_only_score, "best_fixed_score": references.best_fixed_score, **details},
        curves={name: line.mean(axis=0).cumsum() for name, line in lines.items()} | curves,
        warnings=_warnings(trial, cell.population),
        choices=None if log is None else pack(log.arms),
        warm_start=supports(selector, "fit_log"),
        seconds=stopwatch.seconds,
        evidence=lambda: quizbowl_evidence(trial, log),
    )


def data_hash(task: str) -> str:
    return parse_task(task)[1].content_hash


def best_fixed(trial: Trial) -> FixedArms:
    return FixedArms(trial.references().best_fixed_arm)


def ai_only(trial: Trial) -> np.ndarray:
    return trial.references().ai_only


def _trial(cell: Cell) -> Trial:
    if clashing := cell.options.keys() & {"task", "population", "seed"}:  # make_trial would take these for its own
        raise InputError(f"The selectors track's options: {min(clashing)}: unknown key")
    return make_trial(cell.task, cell.population, cell.seed, **cell.options)


def _warnings(trial: Trial, population: str) -> list[str]:
    if trial.design.arms().withholds.any() and not hasattr(
        replace(trial, n_players=1).sitting().cohort, "attempt_alone"
    ):
        return [f"{population} has no attempt_alone(), so its players still see a guess that is withheld."]
    return []


def _describe(log: Log, arms: Arms) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    shares = arms.configurations[log.last_arms, : len(EXPLANATIONS)].mean(axis=0).T
    details = {
        "accuracy": float(log.correct.mean()),
        "buzz_position": float(log.position.mean()),
        "explanations_shown": float(shares.sum(axis=0).mean()),
    }
    curves = {f"shown_{name.replace(' ', '_')}": share for name, share in zip(EXPLANATIONS, shares, strict=True)}
    for name, is_lone in {"handed_over": arms.hands_over, "withheld": arms.withholds}.items():
        if is_lone.any():
            curves[name] = is_lone[log.last_arms].mean(axis=0)
            details[name] = float(curves[name].mean())
    return details, curves
