"""d3rlpy's behaviour cloning, with an encoder that scores each legal move by one shared network."""

import dataclasses
from typing import Any

import numpy as np
import torch
from d3rlpy.algos import DiscreteBCConfig
from d3rlpy.dataset import TransitionMiniBatch
from d3rlpy.models import EncoderFactory

from tipbench.agents.experts.d3rlpy_parts import FusedAdamFactory
from tipbench.agents.learning import NEVER, set_rate
from tipbench.benchmarks.training.clone_examples import Examples
from tipbench.core.networks import Layers, layers_of

HIDDEN, BATCH_SIZE, LEARNING_RATE = 48, 256, 1e-2


class MoveScores(torch.nn.Module):
    """An observation is (moves, 1 + features), where the first column tells a legal move from padding."""

    def __init__(self, features: int) -> None:
        super().__init__()
        linear, relu = torch.nn.Linear, torch.nn.ReLU()
        self.score = torch.nn.Sequential(
            linear(features, HIDDEN), relu, linear(HIDDEN, HIDDEN), relu, linear(HIDDEN, 1)
        )

    def forward(self, moves: torch.Tensor) -> torch.Tensor:
        legal = moves[..., 0] > 0
        return torch.full(legal.shape, NEVER).masked_scatter(legal, self.score(moves[legal][:, 1:]))


@dataclasses.dataclass
class MoveScoresFactory(EncoderFactory):
    def create(self, observation_shape: Any) -> Any:
        return MoveScores(observation_shape[-1] - 1)

    @staticmethod
    def get_type() -> str:
        return "tipbench_move_scores"


def imitate(examples: Examples, updates: int, rng: np.random.Generator) -> Layers:
    most, features, starts = int(examples.options.max()), examples.features.shape[1], examples.starts
    model = DiscreteBCConfig(encoder_factory=MoveScoresFactory(), optim_factory=FusedAdamFactory(), beta=0).create()
    model.create_impl((most, 1 + features), most)
    modules = model.impl.modules
    encoder, head = modules.imitator.children()
    # The encoder's scores are already the log-odds, so d3rlpy's last layer must pass them on as they are.
    torch.nn.init.eye_(head.requires_grad_(False).weight)
    torch.nn.init.zeros_(head.bias)
    unused = np.zeros((BATCH_SIZE, 1), np.float32)
    for update in range(updates):
        set_rate(modules.optim.optim, LEARNING_RATE * (1 - update / updates))
        rows = rng.integers(len(starts), size=BATCH_SIZE)
        choice, place = np.nonzero(np.arange(most) < examples.options[rows, None])
        seen = np.zeros((BATCH_SIZE, most, 1 + features), np.float32)
        seen[choice, place, 0], seen[choice, place, 1:] = 1, examples.features[starts[rows][choice] + place]
        taken = examples.taken[rows, None].astype(np.float32)
        model.update(TransitionMiniBatch(seen, taken, unused, unused, taken, unused, unused, transitions=[]))
    layers = layers_of(encoder)
    layers[0][~examples.features.any(axis=0)] = 0  # what the traces never showed, such as a tip, must have no effect
    return layers
