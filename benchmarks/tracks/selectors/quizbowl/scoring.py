"""Scoring a cell: the selector chooses explanations for a cohort of players, and the score is their mean EW."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd

from tipbench.benchmarks.cells import Cell, Evidence, Outcome
from tipbench.benchmarks.choices import pack
from tipbench.benchmarks.tracks.selectors.driving import SelectorScorer, selector_evidence
from tipbench.benchmarks.tracks.selectors.quizbowl.play import FixedArms, Log
from tipbench.benchmarks.tracks.selectors.quizbowl.tasks import QuizbowlOptions, parse_task
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import Trial, make_trial
from tipbench.envs.quizbowl.configurations import EXPLANATIONS, HANDED_OVER, Arms


def best_fixed(scorer: "QuizbowlScorer") -> Log:
    return scorer.trial.run(FixedArms(scorer.trial.references().best_fixed_arm))


def ai_only(scorer: "QuizbowlScorer") -> None:
    """Nobody plays, so there is no log."""


class QuizbowlScorer(SelectorScorer):
    controls: ClassVar = {"best-fixed": best_fixed, "ai-only": ai_only}
    refused: ClassVar = {
        "disagreement": "It is for tasks on a decision log: a Quizbowl player gives no answer before seeing the help."
    }

    def __init__(self, cell: Cell) -> None:
        cell.options_as(QuizbowlOptions)  # make_trial would take an option named task or seed for its own argument
        self.cell, self.trial = cell, make_trial(cell.task, cell.population, cell.seed, **cell.options)

    @staticmethod
    def data_hash(task: str) -> str:
        return parse_task(task)[1].content_hash

    def score(self, choice: Log | None) -> Outcome:
        trial, references = self.trial, self.trial.references()
        wins = references.ai_only if choice is None else choice.wins
        details, curves = ({}, {}) if choice is None else _describe(choice, trial.design.arms())
        lines = {"": wins, "_oracle": references.oracle, "_ai_only": references.ai_only}
        return Outcome(
            score=float(wins.mean()),
            oracle_score=references.oracle_score,
            unaided_score=references.unaided_score,
            details={"ai_only_score": references.ai_only_score, "best_fixed_score": references.best_fixed_score}
            | details,
            curves={f"cumulative_ew{whose}": line.mean(axis=0).cumsum() for whose, line in lines.items()} | curves,
            warnings=_warnings(trial, self.cell.population),
            choices=None if choice is None else pack(choice.arms),
            warm_start=self.learns_from_log,
            evidence=lambda: quizbowl_evidence(trial, choice),
        )


def _warnings(trial: Trial, population: str) -> list[str]:
    if trial.design.arms().withholds.any() and not hasattr(
        replace(trial, n_players=1).session().cohort, "attempt_alone"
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


def quizbowl_evidence(trial: Trial, log: Log | None) -> Evidence:
    """Without a log, the guesser played alone. Where a selector chooses again in mid-question, its last arm counts."""
    arms, references, oracle = trial.design.arms(), trial.references(), trial.run_oracle()
    names = arms.names
    if log is None and HANDED_OVER not in names:
        names.append(HANDED_OVER)
    players, turns = map(np.asarray, np.indices(references.oracle.shape))
    columns: dict[str, np.ndarray] = {"player": players, "turn": turns + 1, "question": trial.session().questions}
    if log is None:
        columns |= {"arm": np.full(turns.shape, names.index(HANDED_OVER)), "reward": references.ai_only}
    else:
        columns |= {"arm": log.last_arms, "reward": log.wins, "correct": log.correct, "position": log.position}
    columns |= {"oracle_arm": oracle.last_arms, "oracle_reward": oracle.wins}
    columns["unaided_reward"] = references.unaided
    evidence = selector_evidence(pd.DataFrame({name: values.ravel() for name, values in columns.items()}), names)
    if log is None:
        return evidence
    seen = pd.DataFrame(log.contexts, columns=list(trial.feature_names))
    seen = pd.DataFrame({"player": log.players, "turn": log.turns + 1, "arm": log.arms}).join(seen)
    evidence.logs["contexts"] = seen
    return evidence
