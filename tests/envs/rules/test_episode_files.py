import io

import gymnasium
import numpy as np
import pandas as pd
import pytest

from tipbench import InputError, Rule, read_episodes, simulate_episodes
from tipbench.benchmarks.studies.rules.question import as_episodes

CLEAN = """episode,step,fuel,road,action,reward
1,0,5.5,wet,slow,1
1,1,4,dry,fast,3
2,0,5,wet,fast,-2.5
2,1,,wet,slow,1
10,0,3,dry,slow,1
"""
HEADER, *ROWS = CLEAN.splitlines()


def read(tmp_path, text):
    (tmp_path / "log.csv").write_text(text, encoding="utf-8", newline="")
    return read_episodes(tmp_path / "log.csv")


def test_a_clean_file(tmp_path):
    log = read(tmp_path, CLEAN)
    assert (log.count, log.actions, log.action.tolist()) == (3, ("fast", "slow"), [1, 0, 0, 1, 1])
    assert log.totals(log.reward).tolist() == [4, -1.5, 1]
    np.testing.assert_array_equal(log.features["fuel"], [5.5, 4, 5, np.nan, 3])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        "\ufeffWarehouse log\n\n" + CLEAN.replace("\n", "\r\n\r\n").replace("episode,step", "Episode, STEP"),
        "\n".join([HEADER, *ROWS[::-1]]),
        CLEAN.replace("1,0,5.5,wet,slow", "1.0,0,5.5, WET ,Slow").replace(",,", ",NaN,").replace("-", "−"),
        pd.read_csv(io.StringIO(CLEAN)).to_csv(),
    ],
)
def test_files_as_people_save_them_read_as_the_clean_one(tmp_path, text):
    pd.testing.assert_frame_equal(read(tmp_path, text).to_frame(), read(tmp_path, CLEAN).to_frame())


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_a_long_file_of_measurements_reads_as_its_data_frame(tmp_path, style):
    frame = simulate_episodes("generated-1", episodes=400).round(6)
    frame.loc[5000, "noise_1"] = np.nan
    text = frame.to_csv(index=False, **style)
    twice_headed = text + "\n" + text.partition("\n")[0]
    pd.testing.assert_frame_equal(read(tmp_path, twice_headed).to_frame(), read_episodes(frame).to_frame())
    slipped = frame.astype({"noise_2": object})
    slipped.loc[5000, "noise_2"] = "0.3x"
    with pytest.raises(InputError, match="line 5002: noise_2 must be a number"):
        read(tmp_path, slipped.to_csv(index=False, **style))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("2,1,", "2,2,"), "line 5: episode 2 has a gap in its steps: step 1 is missing"),
        (CLEAN.replace("2,1,", "2,0,"), "has step 0 twice"),
        (CLEAN.replace("10,0,", "10,1,"), "episode 10 starts at step 1, but others at 0"),
        (CLEAN.replace("episode,", "game,"), "no column 'episode', but 'game' may be it"),
        (CLEAN.replace("step,", "t,"), "no column 'step', but 't' may be it"),
        (CLEAN.replace("road", "player_id"), "'player_id' is nearly 'player'"),
        ("worker,action,reward\n" + "".join(f"{n},a{n % 2},1\n" for n in range(9)), "'worker' may be it"),
        (
            "episode,step,action,reward,done\n1,0,a,1,yes\n1,1,b,1,yes\n",
            "line 2: done is true, but the episode goes on",
        ),
        ("date,action,reward\n01/02/2024,a,1\n02/01/2024,b,1\n", "whether the day or the month comes first"),
        ("date,action,reward\n13/02/2024,a,1\n02/13/2024,b,1\n", "line 3: date holds dates, but '02/13/2024'"),
        ("action,reward\na,1\nb,0\na,\nb,2\n", "line 4: reward is empty in 25%"),
        (CLEAN.replace("fast", "slow"), "only one action"),
        (CLEAN.replace(",reward", ",pay"), "lacks reward"),
        ("episode,step,action,reward\n1,0,a,0\n1,1,b,0\n", "no rewards"),
        ("episode,step,action,reward\n1,0,a,\n1,1,b,\n", "no rewards"),
        ("episode,step,action,reward,legal_actions\n1,0,a,1,b\n1,1,b,1,a|b\n", "line 2: the action 'a' isn't among"),
        ("episode,step,action,reward\n" + "".join(f"{n},0,a{n},1\n" for n in range(70)), "70 different actions"),
    ],
)
def test_a_bad_log_gets_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_players_may_each_number_their_own_episodes(tmp_path):
    log = read(tmp_path, "player,episode,step,action,reward\nann,1,0,a,1\nbo,1,0,b,2\nann,1,1,b,4\n")
    assert log.totals(log.reward).tolist() == [5, 2]


def minari_dataset(tmp_path, monkeypatch, env, **columns):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    ended = {"terminations": [False, True], "truncations": [False, False]}
    buffer = minari.data_collector.EpisodeBuffer(actions=[1, 2], rewards=[0.0, 1.0], **ended | columns)
    with pytest.warns(UserWarning, match="is set to None"):
        return minari.create_dataset_from_buffers("lake-v0", [buffer], env)


def test_a_minari_dataset_keeps_each_action_beside_the_state_before_it_on_its_own_map(tmp_path, monkeypatch):
    wide = gymnasium.make("FrozenLake-v1", desc=["SFFFFFFF", "FFFFFFFG"])
    dataset = minari_dataset(tmp_path, monkeypatch, wide, observations=[6, 14, 15])
    for source in (dataset, tmp_path / "lake-v0", "lake-v0"):
        rows = as_episodes(source).to_frame()[["row", "column", "action", "reward", "next_column", "truncated"]]
        assert rows.to_numpy().tolist() == [[0, 6, "1", 0, 6, False], [1, 6, "2", 1, 7, False]]


@pytest.mark.parametrize("masks", [2, 3])
def test_a_minari_dataset_keeps_its_truncations_and_masks(tmp_path, monkeypatch, masks):
    cut = {"terminations": [False, False], "truncations": [False, True], "observations": [0, 4, 5]}
    infos = {"action_mask": np.array([[0, 1, 0, 1], [0, 1, 1, 0], [1, 1, 1, 1]], np.int8)[:masks]}
    log = as_episodes(minari_dataset(tmp_path, monkeypatch, gymnasium.make("FrozenLake-v1"), infos=infos, **cut))
    assert (log.cut_off.tolist(), log.to_frame()["legal_actions"].tolist()) == ([False, True], ["1|3", "1|2"])


@pytest.fixture(scope="module")
def shifts():
    rng, (episode, step) = np.random.default_rng(0), np.divmod(np.arange(120), 3)
    columns = {"queue": rng.integers(9, size=120), "action": rng.choice(["a", "b"], 120)}
    return pd.DataFrame({"episode": episode, "step": step, **columns, "reward": rng.integers(1, 9, 120)})


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda log: log.assign(step=log.step + 1),
        lambda log: log.assign(step=log.step * 15),
        lambda log: log.assign(step=log.index),
        lambda log: log.assign(step=pd.Timestamp("2024-01-01") + pd.to_timedelta(log.index**2, "h")),
        lambda log: log.assign(episode="shift" + log.episode.astype(str)).sample(frac=1, random_state=0),
        lambda log: log.assign(episode=log.episode // 4, player=log.episode % 4),
        lambda log: log.assign(cost=-log.reward).drop(columns="reward"),
        lambda log: log.assign(reward="$" + log.reward.astype(str)),
        lambda log: log.assign(arm=log.episode % 2, next_queue=log.queue.shift(-1), next_action="a"),
        lambda log: log.assign(done=log.step == 2).drop(columns=["episode", "step"]),
        lambda log: log.drop(columns="episode"),
        lambda log: log.drop(columns="step"),
    ],
)
def test_ordinary_ways_to_keep_a_log_give_the_same_decisions(tmp_path, shifts, rewrite):
    for log in (read_episodes(rewrite(shifts)), read(tmp_path, rewrite(shifts).to_csv(index=False))):
        assert list(log.features) == ["queue", "step"]
        found = np.column_stack([log.episode, log.step, log.features["queue"], log.action, log.reward])
        np.testing.assert_array_equal(found, shifts.assign(action=shifts.action == "b").to_numpy(float))


def test_a_rule_names_steps_as_the_log_numbers_them(shifts):
    log = read_episodes(shifts.assign(step=shifts.step + 1))
    np.testing.assert_array_equal(log.applies(Rule("a", [("step", "<=", 1)])), shifts.step == 0)


@pytest.mark.parametrize(
    "written", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y%m%d", "%Y-%m-%dT%H:%M:%SZ"]
)
def test_dates_are_time_and_no_feature(tmp_path, shifts, written):
    days = pd.Timestamp("2023-12-05") + pd.to_timedelta(shifts.episode * 3, "D")
    log = read(tmp_path, shifts.assign(date=days.dt.strftime(written)).to_csv(index=False))
    assert (log.time.tolist(), list(log.features)) == ((shifts.episode * 3).tolist(), ["queue", "step"])


def test_a_tip_writes_a_number_as_the_log_did(tmp_path):
    log = read(tmp_path, "at,price,full,action,reward\n16:30,$67,69%,a,1\n9:05,$5,7%,b,2\n")
    texts = [Rule("a", [(name, ">=", log.features[name][0])]).sentence(units=log.units) for name in log.units]
    assert [text.split()[5] for text in texts] == ["16:30,", "$67,", "69%,"]


@pytest.mark.parametrize(
    ("columns", "cut"),
    [
        ({"done": [1, 0, 1]}, [0, 1, 0]),
        ({"truncated": ["no", "yes", ""]}, [0, 1, 0]),
        ({"done": [1, 1, 1], "truncated": [0, 1, 0]}, [0, 1, 0]),
        ({"terminated": [1, 0, 1], "truncated": [1, 1, 0]}, [0, 1, 0]),
        ({"done": [3, 0, 1]}, [0, 0, 0]),
    ],
)
def test_an_episode_is_cut_off_unless_it_ended(columns, cut):
    log = read_episodes(pd.DataFrame({"episode": [1, 2, 3], "step": 0, "action": list("aba"), "reward": 1, **columns}))
    assert log.cut_off.tolist() == cut


def test_an_empty_reward_is_nothing_unless_it_is_rare(shifts):
    at_the_end = shifts.assign(reward=shifts.reward.where(shifts.step == 2))
    np.testing.assert_array_equal(read_episodes(at_the_end).reward, at_the_end.reward.fillna(0))
    steady = shifts.assign(reward=(100 + (shifts.action == "b")).mask(shifts.index == 4))
    np.testing.assert_array_equal(read_episodes(steady).reward, 100 + (shifts.action == "b"))


def test_columns_that_go_unused_are_named(shifts):
    log = read_episodes(shifts.assign(mood=1, next_mood=2, blank=""), ignore=["Mood"])
    assert log.notes == (
        "These columns weren't used: Mood (ignored), blank (empty), next_mood (known only afterwards).",
    )


def test_labels_that_only_look_different_are_one():
    log = read_episodes(pd.DataFrame({"action": ["hold", "hold", "Hold.", "ｈｏｌｄ", "buy"], "reward": 1}))  # noqa: RUF001
    assert log.actions == ("buy", "hold")


def test_na_is_a_label_among_labels_and_empty_among_numbers(tmp_path):
    log = read(tmp_path, CLEAN.replace(",,", ",NA,").replace("wet", "NA").replace("3,dry", "3,"))
    assert log.features["road"].tolist()[:4] == ["NA", "dry", "NA", "NA"]
    assert log.features.isna().sum().to_dict() == {"fuel": 1, "road": 1, "step": 0}
