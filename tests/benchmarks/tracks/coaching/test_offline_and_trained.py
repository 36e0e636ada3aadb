import numpy as np
import pytest

import tipbench
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.coaching import TRACK
from tipbench.core.seeding import derive_seed


@pytest.mark.slow
def test_both_formats_hold_episodes_that_the_environment_repeats(tmp_path):
    minari = pytest.importorskip("minari")
    asked = {"scenario": "understaffed", "out": tmp_path, "standard": "greedy-coached", "players": 5}
    (folder,), (file,) = (tipbench.make_datasets(**asked, format=name) for name in ("minari", "d3rlpy"))
    dataset, (buffer, about) = minari.MinariDataset(folder.path / "data"), tipbench.load_d3rlpy(file.path)
    assert (about["episodes"], about["steps"]) == (5, 20) and about["ref_min_score"] < about["ref_max_score"]
    env = dataset.recover_environment(batch=5)
    assert buffer.dataset_info.action_size == env.action_space.n
    for row, (episode, twin) in enumerate(zip(dataset, buffer.episodes, strict=True)):
        first, _ = env.reset(seed=derive_seed("logged people", 0) * 5 + row)
        seen, rewards, *_ = zip(*map(env.step, episode.actions), strict=True)
        assert np.array_equal([first, *seen], episode.observations) and list(rewards) == episode.rewards.tolist()
        assert np.array_equal(twin.observations, episode.observations[:-1]) and twin.terminated


@pytest.mark.parametrize(("name", "settings"), [("ppo-coach", {"steps": 20_000}), ("cql-coach", {"updates": 200})])
@pytest.mark.slow
def test_the_trained_coaches_help_and_are_marked(name, settings):
    pytest.importorskip("d3rlpy")
    cell = Cell("coaching", "generated-1003", "greedy", name, 1000, settings, {"practice_players": 200})
    outcome = TRACK.run_cell(cell)
    assert outcome.score > outcome.oracle_score / 2 > 1 and outcome.warm_start
