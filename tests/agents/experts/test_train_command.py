import subprocess
import sys

import pytest

import tipbench

pytest.importorskip("d3rlpy")


@pytest.mark.slow
def test_train_writes_the_game_and_nothing_else_and_its_model_plays_again(cli, tiny, tiny_file, tmp_path):
    result = cli("train", tiny_file, "--expert", "cql", "--set", "updates=400", "--out", "game.csv", "--json")
    assert (result["ticks"], result["optimal_ticks"], result["logged_games"]) == (11, 11, 6000)
    assert [path.name for path in tmp_path.iterdir()] == ["game.csv"]
    assert tipbench.read_games(tmp_path / "game.csv", tiny).ticks.tolist() == [11]
    assert cli("train", tiny_file, "--expert", result["model"], "--json")["ticks"] == 11


@pytest.mark.slow
def test_train_shows_progress_and_logs_it_to_wandb(cli, tiny_file, tmp_path, monkeypatch):
    for name in ("WANDB_DIR", "WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "logs"))
    done = cli("train", tiny_file, "--expert", "q-learning", "--set", "steps=600", "--model", "m.npz", "--wandb")
    assert "in 11 ticks" in done.stdout and "Training 10%" in done.stderr and "Warning" not in done.stderr
    (log,) = tmp_path.glob("logs/wandb/offline-run-*/run-*.wandb")
    assert b"midgame_ticks" in log.read_bytes() and b"optimal_ticks" in log.read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["logs", "m.npz"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "kept.csv"], "already exists"),
        (["--expert", "bc", "--games", "kept.csv", "--out", "kept.csv", "--overwrite"], "would replace the input"),
        (["--games", "kept.csv"], "doesn't learn from people's games"),
        (["--model", "model.pt"], "must end in .npz"),
    ],
)
def test_bad_options_are_refused_before_training(arguments, message, cli, tmp_path):
    (tmp_path / "kept.csv").write_text("mine")
    assert message in cli("train", "practice", *arguments, code=2).stderr
    assert (tmp_path / "kept.csv").read_text() == "mine"


@pytest.mark.slow
def test_without_the_extra_the_exact_parts_work_and_the_rest_name_the_install_command():
    script = """
from importlib.machinery import PathFinder
absent, find = {"torch", "stable_baselines3", "sb3_contrib", "d3rlpy", "minari"}, PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest, **more: None if name in absent else find(name, *rest, **more)
import pytest, tipbench
games = tipbench.simulate("practice", "greedy", players=5)
assert tipbench.rank_tips(games, "q-gain", estimator="forest")
for call in (
    lambda: tipbench.rank_tips(games, "paper-pipeline"),
    lambda: tipbench.rank_tips(games, "q-gain", expert="cql"),
    lambda: tipbench.rank_tips(games, "q-gain", estimator="fqe"),
    lambda: tipbench.to_d3rlpy(games),
    lambda: tipbench.make_sb3_env(),
):
    with pytest.raises(tipbench.InputError, match=r"pip install '\\.\\[rl\\]'"):
        call()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
