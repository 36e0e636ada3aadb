"""Saving a trained expert, to be named by its path later."""

import sys
from pathlib import Path
from typing import Any

from tipbench.agents.experts.exact import Exact
from tipbench.agents.experts.network import NetworkExpert
from tipbench.agents.experts.outside_models import ModelExpert
from tipbench.agents.experts.training import CheckedExpert
from tipbench.agents.learning import Learner, hash_arrays
from tipbench.core.cache import cache_folder
from tipbench.core.errors import InputError
from tipbench.core.files import replacing
from tipbench.core.seeding import digest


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
