"""Every command in the guide that opens docs/studies.md, and what it says of their results."""

import json
import re
import shlex

import pytest
from typer.testing import CliRunner

from tipbench.cli import build_app


@pytest.mark.slow
def test_the_guide_runs_from_question_to_analysis(repository, tmp_path, monkeypatch):
    guide = (repository / "docs/studies.md").read_text(encoding="utf-8").split("## The study file")[0]
    (tmp_path / "study.toml").write_text(re.search(r"```toml\n(.*?)```", guide, re.S)[1])
    monkeypatch.chdir(tmp_path)

    def run(command, *more):
        done = CliRunner().invoke(build_app(), [*shlex.split(command)[1:], *more], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    commands = "".join(re.findall(r"```sh\n(.*?)```", guide, re.S)).splitlines()
    designed, sized, analysis, fit, refitted, quiz, quiz_analysis = (json.loads(run(c, "--json")) for c in commands)

    cook_twice, keep_busy = designed["arms"]
    assert cook_twice["power"] < 0.6
    assert (keep_busy["players_needed"] or float("inf")) > 3000
    assert sized["arms"][0]["power"] >= 0.8
    assert [arm["players"] for arm in analysis["arms"]] == [400, 400]
    assert analysis["effects"][0]["low"] < sized["arms"][0]["gain"] < analysis["effects"][0]["high"]
    assert fit["held_out"][0]["misfit"] < 1.25 * fit["held_out"][-1]["misfit"]
    assert refitted["population"] == "my-people.toml"
    assert quiz["arms"][0]["tip"] == "linucb"
    assert [arm["completed"] for arm in quiz_analysis["arms"]] == [50, 50]
    run("tipbench simulate --study normal --population my-people.toml --players 5 --out games.csv")
    assert (tmp_path / "games.csv").is_file()
