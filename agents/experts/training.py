"""Getting any expert by name (a built-in, a plug-in or a saved model), and saving a trained one."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.agents.experts import EXPERTS, Expert, ExpertLearner
from tipbench.agents.experts.network import NetworkExpert
from tipbench.agents.experts.outside_models import MODEL_SUFFIXES, ModelExpert, as_expert, load_model
from tipbench.agents.experts.rollouts import Exact
from tipbench.agents.learning import Learner, Training, hash_arrays
from tipbench.core.cache import cache_folder
from tipbench.core.errors import InputError
from tipbench.core.files import replacing
from tipbench.core.labelled import by_label
from tipbench.core.seeding import digest
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import action_masks


@dataclass(frozen=True)
class Ready:
    """The learner for a model that is already trained."""

    model: Any

    def fit(self, training: Training) -> Any:
        return load_model(self.model, training) if isinstance(self.model, Path) else self.model


@dataclass(frozen=True, eq=False)
class CheckedExpert:
    """Any expert, with its answers checked and its illegal choices dropped."""

    name: str
    scenario: Scenario
    unwrapped: Expert
    seconds: float  # of CPU that training took, even if it now comes from the cache

    def best_actions(self, states: np.ndarray) -> np.ndarray:
        legal = action_masks(self.scenario, states)
        answer = self.unwrapped.best_actions(states.copy()) if len(states) else legal
        best = np.asarray(by_label(answer, f"The expert {self.name!r}", *legal.shape))
        if best.shape != legal.shape or best.dtype != bool:
            cause = f"{best.dtype} {best.shape} from best_actions, not bool {legal.shape}"
            raise InputError(f"The expert {self.name!r} returned {cause}.")
        best = best & legal
        if not best.any(axis=1).all():
            tick = states["tick"][best.any(axis=1).argmin()]
            raise InputError(f"The expert {self.name!r} chose no legal action at tick {tick}. Use action_masks().")
        return best


def make_expert(name: str, /, **settings: Any) -> ExpertLearner:
    """The learner behind a name, with its settings checked. Nothing is trained yet."""
    if Path(name).suffix.lower() in MODEL_SUFFIXES:
        if not Path(name).is_file():
            raise InputError(f"{name}: no such file.")
        part = Path(name)
    else:
        part = EXPERTS.make(name, **settings)
        if callable(getattr(part, "fit", None)) and not hasattr(part, "grad_step"):  # a d3rlpy model has its own `fit`
            return part
    if settings and (isinstance(part, Path) or part is EXPERTS.load(name)):
        raise InputError(f"The expert {name!r} is already trained, so it takes no settings.")
    return Ready(part)


def train_expert(training: Training, expert: Any = "ppo", /, **settings: Any) -> CheckedExpert:
    """Train an expert, given by name, or take an `Expert` or a trained Stable-Baselines3 or d3rlpy model as it is."""
    named = isinstance(expert, str | Path)
    name = str(expert) if named else type(expert).__name__
    started = time.process_time()
    trained = as_expert(make_expert(name, **settings).fit(training) if named else expert, name, training.scenario)
    return CheckedExpert(name, training.scenario, trained, training_seconds(trained, started))


def training_seconds(trained: object, started: float) -> float:
    """A built-in remembers its own, so that the cache doesn't hide them."""
    return getattr(trained, "training_seconds", None) or time.process_time() - started


def check_model_path(learner: object, path: Path | None) -> None:
    """Refuse, before any training, a model that couldn't be saved there or loaded again."""
    if path and isinstance(learner, Exact):
        raise InputError("The exact expert has no model to save. Leave out --model.")
    if path and isinstance(learner, Learner) and path.suffix.lower() != ".npz":
        raise InputError(f"{path}: the model's name must end in .npz.")


def save_expert(expert: CheckedExpert, path: Path | None, /, **about: Any) -> Path | None:
    """Save to `path`, or else in the cache folder, and say where. None for an expert that has no model."""
    inner = expert.unwrapped
    if isinstance(inner, NetworkExpert):
        name = digest(inner.scenario.fingerprint, hash_arrays(*inner.layers))[:16]
        path = path or cache_folder() / "models" / f"{name}.npz"
        inner.save(path, **about)
        return path
    if isinstance(inner, ModelExpert):
        suffix = ".zip" if hasattr(inner.model, "policy") else ".d3"
        if path is None or path.suffix.lower() != suffix:
            if path:
                print(f"This model's name must end in {suffix}, so it is saved in the cache folder.", file=sys.stderr)
            path = cache_folder() / "models" / f"{digest(expert.scenario.fingerprint, about)[:16]}{suffix}"
        with replacing(path) as scratch:
            inner.model.save(str(scratch))
        return path
    if path:
        print(f"{path} wasn't written: {expert.name} isn't a model that tipbench can save.", file=sys.stderr)
    return None
