"""Q estimators: how many ticks an expert still needs after an action. A learner's `fit(training, expert)` makes one."""

from typing import TYPE_CHECKING, Protocol

from tipbench.core.plugins import Registry

if TYPE_CHECKING:
    import numpy as np

    from tipbench.agents.experts import Expert
    from tipbench.agents.learning import Training

ESTIMATORS = Registry(
    "Q estimator",
    "tipbench.estimators",
    {
        "exact": (f"{__name__}.values:SolverQ", "the optimal Q, from the solver, whoever the expert is"),
        "rollout": (f"{__name__}.values:Rollout", "the expert's own Q, by playing each game out"),
        "forest": (f"{__name__}.regressions:Forest", "the paper's random forest, on the expert's rollouts"),
        "network": (f"{__name__}.regressions:Network", "a neural network, on the expert's rollouts"),
        "fqe": (f"{__name__}.fqe:FQE", "d3rlpy's fitted Q evaluation"),
    },
)


class QEstimator(Protocol):
    def q_values(self, states: "np.ndarray", actions: "np.ndarray") -> "np.ndarray":
        """Minus the ticks still to come, for one legal action a state. The solver's `Solution` is the exact one."""


class EstimatorLearner(Protocol):
    def fit(self, training: "Training", expert: "Expert") -> QEstimator: ...
