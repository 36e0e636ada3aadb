"""Seeding the global generators of `random`, NumPy and torch, so that a plug-in that draws from them repeats itself."""

import importlib.util
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from tipbench.core.timing import shared_work


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Within this block the draws are the same whether torch was imported before it or is imported inside it."""
    finder, torch = _SeedOnImport(seed), sys.modules.get("torch")
    with restoring_globals(seed), torch.random.fork_rng(devices=[]) if torch else nullcontext():
        if torch:
            torch.manual_seed(seed)
        sys.meta_path.insert(0, finder)
        try:
            yield
        finally:
            sys.meta_path[:] = [other for other in sys.meta_path if other is not finder]


@contextmanager
def restoring_globals(seed: int | None = None) -> Iterator[None]:
    """The generators of `random` and NumPy start from `seed`, if there is one, and are put back afterwards."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    if seed is not None:
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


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
                with restoring_globals(), shared_work():
                    execute(module)
                module.manual_seed(self.seed)

            spec.loader.exec_module = execute_and_seed
        return spec
