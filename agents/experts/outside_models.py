"""A user's own Stable-Baselines3 or d3rlpy model of Kitchen-v0, as an expert that never plays an illegal move."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.agents.experts import Expert
from tipbench.agents.experts.network import batches, load_network
from tipbench.agents.learning import Training
from tipbench.agents.q_networks import (
    SAVED_SUFFIXES,
    d3rlpy_q,
    library_of,
    load_saved,
    refuse_lost_statistics,
    sb3_inputs,
    sb3_q,
)
from tipbench.core.errors import InputError, require
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import action_masks, observation_size, observe
from tipbench.envs.kitchen.tip_view import tip_view_size

MODEL_SUFFIXES = (".npz", *SAVED_SUFFIXES)  # the first is ours
Scores = Callable[[np.ndarray], np.ndarray]  # observations -> (observations, actions), the higher the better


@dataclass(frozen=True)
class ModelExpert:
    scenario: Scenario
    model: Any
    scores: Scores

    def best_actions(self, states: np.ndarray) -> np.ndarray:
        best = np.zeros((len(states), self.scenario.n_actions), bool)
        for rows in batches(self.scenario, len(states)):
            with require("torch", "rl").no_grad():
                scores = np.nan_to_num(self.scores(observe(self.scenario, states[rows])))
            actions = np.where(action_masks(self.scenario, states[rows]), scores, -np.inf).argmax(axis=1)
            np.put_along_axis(best[rows], actions[:, None], True, axis=1)
        return best


def as_expert(model: Any, name: str, scenario: Scenario) -> Expert:
    if callable(getattr(model, "best_actions", None)):
        return model
    if library_of(model) == "stable_baselines3":
        if hasattr(model.policy, "lstm_actor"):
            raise InputError(
                f"The expert {name!r} is recurrent: its choice depends on the game so far, and an expert must choose "
                "from any state alone. Kitchen-v0 shows the whole state, so train one without memory, such as "
                "MaskablePPO."
            )
        refuse_lost_statistics(model, f"The expert {name!r}")
        sizes, scores = (model.observation_space.shape, getattr(model.action_space, "n", None)), _sb3_scores(model)
    elif library_of(model) == "d3rlpy":
        sizes, scores = (tuple(model.observation_shape), model.action_size), _d3rlpy_scores(model)
    else:
        raise InputError(
            f"The expert {name!r} gave {type(model).__name__}. It needs a method fit(training) that returns an object "
            "with best_actions(states), or a trained Stable-Baselines3 or d3rlpy model."
        )
    if sizes == ((observation_size(scenario) + tip_view_size(scenario),), scenario.n_actions):  # shown no tip, then
        return ModelExpert(scenario, model, lambda seen: scores(np.pad(seen, ((0, 0), (0, tip_view_size(scenario))))))
    refuse_other_sizes(f"The expert {name!r}", sizes, scenario)
    return ModelExpert(scenario, model, scores)


def refuse_other_sizes(what: str, sizes: tuple[Any, Any], scenario: Scenario) -> None:
    if sizes != ((observation_size(scenario),), scenario.n_actions):
        raise InputError(
            f"{what} takes observations of shape {sizes[0]} and has {sizes[1]} actions, but Kitchen-v0 in "
            f"{scenario.name} has ({observation_size(scenario)},) and {scenario.n_actions}."
        )


def load_model(path: Path, training: Training) -> Any:
    if path.suffix.lower() == ".npz":
        return load_network(path, training.scenario)
    return load_saved(path, training.device)


def _sb3_scores(model: Any) -> Scores:
    def scores(observations: np.ndarray) -> np.ndarray:
        policy, (observations, inputs) = model.policy, sb3_inputs(model, observations)
        if q := sb3_q(policy):
            values = q(inputs)
        elif hasattr(policy, "get_distribution"):
            values = policy.get_distribution(inputs).distribution.logits
        else:
            values = policy.action_net(policy.extract_features(inputs, policy.features_extractor))
        return _own_choice_first(values.cpu().numpy(), policy.predict(observations, deterministic=True)[0])

    return scores


def _d3rlpy_scores(model: Any) -> Scores:
    def scores(observations: np.ndarray) -> np.ndarray:
        modules = model.impl.modules
        if hasattr(modules, "q_funcs"):
            return _own_choice_first(d3rlpy_q(model, observations), model.predict(observations))
        inputs = require("torch", "rl").as_tensor(observations, device=model.impl.device)
        modules.set_eval()
        inputs = model.observation_scaler.transform(inputs) if model.observation_scaler else inputs
        return modules.imitator(inputs).logits.cpu().numpy()

    return scores


def _own_choice_first(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """A model's choice isn't always its highest value: not in BCQ or SAC, nor where a subclass has its own rule."""
    return np.where(chosen[:, None] == np.arange(values.shape[1]), np.inf, values)
