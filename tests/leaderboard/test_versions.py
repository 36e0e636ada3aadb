"""Runs and entries of an earlier version of the suite."""

import shutil
from pathlib import Path

import pytest

from tipbench import InputError
from tipbench.benchmarks import suites
from tipbench.benchmarks.suites import versions
from tipbench.leaderboard import entries
from tipbench.leaderboard.entries import ENTRIES

ABOUT = "--author", "A lab", "--method", "A method.", "--code", "https://example.org/code"


@pytest.fixture
def old(run, edit):
    """A run of version 2 of the small suite, which had another bank. The current version is 3."""
    versions.RECORDED = Path("earlier")  # which `run` puts back
    versions.record_version("full")
    folder = shutil.copytree(run, run.with_name("old"))
    with edit(Path("earlier/full-3.json").rename("earlier/full-2.json")) as record, edit(folder / "run.json") as saved:
        record["data_hashes"]["selectors"]["crowd"] = saved["data_hashes"]["selectors"]["crowd"] = "an older bank"
        saved["suite_version"] = 2
    return folder


def test_it_is_checked_against_its_own_version(old, command, edit):
    assert "it ran version 2 of the suite, and must be run again on 3" in command("leaderboard", "check", old).stdout
    with edit(old / "run.json") as saved:
        saved["data_hashes"]["selectors"]["crowd"] = "yet another"
    with pytest.raises(InputError, match="data hash of crowd"):
        command("leaderboard", "check", old)


@pytest.mark.slow
def test_it_is_listed_with_its_command_and_never_ranked(run, old, command, vouch, monkeypatch):
    monkeypatch.setattr(entries, "SHIPPED", Path("none"))
    command("leaderboard", "add", old, "--track", "tips", "--name", "Then", *ABOUT)
    command("leaderboard", "add", run, "--track", "tips", "--name", "Now", *ABOUT)
    vouch(ENTRIES)
    standings = command("leaderboard", "build", "--entries", ENTRIES, "--json")["standings"]
    assert [(row["algorithm"], row["suite_version"]) for row in standings] == [("Now", 3)]
    page = Path("site/entries/tips-then.html").read_text()
    assert "Not ranked: it ran version 2" in page and "tipbench run --suite full --track tips" in page
    apart = command("compare", old, "--leaderboard", "--json")
    versions_of = {row["algorithm"]: row["suite_version"] for row in apart["standings"]}
    assert (versions_of["Now"], versions_of["my tips"]) == (3, 2) and "can't be compared" in apart["notes"][-1]
    assert versions_of["Then"] == 2
    assert "Now" not in {pair["other"] for pair in apart["improvement"]}
    with pytest.raises(InputError, match="different suite versions can't share a table"):
        command("compare", run, old)


def test_a_track_that_has_not_changed_since_stays_ranked(run, old, command, vouch, monkeypatch):
    Path("full.toml").write_text("track_versions = { tips = 2 }" + suites.builtin_suites()["full"].read_text())
    with monkeypatch.context() as patch:
        patch.setattr(suites, "builtin_suites", lambda: {"full": Path("full.toml")})
        command("leaderboard", "add", old, "--track", "tips", "--name", "Then", *ABOUT)
        command("leaderboard", "add", old, "--track", "selectors", "--name", "Gone", *ABOUT)
        command("leaderboard", "add", run, "--track", "tips", "--name", "Now", *ABOUT)
        vouch(ENTRIES)
        standings = command("leaderboard", "build", "--entries", ENTRIES, "--json")["standings"]
    assert {(row["algorithm"], row["rank"]) for row in standings} == {("Then", 1), ("Now", 1)}


def test_it_is_never_run_as_the_current_version(old, command):
    with pytest.raises(InputError, match=r"can only run version 3.*--suite full --track tips .*old/code/\d/my_tips.py"):
        command("leaderboard", "verify", old)
    with pytest.raises(InputError, match="can't be resumed: it ran version 2"):
        command("run", "--resume", old)


@pytest.mark.parametrize(
    "suite", ["quick", "variants", "experts", "pooled-ablation", "tailored-ablation", "tailored-players"]
)
def test_each_suite_of_the_first_release_has_moved_on_and_is_on_record(suite):
    assert versions.current_version(suite) > 1
    assert versions.suite_at(suite, 1).grids
