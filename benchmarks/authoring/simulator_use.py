"""Finding, without running it, where code reaches for the simulated people."""

import ast
import functools
import re
from collections.abc import Iterable, Iterator
from importlib import resources
from pathlib import Path

from tipbench.core.errors import InputError
from tipbench.core.files import read_text

SIMULATING = ("synthetic_humans", "benchmarks", "leaderboard", "explain", "cli")  # the people, and what hands them out
HARMLESS = ("standings", "read_results", "start_wandb")
ENVIRONMENTS_WITHOUT_PEOPLE = ("Kitchen", "Quizbowl")

# The cache holds the best tips, and what other tips scored. Modules that an algorithm may use import these names too.
CACHE_NAMES = ("cache_folder", "cached_arrays")
CACHE = rf"tipbench\.core\.cache\b|tipbench\S*\.({'|'.join(CACHE_NAMES)})\b|TIPBENCH_CACHE\b|[Cc]aches?\Wtipbench\b"


@functools.cache
def _simulator() -> re.Pattern[str]:
    """Those packages, the public names that come from them, the environments that hold people, and the cache."""
    stub = ast.parse(resources.files("tipbench").joinpath("__init__.pyi").read_text(encoding="utf-8"))
    public = [
        alias.name
        for node in stub.body
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith(SIMULATING)
        for alias in node.names
        if alias.name not in HARMLESS
    ]
    names, others = "|".join([*SIMULATING, *public]), "|".join(ENVIRONMENTS_WITHOUT_PEOPLE)
    return re.compile(rf"tipbench\.({names})\b|tipbench/(?!{others})\w+-v\d|{CACHE}", re.ASCII)


def simulator_uses(files: Iterable[Path]) -> list[str]:
    """Each place, as text. Code under `if __name__ == "__main__":` doesn't count, since a run never reaches it."""
    uses = []
    for path in sorted(path for path in files if path.suffix == ".py"):
        try:
            nodes = list(_reachable(ast.parse(read_text(path))))
        except (SyntaxError, ValueError, RecursionError) as error:
            raise InputError(f"{path}: can't be read as Python: {error}") from error
        imports = [alias for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        aliases = {alias.asname or alias.name for alias in imports if alias.name == "tipbench"} | {"tipbench"}
        for node in nodes:
            if found := _simulator().search(" ".join(_names(node, aliases))):
                uses.append(f"{path.name}, line {vars(node)['lineno']}, uses {found[0]}")
    return list(dict.fromkeys(uses))


def _reachable(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
        children = node.orelse
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
        children = ()
    for child in children:
        yield from _reachable(child)


def _names(node: ast.AST, aliases: set[str]) -> list[str]:
    match node:
        case ast.Import(names=names):
            return [alias.name for alias in names]
        case ast.ImportFrom(module=module, names=names):
            return [f"{module}.{alias.name}" for alias in names]
        case ast.Attribute(value=ast.Name(id=name), attr=attribute) if name in aliases:
            return [f"tipbench.{attribute}"]
        case ast.Attribute(value=ast.Attribute(attr="core"), attr="cache"):
            return ["tipbench.core.cache"]
        case ast.Attribute(value=owner, attr=attribute) if attribute in CACHE_NAMES and ast.unparse(owner) != "self":
            return [f"tipbench.{attribute}"]
        case ast.Constant(value=str(text)):
            return [text]
    return []
