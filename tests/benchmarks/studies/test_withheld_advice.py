"""`analyze` and replay on logs with withheld, handed-over and unanswered trials, whose true effects are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tipbench
from tipbench.benchmarks.studies.decisions.rates import Rate, difference, new_items_interval, trial_measures
from tipbench.benchmarks.studies.decisions.team import shown_table
from tipbench.envs.decisions.log import make_log as make_decision_log
from tipbench.envs.decisions.reading import read_log
from tipbench.envs.decisions.task import make_task

ADVISER, FOLLOWING = 0.85, 0.5
EFFECT = FOLLOWING * (ADVISER - 0.6)


def make_log(rng, chance, condition="all", people=40, trials=20):
    """`chance(own_agrees, person)` is that of advice. People are right 60% of the time, give or take 20."""
    person, trial = np.divmod(np.arange(people * trials), trials)
    advice, own = rng.random((2, len(person))) < [[ADVISER] * len(person), rng.uniform(0.4, 0.8, people)[person]]
    chances = chance(own == advice, person) * np.ones(len(person))
    shown = rng.random(len(person)) < chances
    final = np.where(shown & (rng.random(len(person)) < FOLLOWING), advice, own)
    flags = {"advice_right": advice, "own_agrees": own == advice, "own_right": own, "advice_shown": shown}
    flags |= {"final_agrees": final == advice, "final_right": final}
    log = pd.DataFrame({name: 1.0 * values for name, values in flags.items()})
    labels = {"person": [f"{condition} {n}" for n in person], "trial": trial, "item": trial, "condition": condition}
    return log.assign(**labels, propensity=np.where(shown, chances, 1 - chances))


def two_arms(rng, **size):
    arms = [make_log(rng, lambda *_, given=given: given, name, **size) for name, given in (("no AI", 0), ("AI", 1))]
    return pd.concat(arms, ignore_index=True)


def test_a_no_ai_arm_is_the_control_whether_or_not_its_advice_is_filled_in():
    log = two_arms(np.random.default_rng(0)).drop(columns=["propensity", "own_agrees", "own_right"])
    blank = log.drop(columns="advice_shown")
    blank.loc[blank.condition == "no AI", ["advice_right", "final_agrees"]] = np.nan
    means = log.groupby(["condition", "person"]).final_right.mean()
    welch = stats.ttest_ind(means["AI"], means["no AI"], equal_var=False)
    for found in map(tipbench.analyze, (log, blank)):
        effect, team, arms = found.effects.iloc[0], found.team.iloc[0], found.arms.set_index("arm")
        assert (found.control, len(found.effects)) == ("no AI", 1)
        assert arms.loc["no AI", ["reliance", "over_reliance", "under_reliance"]].isna().all()
        assert effect.gain == pytest.approx(means["AI"].mean() - means["no AI"].mean())
        assert effect.p == pytest.approx(2 * stats.t.sf(welch.statistic, 39))
        assert effect.new_items_low <= effect.low
        assert (team.alone, team.beat_both) == (pytest.approx(means["no AI"].mean()), "no")
        assert team.adviser == pytest.approx(log.advice_right[log.condition == "AI"].mean())
        assert not found.shown.randomised.any() and "The effect of" not in repr(found)


def test_a_trial_with_no_answer_counts_only_in_the_sensitivity_check():
    log = two_arms(np.random.default_rng(1))
    lost = (log.condition == "AI") & (log.trial < 5)
    log.loc[lost, ["final_agrees", "final_right"]] = np.nan
    found, without = tipbench.analyze(log), tipbench.analyze(log[~lost])
    pd.testing.assert_frame_equal(found.effects, without.effects)
    wrong = log.final_right.fillna(0).groupby(log.condition).mean()
    assert found.sensitivity.gain.tolist() == pytest.approx([wrong["AI"] - wrong["no AI"]])


@pytest.mark.slow
def test_the_effect_of_advice_left_to_unequal_chances_is_unbiased_and_covered():
    rng, rows = np.random.default_rng(2), []
    for _ in range(60):
        log = read_log(make_log(rng, lambda agrees, _: np.where(agrees, 0.25, 0.75)).drop(columns="item"))
        rows.append(shown_table(trial_measures(log).assign(arm="all"), False).iloc[0])
    found = pd.DataFrame(rows)
    assert found.randomised.all() and found.gain.mean() == pytest.approx(EFFECT, abs=3 * found.gain.sem())
    assert ((found.low < EFFECT) & (found.high > EFFECT)).mean() >= 0.9


@pytest.mark.slow
def test_one_interval_covers_the_gain_on_these_items_and_the_other_that_on_new_ones():
    rng, covered = np.random.default_rng(7), []
    person, item = np.divmod(np.arange(80 * 20), 20)
    for _ in range(150):
        gains, shown = rng.uniform(-0.2, 0.3, 20), person % 2
        right = rng.random(len(item)) < rng.uniform(0.3, 0.7, 80)[person] + shown * gains[item]
        log = {"person": person, "item": item, "advice_right": 1, "advice_shown": shown}
        trials = trial_measures(make_decision_log(log | {"final_right": right, "final_agrees": right}))
        sides = Rate(trials[trials.advised]), Rate(trials[~trials.advised])
        (low, high), (new_low, new_high) = difference(*sides).interval(), new_items_interval(*sides).values()
        covered.append((low < gains.mean() < high, new_low < 0.05 < new_high, low < 0.05 < high))
    these, new, first_for_new = np.mean(covered, axis=0)
    assert min(these, new) >= 0.91 and first_for_new < new


def test_advice_that_people_chose_is_compared_within_them_and_is_no_effect():
    log = make_log(np.random.default_rng(3), lambda agrees, person: 0.2 + 0.3 * ~agrees + 0.3 * (person % 2))
    found = tipbench.analyze(log.drop(columns="propensity"))
    terms = np.column_stack([log.advice_shown, pd.get_dummies(log.person)]).astype(float)
    assert found.shown.gain[0] == pytest.approx(np.linalg.lstsq(terms, log.final_right, rcond=None)[0][0])
    assert found.shown.randomised.tolist() == [False] and "isn't known to be an effect" in repr(found)


def test_a_selector_that_ruled_out_one_side_gives_no_effect():
    """It advises only in disputes, where it would otherwise hand over, so every chance but the first is under 1."""
    rng = np.random.default_rng(4)
    log = make_log(rng, lambda agrees, _: 0.5 * ~agrees, "adaptive")
    handed = (log.advice_shown == 0) & (rng.random(len(log)) < np.where(log.own_agrees, 0.3, 1) * (log.trial > 0))
    log.loc[handed, ["final_agrees", "final_right"]] = np.nan
    chances = np.where(log.own_agrees, np.where(handed, 0.3, 0.7), 0.5)
    log = log.assign(handed_over=1 * handed, propensity=np.where(log.trial == 0, log.propensity, chances))
    found = tipbench.analyze(pd.concat([log, two_arms(rng)]).assign(player_status="finished")).shown
    assert found[["comparison", "randomised"]].to_numpy().tolist() == [
        ["between people", True],
        ["within people", False],
    ]
    assert found.low[0] < EFFECT < found.high[0]


def test_replay_uses_only_the_trials_whose_advice_was_seen():
    log = make_log(np.random.default_rng(5), lambda *_: 0.5)
    task, seen = make_task(read_log(log)), log[log.advice_shown == 1]
    assert task.left_out == len(log) - len(seen)
    assert task.outcomes.mean(axis=0) == pytest.approx(seen[["own_right", "final_right", "advice_right"]].mean())


def test_the_report_defines_its_terms_and_gives_reliance_intervals_and_a_currency(tmp_path):
    (tmp_path / "items.csv").write_text("item,options,answer,advice\n" + "".join(f"{n},a|b,a,a\n" for n in range(20)))
    arms = 'arms = [{name = "no AI", show = []}, {name = "AI", show = ["advice"]}]'
    study = f'game = "decisions"\nitems = "items.csv"\ntrials = 20\npay = {{completion = 2, currency = "£"}}\n{arms}'
    (tmp_path / "study.toml").write_text(study, encoding="utf-8")
    found = tipbench.analyze(two_arms(np.random.default_rng(6)), tmp_path / "study.toml")
    advised, tables = found.arms.set_index("arm").loc["AI"], found.to_markdown()
    assert "cost (£)" in tables and advised.cost == 80
    assert f"({advised.over_reliance_low:.3f} to {advised.over_reliance_high:.3f})" in tables
    assert all(term in " ".join(found.notes) for term in ("Alone is", "Adviser is", "is advised if"))
    assert found.shown.randomised.tolist() == [True]


def test_a_propensity_may_be_the_chance_of_advice_on_every_trial():
    log = make_log(np.random.default_rng(0), lambda agrees, _: np.where(agrees, 0.2, 0.8))
    as_scores = read_log(log.assign(propensity=np.where(log.advice_shown, log.propensity, 1 - log.propensity)))
    assert as_scores.propensity.to_numpy() == pytest.approx(log.propensity)
    assert read_log(log).propensity.to_numpy() == pytest.approx(log.propensity)
