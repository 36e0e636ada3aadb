"""A small stand-in for the `full` suite, and real runs of it."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import tipbench
from tipbench import write_starter
from tipbench.benchmarks import suites
from tipbench.benchmarks.authoring.checker import Finding
from tipbench.benchmarks.suites import versions
from tipbench.cli import build_app
from tipbench.leaderboard.entries import read_entries
from tipbench.leaderboard.verdicts import record_verdict

SMALL_SUITE = """
version = 3

[[grid]]
track = "tips"
tasks = ["generated-1000..1011"]
populations = ["noisy", "greedy"]
seeds = 2
options = { players = 40, rounds = 1, scored_players = 500 }

[[grid]]
track = "selectors"
tasks = ["crowd"]
populations = ["ratios-2019", "overload"]
seeds = 5
"""


@pytest.fixture(scope="session")
def with_small_suites(tmp_path_factory):
    """A context in which `full` and `quick` are both the small suite."""
    path = tmp_path_factory.mktemp("suites") / "small.toml"
    path.write_text(SMALL_SUITE)

    @contextmanager
    def patched():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(suites, "builtin_suites", lambda: {"full": path, "quick": path})
            patch.setattr(versions, "RECORDED", path.parent)
            yield

    return patched


@pytest.fixture(scope="session")
def original_run(with_small_suites, tmp_path_factory):
    """The starters, beside some built-ins."""
    folder = tmp_path_factory.mktemp("author")
    mine = [
        {"name": write_starter("tips", folder), "label": "my tips", "settings": {"caution": 5}},
        {"name": write_starter("selector", folder), "label": "my selector"},
    ]
    with with_small_suites():
        built_in = ["random", "none", "everything", "offline", "ai-only"]
        tipbench.run("full", algorithms=[*mine, *built_in], jobs=1, out=folder / "run", report=False)
    for path in folder.glob("*.py"):
        path.unlink()  # a run holds its own copy
    return folder / "run"


@pytest.fixture
def run(original_run, with_small_suites, tmp_path, monkeypatch):
    """A copy to edit, in the working folder."""
    monkeypatch.chdir(tmp_path)
    with with_small_suites():
        yield shutil.copytree(original_run, tmp_path / "run")


@pytest.fixture(scope="session")
def command():
    """`tipbench ...` in this process, which sees the small suites. Bad input raises InputError."""
    app = build_app()

    def invoke(*arguments, code=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in arguments else result

    return invoke


@pytest.fixture(scope="session")
def vouch():
    """Record a passing verdict for every entry in a folder, as a maintainer who had verified them would."""

    def record(entries):
        for entry in read_entries(Path(entries)):
            record_verdict(entry, [Finding("vouched for", True)], dict.fromkeys(entry.rows["task"], 0.5), seed=0)

    return record


@pytest.fixture(scope="session")
def edit():
    """`with edit(path) as content:` changes a run's JSON, JSON Lines or CSV file in place."""

    @contextmanager
    def editing(path):
        if path.suffix == ".json":
            yield (content := json.loads(path.read_text()))
            path.write_text(json.dumps(content))
        elif path.suffix == ".jsonl":
            yield (lines := [json.loads(line) for line in path.read_text().splitlines()])
            path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        else:
            yield (rows := pd.read_csv(path))
            rows.to_csv(path, index=False)

    return editing
