import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from tipbench import InputError
from tipbench.leaderboard import entries


@pytest.fixture
def other(run):
    """The same people, and a `my tips` that saves one tick less in every cell."""
    folder = shutil.copytree(run, run.with_name("other"))
    rows = pd.read_csv(folder / "results.csv").query("algorithm == 'my tips'")
    rows.assign(score=rows["score"] - 1, regret=rows["regret"] + 1).to_csv(folder / "results.csv", index=False)
    return folder


def test_runs_share_one_table_and_are_paired(run, other, command):
    result = command("compare", other, run, "--markdown", "t.md", "--latex", "t.tex", "--json")
    tips = pd.DataFrame(result["standings"]).query("track == 'tips'").set_index("algorithm")
    mean = pd.read_csv(run / "results.csv").query("algorithm == 'my tips'")["score"].mean()
    assert tips.loc[["my tips (run)", "my tips (other)"], "score"].tolist() == pytest.approx([mean, mean - 1])
    pair = next(pair for pair in result["improvement"] if pair["other"] == "my tips (run)")
    assert (pair["algorithm"], pair["probability"], pair["difference"]) == ("my tips (other)", 0, pytest.approx(-1))
    assert f"| 1 | my tips (run) | {mean:.2f} (" in Path("t.md").read_text()
    assert rf"1 & my tips (run) & \textbf{{{mean:.2f}}} & (" in Path("t.tex").read_text()
    assert f"my tips (other) & {mean - 1:.2f} & (".replace(" -", " $-$") in Path("t.tex").read_text()
    assert "The people are simulated" in Path("t.tex").read_text()
    with pytest.raises(InputError, match="already exists"):
        command("compare", run, "--latex", "t.tex")


@pytest.mark.parametrize(
    ("file", "change", "what"),
    [
        ("results.csv", lambda rows: rows.update(rows["seed"] + 2), "seeds"),
        ("results.csv", lambda rows: rows.update(rows["population"].replace("noisy", "routine")), "populations"),
        ("results.csv", lambda rows: rows.update(rows["unaided_score"] + 1), "scores with no advice"),
        ("results.csv", lambda rows: rows.update(rows["oracle_score"] + 1), "scores with the best advice"),
        ("run.json", lambda saved: saved["grids"][0]["options"].update(players=9), "options"),
        ("run.json", lambda saved: saved["data_hashes"]["tips"].update({"generated-1000": "0"}), "data"),
    ],
)
def test_runs_that_faced_other_people_are_refused(run, other, command, edit, file, change, what):
    with edit(other / file) as content:
        change(content)
    with pytest.raises(InputError, match=f"didn't face the same people: their tips cells have different {what}"):
        command("compare", run, other)


def test_a_users_suite_is_compared_with_a_built_in_one_of_the_same_cells(run, other, command, edit):
    with edit(other / "run.json") as saved:
        saved.update(suite="mine.toml", suite_version=1)
    standings = command("compare", run, other, "--json")["standings"]
    assert {"my tips (run)", "my tips (other)"} <= {row["algorithm"] for row in standings}


def test_a_run_is_compared_with_the_leaderboards_verified_entries(run, other, command, vouch, monkeypatch):
    monkeypatch.setattr(entries, "SHIPPED", Path("shipped"))
    command("leaderboard", "add", run, "--built-in", "--entries", "shipped")
    assert len(command("compare", other, "--leaderboard", "--json")["standings"]) == 1
    vouch("shipped")
    standings = command("compare", other, "--leaderboard", "--json")["standings"]
    assert {row["algorithm"] for row in standings} == {"my tips", "random"}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="TeX isn't installed")
def test_latex_compiles_and_each_table_can_be_cited(run, command, edit):
    with edit(run / "results.csv") as rows:
        rows["algorithm"] = rows["algorithm"].replace("my tips", r"[a_b] & 5% #$~^\{é}")
    command("compare", run, "--latex", "t.tex")
    labels = re.findall(r"\\label\{(.+)\}", Path("t.tex").read_text())
    assert len(set(labels)) == 4
    body = r"\input{t}" + " ".join(rf"\ref{{{label}}}" for label in labels)
    preamble = r"\documentclass{article}\usepackage{adjustbox,booktabs}"
    Path("paper.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    for _ in range(2):
        log = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, input=b"", check=True).stdout
    assert b"undefined" not in log and b"Overfull" not in log
