"""Why a cell on a decision log scored as it did."""

import numpy as np
import pandas as pd

from tipbench.benchmarks.cells import Evidence
from tipbench.benchmarks.tracks.selectors.decisions.trial import ReplayTrial
from tipbench.benchmarks.tracks.selectors.evidence import selector_evidence
from tipbench.envs.decisions.task import ARMS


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
