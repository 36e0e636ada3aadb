"""`analyze` on decision logs whose advice was withheld or handed over, against answers worked out another way."""

import io

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import tipbench
from tipbench.benchmarks.studies.decisions.rates import Rate, difference, difference_on_new_items

BY_HAND = """\
person,condition,options,advice_shown,handed_over,advice_right,final_agrees,final_right,seconds
a,no AI,3,0,,0,1,0,4
a,no AI,3,,,,,1,6
b,no AI,3,0,,1,1,1,8
c,AI,3,1,,0,1,0,1
c,AI,3,1,,0,0,0,2
c,AI,3,1,,1,,,60
d,AI,3,1,,1,1,1,3
d,AI,3,,1,0,,,0
"""


def simulated(rng, chance_shown, lift=0.1, people=60, trials=20, adviser=0.7):
    """People differ in skill, and items in ease. `chance_shown` is given both."""
    person, item = np.indices((people, trials)).reshape(2, -1)
    skill, ease = rng.uniform(-0.15, 0.15, people)[person], np.linspace(-0.2, 0.2, trials)[item]
    chance = chance_shown(skill, ease) + np.zeros(len(item))
    shown, advice_right = rng.random(len(item)) < chance, rng.random(len(item)) < adviser
    right = rng.random(len(item)) < 0.5 + skill + ease + lift * shown
    rows = {"person": person, "trial": item, "item": item, "advice_shown": shown, "advice_right": advice_right}
    rows |= {"final_agrees": right == advice_right, "final_right": right}
    return pd.DataFrame(rows).assign(propensity=np.where(shown, chance, 1 - chance))


def test_only_advised_trials_tell_of_reliance_and_only_answered_ones_of_accuracy():
    result = tipbench.analyze(pd.read_csv(io.StringIO(BY_HAND)))
    arms = result.arms.set_index("arm")
    expected = {"trials": 4, "accuracy": 1 / 4, "reliance": 2 / 3, "over_reliance": 1 / 2, "under_reliance": 0}
    expected |= {"advised": 3 / 4, "handed_over": 1 / 4, "unanswered": 1, "seconds": 2}
    assert arms.loc["AI", list(expected)].to_dict() == approx(expected)
    assert arms.loc["no AI", ["reliance", "over_reliance", "under_reliance"]].isna().all()
    assert (result.control, result.effects.measure.tolist()) == ("no AI", ["accuracy"])
    assert result.team.loc[0, ["accuracy", "alone", "adviser"]].tolist() == approx([1 / 4, 2 / 3, 1 / 4])
    assert result.sensitivity.gain.tolist() == approx([1 / 5 - 2 / 3])
    assert not result.shown.randomised.any()
    assert "0.250" in result.to_latex()


def test_propensities_undo_a_selector_that_advises_on_hard_items():
    log = simulated(np.random.default_rng(0), lambda skill, ease: 0.5 - 2 * ease, people=400)
    weighted, unweighted = (tipbench.analyze(rows).shown.iloc[0] for rows in (log, log.drop(columns="propensity")))
    assert weighted.randomised and weighted.low < 0.1 < weighted.high
    assert not unweighted.randomised and unweighted.high < 0.05


def test_without_propensities_people_are_compared_with_themselves():
    log = simulated(np.random.default_rng(0), lambda skill, ease: 0.5 - 2.5 * skill).drop(columns="propensity")
    design = np.column_stack([log.advice_shown, pd.get_dummies(log.person)]).astype(float)
    result = tipbench.analyze(log)
    assert result.shown.gain[0] == approx(np.linalg.lstsq(design, log.final_right.astype(float))[0][0])
    assert "effect of showing" not in result.to_html()


def test_an_arm_that_picks_its_trials_is_left_out_of_the_effect_between_arms():
    log = simulated(np.random.default_rng(0), lambda skill, ease: 1).assign(player_status="finished")
    log["condition"] = np.array(["control", "advice", "picky"])[log.person % 3]
    log["advice_shown"], log["handed_over"] = log.condition != "control", (log.condition == "picky") & (log.item < 9)
    log[["final_agrees", "final_right"]] = log[["final_agrees", "final_right"]].astype(float).mask(log.handed_over)
    means = log[log.condition != "picky"].groupby(["condition", "person"]).final_right.mean().astype(float)
    (row,) = tipbench.analyze(log).shown.itertuples()
    assert row.randomised and row.gain == approx(means["advice"].mean() - means["control"].mean())
    assert row.p == approx(2 * stats.t.sf(abs(stats.ttest_ind(means["advice"], means["control"]).statistic), 19))


@pytest.mark.parametrize(("lift", "adviser", "verdict"), [(0.15, 0.5, "yes"), (0.15, 0.8, "no"), (0, 0.3, "unclear")])
def test_the_team_must_clearly_beat_both_members(lift, adviser, verdict):
    log = simulated(np.random.default_rng(1), lambda skill, ease: 0.5, lift, people=100, adviser=adviser)
    team = tipbench.analyze(log).team.set_index("trials").loc["advised"]
    assert [team.accuracy, team.alone, team.adviser] == approx([0.5 + lift, 0.5, adviser], abs=0.04)
    assert team.beat_both == verdict


def test_each_interval_covers_what_it_speaks_of():
    """The advice helps on some items and harms on others, so these items' gain isn't that of new ones."""
    rng, covered = np.random.default_rng(0), []
    person, item = np.indices((60, 16)).reshape(2, -1)
    for _ in range(100):
        lift, shown = rng.uniform(-0.3, 0.4, 16), person % 2 == 1
        right = rng.random(len(item)) < 0.45 + rng.uniform(-0.1, 0.1, 60)[person] + lift[item] * shown
        trials = pd.DataFrame({"accuracy": right, "person": person, "item": item, "pair": np.arange(len(item))})
        rates = Rate(trials[shown]), Rate(trials[~shown])
        fixed, new = difference(*rates).interval(), difference_on_new_items(*rates).interval()
        covered.append([fixed[0] < lift.mean() < fixed[1], new[0] < 0.05 < new[1], fixed[0] < 0.05 < fixed[1]])
    these_items, new_items, mistaken = np.mean(covered, axis=0)
    assert min(these_items, new_items) >= 0.9 and mistaken < 0.85


def test_statuses_and_attention_checks_are_counted_and_their_part_is_shown():
    log = simulated(np.random.default_rng(0), lambda skill, ease: 1, people=12, trials=4)
    log = log.assign(condition=np.where(log.person % 2, "advice", "control"), advice_shown=log.person % 2)
    log["player_status"] = log.person.map({0: "dropped_out", 1: "playing"}).fillna("finished")
    log["checks_failed"] = 1 * (log.person == 3)
    log = log.astype({"final_agrees": float, "final_right": float})[(log.person > 0) | (log.trial == 0)]
    log.loc[log.person == 0, ["final_agrees", "final_right"]] = np.nan
    result = tipbench.analyze(log)
    counts = result.arms[["arm", "players", "people", "completed", "playing", "dropped_out", "failed_a_check"]]
    assert counts.to_numpy().tolist() == [["control", 6, 5, 5, 0, 1, 0], ["advice", 6, 6, 5, 1, 0, 1]]
    attentive = log[log.person != 3].groupby("condition").final_right.mean()
    gains = result.sensitivity.set_index("counting").gain
    assert gains["only those who passed every check"] == approx(attentive["advice"] - attentive["control"])
    assert result.effects.measure.tolist() == ["accuracy", "completed"]
