"""`analyze`, `fit` and `predict` on decision logs."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tipbench
from experiments.advice import held_out_log_loss
from tipbench import InputError

BY_HAND = """person,condition,explanation,options,advice_right,own_agrees,own_right,final_agrees,final_right
a,$x$ <b>,why,2,1,0,0,1,1
b,plain,,2,1,0,0,0,0
a,$x$ <b>,why,2,0,1,0,1,0
b,Plain,,2,0,0,1,0,1
b,plain,,4,0,0.5,0,0.5,0.5
c,plain,,2,1,1,1,1,1
"""


@pytest.fixture(autouse=True)
def in_a_new_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hand.csv").write_text(BY_HAND)


def write_study(name, within=False, people=30, trials=20):
    """People who differ widely in how often they follow, in two conditions. The rows are shuffled."""
    rng = np.random.default_rng(0)
    person, trial = np.indices((people, trials)).reshape(2, -1)
    right, follows = rng.random(len(trial)) < 0.8, rng.random(len(trial)) < rng.random(people)[person]
    rows = pd.DataFrame({"person": person, "trial": trial, "advice_right": right, "final_agrees": follows})
    rows = rows.assign(final_right=right == follows, condition=np.where((trial if within else person) % 2, "b", "a"))
    rows = rows.sample(frac=1, random_state=0)
    rows.to_csv(name, index=False)
    return rows


def test_rates_match_a_count_by_hand(tmp_path):
    analysis = tipbench.analyze("hand.csv", out="report")
    plain = analysis.tables["arms"].set_index("arm").loc["plain"]
    expected = {"people": 2, "trials": 4, "alone": 2 / 4, "accuracy": 2.5 / 4, "adviser": 2 / 4, "reliance": 1.5 / 4}
    expected |= {"over_reliance": 0.5 / 2, "under_reliance": 1 / 2, "switching": 0}
    assert plain[list(expected)].to_dict() == pytest.approx(expected)
    assert analysis.tables["overall"].accuracy.tolist() == pytest.approx([3.5 / 6])
    assert analysis.control == "plain"  # it has no explanation
    assert not analysis.tables["effects"].significant.any()
    page = analysis.report.read_text()
    assert "<b>" not in page and page.count("<img") == 4


@pytest.mark.parametrize("within", [False, True])
def test_people_and_not_trials_are_the_units_of_a_test(within):
    means = write_study("log.csv", within).groupby(["condition", "person"]).final_right.mean()
    effect = tipbench.analyze("log.csv").tables["effects"].iloc[0]
    expected = (stats.ttest_rel if within else stats.ttest_ind)(means["b"], means["a"])
    assert effect.gain == pytest.approx(means["b"].mean() - means["a"].mean())
    assert effect.p == pytest.approx(2 * stats.t.sf(abs(expected.statistic), len(means["a"]) - 1))


def test_several_files_hold_different_people():
    write_study("log.csv")
    overall = tipbench.analyze(["log.csv", "hand.csv"]).tables["overall"]
    assert overall[["people", "trials"]].to_numpy().tolist() == [[33, 606]]


@pytest.mark.slow
def test_the_commands_fit_and_then_predict_in_the_files_order(cli):
    rows = write_study("log.csv")
    report = cli("fit", "log.csv", "--out", "people.toml", "--json")
    losses = report["held_out_log_loss"]
    assert report["held_out_people"] == 30 and losses["model"]["all"] < 0.9 * losses["one_rate"]["all"]
    printed = cli("predict", "log.csv", "--population", "people.toml", "--out", "chances.csv", "--json")
    written = pd.read_csv("chances.csv")
    assert list(written) == ["person", "trial", "follows"]
    assert written[["person", "trial"]].to_numpy().tolist() == rows[["person", "trial"]].to_numpy().tolist()
    assert printed["log_loss"]["all"] == pytest.approx(
        -stats.bernoulli(written.follows).logpmf(rows.final_agrees).mean()
    )
    assert tipbench.predict("log.csv", tipbench.fit("log.csv")).follows.tolist() == pytest.approx(
        written.follows.tolist()
    )


def test_predict_counts_unordered_rows_and_never_writes_over_its_inputs(tmp_path):
    tipbench.fit("hand.csv", out="people.toml")
    assert tipbench.predict("hand.csv", "people.toml").trial.tolist() == [1, 1, 2, 2, 3, 1]
    for out in ("hand.csv", "people.toml"):
        with pytest.raises(InputError):
            tipbench.predict("hand.csv", "people.toml", out=out, overwrite=True)
    assert (tmp_path / "hand.csv").read_text() == BY_HAND


def test_one_person_is_fitted_without_a_check_and_analysed_without_a_test():
    write_study("log.csv", within=True, people=1)
    assert tipbench.fit("log.csv", out="people.toml").report["held_out_log_loss"] == {}
    assert tipbench.analyze("log.csv", out="report").tables["effects"].p.isna().all()


@pytest.mark.slow
def test_held_out_people_are_predicted_better_than_by_the_best_simple_model(shared, monkeypatch, tmp_path):
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path))
    tipbench.download_studies(["cards", "exam"], folder=shared / "decisions")
    losses = held_out_log_loss(logs="cards,exam")
    assert losses.one_rate.tolist() == pytest.approx([0.690, 0.693], abs=0.006)
    assert (losses.model < [0.58, 0.585]).all()
    assert "Zhang" in tipbench.analyze("exam").notes[-1]
