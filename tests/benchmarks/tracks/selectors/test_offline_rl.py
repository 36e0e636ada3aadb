"""From a decision log to a dataset, a trained model, and its score on other people."""

import gymnasium
import numpy as np
import pytest

import tipbench
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.selectors import TRACK, make_trial
from tipbench.envs.decisions.log import make_log, write_log
from tipbench.envs.decisions.task import held_out

minari, d3rlpy, sb3 = map(pytest.importorskip, ("minari", "d3rlpy", "stable_baselines3"))


@pytest.fixture
def tasks(make_up, tmp_path):
    """Two logs with as many features as each other, and one with fewer."""
    log = make_up(8, 5)
    ease = np.random.default_rng(0).normal(size=len(log))
    for name, more in {"ease": {"context_ease": ease}, "age": {"context_age": ease}, "plain": {}}.items():
        write_log(make_log(log.assign(**more)), tmp_path / f"{name}.csv")
    return [f"decisions@{tmp_path / name}.csv" for name in ("ease", "age", "plain")]


def test_a_dataset_holds_every_arm_of_every_development_trial_as_the_environment_plays_it(make_up, tmp_path):
    write_log(log := make_up(7, 5), tmp_path / "log.csv")
    (written,) = tipbench.make_datasets(tmp_path / "log.csv", tmp_path)
    dataset, own = minari.MinariDataset(written.path / "data"), log[~held_out(log)]
    people = [about["player"] for about in dataset.storage.get_episode_metadata(range(len(dataset)))]
    assert people == own.person.unique().repeat(3).tolist() and written.path.name == "decisions-log-development-v0"
    outcomes = own[["own_right", "final_right", "advice_right"]].to_numpy()
    rewards = np.full(outcomes.shape, np.nan)
    for number, episode in enumerate(dataset):
        rewards[number // 3 * 5 + np.arange(5), episode.actions] = episode.rewards
    assert rewards == pytest.approx(outcomes - (outcomes - outcomes[:, :1]).mean(axis=0).clip(0))
    assert written.about["ref_min_score"] == pytest.approx(np.mean([episode.rewards.sum() for episode in dataset]))

    env = dataset.recover_environment()
    seen = [env.reset(seed=0)[0], *(env.step(0)[0] for _ in range(5))]
    assert any(np.array_equal(seen, episode.observations) for episode in dataset)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["model.zip", "model.d3"])
def test_a_saved_model_plays_its_own_task_and_is_refused_on_other_features(name, tasks, tmp_path):
    path, (own, *others) = str(tmp_path / name), tasks
    if name.endswith(".zip"):
        (model := sb3.PPO("MlpPolicy", gymnasium.make("tipbench/Decisions-v0", task=own), seed=0)).save(path)
    else:
        data, about = tipbench.load_d3rlpy(tipbench.make_datasets(own, tmp_path, format="d3rlpy")[0].path)
        (model := d3rlpy.algos.DiscreteCQLConfig().create("cpu:0")).build_with_dataset(data)
        tipbench.save_d3rlpy(model, path, about["feature_names"])
    trial = make_trial(own, split="test")
    log = trial.run(trial.selector(path))
    seen = log.contexts.astype(np.float32)
    expected = model.predict(seen, deterministic=True)[0] if name.endswith(".zip") else model.predict(seen)
    assert log.arms.tolist() == expected.tolist()
    assert not TRACK.run_cell(Cell("selectors", own, "replay", path, 0)).warnings
    for other in others:
        with pytest.raises(tipbench.InputError, match=r"was trained on 5 features .*context_ease.*but this task has"):
            tipbench.run(tasks=other, algorithms=path, dry_run=True)
    with pytest.raises(tipbench.InputError, match="--task decisions@LOG"):
        tipbench.run(algorithms=path, dry_run=True)


def test_a_model_without_names_is_checked_by_their_number_and_says_so(tasks, tmp_path):
    model, path = d3rlpy.algos.DiscreteCQLConfig().create("cpu:0"), str(tmp_path / "plain.d3")
    model.build_with_env(gymnasium.make("tipbench/Decisions-v0", task=tasks[0]))
    model.save(path)
    assert "only their number" in TRACK.run_cell(Cell("selectors", tasks[1], "replay", path, 0)).warnings[0]
    with pytest.raises(tipbench.InputError, match="5 features, but this task has 4"):
        make_trial(tasks[2]).selector(path)
    with pytest.raises(tipbench.InputError, match="takes 5 features"):
        tipbench.save_d3rlpy(model, path, ["disagreement"])


@pytest.mark.slow
def test_the_manuals_ten_lines_score_a_model_on_test_people(make_up, repository, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path))
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    write_log(make_up(12, 8), tmp_path / "decisions" / "cards.csv")
    code = (repository / "docs" / "real-people.md").read_text(encoding="utf-8").split("```py\n")[1].split("```")[0]
    exec(code.replace("=1000", "=2"), {})
    rows = tipbench.read_results(next(tmp_path.rglob("results.csv")).parent)
    assert set(zip(rows.status, rows.split, rows.division, strict=True)) == {("ok", "test", "warm")}


def test_options_for_the_other_game_are_refused(tasks, tmp_path):
    for scenario, options in [(tasks[0], {"standard": "all"}), ("practice", {"standard": "all", "split": "test"})]:
        with pytest.raises(tipbench.InputError, match="a kitchen"):
            tipbench.make_datasets(scenario, tmp_path, **options)
