"""Experts: policies that play a kitchen well. A learner is anything whose `fit(training)` returns one."""

from typing import TYPE_CHECKING, Any, Protocol

from tipbench.core.plugins import Registry

if TYPE_CHECKING:
    import numpy as np

    from tipbench.agents.learning import Training

EXPERTS = Registry(
    "expert",
    "tipbench.experts",
    {
        "exact": (f"{__name__}.rollouts:Exact", "optimal play, from the solver"),
        "reinforce": (f"{__name__}.reinforce:Reinforce", "the paper's policy gradient"),
        "q-learning": (f"{__name__}.q_learning:QLearning", "the paper's Q-learning, with one hidden layer"),
        "ppo": (f"{__name__}.ppo:PPO", "sb3-contrib's MaskablePPO"),
        "dqn": (f"{__name__}.dqn:DQN", "Stable-Baselines3's DQN, with masks"),
        "bc": (f"{__name__}.offline:BC", "d3rlpy's behaviour cloning, on people's games"),
        "cql": (f"{__name__}.offline:CQL", "d3rlpy's conservative Q-learning, on people's games"),
    },
)


class Expert(Protocol):
    def best_actions(self, states: "np.ndarray") -> "np.ndarray":
        """bool (states, actions): the legal actions that the expert likes best, at least one a state."""


class ExpertLearner(Protocol):
    def fit(self, training: "Training") -> Any:
        """An `Expert`, or a trained Stable-Baselines3 or d3rlpy model of Kitchen-v0."""
