"""What is assumed before a log is seen. A parameter that a log says nothing about keeps its centre here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from tipbench.envs.decisions.log import context_columns, explanations_in

MOST_LABELS = 40  # rarer conditions and explanations are treated as new ones are

Place = tuple[str, ...]  # in the population's file


class NormalPrior(NamedTuple):
    """On the scale that the optimiser sees, from which `link` gives the parameter."""

    mean: float
    sd: float
    link: Callable[[float], float] = float


WEIGHTS = {
    "trust": NormalPrior(1.5, 1.5),
    "anchoring": NormalPrior(1.8, 1.0),
    "own_belief": NormalPrior(0.8, 0.5),
    "advice_confidence": NormalPrior(0.8, 0.7),
    "discernment": NormalPrior(0.5, 1.5),
    "recent_advice": NormalPrior(0.2, 0.3),
    "record": NormalPrior(0.5, 1.0),
    "rapport": NormalPrior(1.0, 1.5),
    "practice": NormalPrior(0.0, 0.25),
}
SPREADS = {"trust": 1.0, "anchoring": 0.8, "own_belief": 0.3, "advice_confidence": 0.4, "discernment": 0.4}
LOG_SPREAD_SD = 0.6
PERSISTENCE = NormalPrior(3.8, 1.0, expit)
TELLING = NormalPrior(0.4, 0.3)
CONDITION, CONTEXT, EXPLANATION = NormalPrior(0.0, 0.25), NormalPrior(0.0, 0.3), NormalPrior(0.0, 0.7)
ADVICE_RIGHT, OPTIONS = NormalPrior(0.0, 1.0), NormalPrior(0.0, 0.5)
STRONG_CONTEXTS = 8  # more than this many share out as much variance, as an embedding's dimensions would


def following_priors(log: pd.DataFrame) -> dict[Place, NormalPrior]:
    priors: dict[Place, NormalPrior] = {("persistence",): PERSISTENCE, ("telling",): TELLING}
    priors |= {("weights", name): prior for name, prior in WEIGHTS.items()}
    priors |= {("spread", name): NormalPrior(np.log(sd), LOG_SPREAD_SD, np.exp) for name, sd in SPREADS.items()}
    # Where each condition has an explanation of its own, what sets it apart is that explanation.
    pairs = log[["condition", "explanation"]].drop_duplicates()
    if pairs.explanation.duplicated().any():
        priors |= {("conditions", label): CONDITION for label in _varied_labels(log.condition)}
    priors |= _context_priors(log)
    for name in sorted({name for label in _varied_labels(log.explanation) for name in explanations_in(label)}):
        priors |= {("explanations", name, effect): EXPLANATION for effect in ("persuades", "informs")}
    return priors | ({("weights", "options"): OPTIONS} if log.options.nunique() > 1 else {})


def advice_right_priors(log: pd.DataFrame) -> dict[Place, NormalPrior]:
    """For the log-odds that a trial's advice is right, from the trial alone."""
    places: list[Place] = [("weights", name) for name in ("trust", "anchoring", "own_belief", "advice_confidence")]
    places += [("conditions", label) for label in _varied_labels(log.condition)]
    places += [("weights", "options")] if log.options.nunique() > 1 else []
    return dict.fromkeys(places, ADVICE_RIGHT) | _context_priors(log)


def _context_priors(log: pd.DataFrame) -> dict[Place, NormalPrior]:
    names = context_columns(log)
    prior = NormalPrior(0.0, CONTEXT.sd * np.sqrt(STRONG_CONTEXTS / max(len(names), STRONG_CONTEXTS)))
    return {("contexts", name): prior for name in names}


def _varied_labels(labels: pd.Series) -> list[str]:
    counts = labels.value_counts().loc[lambda rows: rows > 0]
    return sorted(counts.index[:MOST_LABELS]) if len(counts) > 1 else []
