"""The tracks' kinds of plug-in: telling which a name means, writing a starter, and listing every name."""

from pathlib import Path

from tipbench.benchmarks.suites import builtin_suites, read_suite
from tipbench.benchmarks.tracks import TRACKS, get_track
from tipbench.benchmarks.tracks.plugin_kinds import PluginKind
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.files import read_text, refuse_overwrite, write_text

STARTER_STUDY = Path(__file__).parents[1] / "studies" / "decisions" / "starter"


def plugin_kinds() -> dict[str, PluginKind]:
    tracks = [get_track(name) for name in TRACKS]
    return {kind.name: kind for track in tracks for kind in (track.algorithm, *track.other_plugins)}


def kind_named(name: str) -> PluginKind:
    kinds, spelled = plugin_kinds(), "-".join(name.lower().replace("_", " ").split())
    for kind in kinds.values():
        if spelled in (kind.name, *kind.aliases):
            return kind
    raise unknown_name("kind of plug-in", name, kinds)


def kind_of(name: str) -> PluginKind:
    """By a built-in's name, a saved model's suffix, or a plug-in's methods."""
    every = list(plugin_kinds().values())
    if saved := next((kind for kind in every if kind.registry.file_maker(name)), None):
        return saved
    if ":" in name or name.endswith(".py"):
        plugin = every[0].registry.load(name)
        kinds = [kind for kind in every if hasattr(plugin, kind.method)] or [
            kind for kind in every if kind.fits(plugin)
        ]
        if not kinds:
            methods = ", ".join(f"{kind.method}() for {kind.name}" for kind in every)
            raise InputError(f"{name} has no method that shows its kind: {methods}. Add one, or pass --kind.")
    elif not (kinds := [kind for kind in every if name in kind.registry.names()]):
        raise unknown_name("plug-in", name, dict.fromkeys(known for kind in every for known in kind.registry.names()))
    elif len(kinds) > 1 and all(kind.registry is kinds[0].registry for kind in kinds):  # two ways to write one thing
        kinds = [kind for kind in kinds if kind.fits(kind.registry.load(name))][:1] or kinds[:1]
    if len(kinds := [kind for kind in kinds if not kind.last_resort] or kinds) > 1:
        choices = " or ".join(kind.name for kind in kinds)
        raise InputError(f"{name} could be of the kind {choices}. Say which with --kind.")
    return kinds[0]


def write_starter(kind: str, path: Path | str | None = None, overwrite: bool = False) -> str:
    """Write a short, working plug-in of this kind, and return its `file.py:Name`.

    The kind `study` writes a decision study and its items, in the folder `path` or under the name `path` if that ends
    in .toml, and returns the study's file.
    """
    if kind.strip().lower() == "study":
        return _write_study(Path(path or ""), overwrite)
    starter = kind_named(kind).starter
    path = Path(path or starter.file.name)
    if path.is_dir():
        path /= starter.file.name
    elif path.suffix != ".py":
        path = path.with_name(f"{path.name}.py")
    refuse_overwrite(path, overwrite)
    write_text(path, read_text(starter.file))
    return f"{path}:{starter.name}"


def _write_study(path: Path, overwrite: bool) -> str:
    study = path if path.suffix.lower() == ".toml" else path / "study.toml"
    files = {study: STARTER_STUDY / "study.toml", study.with_name("items.csv"): STARTER_STUDY / "items.csv"}
    for file in files:
        refuse_overwrite(file, overwrite)
    for file, original in files.items():
        write_text(file, read_text(original))
    return str(study)


def list_names() -> dict[str, dict[str, str]]:
    """Every suite, task, population, algorithm and kind of plug-in, with a line about each, by heading."""
    named = {"suites": {name: read_suite(name).description for name in builtin_suites()}}
    for track in TRACKS:
        named |= {heading: dict(names) for heading, names in get_track(track).catalogue().items()}
    return named | {"plugin_kinds": {name: f"a class with {kind.method}()" for name, kind in plugin_kinds().items()}}
