"""Seeding the global generators of `random`, NumPy and torch, so that a plug-in that draws from them repeats itself."""

import importlib.util
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from tipbench.core.timing import shared_work


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Within this block the draws are the same whether torch was imported before it or is imported inside it."""
    finder = _SeedOnImport(seed)
    with _restoring():
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)
        sys.meta_path.insert(0, finder)
        try:
            yield
        finally:
            sys.meta_path[:] = [other for other in sys.meta_path if other is not finder]


@contextmanager
def _restoring() -> Iterator[None]:
    torch = sys.modules.get("torch")
    states = random.getstate(), np.random.get_state(), torch.get_rng_state() if torch else None  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
        if torch:
            torch.set_rng_state(states[2])


class _SeedOnImport:
    """An import hook. torch takes seconds to import, so it is left to the plug-ins that need it."""

    def __init__(self, seed: int) -> None:
        self.seed, self.is_searching = seed, False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "torch" or self.is_searching:
            return None
        self.is_searching = True
        spec: Any = importlib.util.find_spec(name)
        self.is_searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                states = random.getstate(), np.random.get_state()  # noqa: NPY002
                with shared_work():
                    execute(module)
                random.setstate(states[0])
                np.random.set_state(states[1])  # noqa: NPY002
                module.manual_seed(self.seed)

            spec.loader.exec_module = execute_and_seed
        return spec
