"""The files behind some code, and the one check that they have changed: a hash of tipbench, and one of a plug-in.

A plug-in's files are itself, the neighbours that it imports and its `DATA_FILES`.
"""

import ast
import functools
import importlib
import importlib.util
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType

from tipbench.core.errors import InputError
from tipbench.core.files import file_hash
from tipbench.core.plugin_imports import (
    PREFIX,
    PluginFile,
    find_module,
    folders_of,
    is_neighbour,
    plugin_at,
    plugin_of,
    with_plain_names,
)
from tipbench.core.seeding import digest

PACKAGES = ("tipbench", "tipbench.envs", "tipbench.synthetic_humans", "tipbench.agents", "tipbench.benchmarks")
_STARTED = time.time()


def package_hash() -> str:
    """Of when each of tipbench's files was written, and of the versions of Python and every library."""
    files: list[Path] = []
    for spec in map(importlib.util.find_spec, PACKAGES):
        for folder, inner, names in os.walk(Path(spec.origin).parent):  # type: ignore[arg-type,union-attr]
            inner[:] = [name for name in inner if name != "__pycache__"]
            files += [path for name in names if (path := Path(folder, name)).is_file()]
    written = sorted((str(file), (status := file.stat()).st_size, status.st_mtime) for file in files)
    libraries = sorted({found.name for folder in sys.path for found in Path(folder).glob("*.*-info")})
    return digest(sys.version, libraries, written, _unless_edited(when for *_, when in written))


_running_package_hash = functools.cache(package_hash)


def code_hash(module: str) -> str:
    """Of the code that an imported module runs: tipbench, and for a user's module that and its neighbours too."""
    file = getattr(sys.modules.get(module), "__file__", None)
    own: object = None
    if module.startswith(PREFIX):
        own = plugin_version(plugin_of(module).path)
    elif not (file and Path(file).is_file()):  # a notebook's code, whose results last as long as the process
        own = module, _STARTED
    elif module.partition(".")[0] != "tipbench":
        root = Path(file).parents[module.count(".") + (Path(file).stem == "__init__")]
        is_library = root.name in ("site-packages", "dist-packages")
        files = sorted([Path(file)] if is_library else imported_files(Path(file), [root]))
        own = [file_hash(path) for path in files], _unless_edited(path.stat().st_mtime for path in files)
    return digest(_running_package_hash(), own)


def _unless_edited(times: Iterable[float]) -> float | None:
    """A file that was edited since this process began may not be what is running, so no other shares its hash."""
    now = time.time()
    return _STARTED if any(_STARTED < when <= now for when in times) else None


@contextmanager
def importing(source: object) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # a script's own argument parser exits
        cause = with_plain_names(f"{type(error).__name__}: {error}")
        raise InputError(f"{source}: couldn't be imported: {cause}") from error


def load_file(path: Path) -> ModuleType:
    """Import a file once for each version of it, its neighbours and its data."""
    return sys.modules[_load(path).main]


def plugin_needs(path: Path) -> set[Path]:
    """The file, and what it needs from its folder, spelled as `path` is. This may import it."""
    with redirect_stdout(sys.stderr):
        plugin = plugin_at(path)
        if any(word in file.read_bytes() for file in _modules(plugin) for word in (b"DATA_FILES", b"sys.path")):
            plugin = _load(path)
        modules = _modules(plugin)
        for file in sorted(modules - plugin.hashes.keys()):  # a function imports these, and hasn't run yet
            if file.suffix == ".py" and b"DATA_FILES" in file.read_bytes():
                home = max(filter(file.is_relative_to, plugin.folders), key=lambda folder: len(folder.parts))
                parts = file.relative_to(home).with_suffix("").parts
                with importing(file):
                    importlib.import_module(".".join([plugin.package, *parts]).removesuffix(".__init__"))
    needs = {*modules, *plugin.hashes, *_declared_data(plugin)} - {plugin.path}
    home = plugin.path.parent
    return {path} | {folder_of(path) / file.relative_to(home) for file in needs if file.is_relative_to(home)}


def plugin_version(path: Path) -> str:
    """A hash that changes with the file, its neighbours or its data, for the key of a cache."""
    plugin = _load(path)
    return digest(sorted((str(file), file_hash(file)) for file in {*_modules(plugin), *_declared_data(plugin)}))


def folder_of(path: Path) -> Path:
    """Where a plug-in's neighbours are. As for a script, those of a link lie beside its target."""
    return path.resolve().parent if path.is_symlink() else path.parent


def _load(path: Path) -> PluginFile:
    plugin = plugin_at(path)
    if plugin.main not in sys.modules:
        try:
            with importing(path):
                plugin.load()
                plugin.hashes |= {file: file_hash(file) for file in _declared_data(plugin)}
        except BaseException:
            plugin.forget()
            raise
    return plugin


def _modules(plugin: PluginFile) -> set[Path]:
    return imported_files(plugin.path, plugin.folders)


def _declared_data(plugin: PluginFile) -> set[Path]:
    """What `DATA_FILES` holds in the modules that are imported so far, and in their classes."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith(f"{plugin.package}.")]
    lists = [
        (Path(str(module.__file__)), vars(owner)["DATA_FILES"])
        for module in modules
        for owner in (module, *(one for one in vars(module).values() if isinstance(one, type)))
        if "DATA_FILES" in vars(owner) and getattr(owner, "__module__", module.__name__) == module.__name__
    ]
    home, found = plugin.path.parent, set()
    for source, names in lists:
        names = names.values() if isinstance(names, dict) else names
        for name in [names] if isinstance(names, str) or not isinstance(names, Iterable) else names:
            # One list may have been imported from another module, beside which its files lie.
            folders = [source.parent, *(other.parent for other, _ in lists), home]
            files = next(filter(None, (_files_at(folder, name) for folder in folders)), [])
            if not files or not all(file.is_relative_to(home) for file in files):
                raise InputError(f"{source}: DATA_FILES lists {name!r}, which isn't a file in the plug-in's folder.")
            found.update(files)
    return found


def _files_at(folder: Path, name: object) -> list[Path]:
    """A file, or all that a folder holds."""
    if not isinstance(name, str | os.PathLike):
        return []
    path = Path(os.path.normpath(folder / name))
    return [file for file in (path, *path.rglob("*")) if file.is_file() and "__pycache__" not in file.parts]


def imported_files(path: Path, folders: Sequence[Path]) -> set[Path]:
    """`path`, and each neighbour that it may import, at any depth and from inside any function."""
    found, waiting = {path}, [path]
    while waiting:
        file = waiting.pop()
        for name, members, level in _imports(file.read_bytes()) if file.suffix == ".py" else ():
            if level or is_neighbour(folders, name, members, file):
                start = file.parents[level - 1 : level] if level else folders
                for member in members or [""]:
                    new = set(_files_along(f"{name}.{member}", start)) - found
                    found |= new
                    waiting += new
    return found


def _files_along(name: str, folders: Sequence[Path]) -> Iterator[Path]:
    for part in filter(None, name.split(".")):
        if part == "*":  # a package's __all__ may name any of its modules
            yield from (file for folder in folders for file in folder.glob("*.py"))
        if not (spec := find_module(part, folders)):
            return
        if spec.origin:
            yield Path(spec.origin)
        folders = folders_of(spec)


@functools.lru_cache(maxsize=1024)
def _imports(source: bytes) -> list[tuple[str, tuple[str, ...], int]]:
    """Each import's module, the names that it takes from it, and its number of leading dots."""
    try:
        tree = ast.parse(importlib.util.decode_source(source))
    except (SyntaxError, ValueError):  # importing it reports these
        return []
    imports: list[tuple[str, tuple[str, ...], int]] = []
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                imports += [(alias.name, (), 0) for alias in names]
            case ast.ImportFrom(module=module, names=names, level=level):
                imports.append((module or "", tuple(alias.name for alias in names), level))
            case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]) if name.strip("."):
                if ast.unparse(function).endswith(("import_module", "__import__")):
                    imports.append((name.lstrip("."), (), len(name) - len(name.lstrip("."))))
    return imports
