"""Importing a plug-in's file with the modules beside it, apart from those of every other plug-in.

Each file gets a private package under this module, and its import statements look there first. The package's name
spells the file's path, so a process that a plug-in starts can import it too.
"""

import builtins
import functools
import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, FileFinder, ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any
from urllib.parse import unquote_to_bytes

from tipbench.core.files import file_hash, read_text

__path__: list[str] = []
PREFIX = f"{__name__}."


class PluginFile:
    """One import of a plug-in's file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.package = PREFIX + re.sub(rb"[^a-zA-Z0-9]", lambda byte: b"_%02X" % byte[0][0], os.fsencode(path)).decode()
        self.main = f"{self.package}.{path.stem.replace('.', '_')}"
        self.folders = [path.parent]  # and those that it adds to sys.path as it loads
        self.hashes: dict[Path, str] = {}  # of the files that it has read
        self.path_before: list[str] | None = None  # sys.path, while it loads
        self.is_own = functools.cache(lambda *import_: is_neighbour(self.folders, *import_))

    def load(self) -> ModuleType:
        self.path_before = list(sys.path)
        try:
            return importlib.import_module(self.main)
        finally:
            self.take_folders()
            self.path_before = None

    def take_folders(self) -> None:
        """What a plug-in adds to sys.path is for it alone. What an installed library adds stays."""
        for entry in [entry for entry in sys.path if self.path_before is not None and entry not in self.path_before]:
            if not {"site-packages", "dist-packages"} & set(Path(entry).parts) and Path(entry).is_dir():
                self.folders.insert(0 if entry == sys.path[0] else len(self.folders), Path(entry).resolve())
                sys.path.remove(entry)
                self.is_own.cache_clear()

    def is_stale(self) -> bool:
        return any(not path.is_file() or file_hash(path) != known for path, known in self.hashes.items())

    def forget(self) -> None:
        _plugins.pop(self.package, None)
        for name in [name for name in list(sys.modules) if f"{name}.".startswith(f"{self.package}.")]:
            del sys.modules[name]


_plugins: dict[str, PluginFile] = {}  # by package
_aliases: dict[str, PluginFile] = {}  # the plain names in sys.modules that stand for a plug-in's neighbour


def plugin_at(path: Path) -> PluginFile:
    """The file as it was last imported, unless it or anything that it read has changed since."""
    read_text(path)  # for its refusals
    _drop_aliases()
    new = PluginFile(path.resolve())
    if (known := _plugins.get(new.package)) and (known.is_stale() or known.main not in sys.modules):
        known.forget()
    return _plugins.setdefault(new.package, new)


def loaded_plugins() -> list[PluginFile]:
    return list(_plugins.values())


def forget_plugins() -> None:
    """Each file is imported afresh at its next use, with none of the state that its modules and classes hold now."""
    _drop_aliases()
    for plugin in loaded_plugins():
        plugin.forget()


def with_plain_names(message: str) -> str:
    """A message with each of a plug-in's modules named as its author knows it."""
    return re.sub(rf"{re.escape(PREFIX)}\w+\.", "", message)


def _drop_aliases() -> None:
    while _aliases:
        sys.modules.pop(_aliases.popitem()[0], None)


def plugin_of(module_name: str) -> PluginFile:
    spelled = module_name.removeprefix(PREFIX).partition(".")[0]
    if PREFIX + spelled not in _plugins:
        _plugins[PREFIX + spelled] = PluginFile(Path(os.fsdecode(unquote_to_bytes(spelled.replace("_", "%")))))
    return _plugins[PREFIX + spelled]


def _builtins_for(importer: str, file: Path) -> dict[str, Any]:
    """Python's built-ins, with an `__import__` that knows the plug-in's neighbours."""

    def private(name: str, members: Sequence[str] = ()) -> str:
        plugin = plugin_of(importer)
        plugin.take_folders()
        return f"{plugin.package}.{name}" if plugin.is_own(name, tuple(members), file) else name

    def import_module(name: str, package: str | None = None) -> ModuleType:
        return importlib.import_module(name if name.startswith(".") else private(name), package)

    def import_(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> ModuleType:
        if level or fromlist == []:  # compiled code passes a list, and then looks for the plain name in sys.modules
            return builtins.__import__(name, globals, locals, fromlist, level)
        target = private(name, fromlist or ())
        module = builtins.__import__(target, globals, locals, fromlist)
        if module is importlib:
            module = ModuleType("importlib")
            vars(module).update(import_module=import_module, __getattr__=functools.partial(getattr, importlib))
        elif target != name and not fromlist:
            module = sys.modules[target.removesuffix(name) + name.partition(".")[0]]
        return module

    return vars(builtins) | {"__import__": import_}


class _Source(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """From the text, since a .pyc file misses an edit that keeps the file's size and second."""
        plugin_of(fullname).hashes[Path(self.path)] = file_hash(Path(self.path))
        return compile(Path(self.path).read_bytes(), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _builtins_for(self.name, Path(self.path))
        super().exec_module(module)


class _Alias(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        sys.modules[self.name] = importlib.import_module(f"{_aliases[self.name].package}.{self.name}")


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not name.startswith(PREFIX):
            return self._alias(name) if _plugins else None
        plugin = plugin_of(name)
        if name == plugin.package:
            return ModuleSpec(name, None, is_package=True)
        if name == plugin.main:
            return importlib.util.spec_from_file_location(name, loader=_Source(name, str(plugin.path)))
        return find_module(name, [Path(folder) for folder in path] if path else plugin.folders, _Source)

    def _alias(self, name: str) -> ModuleSpec | None:
        """A neighbour under its plain name, as a pickle of one of its classes asks for it."""
        plugin = _aliases.get(name.partition(".")[0])
        if not plugin and "." not in name:
            frame: Any = sys._getframe()
            while frame and not str(frame.f_globals.get("__name__")).startswith(PREFIX):
                frame = frame.f_back
            if not frame or is_installed(name):
                return None
            plugin = plugin_of(frame.f_globals["__name__"])
        if not plugin or not plugin.is_own(name, (), None):
            return None
        _aliases[name] = plugin
        return ModuleSpec(name, _Alias(name, ""))


def find_module(name: str, folders: Sequence[Path], loader: type = SourceFileLoader) -> ModuleSpec | None:
    """The last part of `name`, in the folders as they are now. As in Python, a folder with no __init__.py is last."""
    loaders = (ExtensionFileLoader, EXTENSION_SUFFIXES), (loader, [".py"])
    found = [spec for folder in folders if (spec := FileFinder(str(folder), *loaders).find_spec(name))]
    return min(found, key=lambda spec: spec.loader is None, default=None)


def is_neighbour(folders: Sequence[Path], name: str, members: Sequence[str], importer: Path | None) -> bool:
    """Whether `from name import members` means a module in `folders`, which comes before an installed one."""
    top, *inner = name.split(".")
    if top == "tipbench" or top in sys.builtin_module_names or not (spec := find_module(top, folders)):
        return False
    if spec.origin:  # xgboost.py may import the library that it is named for
        return not (Path(spec.origin) == importer and not spec.submodule_search_locations and is_installed(top))
    # A folder with no __init__.py may hold anything, such as wandb's logs. It counts if it has what is asked for.
    inside = folders_of(spec)
    if any(find_module(part, inside) for part in inner[:1] or members):
        return True
    return not is_installed(top) and any(any(inside[0].glob(files)) for files in ("*.py", "*/*.py"))


def is_installed(name: str) -> bool:
    """Whether Python finds a top-level module of this name, with no plug-in's help."""
    finders = [finder for finder in sys.meta_path if not type(finder).__module__.startswith("tipbench.")]
    return any(spec.loader for finder in finders if (spec := finder.find_spec(name, None)))


def folders_of(spec: ModuleSpec) -> list[Path]:
    return [Path(folder) for folder in spec.submodule_search_locations or ()]


sys.meta_path.insert(0, _Finder())
