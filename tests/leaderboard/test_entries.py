"""`leaderboard check` and `add`."""

import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tipbench import InputError
from tipbench.core.files import file_hash
from tipbench.leaderboard.entries import ENTRIES, read_entries, read_entry

ABOUT = "--author", "A lab", "--method", "What the fast games did.", "--code", "https://example.org/tips"


@pytest.mark.slow
def test_a_whole_run_passes(run, command):
    checked = command("leaderboard", "check", run, "--json")["checked"]
    cells = {(one["track"], one["algorithm"]): one["cells"] for one in checked if one["ranked"]}
    assert (len(cells), cells["tips", "my tips"], cells["selectors", "random"]) == (8, 48, 10)


def test_a_run_saved_by_a_spreadsheet_passes(run, command):
    rows = pd.read_csv(run / "results.csv").sample(frac=1, random_state=0)
    rows.to_csv(run / "results.csv", sep=";", decimal=",", float_format="%.9f", index=False, encoding="utf-8-sig")
    assert command("leaderboard", "check", run, "--json")["passed"]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("score", np.inf, "line 5: score must be a number"),
        ("score", np.nan, "line 5: the status is ok, but score is empty"),
        ("score", 9.0, "regret isn't the oracle's score less their own"),
        ("score", 1e300, "impossible score"),
        ("unaided_score", -3.0, "unaided_score isn't that of others"),
        ("seconds", -1.0, "impossible seconds"),
        ("status", "failed", "1 cell failed"),
        ("seed", 77, "1 cell missing. The first is random on generated-1000, noisy, seed 1"),
        ("seed", 0, "line 5: this cell is repeated"),
    ],
)
def test_a_bad_cell_is_refused(run, command, edit, column, value, message):
    with edit(run / "results.csv") as rows:
        rows.loc[3, column] = value
    with pytest.raises(InputError, match=message):
        command("leaderboard", "check", run)


def test_a_cell_from_outside_the_suite_is_refused(run, command, edit):
    with edit(run / "results.csv") as rows:
        rows.loc[len(rows)] = rows.iloc[0].to_dict() | {"task": "practice"}
    with pytest.raises(InputError, match="1 cell not in the suite"):
        command("leaderboard", "check", run)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved.update(suite_version=2), "version 2 of the suite full, and the current one is 3"),
        (lambda saved: saved.update(suite="mine.toml"), "isn't a built-in suite"),
        (lambda saved: saved.update(suite_hash="0"), "suite hash"),
        (lambda saved: saved.update(format=99), "Upgrade tipbench"),
        (lambda saved: saved["data_hashes"]["selectors"].update(crowd="0"), "data hash of crowd"),
        (lambda saved: saved["data_hashes"].pop("tips"), "data hash of generated-1000"),
        (lambda saved: saved["grids"][0]["tasks"].pop(), "other tasks, populations, seeds or options"),
        (lambda saved: saved["grids"][0]["options"].update(players=9999), "other tasks, populations, seeds or options"),
        (lambda saved: saved["grids"].append(saved["grids"][0]), "cells of my tips are repeated"),
        (lambda saved: saved.update(code={}), "holds no copy"),
        (lambda saved: saved.update(code=dict.fromkeys(saved["code"], "../x.py")), "in the run's code folder"),
    ],
)
def test_a_wrong_manifest_is_refused(run, command, edit, change, message):
    with edit(run / "run.json") as saved:
        change(saved)
    with pytest.raises(InputError, match=message):
        command("leaderboard", "check", run)


def test_a_cell_without_its_choices_is_refused(run, command, edit):
    with edit(run / "choices.jsonl") as lines:
        del lines[3]
    with pytest.raises(InputError, match=r"1 cell with no record of choices\. The first is random on generated-1000"):
        command("leaderboard", "check", run)
    (run / "choices.jsonl").write_text("{}")
    with pytest.raises(InputError, match="line 1: not a cell's choices"):
        command("leaderboard", "check", run)


def test_an_algorithm_that_had_earlier_data_cant_enter_as_cold(run, command):
    with pytest.raises(InputError, match="its division must be warm"):
        command("leaderboard", "add", run, "--algorithm", "offline", "--name", "Sly", "--division", "cold", *ABOUT)
    command("leaderboard", "add", run, "--algorithm", "offline", "--built-in")
    command("leaderboard", "add", run, "--algorithm", "my tips", "--division", "warm", *ABOUT)
    command("leaderboard", "add", run, "--algorithm", "my selector", *ABOUT)
    divisions = {entry.name: entry.about.division for entry in read_entries(ENTRIES)}
    assert divisions == {"offline": "warm", "my tips": "warm", "my selector": "cold"}
    about = ENTRIES / "selectors-offline" / "entry.toml"
    about.write_text(about.read_text().replace('"warm"', '"cold"'))
    with pytest.raises(InputError, match="its division must be warm"):
        command("leaderboard", "check", ENTRIES)


def test_a_reference_cant_be_ranked_under_another_name(run, command):
    with pytest.raises(InputError, match="must keep its name"):
        command("leaderboard", "add", run, "--algorithm", "ai-only", "--name", "Mine", *ABOUT)
    with pytest.raises(InputError, match="the name of a reference"):
        command("leaderboard", "add", run, "--algorithm", "my selector", "--name", "best-fixed", *ABOUT)
    command("leaderboard", "add", run, "--algorithm", "ai-only", "--built-in")
    about = ENTRIES / "selectors-ai-only" / "entry.toml"
    about.write_text(about.read_text().replace('name = "ai-only"', 'name = "AI only"'))
    with pytest.raises(InputError, match="must keep its name"):
        command("leaderboard", "check", ENTRIES)


def test_changed_code_and_links_are_refused(run, command):
    copy = next(run.rglob("my_tips.py"))
    copy.write_text(copy.read_text() + "# changed")
    with pytest.raises(InputError, match="isn't the code that was run"):
        command("leaderboard", "check", run)
    (run / "link").symlink_to(run / "run.json")
    with pytest.raises(InputError, match="is a link"):
        command("leaderboard", "check", run)


def test_only_verify_runs_the_code(run, command, edit, tmp_path):
    copy = next(run.rglob("my_tips.py"))
    copy.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nraise SystemExit")
    with edit(run / "run.json") as saved:
        saved["file_hashes"] |= {source: file_hash(run / path) for source, path in saved["code"].items()}
    command("leaderboard", "check", run)
    command("leaderboard", "add", run, "--track", "tips", *ABOUT)
    command("leaderboard", "build", "--entries", ENTRIES)
    command("compare", ENTRIES / "tips-my-tips", run)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("change", [{"suite": "quick"}, {"seed": 1}])
def test_other_suites_and_seeds_pass_but_are_not_ranked(run, command, edit, vouch, change):
    with edit(run / "run.json") as saved, edit(run / "results.csv") as rows, edit(run / "choices.jsonl") as lines:
        saved.update(change)
        rows["seed"] += saved["seed"] * rows["track"].map({"tips": 2, "selectors": 5})
        for line, seed in zip(lines, rows["seed"], strict=True):
            line["seed"] = seed
    assert not any(one["ranked"] for one in command("leaderboard", "check", run, "--json")["checked"])
    command("leaderboard", "add", run, "--track", "tips", *ABOUT)
    vouch(ENTRIES)
    assert command("leaderboard", "build", "--entries", ENTRIES, "--json")["standings"] == []
    assert "Not ranked" in Path("site/entries/tips-my-tips.html").read_text()


@pytest.mark.slow
def test_an_entry_stands_alone_and_its_command_repeats_it(run, command, original_run):
    scores = pd.read_csv(run / "results.csv").query("algorithm == 'my selector'")["score"].to_numpy()
    command("leaderboard", "add", run, "--track", "selectors", "--name", "Ridge", *ABOUT)
    shutil.rmtree(run)
    entry = read_entry(ENTRIES / "selectors-ridge")
    files = [path for path in entry.folder.rglob("*") if path.is_file()]
    assert {path.name for path in files} == {"entry.toml", "run.json", "results.csv", "choices.jsonl", "my_selector.py"}
    assert not any(str(original_run.parent) in path.read_text() for path in files)
    assert (entry.about.author, entry.name) == ("A lab", "Ridge")
    command(*shlex.split(entry.command)[1:], "--jobs", 1, "--out", "again")
    assert pd.read_csv("again/results.csv")["score"].to_numpy() == pytest.approx(scores)
    assert entry.rows["score"].to_numpy() == pytest.approx(scores)
    own = pd.read_csv(original_run / "results.csv").query("algorithm == 'my selector'")["seconds"]
    assert entry.rows["seconds"].tolist() == pytest.approx(own.tolist())


def test_add_asks_for_what_it_lacks_and_overwrites_nothing(run, command):
    with pytest.raises(InputError, match="needs --author"):
        command("leaderboard", "add", run)
    with pytest.raises(InputError, match=r"my tips \(tips\), my selector \(selectors\)"):
        command("leaderboard", "add", run, *ABOUT)
    with pytest.raises(InputError, match="name: must be one line"):
        command("leaderboard", "add", run, "--track", "tips", "--name", "a\nb", *ABOUT)
    adding = "leaderboard", "add", run, "--algorithm", "my tips", "--name", "../Mine", *ABOUT
    command(*adding)
    with pytest.raises(InputError, match="already exists"):
        command(*adding, "--author", "Another lab")
    assert read_entry(ENTRIES / "tips-mine").about.author == "A lab"
    command(*adding, "--author", "Another lab", "--overwrite")
    assert [entry.about.author for entry in read_entries(ENTRIES)] == ["Another lab"]


def test_built_ins_become_an_entry_each(run, command):
    command("leaderboard", "add", run, "--built-in")
    keys = [entry.key for entry in read_entries(ENTRIES)]
    assert keys == [
        *(f"selectors-{name}" for name in ("ai-only", "everything", "none", "offline", "random")),
        "tips-random",
    ]
    assert len(command("leaderboard", "check", ENTRIES, "--json")["checked"]) == 6
    (ENTRIES / "tips-random").rename(ENTRIES / "tips-other")
    with pytest.raises(InputError, match="must be named tips-random"):
        command("leaderboard", "check", ENTRIES)


def test_git_never_rewrites_an_entrys_line_ends(repository):
    asking = ["git", "check-attr", "text", "leaderboard/entries/tips-mine/code/1/mine.py"]
    assert subprocess.check_output(asking, cwd=repository, text=True).endswith("unset\n")
