"""Scoring a cell: the mean reward, less the same people's accuracy on their own."""

from typing import ClassVar

import numpy as np
import pandas as pd

from tipbench.benchmarks.cells import Cell, Evidence, Outcome
from tipbench.benchmarks.choices import pack
from tipbench.benchmarks.tracks.selectors.decisions.trial import ReplayLog, ReplayTrial, make_replay_trial, open_task
from tipbench.benchmarks.tracks.selectors.driving import SelectorScorer, selector_evidence
from tipbench.envs.decisions.task import ADVISE, ALONE, ARMS, HAND_OVER

CURVE_STEPS = 20  # equal parts of a run


def disagreement(trial: ReplayTrial) -> np.ndarray:
    return np.where(trial.task.disagrees[trial.rows], HAND_OVER, ALONE)


def best_fixed(trial: ReplayTrial) -> int:
    """The best arm over the whole task. At break-even prices none beats leaving people alone."""
    return int(trial.task.gains.mean(axis=0).round(9).argmax())


class ReplayScorer(SelectorScorer):
    trial: ReplayTrial
    controls: ClassVar = {
        "disagreement": lambda scorer: scorer.trial.log_of(disagreement(scorer.trial)),
        "best-fixed": lambda scorer: scorer.trial.log_of(best_fixed(scorer.trial)),
        "everything": lambda scorer: scorer.trial.log_of(ADVISE),  # all that there is to show
        "ai-only": lambda scorer: scorer.trial.log_of(HAND_OVER),
    }
    refused: ClassVar = {"autopilot": "It is for Quizbowl alone: a decision log has no buzz or wait to show."}

    def __init__(self, cell: Cell) -> None:
        self.cell, self.trial = cell, make_replay_trial(cell.task, cell.population, cell.seed, **cell.options)

    @staticmethod
    def data_hash(task: str) -> str:
        return open_task(task).hash

    def score(self, choice: ReplayLog) -> Outcome:
        trial, arms = self.trial, choice.arms
        cold = f"{self.cell.algorithm} got no other people's log where the cohort is everyone, so it is cold."
        task, gains, ceiling = trial.task, trial.gains(arms), trial.gains(trial.ceiling_arms())
        chosen = {"advised": arms == ADVISE, "handed_over": arms == HAND_OVER}
        part = np.arange(len(arms)) * min(CURVE_STEPS, len(arms)) // len(arms)
        totals = {"cumulative_gain": gains, "cumulative_gain_ceiling": ceiling}
        return Outcome(
            score=float(gains.mean()),
            oracle_score=float(ceiling.mean()),
            details={
                "disagreement_score": float(trial.gains(disagreement(trial)).mean()),
                "recent_score": trial.run(trial.selector("recent")).score,
                "accuracy": float(task.outcomes[trial.rows, arms].mean()),
                "own_accuracy": float(task.outcomes[trial.rows, ALONE].mean()),
                **{name: float(flags.mean()) for name, flags in chosen.items()},
                "advice_price": float(task.prices[ADVISE]),
                "handover_price": float(task.prices[HAND_OVER]),
                "split": trial.split,
                "people": trial.n_players,
                "trials": len(arms),
                "assumes": "no carry-over",
            },
            curves={name: np.bincount(part, values).cumsum() / len(arms) for name, values in totals.items()}
            | {name: np.bincount(part, flags) / np.bincount(part) for name, flags in chosen.items()},
            warnings=[cold] if self.learns_from_log and not trial.has_others else [],
            choices=pack(arms),
            warm_start=self.learns_from_log and trial.has_others,
            evidence=lambda: decisions_evidence(trial, arms),
        )


def decisions_evidence(trial: ReplayTrial, arms: np.ndarray) -> Evidence:
    """Rewards are net gains over the person's own answer, and the oracle is the ceiling."""
    task, rows, ceiling = trial.task, trial.rows, trial.ceiling_arms()
    where = pd.DataFrame({"player": trial.seats[rows], "turn": task.turns[rows] + 1, "log_row": task.log_rows[rows]})
    choices = where.assign(arm=arms, reward=trial.gains(arms), oracle_arm=ceiling, oracle_reward=trial.gains(ceiling))
    outcomes = {f"right_if_{name.replace(' ', '_')}": task.outcomes[rows, arm] for arm, name in enumerate(ARMS)}
    evidence = selector_evidence(choices.assign(**outcomes), ARMS)
    seen = pd.concat([where, pd.DataFrame(task.contexts[rows], columns=list(task.features))], axis=1)
    evidence.logs["contexts"] = seen
    return evidence
