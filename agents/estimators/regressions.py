"""`forest`, the paper's random forest, and `network`: two regressions on the expert's rollouts."""

import itertools
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from tipbench.agents.estimators.values import RolloutLearner
from tipbench.agents.learning import (
    CHECKED,
    Arrays,
    Count,
    Rate,
    Size,
    Training,
    Widths,
    adam,
    seed_of,
    set_rate,
    torch_network,
)
from tipbench.core.jit import kernel
from tipbench.core.networks import forward, layers_of, pack_layers, unpack_layers
from tipbench.core.seeding import rng_for

LEAF, LEFT = -1, 0


class Trees(NamedTuple):
    """Every tree's nodes, one tree after another."""

    roots: np.ndarray
    children: np.ndarray  # (nodes, 2): left and right, counted from the root; LEAF at a leaf
    feature: np.ndarray
    number: np.ndarray  # a split's threshold, or a leaf's value


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class Forest(RolloutLearner):
    libraries: ClassVar = ("sklearn",)

    trees: Annotated[int, Field(ge=1, le=10_000)] = 40
    max_features: Rate = 0.3  # the share that each split may use

    def learn(self, training: Training, features: np.ndarray, waste: np.ndarray) -> Arrays:
        """The trees as plain arrays, since scikit-learn can only pickle them."""
        from sklearn.ensemble import RandomForestRegressor

        forest = RandomForestRegressor(self.trees, max_features=self.max_features, random_state=seed_of(training))
        trees = [estimator.tree_ for estimator in forest.fit(features, waste).estimators_]
        return {
            "roots": np.array([0, *itertools.accumulate(tree.node_count for tree in trees[:-1])]),
            "children": np.concatenate([np.c_[t.children_left, t.children_right] for t in trees]).astype(np.int32),
            "feature": np.concatenate([tree.feature for tree in trees]).astype(np.int32),
            "number": np.concatenate([np.where(t.children_left == LEAF, t.value[:, 0, 0], t.threshold) for t in trees]),
        }

    def predict(self, model: Arrays, features: np.ndarray) -> np.ndarray:
        return _mean_leaf(Trees(*(model[name] for name in Trees._fields)), features)


@kernel
def _mean_leaf(trees: Trees, features: np.ndarray) -> np.ndarray:
    roots, children, feature, number = trees
    means = np.zeros(len(features))
    for root in roots:
        for row in range(len(features)):
            node = root
            while children[node, LEFT] != LEAF:
                node = root + children[node, int(features[row, feature[node]] > number[node])]
            means[row] += number[node] / len(roots)
    return means


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class Network(RolloutLearner):
    updates: Count = 3000
    hidden: Widths = (96, 96)
    learning_rate: Rate = 5e-3  # at the start; it falls to nothing
    batch_size: Size = 256

    def learn(self, training: Training, features: np.ndarray, waste: np.ndarray) -> Arrays:
        import torch

        network = torch_network([features.shape[1], *self.hidden, 1], training.device)
        torch.nn.init.constant_(network[-1].bias, float(waste.mean()))
        optimizer, rng = adam(network, self.learning_rate), rng_for("batches", training.seed)
        for update in range(self.updates):
            rows = rng.integers(len(waste), size=self.batch_size)
            inputs, wanted = (torch.as_tensor(part[rows], device=training.device) for part in (features, waste))
            set_rate(optimizer, self.learning_rate * (1 - update / self.updates))
            optimizer.zero_grad()
            torch.nn.functional.smooth_l1_loss(network(inputs)[:, 0], wanted).backward()
            optimizer.step()
        return pack_layers(layers_of(network))

    def predict(self, model: Arrays, features: np.ndarray) -> np.ndarray:
        return forward(unpack_layers(model), features)[:, 0]
