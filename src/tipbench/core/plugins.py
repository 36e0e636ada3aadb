"""Finding a named part: a built-in, `path/to/file.py:Name`, `module:Name`, an entry point or an object in memory."""

import copy
import functools
import importlib
import importlib.metadata
import inspect
import os
import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from tipbench.core.code_files import importing, load_file, plugin_version
from tipbench.core.errors import InputError, invalid, unknown_name
from tipbench.core.files import file_hash

IN_MEMORY = "tipbench_objects"  # the module of plug-ins that have no file, such as a notebook's class


@dataclass(frozen=True)
class Registry:
    """The parts of one kind. Built-ins are named by `module:Name`, so that each is imported only when used."""

    kind: str
    entry_point_group: str
    builtins: Mapping[str, tuple[str, str]]  # name -> (module:Name, a one-line description)
    # By suffix, what makes a part from a saved file. It is given the file's path before the other arguments.
    from_files: Mapping[str, str] = field(default_factory=dict)

    def including(self, package: str, more: Mapping[str, tuple[str, str]]) -> Self:
        """With further built-ins, whose modules are in `package`."""
        added = {name: (f"{package}.{target}", text) for name, (target, text) in more.items()}
        return replace(self, builtins={**self.builtins, **added})

    def file_maker(self, name: str) -> str | None:
        return self.from_files.get(Path(name).suffix.lower())

    def names(self) -> list[str]:
        return list(self.descriptions())

    def descriptions(self) -> dict[str, str]:
        installed = {name: f"from {target}" for name, target in _entry_points(self.entry_point_group).items()}
        return {name: text for name, (_, text) in self.builtins.items()} | {
            name: text for name, text in installed.items() if name not in self.builtins
        }

    def target(self, name: str) -> str:
        """The `module:Name` or `file.py:Name` that `name` stands for."""
        if name in self.builtins:
            return self.builtins[name][0]
        if maker := self.file_maker(name):
            return maker
        if name.endswith(".py"):
            raise InputError(f"{name}: name the {self.kind} in the file too, as in {name}:Name.")
        if ":" in name:
            return name
        if name in _entry_points(self.entry_point_group):
            return _entry_points(self.entry_point_group)[name]
        raise unknown_name(self.kind, name, self.names())

    def load(self, name: str) -> Any:
        source, _, attribute = self.target(name).rpartition(":")
        with importing(source):
            module = load_file(Path(source)) if source.endswith(".py") else importlib.import_module(source)
        if not hasattr(module, attribute):
            own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
            raise InputError(f"{source}: {unknown_name('name', attribute, own)}")
        found = getattr(module, attribute)
        return functools.partial(found, Path(name)) if self.file_maker(name) else found

    def version(self, name: str) -> str:
        """For the key of a cache: it changes with the file that `name` names, or a plug-in's neighbours or data."""
        if (source := name.rpartition(":")[0]).endswith(".py"):
            return plugin_version(Path(source))
        if name not in self.builtins and os.path.isfile(name):  # noqa: PTH113
            return file_hash(Path(name))
        return str(id(self.load(name))) if source and not Path(name).anchor else ""

    def make(self, name: str, /, **settings: Any) -> Any:
        """Call the named class or function with `settings`. A ready-made object is copied, so each use starts anew."""
        from pydantic import ValidationError

        factory = self.load(name)
        if not callable(factory):
            if settings:
                raise InputError(
                    f"The {self.kind} {name!r} is a ready-made object, so it can't be given {', '.join(settings)}. "
                    "Name its class instead."
                )
            try:
                return copy.deepcopy(factory)
            except Exception as error:
                raise InputError(
                    f"The {self.kind} {name!r} is an object that can't be copied ({error}). Name its class instead."
                ) from error
        try:
            inspect.signature(factory).bind(**settings)
        except TypeError as error:
            accepted = ", ".join(inspect.signature(factory).parameters) or "no settings"
            raise InputError(f"The {self.kind} {name!r} can't be made: {error}. It takes: {accepted}.") from error
        try:
            return factory(**settings)
        except ValidationError as error:
            raise invalid(f"The settings of the {self.kind} {name!r}", error) from error


@functools.cache
def _entry_points(group: str) -> dict[str, str]:
    return {point.name: point.value for point in importlib.metadata.entry_points(group=group)}


def name_object(plugin: object) -> str:
    """Give `plugin` a name that a registry can load."""
    module = sys.modules.setdefault(IN_MEMORY, ModuleType(IN_MEMORY))
    name = stem = getattr(plugin, "__name__", type(plugin).__name__)
    count = 1
    while vars(module).setdefault(name, plugin) is not plugin:
        count += 1
        name = f"{stem}_{count}"
    return f"{IN_MEMORY}:{name}"


def pack_objects(names: list[str]) -> dict[str, bytes]:
    """The in-memory plug-ins among `names`, ready to send to another process."""
    import cloudpickle

    packed = {}
    for attribute in {name.partition(":")[2] for name in names if name.startswith(f"{IN_MEMORY}:")}:
        try:
            packed[attribute] = cloudpickle.dumps(getattr(sys.modules[IN_MEMORY], attribute))
        except Exception as error:
            raise InputError(f"{attribute} can't be sent to another process ({error}). Put it in a file.") from error
    return packed


def restore_objects(packed: dict[str, bytes]) -> None:
    module = sys.modules.setdefault(IN_MEMORY, ModuleType(IN_MEMORY))
    # Unpickled on each use, so that nothing an object learns in one cell reaches the next.
    vars(module)["__getattr__"] = lambda name: pickle.loads(packed[name]) if name in packed else getattr(object, name)
