"""Finding a population of any game: a built-in, a fitted file or a plug-in."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tipbench.core.errors import InputError, with_method
from tipbench.core.plugins import Registry


def find_population(
    source: object,
    settings: Mapping[str, Any],
    registry: Registry,
    read_file: Callable[[Path, Mapping[str, Any]], Any],
    method: str,
    adapt: Callable[[Any], Any] = lambda made: made,
) -> Any:
    """`method`, with its arguments, is what the game calls on its people. `adapt` may supply it to what lacks it."""
    if isinstance(source, str | Path):
        name, path = str(source), Path(source)
        suffix, is_built_in = path.suffix.lower(), source in registry.builtins
        if suffix in (".toml", ".npz") or (suffix != ".py" and not is_built_in and path.is_file()):
            return read_file(path, settings)
        population = registry.make(name, **settings)
    else:
        name, population = type(source).__name__, source
        if settings:
            raise InputError(f"The {registry.kind} {name!r} is already made, so it takes no settings.")
    return with_method(adapt(population), f"The {registry.kind} {name!r}", method)
