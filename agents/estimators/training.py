"""Getting any Q estimator by name, or from a trained Q-network: Stable-Baselines3's, d3rlpy's or our own."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.agents.estimators import ESTIMATORS, EstimatorLearner, QEstimator
from tipbench.agents.estimators.values import ValueEstimator
from tipbench.agents.experts import Expert
from tipbench.agents.experts.network import NetworkExpert
from tipbench.agents.experts.outside_models import MODEL_SUFFIXES, load_model, refuse_other_sizes
from tipbench.agents.experts.training import training_seconds
from tipbench.agents.experts.views import view_states
from tipbench.agents.learning import Training
from tipbench.agents.q_networks import QNetwork, library_of, q_network
from tipbench.core.errors import InputError, with_method
from tipbench.core.labelled import by_label
from tipbench.core.networks import forward
from tipbench.core.threads import one_thread
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import observe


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
    return with_method(learner, f"The Q estimator {name!r}", "fit(training, expert)")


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


Q_LEARNERS = ("dqn", "q-learning")  # the built-in experts whose scores are in ticks


@dataclass(frozen=True)
class Trained:
    model: Any  # or its file
    name: str

    def fit(self, training: Training, expert: Expert) -> QEstimator:
        model = load_model(self.model, training) if isinstance(self.model, Path) else self.model
        if network := q_network(model, self.name):
            sizes = network.observation_shape, network.n_actions
            refuse_other_sizes(f"The Q estimator {self.name!r}", sizes, training.scenario)
            return NetworkEstimator(training.scenario, network)
        if model.learner not in Q_LEARNERS:
            raise InputError(
                f"{self.name} holds a policy, and no Q in ticks. Give it as the expert, "
                f"or train {' or '.join(Q_LEARNERS)}."
            )
        return _own_values(model)


@dataclass(frozen=True)
class NetworkEstimator:
    scenario: Scenario
    network: QNetwork

    def q_values(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        return self.network.values(observe(self.scenario, states))[np.arange(len(states)), actions]


def _own_values(model: NetworkExpert) -> ValueEstimator:
    def ticks_to_go(states: np.ndarray) -> np.ndarray:
        views = view_states(model.scenario, states, model.plain)
        best = np.where(views.masks, forward(model.layers, views.features), -np.inf).max(axis=1)
        return (0 if model.plain else views.work_left) - best  # the sorted view's rewards count only wasted ticks

    return ValueEstimator(model.scenario, ticks_to_go)
