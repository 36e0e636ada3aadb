"""Why a Quizbowl cell scored as it did."""

import numpy as np
import pandas as pd

from tipbench.benchmarks.cells import Evidence
from tipbench.benchmarks.tracks.selectors.evidence import selector_evidence
from tipbench.benchmarks.tracks.selectors.quizbowl.play import Log
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import Trial
from tipbench.envs.quizbowl.configurations import HANDED_OVER
from tipbench.envs.quizbowl.context import FEATURES


def quizbowl_evidence(trial: Trial, log: Log | None) -> Evidence:
    """Without a log, the guesser played alone. Where a selector chooses again in mid-question, its last arm counts."""
    arms, references, oracle = trial.design.arms(), trial.references(), trial.run_oracle()
    names = arms.names
    if log is None and HANDED_OVER not in names:
        names.append(HANDED_OVER)
    players, turns = map(np.asarray, np.indices(references.oracle.shape))
    columns: dict[str, np.ndarray] = {"player": players, "turn": turns + 1, "question": trial.sitting().questions}
    if log is None:
        columns |= {"arm": np.full(turns.shape, names.index(HANDED_OVER)), "reward": references.ai_only}
    else:
        columns |= {"arm": log.last_arms, "reward": log.wins, "correct": log.correct, "position": log.position}
    columns |= {"oracle_arm": oracle.last_arms, "oracle_reward": oracle.wins}
    columns["unaided_reward"] = references.unaided
    evidence = selector_evidence(pd.DataFrame({name: values.ravel() for name, values in columns.items()}), names)
    if log is None:
        return evidence
    seen = pd.DataFrame(log.contexts, columns=[*FEATURES, "second choice"][: trial.n_features])
    seen = pd.DataFrame({"player": log.players, "turn": log.turns + 1, "arm": log.arms}).join(seen)
    evidence.logs["contexts"] = seen
    return evidence
