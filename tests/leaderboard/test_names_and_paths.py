"""Entries with any name, from any system, and commands that leave their inputs alone."""

import shutil
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipbench import InputError
from tipbench.core.report.folder import slug
from tipbench.leaderboard import entries, submissions
from tipbench.leaderboard.entries import ENTRIES, read_entries, read_entry

ABOUT = "--track", "tips", "--author", "A lab", "--method", "A method.", "--code", "https://example.org/code"


@pytest.fixture
def add(run, command, monkeypatch):
    monkeypatch.setattr(entries, "SHIPPED", Path("shipped"))
    return lambda name, *more: command("leaderboard", "add", run, *ABOUT, "--name", name, *more)


@pytest.mark.parametrize("name", ["Random", "random"])
def test_a_shipped_name_is_refused_and_an_existing_namesake_hides_nobody(run, add, command, vouch, name):
    add(name)
    command("leaderboard", "add", run, "--built-in", "--track", "tips", "--entries", "shipped")
    with pytest.raises(InputError, match="is taken: the entry 'random' by tipbench"):
        add(name, "--overwrite")
    vouch("shipped")
    vouch(entries.ENTRIES)
    standings = command("leaderboard", "build", "--json")["standings"]
    assert len({row["algorithm"] for row in standings} - {"random"}) == 1 and len(standings) == 2
    assert "by tipbench" in Path("site/entries/tips-random.html").read_text()
    assert "by A lab" in Path("site/entries/tips-random_2.html").read_text()


def test_names_in_any_script_stay_apart(add):
    names = ["助言", "Совет", "🚀", "C++"]
    for name in names:
        add(name)
    with pytest.raises(InputError, match="is taken"):
        add("C#", "--overwrite")
    (ENTRIES / "tips-совет").rename(ENTRIES / "tips-unnamed")  # as 0.1.0 named it
    assert {entry.name for entry in read_entries(ENTRIES)} == set(names)


@pytest.mark.slow
@given(st.text())
def test_a_slug_is_a_file_name_on_any_system(text):
    assert 0 < len(slug(text).encode()) <= 120 and not set(slug(text)) & set('<>:"/\\|?*. \0')


def test_a_run_made_on_windows_is_read_anywhere(run, add, edit):
    def on_windows(path):
        return str("C:/" / PureWindowsPath(path))

    with edit(run / "run.json") as saved:
        for key in ("file_hashes", "code"):
            saved[key] = {on_windows(path): value for path, value in saved[key].items()}
        for algorithm in (one for grid in saved["grids"] for one in grid["algorithms"] if ":" in one["name"]):
            algorithm["name"] = on_windows(algorithm["name"])
    add("Mine")
    entry = read_entry(ENTRIES / "tips-mine")
    assert entry.algorithm.name == "code/2/my_tips.py:MyTips" and "\\" not in (entry.folder / "run.json").read_text()


def test_an_entry_is_read_on_windows(add, monkeypatch):
    add("Mine")
    monkeypatch.setattr(submissions, "Path", PureWindowsPath)
    assert list(read_entry(ENTRIES / "tips-mine").code_files()) == ["code/2/my_tips.py"]


def test_no_command_writes_over_its_input(run, add, command):
    with pytest.raises(InputError, match="would replace the input"):
        command("compare", run, "--markdown", "run/../run/results.csv", "--overwrite")
    with pytest.raises(InputError, match="would replace each other"):
        command("compare", run, "--markdown", "table", "--latex", run.parent / "table")
    inside = shutil.copytree(run, ENTRIES / "tips-mine" / "run")
    with pytest.raises(InputError, match="would replace the input"):
        command("leaderboard", "add", inside, *ABOUT, "--name", "Mine", "--overwrite")
