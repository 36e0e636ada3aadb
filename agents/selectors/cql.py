"""d3rlpy's conservative Q-learning (Kumar et al., 2020) on other people's log: a warm start that learns no more.

A choice changes no later context, so each row is an episode, and Q is an arm's expected reward.
"""

import numpy as np

from tipbench.agents.learning import require_quietly, seeded_torch, set_rate
from tipbench.agents.selectors.offline import LogLearner
from tipbench.agents.selectors.parts import number, whole_number
from tipbench.agents.selectors.reward_model import centre_and_spread
from tipbench.core.networks import Layers, forward, layers_of

d3rlpy = require_quietly("d3rlpy")

BATCH_SIZE = 256


class CQL(LogLearner):
    """`conservatism` is CQL's alpha. The learning rate falls to nothing over the `updates`."""

    def __init__(
        self,
        configurations: np.ndarray,
        n_players: int,
        n_features: int,
        seed: int,
        conservatism: float = 0.01,
        learning_rate: float = 0.01,
        updates: int = 60,
        hidden: int = 32,
        own_log: int = 400,
    ) -> None:
        super().__init__(n_features, seed, own_log)
        self.conservatism = number("conservatism", conservatism, 0, 100)
        self.learning_rate = number("learning_rate", learning_rate, 1e-9, 1)
        self.updates = whole_number("updates", updates, 1, 10**6)
        self.hidden, self.n_arms = whole_number("hidden", hidden, 1, 4096), len(configurations)
        self.first_weights, self.first_biases = np.zeros((n_features, self.hidden)), np.zeros(self.hidden)
        self.last_weights, self.last_biases = np.zeros((self.hidden, self.n_arms)), np.zeros(self.n_arms)

    @property
    def layers(self) -> Layers:
        return [self.first_weights, self.first_biases, self.last_weights, self.last_biases]

    def scores(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        return forward(self.layers, contexts)

    def learn(self, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        centre, spread = centre_and_spread(contexts)
        # A column of zeros lets the network be built where there are no features.
        features = np.column_stack([(contexts - centre) / spread, np.zeros(len(arms))])
        with seeded_torch(int(self.rng.integers(2**31))):
            weights, biases, *last = self._train(features, arms, rewards - rewards.mean())
        weights = weights[:-1] / spread[:, None]
        for own, trained in zip(self.layers, [weights, biases - centre @ weights, *last], strict=True):
            own[:] = trained

    def _train(self, features: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> Layers:
        """The library's own `fit` would draw one row at a time, many times more slowly."""
        encoder = d3rlpy.models.VectorEncoderFactory([self.hidden])
        model = d3rlpy.algos.DiscreteCQLConfig(alpha=self.conservatism, encoder_factory=encoder).create("cpu:0")
        model.create_impl(features.shape[1:], self.n_arms)
        columns = [np.float32(column).reshape(len(arms), -1) for column in (features, arms, rewards)]
        ones = np.ones((BATCH_SIZE, 1), np.float32)  # each episode ends, after one step
        for update in range(self.updates):
            set_rate(model.impl.modules.optim.optim, self.learning_rate * (1 - update / self.updates))
            rows = self.rng.integers(len(arms), size=BATCH_SIZE)
            seen, chosen, earned = (column[rows] for column in columns)
            model.update(d3rlpy.dataset.TransitionMiniBatch(seen, chosen, earned, seen, chosen, ones, ones, []))
        return layers_of(model.impl.modules.q_funcs[0])
