"""Scoring a cell: the mean reward, less the same people's accuracy on their own."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tipbench.benchmarks import people_errors
from tipbench.benchmarks.cells import Cell, Evidence, Outcome
from tipbench.benchmarks.choices import pack
from tipbench.benchmarks.tracks.selectors.decisions.trial import ReplayLog, ReplayTrial, make_replay_trial, open_task
from tipbench.benchmarks.tracks.selectors.driving import ALGORITHMS, SelectorScorer, selector_evidence
from tipbench.core.frozen import shared_cache
from tipbench.envs.decisions.task import ADVISE, ALONE, ARMS, HAND_OVER

CURVE_STEPS = 20  # equal parts of a run
PRICES = (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1)  # each for either kind of help
YARDSTICKS = {"own_accuracy": "people alone", "advised_accuracy": "always advised", "ai_accuracy": "the AI alone"}


def disagreement(trial: ReplayTrial) -> np.ndarray:
    return np.where(trial.task.disagrees[trial.rows], HAND_OVER, ALONE)


def best_fixed(trial: ReplayTrial) -> int:
    """The best arm over the whole task. At break-even prices none beats leaving people alone."""
    return int(trial.task.gains.mean(axis=0).round(9).argmax())


class ReplayScorer(SelectorScorer):
    trial: ReplayTrial
    lacks_names = False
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

    def make(self, name: str, settings: Mapping[str, Any]) -> Any:
        selector = super().make(name, settings)
        self.lacks_names = bool(ALGORITHMS.file_maker(name)) and not selector.unwrapped.has_names
        return selector

    def score(self, choice: ReplayLog) -> Outcome:
        trial, task, arms, ceiling = self.trial, self.trial.task, choice.arms, self.trial.ceiling_arms()
        outcomes, chosen = task.outcomes[trial.rows], {"advised": arms == ADVISE, "handed_over": arms == HAND_OVER}
        part = np.arange(len(arms)) * min(CURVE_STEPS, len(arms)) // len(arms)
        totals = {"cumulative_gain": choice.gains, "cumulative_gain_ceiling": trial.gains(ceiling)}
        return Outcome(
            score=choice.score,
            oracle_score=float(trial.gains(ceiling).mean()),
            details={
                "disagreement_score": float(trial.gains(disagreement(trial)).mean()),
                "recent_score": _recent_score(trial),
                "accuracy": trial.accuracy(arms),
                "helped": float(np.mean(arms != ALONE)),
                **dict(zip(YARDSTICKS, outcomes.mean(axis=0).tolist(), strict=True)),
                **{name: float(flags.mean()) for name, flags in chosen.items()},
                "advice_price": float(task.prices[ADVISE]),
                "handover_price": float(task.prices[HAND_OVER]),
                "split": trial.split,
                "people": trial.n_players,
                "trials": len(arms),
                "assumes": "no carry-over",
                people_errors.COLUMNS["score"]: _by_people(trial, arms),
                people_errors.COLUMNS["oracle_score"]: _by_people(trial, ceiling),
            },
            curves={name: np.bincount(part, values).cumsum() / len(arms) for name, values in totals.items()}
            | {name: np.bincount(part, flags) / np.bincount(part) for name, flags in chosen.items()}
            | _as_the_price_varies(trial),
            warnings=list(self._warnings()),
            choices=pack(arms),
            warm_start=self.learns_from_log and trial.has_others,
            evidence=lambda: decisions_evidence(trial, arms),
        )

    def _warnings(self) -> Iterator[str]:
        source = self.trial.source
        if self.learns_from_log and not self.trial.has_others:
            yield f"{self.cell.algorithm} got no other people's log where the cohort is everyone, so it is cold there."
        if self.lacks_names:
            yield (
                f"{self.cell.algorithm} doesn't name its features, so only their number was checked, and its score "
                "means nothing if it was trained on another task. tipbench.save_d3rlpy saves the names."
            )
        if left_out := source.task.left_out:
            yield (
                f"{source.name}: {left_out:,} of {left_out + len(source.task.log):,} trials were left out, as they "
                "lack a first answer, shown advice or the person's final answer. Scores speak only of trials like the "
                "rest, which matters if advice wasn't given at random."
            )
        yield from source.notes


def _by_people(trial: ReplayTrial, arms: np.ndarray) -> str:
    """The score's error, from what each trial of the split adds to it: its own gain, and its pull on the prices.

    Other people would have had other break-even prices, which is why a constant arm has no error.
    """
    real, gains = trial.real, trial.gains(arms)
    added = np.zeros(len(real.rows))
    added[trial.rows] = (gains - gains.mean()) * len(added) / len(gains)
    if trial.prices is None:
        added -= real.gains @ (np.bincount(arms, minlength=len(ARMS)) / len(arms) * (real.prices > 0))
    return people_errors.encode(added, real.people)


def _as_the_price_varies(trial: ReplayTrial) -> dict[str, np.ndarray]:
    """What the ceiling does at each of `PRICES`."""
    choices = [trial.ceiling_arms(np.array([0, price, price])) for price in PRICES]
    return {
        "ceiling_helped_by_price": np.array([np.mean(arms != ALONE) for arms in choices]),
        "ceiling_accuracy_by_price": np.array([trial.accuracy(arms) for arms in choices]),
    }


@shared_cache(maxsize=4)
def _recent_score(trial: ReplayTrial) -> float:
    return trial.run(trial.selector("recent")).score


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
