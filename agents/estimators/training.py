"""Getting any Q estimator by name."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.agents.estimators import ESTIMATORS, EstimatorLearner, QEstimator
from tipbench.agents.estimators.saved import Trained
from tipbench.agents.experts import Expert
from tipbench.agents.experts.outside_models import MODEL_SUFFIXES
from tipbench.agents.experts.training import training_seconds
from tipbench.agents.learning import Training
from tipbench.agents.q_networks import library_of
from tipbench.core.errors import InputError
from tipbench.core.labelled import by_label
from tipbench.core.threads import one_thread


@dataclass(frozen=True, eq=False)
class CheckedEstimator:
    """Any estimator, with its answers checked."""

    name: str
    unwrapped: QEstimator
    seconds: float  # of CPU that training took, even if it now comes from the cache

    def q_values(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        if not len(states):
            return np.zeros(0)
        answer = self.unwrapped.q_values(states.copy(), np.array(actions))
        values = np.asarray(by_label(answer, f"The Q estimator {self.name!r}", len(states)))
        if values.shape != states.shape or values.dtype.kind not in "iuf":
            cause = f"{values.dtype} {values.shape} from q_values, not float {states.shape}"
            raise InputError(f"The Q estimator {self.name!r} returned {cause}.")
        if not np.isfinite(values).all():
            raise InputError(f"The Q estimator {self.name!r} returned a value that isn't finite for a legal action.")
        return values.astype(float)


def make_estimator(name: Any, /, **settings: Any) -> EstimatorLearner:
    """The learner behind a name or a Q-network, with its settings checked. Nothing is trained yet."""
    is_saved = isinstance(name, str | Path) and Path(name).suffix.lower() in MODEL_SUFFIXES
    if is_saved and not Path(name).is_file():
        raise InputError(f"{name}: no such file.")
    if is_saved or library_of(name):
        if settings:
            raise InputError(f"The Q estimator {_called(name)!r} is already trained, so it takes no settings.")
        return Trained(Path(name) if is_saved else name, _called(name))
    learner = ESTIMATORS.make(str(name), **settings)
    if library_of(learner):
        return Trained(learner, name)
    if not callable(getattr(learner, "fit", None)):
        raise InputError(f"The Q estimator {name!r} has no method fit(training, expert).")
    return learner


@one_thread
def train_estimator(training: Training, expert: Expert, name: Any = "network", /, **settings: Any) -> CheckedEstimator:
    """Train a Q estimator, given by name, or take a trained Q-network or its file as it is."""
    started = time.process_time()
    estimator = make_estimator(name, **settings).fit(training, expert)
    if not callable(getattr(estimator, "q_values", None)):
        given = type(estimator).__name__
        raise InputError(f"The Q estimator {name!r} returned {given} from fit, which has no q_values(states, actions).")
    return CheckedEstimator(_called(name), estimator, training_seconds(estimator, started))


def _called(estimator: Any) -> str:
    return str(estimator) if isinstance(estimator, str | Path) else type(estimator).__name__
