"""The pull request's workflow and a maintainer's `verify --bank`, run as the scripts that they are."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tipbench.leaderboard.entries import SHIPPED

GIT = "git -c user.name=test -c user.email=test@example.org"
ENTRY = "leaderboard/entries/selectors-none"


def bash(script, folder, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path} | variables
    return subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def workflow(repository):
    return yaml.safe_load((repository / ".github/workflows/leaderboard.yml").read_text())


@pytest.fixture
def pull_request(workflow, tmp_path):
    """Commit an entry and a `change` on a branch, and run the workflow's steps, but for installing tipbench."""

    def send(change, from_fork="true"):
        (proposed := tmp_path / "proposed").mkdir()
        start = "git init -q; mkdir -p leaderboard/verdicts; touch leaderboard/verdicts/old.json"
        base = bash(f"{start}; git add -A; {GIT} commit -qm base; git rev-parse HEAD", proposed).stdout.strip()
        shutil.copytree(SHIPPED / Path(ENTRY).name, proposed / ENTRY)
        assert not bash(f"{change}; git add -A; {GIT} commit -qm entry", proposed).returncode
        steps = [step["run"] for step in workflow["jobs"]["check"]["steps"] if step.get("name", "Install") != "Install"]
        return bash("\n".join(steps), tmp_path, BASE=base, FROM_FORK=from_fork)

    return send


def test_a_fork_cant_edit_the_workflow_that_checks_it_or_have_its_code_run(workflow):
    assert list(workflow[True]) == ["pull_request_target"]  # YAML reads the key "on" as true
    assert workflow["permissions"] == {"contents": "read"}
    (proposed,) = (step["with"] for step in workflow["jobs"]["check"]["steps"] if "proposed" in str(step.get("with")))
    assert proposed["allow-unsafe-pr-checkout"] and not proposed["persist-credentials"]
    scripts = [step["run"] for step in workflow["jobs"]["check"]["steps"] if "run" in step]
    assert "pip install ./trusted" in scripts and not any("verify" in one or "${{" in one for one in scripts)


@pytest.mark.parametrize(
    ("change", "from_fork"), [("true", "true"), ("echo {} > leaderboard/verdicts/new.json", "false")]
)
@pytest.mark.slow
def test_a_forks_entry_and_a_maintainers_verdict_pass(pull_request, change, from_fork):
    done = pull_request(change, from_fork)
    assert done.returncode == 0 and "ok  none (selectors, 96 cells)" in done.stdout


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("echo {} > leaderboard/verdicts/selectors-none.json", "verdicts/selectors-none.json"),
        ("git mv leaderboard/verdicts/old.json leaderboard/entries/.old", "verdicts/old.json"),
        ("mkdir -p .github/workflows; touch .github/workflows/leaderboard.yml", "leaderboard.yml"),
        (f"sed -i.old 2d {ENTRY}/results.csv", "1 cell missing"),
    ],
)
@pytest.mark.slow
def test_a_fork_that_sends_anything_else_fails(pull_request, change, said):
    done = pull_request(change)
    assert done.returncode and said in done.stdout + done.stderr


@pytest.mark.slow
def test_the_manuals_script_verifies_an_entry_on_an_unpublished_bank(repository, run, command):
    manual = (repository / "docs/leaderboard.md").read_text(encoding="utf-8")
    (script,) = (one for one in re.findall(r"```sh\n(.*?)```", manual, re.DOTALL) if "bank build" in one)
    shutil.copytree(repository / "envs/quizbowl/demo", ".", dirs_exist_ok=True)
    Path("test.json").rename("unpublished.json")
    command("leaderboard", "add", run, "--built-in", "--algorithm", "none")
    for line in (
        script.replace("selectors-NAME", "selectors-none").replace("--record", "--record --jobs 1").splitlines()
    ):
        command(*line.split()[1:])
    command("leaderboard", "build", "--entries", "leaderboard/entries")
    page = Path("site/entries/selectors-none.html").read_text(encoding="utf-8")
    assert "Passed: unpublished bank" in page and "Passed: scores (all 10 follow" in page and ">verified<" in page
