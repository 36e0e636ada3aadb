"""A short tour of the core that uses each dependency. `make test` also runs it at their lowest versions."""

import gymnasium
import pytest
from typer.testing import CliRunner

from tipbench.cli import build_app

SUITE = """
[[grid]]
track = "tips"
tasks = ["practice"]
populations = ["greedy"]
algorithms = ["q-gain", "frequency"]
seeds = 2

[[grid]]
track = "selectors"
tasks = ["crowd"]
populations = ["diverse"]
algorithms = ["linucb", "thompson"]
seeds = 2
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        done = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    return run


def test_every_command_has_help(command):
    from typer.main import get_command

    for name in get_command(build_app()).commands:
        assert "Usage" in command(name, "--help")


@pytest.mark.slow
def test_a_run_writes_its_table_and_report(command, tmp_path):
    (tmp_path / "suite.toml").write_text(SUITE)
    assert "thompson" in command("run", "--suite", "suite.toml", "--out", "run", "--jobs", 1)
    assert len((tmp_path / "run" / "results.csv").read_text().splitlines()) == 9
    assert "q-gain" in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")


def test_simulated_games_are_analysed(command):
    command("simulate", "--scenario", "practice", "--population", "greedy", "--players", 20, "--out", "games.csv")
    assert "20" in command("analyze", "games.csv")


def test_a_bank_is_built_played_and_drawn(command, repository):
    demo = repository / "envs" / "quizbowl" / "demo"
    command("bank", "build", "--train", demo / "train.json", "--test", demo / "test.json", "--out", "mine.npz")
    env = gymnasium.make("tipbench/Quizbowl-v0", bank="mine.npz", render_mode="rgb_array")
    assert "Guess" in env.reset(seed=0)[1]["text"] and env.render().std() > 0
