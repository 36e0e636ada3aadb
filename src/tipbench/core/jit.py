"""Compiling inner loops with numba, cached on disk."""

import functools
import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function`. Import other kernels by name (`from x import f`), so that their changes are seen."""
    return _compile(function)


def inline_kernel(function: Function) -> Function:
    """As `kernel`, for a small function in a hot loop: inlining saves counting references to its arrays."""
    return _compile(function, forceinline=True)


def _compile(function: Function, **options: bool) -> Function:
    # numba names a cache file by the function, and doesn't notice a change to a kernel that it calls in another file.
    function.__qualname__ += f"_{_sources_hash(function.__module__)[:8]}"
    compiled = numba.njit(error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
        compiled._cache = _ForgivingCache(function)
    return cast(Function, compiled)


class _ForgivingCache(FunctionCache):
    """What `cache=True` sets up, except that a damaged entry is compiled again and a full disk costs only time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


@functools.cache
def _sources_hash(module_name: str) -> str:
    module = sys.modules[module_name]
    imported = {value.py_func.__module__ for value in vars(module).values() if is_jitted(value)} - {module_name}
    below = "".join(_sources_hash(name) for name in sorted(imported))
    return hashlib.sha256(Path(str(module.__file__)).read_bytes() + below.encode()).hexdigest()
