import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tipbench
from tipbench.benchmarks.studies.api.study_file import load_study
from tipbench.benchmarks.studies.piloting.forecasts import TOO_SMALL
from tipbench.benchmarks.studies.quizbowl.trials import simulate_quizbowl_log
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import make_trial
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.logs import write_log

ARMS = [{"name": name, "selector": name} for name in ("none", "everything")]
STUDY = load_study("crowd").revised(
    arms=ARMS, players=25, questions=12, dropout=0.2, pay={"question": 0.1, "correct": 1}
)
LOG = "player,condition,question,turn,words,buzz,correct\n"


@pytest.fixture
def log_file(tmp_path):
    write_log(simulate_quizbowl_log(STUDY, 1000), tmp_path / "log.csv")
    return tmp_path / "log.csv"


def test_the_analysis_agrees_with_a_count_by_hand(log_file):
    rows, tables = pd.read_csv(log_file), tipbench.analyze([log_file], STUDY).tables
    players = rows.groupby(["condition", "player"])["ew"].agg(["mean", "size"])
    scores, whole = players["mean"], players[players["size"] == 12]["mean"]
    test = stats.ttest_ind(scores["everything"], scores["none"], equal_var=False)
    assert tables["effects"].loc[0, ["low", "high", "p"]].tolist() == pytest.approx(
        [*test.confidence_interval(), test.pvalue]
    )
    assert tables["arms"]["dropped_out"].sum() == (players["size"] < 12).sum() > 0
    assert tables["arms"]["cost"].sum() == pytest.approx(0.1 * len(rows) + rows["correct"].sum())
    assert tables["curves"].query("question == 12")["mean"].tolist() == pytest.approx(
        [12 * whole[arm["name"]].mean() for arm in ARMS]
    )
    assert tables["explanations"].groupby("arm", observed=True)["mean"].mean().to_dict() == {"none": 0, "everything": 1}


@pytest.mark.slow
def test_a_messy_log_gives_the_clean_result(log_file, tmp_path):
    rows = pd.read_csv(log_file, dtype=str).sample(frac=1, random_state=0)
    rows = rows.replace({"player": {"none-01": "007", "none-02": "7", "none-03": "NA"}}).rename(columns=str.upper)
    rows.loc[rows.index[::2], "CONDITION"] = rows["CONDITION"].str.title() + " "
    text = rows.to_csv(index=False, sep="\t", lineterminator="\r\n")
    (tmp_path / "messy.tsv").write_bytes(f"\ufeffEach tick a worker\r\n{text}\r\n".encode())
    for name in ("arms", "effects", "curves"):
        clean, messy = (tipbench.analyze([path], STUDY).tables[name] for path in (log_file, tmp_path / "messy.tsv"))
        pd.testing.assert_frame_equal(clean, messy)


@pytest.mark.parametrize(
    ("rows", "study", "cause"),
    [
        (
            "a,none,q1,1,90,40,1\na,everything,q2,2,90,40,1",
            None,
            "Player a changes condition from 'none' to 'everything' at turn 2",
        ),
        ("a,none,q1,1,90,40,1\nb,evrything,,0,,,", STUDY, "Did you mean 'everything'"),
        ("a,none,,0,,,", None, "nobody has played a question"),
        ("a,none,q1,1,90,40,1\nb,,,0,,,", None, "line 3: condition must be filled in"),
        ("a,evrything,q1,1,90,40,1", STUDY, "Did you mean 'everything'"),
        ("a,none,q1,1,90,40,1", "disrupted", "is a quizbowl log, but the study is of the kitchen"),
    ],
)
def test_a_log_that_fits_no_design_is_refused(tmp_path, rows, study, cause):
    (tmp_path / "log.csv").write_text(LOG + rows)
    with pytest.raises(InputError, match=cause):
        tipbench.analyze([tmp_path / "log.csv"], study)


@pytest.mark.slow
def test_fresh_trials_of_the_plain_size_reach_the_advised_power():
    study, trials = STUDY.revised(dropout=0.0, players=200), 300
    players = tipbench.pilot(study, seed=1000, pool=4000, sensitivity=False).arms[0].plain_players_needed
    scores = []
    for seed, arm in enumerate(study.arms, start=1000):
        trial = make_trial("crowd", study.population, seed, players=players * trials, questions=12)
        scores.append(trial.run(trial.selector(arm.selector)).wins.mean(axis=1).reshape(trials, players))
    assert 0.72 < np.mean(stats.ttest_ind(*scores, axis=1, equal_var=False).pvalue < 0.05) < 0.9


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["solo", "rooms"])
def test_explanations_without_effect_reject_at_the_nominal_rate(mode):
    study = STUDY.revised(population="no-effect", mode=mode, players=40)
    (arm,) = tipbench.pilot(study, seed=1000, pool=200, trials=5000, sensitivity=False).arms
    assert (arm.gain, arm.verdict) == (0, TOO_SMALL)
    assert arm.power == pytest.approx(0.05, abs=0.012)


def test_in_rooms_each_player_is_served_by_their_own_arm():
    log = simulate_quizbowl_log(STUDY.revised(mode="rooms", dropout=0.0), 1000)
    assert log.groupby("condition")["player"].nunique().tolist() == [25, 25]
    assert (log["evidence"] == (log["condition"] == "everything")).all()
    assert set(simulate_quizbowl_log(STUDY.revised(mode="rooms", rooms=2), 1000)["room"]) == {"1", "2"}


@pytest.mark.parametrize("files", [1, 2])
def test_people_who_played_no_question_count_as_dropouts(tmp_path, files):
    rows = "a,none,q1,1,90,40,1\nb,everything,q1,1,90,40,1\nc,Everything,NA,0,NA,NA,NA\nd,everything,,0,,,\n"
    paths = [tmp_path / f"{number}.csv" for number in range(files)]
    for path in paths:
        path.write_text(LOG + rows)
    analysis = tipbench.analyze(paths)
    assert analysis.tables["arms"].set_index("arm").loc[analysis.control, "dropped_out"] == 0
    assert analysis.tables["arms"]["dropped_out"].sum() == 2 * files
    assert f"{2 * files} of {4 * files} players" in analysis.notes[0]
