"""Compiling inner loops with numba, cached on disk."""

import enum
import functools
import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event, types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.registry import CPUDispatcher
from numba.extending import is_jitted

from tipbench.core.seeding import digest
from tipbench.core.timing import OWN_CLOCK

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function`. It is compiled again once it, a kernel that it calls or a constant that they read changes."""
    return _compile(function)


def inline_kernel(function: Function) -> Function:
    """As `kernel`, for a small function in a hot loop: inlining saves counting references to its arrays."""
    return _compile(function, forceinline=True)


def borrowing_kernel(function: Function) -> Function:
    """As `inline_kernel`, for one that neither makes nor returns an array. It counts no references at all."""
    return _compile(function, forceinline=True, _nrt=False)


def summing_kernel(function: Function) -> Function:
    """As `kernel`, with leave to add in any order, so that sums use vector instructions as those of BLAS do."""
    return _compile(function, fastmath={"reassoc": True, "contract": True})


def _compile(function: Function, **options: object) -> Function:
    settings = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    compiled = _Kernel(function, targetoptions=settings)
    with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
        compiled._cache = _KernelCache(compiled)
    return cast(Function, compiled)


class _InnerKernel(CPUDispatcher):
    """A kernel as other kernels call it. It needs no wrapper for Python, nor a version for each kind of integer."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        plain = map(types.unliteral, args)
        return super().get_call_template([types.int64 if one in types.signed_domain else one for one in plain], kws)


class _Kernel(CPUDispatcher):
    @functools.cached_property
    def _inner(self) -> _InnerKernel:
        return _InnerKernel(self.py_func, targetoptions=self.targetoptions | {"no_cpython_wrapper": True})

    @property
    def _numba_type_(self) -> types.Type:
        """What numba takes this for where another kernel names it."""
        return types.Dispatcher(self._inner)


class _KernelCache(FunctionCache):
    """What `cache=True` sets up, with each version and signature in a file that is named for it.

    numba numbers a function's files as they come, so two processes can give one file to different signatures. It also
    notices no change outside the function's own module. Here a damaged entry or a full disk costs only time, too.
    """

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self._compiled = compiled

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._turn_to(sig, target_context.codegen())
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            self._turn_to(sig, data.codegen)
            super().save_overload(sig, data)

    def _turn_to(self, sig: Any, codegen: Any) -> None:
        tools = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK, codegen.magic_tuple()
        name = f"{self._compiled.__name__}-{digest(kernel_key(self._compiled, sig), tools)[:24]}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, source_stamp=None)

    def _index_key(self, sig: Any, codegen: Any) -> str:
        return "only"


class _CompilingIsShared(event.Listener):
    def on_start(self, compiling: object) -> None:
        OWN_CLOCK.pause()

    def on_end(self, compiling: object) -> None:
        OWN_CLOCK.resume()


def kernel_key(compiled: Any, signature: Any) -> str:
    """A hash of a kernel's code, argument types and constants, and the same for each function that it calls.

    numba freezes in every global that a kernel reads. The hash of the whole package would do too, but then any edit
    would cost a minute of compiling.
    """
    return hashlib.sha256(repr(_describe((compiled, signature), (), set())).encode()).hexdigest()


def _describe(value: Any, names: tuple[str, ...], seen: set[object]) -> object:
    """`names` are those that the code in hand mentions, and so may look up in a module."""
    if is_jitted(value):
        return sorted(value.targetoptions.items()), _describe(value.py_func, (), seen)
    match value:
        case FunctionType() if value not in seen and value.__module__.partition(".")[0] not in ("numpy", "numba"):
            seen.add(value)
            names = tuple(_names_in(value.__code__))
            read = [(name, value.__globals__[name]) for name in names if name in value.__globals__]
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            return value.__module__, _describe((value.__code__, value.__defaults__, read, enclosed), names, seen)
        case ModuleType() if (value, names) not in seen and value is not np:
            seen.add((value, names))
            return _describe([(name, vars(value)[name]) for name in names if name in vars(value)], names, seen)
        case CodeType():
            return value.co_code, value.co_names, value.co_varnames, _describe(value.co_consts, names, seen)
        case np.ndarray() | np.generic():
            return repr(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        case tuple() | list():
            return getattr(value, "_fields", ()), [_describe(item, names, seen) for item in value]
        case frozenset():
            return sorted(map(repr, value))
        case types.BaseTuple():  # its name leaves out the order of a named tuple's fields
            return _describe((getattr(value, "instance_class", None), *value.types), names, seen)
        case enum.EnumMeta():
            return [repr(member) for member in value]  # type: ignore[var-annotated]
        case type():
            return value.__module__, value.__qualname__, getattr(value, "_fields", ()), _defaults(value, seen)
    return getattr(value, "__name__", None) or repr(value)


def _defaults(named_tuple: type, seen: set[object]) -> object:
    return _describe(list(getattr(named_tuple, "_field_defaults", {}).values()), (), seen)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


event.register("numba:compiler_lock", _CompilingIsShared())
