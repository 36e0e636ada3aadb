import dataclasses

import gymnasium
import numpy as np
import pytest

import tipbench
from tipbench import InputError
from tipbench.agents.datasets import episodes
from tipbench.benchmarks.training.datasets import standard_games
from tipbench.synthetic_humans.kitchen.simulation import start_cohort

minari = pytest.importorskip("minari")
h5py = pytest.importorskip("h5py")

TRACE = """player,round,tick,worker,order,subtask,outcome
done,1,0,server,1,chop,
done,1,2,server,2,chop,
done,1,2,chef,1,cook,
done,1,5,chef,2,cook,
done,1,5,server,3,chop,
done,1,8,chef,3,cook,
late,1,39,chef,1,chop,timed out
left,1,3,chef,2,chop,dropped out
never,1,,,,,dropped out
"""


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    path = tmp_path_factory.mktemp("traces") / "Pilot 1.csv"
    path.write_text(TRACE)
    return path


@pytest.fixture(scope="module", params=["by hand", "simulated"])
def games(request, tiny, trace):
    if request.param == "by hand":
        return tipbench.read_games(trace, tiny)
    hurried = dataclasses.replace(tipbench.load_scenario("understaffed"), time_limit=37)
    return tipbench.simulate(hurried, "noisy", players=8, seed=1000)


def played(games, **arguments):
    """Each game's transitions, from playing its assignments in the real environment."""
    kitchen, env = games.scenario, gymnasium.make("tipbench/Kitchen-v0", scenario=games.scenario, **arguments)
    for game in games:
        options = {"tip": game.tip} if arguments else None
        (seen, info), moves, steps, over = env.reset(options=options), list(game.assignments), [], False
        while moves or (game.outcome != "dropped out" and not over):
            state, action = env.unwrapped.states[0], 0
            if moves and moves[0].tick == state["tick"]:
                _, worker, order, subtask = moves.pop(0)
                place = (
                    kitchen.workers.index(worker),
                    list(state["order"]).index(order - 1),
                    kitchen.subtasks.index(subtask),
                )
                action = 1 + np.ravel_multi_index(place, kitchen.action_shape)
            mask, (after, reward, terminated, truncated, info) = info["action_mask"], env.step(action)
            steps.append((seen, action, reward, after, terminated, mask))
            seen, over = after, terminated or truncated
        if steps:
            yield [np.array(column) for column in zip(*steps, strict=True)]


@pytest.mark.slow
def test_minari_holds_every_transition_in_place(games, tmp_path, monkeypatch):
    monkeypatch.setattr("tipbench.agents.datasets.STEPS_AT_ONCE", 200)  # so that batches' edges are crossed
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    tipbench.write_minari(games, "mine-v0")
    dataset, endings = minari.load_dataset("mine-v0"), set()
    for episode, (seen, actions, rewards, after, terminated, masks) in zip(dataset, played(games), strict=True):
        np.testing.assert_array_equal(episode.observations, np.vstack([seen, after[-1:]]))
        np.testing.assert_array_equal(episode.actions, actions)
        np.testing.assert_array_equal(episode.rewards, rewards)
        np.testing.assert_array_equal(episode.terminations, terminated)
        np.testing.assert_array_equal(episode.infos["action_mask"][:-1], masks)
        assert np.flatnonzero(episode.terminations ^ episode.truncations).tolist() == [len(actions) - 1]
        endings.add(bool(terminated[-1]))
    assert endings == {True, False}
    assert dataset.recover_environment().unwrapped.scenario == games.scenario
    assert minari.get_normalized_score(dataset, -tipbench.solve(games.scenario).optimal_ticks()) == 1
    assert next(iter(dataset.storage.get_episode_metadata([0])))["player"] == games.player[0]
    assert list(minari.list_local_datasets()) == ["mine-v0"]


def test_d3rlpy_holds_every_transition_in_place(games, tmp_path):
    tipbench.write_d3rlpy(games, tmp_path / "mine.h5")
    seen, actions, rewards, after, terminated, _ = map(np.concatenate, zip(*played(games), strict=True))
    for buffer in (tipbench.to_d3rlpy(games), tipbench.load_d3rlpy(tmp_path / "mine.h5")[0]):
        found = [buffer.transition_picker(*buffer.buffer[index]) for index in range(buffer.transition_count)]
        np.testing.assert_array_equal([step.observation for step in found], seen)
        np.testing.assert_array_equal([step.action[0] for step in found], actions)
        np.testing.assert_array_equal([step.reward[0] for step in found], rewards)
        np.testing.assert_array_equal([step.terminal for step in found], terminated)
        np.testing.assert_array_equal(
            np.array([step.next_observation for step in found])[~terminated], after[~terminated]
        )
        assert buffer.dataset_info.action_size == games.scenario.n_actions


def test_the_random_reference_is_what_random_play_gets(tiny, people, tmp_path):
    about, env = (
        tipbench.write_d3rlpy(people.take([0]), tmp_path / "one.h5"),
        gymnasium.make("tipbench/Kitchen-v0", scenario=tiny),
    )
    env.action_space.seed(0)
    total = 0
    for _ in range(400):
        (_, info), over = env.reset(), False
        while not over:
            _, reward, *ends, info = env.step(env.action_space.sample(info["action_mask"].astype(np.int8)))
            total, over = total + reward, any(ends)
    assert about["ref_min_score"] == pytest.approx(total / 400, abs=1)
    assert about["ref_max_score"] == -11


def test_newer_foreign_and_empty_datasets_are_refused(tiny, trace, tmp_path):
    games = tipbench.read_games(trace, tiny)
    tipbench.write_d3rlpy(games, tmp_path / "mine.h5")
    with h5py.File(tmp_path / "mine.h5", "a") as file:
        file.attrs["tipbench"] = '{"format_version": 3}'
    with pytest.raises(InputError, match="newer tipbench"):
        tipbench.load_d3rlpy(tmp_path / "mine.h5")
    with pytest.raises(InputError, match="isn't a d3rlpy dataset"):
        tipbench.load_d3rlpy(trace)
    with pytest.raises(InputError, match="named like pilot-v0"):
        tipbench.write_minari(games, tmp_path / "mine")
    for write in (tipbench.write_d3rlpy, tipbench.write_minari):
        with pytest.raises(InputError, match="None of these games has a step"):
            write(games.take(games.player == "never"), tmp_path / "empty-v0")


def test_standard_datasets_come_from_their_seeds(tiny):
    plain, tipped, expert = (standard_games(name, tiny, 50, 1000)[0] for name in ("greedy", "greedy-tip", "expert"))
    assert set(expert.ticks) == {11} and len(np.unique(expert.moves, axis=0)) > 1
    assert set(plain.tip) == {None} and None not in tipped.tip and tipped.ticks.mean() < plain.ticks.mean()
    assert (standard_games("greedy", tiny, 50, 1000)[0].moves == plain.moves).all()
    assert (standard_games("greedy", tiny, 50, 1001)[0].moves != plain.moves).any()


@pytest.mark.slow
def test_the_command_converts_and_overwrites_only_when_asked(cli, tiny_file, trace, tmp_path):
    command = "dataset", tiny_file, "--traces", trace, "--out", "sets"
    (made,) = cli(*command, "--json")["datasets"]
    assert (made["path"], made["games"], made["episodes"], made["steps"]) == ("sets/tiny-pilot-1-v0", 4, 3, 17 + 41 + 4)
    assert "already exists" in cli(*command, code=2).stderr
    assert "before any step: 1" in cli(*command, "--overwrite").stdout
    assert minari.MinariDataset(tmp_path / made["path"] / "data").total_episodes == 3
    assert [path.name for path in (tmp_path / "sets").iterdir()] == ["tiny-pilot-1-v0"]
    assert "Did you mean 'noisy'" in cli("dataset", tiny_file, "--standard", "noisey", "--out", "x", code=2).stderr


def test_observations_hold_the_tip_as_the_environment_shows_it(tmp_path):
    people = start_cohort("noisy", 3, 1000, record=True)
    for advice in ([None] * 3, ["server:cook:2", "keep-busy + sous-chef:chop:1", None]):
        people.step(tipbench.load_scenario("understaffed"), advice)
    games = people.games()[0]
    assert tipbench.write_minari(games, tmp_path / "tipped-v0")["show_tip"]
    dataset = minari.MinariDataset(tmp_path / "tipped-v0" / "data")
    assert dataset.recover_environment().observation_space == dataset.observation_space
    for episode, (seen, _, _, after, *_) in zip(dataset, played(games, show_tip=True), strict=True):
        assert np.array_equal(episode.observations, np.vstack([seen, after[-1:]]))
    plain = gymnasium.make("tipbench/Kitchen-v0", scenario="understaffed").observation_space
    for unchanged in (episodes(games, show_tip=False), episodes(games.take([0, 2]))):
        assert next(unchanged).observations[0] in plain


def test_a_model_of_observations_with_tips_still_makes_an_expert():
    d3rlpy = pytest.importorskip("d3rlpy")
    games = tipbench.simulate("practice", "noisy", players=2, tip="keep-busy")
    model = d3rlpy.algos.DiscreteBCConfig().create()
    model.build_with_dataset(tipbench.to_d3rlpy(games))
    expert = tipbench.train_expert(tipbench.Training(games.scenario), model)
    assert tipbench.expert_game(games.scenario, expert).ticks[0] >= tipbench.solve(games.scenario).optimal_ticks()
