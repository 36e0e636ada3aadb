"""The layout that users and the leaderboard rely on: what may import what, and what an install holds."""

import ast
import collections
import graphlib
import re
import subprocess
import sys
import zipfile

import pytest

import tipbench
from tipbench.benchmarks.tracks import TRACKS

MAY_IMPORT = {
    "src/tipbench/core": {"core"},
    "envs": {"core", "envs"},
    "synthetic_humans": {"core", "envs", "synthetic_humans"},
    "agents": {"core", "envs", "agents"},
    "benchmarks": {"core", "envs", "synthetic_humans", "agents", "benchmarks"},
    "leaderboard": {"core", "envs", "synthetic_humans", "agents", "benchmarks", "leaderboard"},
}


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_each_folder_imports_only_what_is_below_it(repository, folder):
    for path in (repository / folder).rglob("*.py"):
        if not {"starters", "entries"} & set(path.parts):  # users' code, which starts from the public names
            ours = {f"{name}.".split(".")[1] for name in imported_modules(path) if name.split(".")[0] == "tipbench"}
            assert ours <= MAY_IMPORT[folder], path


def sources(repository):
    """Each module's path, by its name. Starters and entries are users' code."""
    paths = [path for folder in ("src/tipbench", *MAY_IMPORT) for path in (repository / folder).rglob("*.py")]
    parts = {path: path.relative_to(repository).with_suffix("").parts for path in paths}
    names = {path: ".".join(found[1:] if found[0] == "src" else ("tipbench", *found)) for path, found in parts.items()}
    ours = [path for path in paths if not {"starters", "entries"} & set(parts[path][:-1])]
    return {names[path].removesuffix(".__init__"): path for path in ours}


def imports_of(repository):
    """For each module, those of ours that it imports, anywhere in its text."""
    modules = sources(repository)
    return {
        name: {found if found in modules else found.rpartition(".")[0] for found in imported_modules(path)}
        & (modules.keys() - {name})
        for name, path in modules.items()
    }


def test_no_modules_import_each_other_in_a_cycle(repository):
    assert list(graphlib.TopologicalSorter(imports_of(repository)).static_order())


def test_the_benchmarks_rooms_import_one_way(repository):
    rooms = collections.defaultdict(set)
    for name, imported in imports_of(repository).items():
        if name.startswith("tipbench.benchmarks."):
            others = {other.split(".")[2] for other in imported if other.startswith("tipbench.benchmarks.")}
            rooms[name.split(".")[2]] |= others - {name.split(".")[2]}
    assert list(graphlib.TopologicalSorter(rooms).static_order())


@pytest.mark.parametrize("track", TRACKS)
def test_what_serves_every_track_names_none(repository, track):
    """Studies, training, replication and figures are about one game each, and may use its track."""
    rooms = "running", "results", "suites", "authoring", "cells", "tracks.contract", "tracks.plugin_kinds"
    shared = "tipbench.core", "tipbench.leaderboard", *(f"tipbench.benchmarks.{room}" for room in rooms)
    for name, path in sources(repository).items():
        if name.startswith(shared):
            texts = {node.value for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Constant)}
            assert track not in texts, path
            assert not [module for module in imported_modules(path) if module.startswith(TRACKS[track])], path
    for folder in ("src/tipbench/core/report", "leaderboard/site"):
        for page in (repository / folder).rglob("*.html"):
            assert not re.search(f"[\"']{track}[\"']", page.read_text()), page


def test_agents_never_name_the_simulator(repository):
    assert not [path for path in (repository / "agents").rglob("*.py") if "synthetic_humans" in path.read_text()]


def test_importing_and_help_load_nothing_heavy():
    script = "import sys, tipbench.cli; tipbench.cli.build_app(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"numba", "pandas", "scipy", "sklearn", "matplotlib", "torch", "wandb", "fastapi", "pydantic"}


def test_analysing_a_decision_log_loads_no_other_game_and_no_simulator(repository):
    log = repository / "tests/released/0.2.0/decisions.csv"
    script = f"import sys, tipbench; tipbench.analyze({str(log)!r}); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"numba", "scipy.stats", "scipy.optimize", "matplotlib"}


def test_every_public_name_loads():
    assert all(getattr(tipbench, name) is not None for name in tipbench.__all__)


def test_links_in_the_docs_lead_somewhere(repository):
    for page in [*repository.glob("*.md"), *(repository / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.slow
def test_a_wheel_holds_every_source_and_data_file(repository, tmp_path):
    subprocess.run(["git", "clone", "--quiet", repository, tmp_path / "clone"], check=True)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, tmp_path / "clone"]
    tracked = subprocess.check_output(["git", "ls-files", "src", *MAY_IMPORT], cwd=tmp_path / "clone", text=True)
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name.removeprefix("tipbench/") for name in wheel.namelist() if ".dist-info" not in name}
    assert packed == {name.removeprefix("src/tipbench/") for name in tracked.splitlines()}
