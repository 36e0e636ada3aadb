"""`pilot`, `simulate`, `fit` and `predict` on a decision study."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tipbench
from experiments.decision_pilot import forecasts, simulated_pilot
from experiments.refit_literature import fit_gains, read_papers
from tipbench.core.errors import InputError
from tipbench.synthetic_humans.decisions.cohorts import draw_balanced
from tipbench.synthetic_humans.decisions.literature import literature

CONTROL, ADVISED, HANDED = "show = []", 'show = ["advice"]', 'show = ["hand over"]'
ADAPTIVE = 'selector = "{}"\nchoices = [[], ["advice"], ["hand over"]]'
QUICK = {"pool": 3000, "trials": 100}


@pytest.fixture
def study(tmp_path):
    """Writes a study of 100 items. A context tells exactly where the adviser is right."""

    def write(arms=(CONTROL, ADVISED), adviser=0.8, options=2, **keys):
        right = np.arange(100) < round(100 * adviser)
        items = {"item": range(100), "options": "|".join(f"o{n}" for n in range(options)), "answer": "o0"}
        items |= {"advice": np.where(right, "o0", "o1"), "explanation_why": "because", "context_tell": right * 1}
        pd.DataFrame(items).to_csv(tmp_path / "items.csv", index=False)
        keys = {"game": '"decisions"', "items": '"items.csv"', "unaided_accuracy": 0.6, "smallest_gain": 0.05} | keys
        lines = [f"{key} = {value}" for key, value in keys.items() if value is not None]
        lines += [f'[[arms]]\nname = "arm {number}"\n{arm}' for number, arm in enumerate(arms)]
        (tmp_path / "study.toml").write_text("\n".join(lines))
        return tmp_path / "study.toml"

    return write


@pytest.mark.slow
def test_the_shipped_forecast_is_the_papers_fit_and_covers_those_left_out(shared):
    papers = shared / "decisions" / "literature.csv"
    assert dict(fit_gains(read_papers(papers))) == pytest.approx(dict(literature().gains), abs=1e-4)
    found = forecasts(papers).loc["the pilot's"]
    assert found.rmse < 0.07 and found.covered > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("alone", "adviser", "options"),
    [(0.6, 0.8, 2), (0, 1, 2), (1, 0, 2), (1, 1, 4), (0.06, 0.1, 16), (0.78, 0.04, 2), (0.1, 0.25, 2)],
)
def test_simulated_people_reach_the_forecast_at_any_accuracy(study, alone, adviser, options):
    file = study((CONTROL, ADVISED, HANDED), adviser, options, unaided_accuracy=alone)
    advised, handed = tipbench.pilot(file, **QUICK).arms
    assert advised.gain == pytest.approx(literature().gains.of_advice(alone, adviser))
    assert handed.gain == pytest.approx(adviser - alone)
    found = tipbench.simulate(study=file, players=1000).groupby("condition").final_right.mean()
    assert found.tolist() == pytest.approx([alone, alone + advised.gain, adviser], abs=0.012)


def test_the_size_for_the_smallest_gain_has_its_power_in_fresh_studies(study):
    file = study(dropout=0.2)
    completing = round(0.8 * tipbench.pilot(file, **QUICK).arms[0].players_for_smallest_gain)
    log = tipbench.simulate(study=study(), players=4000, seed=1)
    scores, rng = log.groupby(["condition", "person"]).final_right.mean(), np.random.default_rng(0)
    control, treated = (rng.choice(arm - arm.mean(), (4000, completing)) for _, arm in scores.groupby("condition"))
    rejects = stats.ttest_ind(treated + 0.05, control, axis=1, equal_var=False).pvalue < 0.05
    assert rejects.mean() == pytest.approx(0.8, abs=0.04)


def test_every_pair_of_arms_is_sized_and_more_trials_need_fewer_people(study):
    found = tipbench.pilot(study((CONTROL, ADVISED, 'show = ["advice", "why"]')), **QUICK).tables
    pairs, trade = found["comparisons"], found["trade_off"]
    assert len(pairs) == 3 and pairs.players_for_smallest_gain.notna().all()
    assert pairs.doubt[2] < pairs.doubt[0]  # two sets of help share the doubt about advice itself
    assert trade.players_for_smallest_gain.is_monotonic_decreasing and trade.trials_in_all.is_monotonic_increasing
    assert trade.set_index("trials").players_for_smallest_gain[30] == pairs.players_for_smallest_gain[:2].max()


@pytest.mark.slow
@pytest.mark.parametrize(("selector", "can_beat"), [("pooled", True), ("random", False)])
def test_a_selector_beats_the_best_fixed_arm_only_by_learning(study, selector, can_beat):
    file = study((CONTROL, ADVISED, ADAPTIVE.format(selector)), adviser=0.6, players=50)
    [row] = tipbench.pilot(file, pool=200, trials=100).tables["adaptive"].itertuples()
    assert (row.against, row.can_beat) == ("arm 1", can_beat)


@pytest.mark.slow
@pytest.mark.parametrize("first_answer", [True, False])
def test_intervals_still_cover_after_a_pilot_of_twenty(first_answer):
    rng = np.random.default_rng(0)
    found = pd.DataFrame(simulated_pilot(20, first_answer, rng) for _ in range(60))
    assert (found.doubt < found.doubt_before).all()
    assert (found.error.abs() < 1.96 * found.doubt).mean() >= 0.88
    assert (found.error / found.doubt).std() == pytest.approx(1, abs=0.25)


@pytest.mark.slow
def test_a_fit_brings_its_own_accuracy_and_narrows_the_doubt_with_its_size(study):
    logs = [tipbench.simulate(study=study(unaided_accuracy=0.4), players=size) for size in (10, 100)]
    file = study(unaided_accuracy=0.9)
    before, few, many = (tipbench.pilot(file, population=p, **QUICK) for p in (None, *map(tipbench.fit, logs)))
    assert before.arms[0].doubt > few.arms[0].doubt > many.arms[0].doubt
    assert many.control["mean"] == pytest.approx(0.4, abs=0.025)
    assert many.arms[0].gain == pytest.approx(literature().gains.of_advice(0.4, 0.8), abs=2 * many.arms[0].doubt)


def test_one_answer_doesnt_settle_accuracy_alone(study):
    log = {"person": ["a", "b"], "advice_right": [1, None], "final_agrees": [1, None], "final_right": 1}
    assert tipbench.pilot(study(), population=tipbench.fit(pd.DataFrame(log)), **QUICK).control["mean"] < 0.8


@pytest.mark.slow
def test_trials_without_advice_or_an_answer_change_no_weight_or_chance(study):
    log = tipbench.simulate(study=study((CONTROL, ADVISED, ADAPTIVE.format("random"))), players=15)
    log.loc[::7, ["final_agrees", "final_right"]] = np.nan
    advised = (log.advice_shown == 1) & log.final_right.notna()
    whole, part = tipbench.fit(log), tipbench.fit(log[advised])
    assert whole.values["parameters"] == part.values["parameters"]
    chances = tipbench.predict(log, whole).follows.to_numpy()
    assert chances[advised] == pytest.approx(tipbench.predict(log[advised], whole).follows.to_numpy())
    assert (chances[log.handed_over == 1] == 1).all()
    assert (np.isnan(chances) == (log.advice_shown + log.handed_over == 0)).all()


@pytest.mark.parametrize(("items", "trials"), [(100, 25), (100, 30), (12, 12)])
def test_nobody_meets_an_item_twice_and_all_are_seen_alike(items, trials):
    drawn = draw_balanced(items, 300, trials, np.random.default_rng(0))
    assert all(len(set(row)) == trials for row in drawn)
    assert np.bincount(drawn.ravel()) == pytest.approx(300 * trials / items, rel=0.15)


@pytest.mark.parametrize(
    ("keys", "population", "cause"),
    [({"unaided_accuracy": None}, None, "unaided_accuracy = 0.62"), ({}, "calibrated", "'literature'")],
)
def test_a_pilot_says_what_it_lacks(study, keys, population, cause):
    with pytest.raises(InputError, match=cause):
        tipbench.pilot(study(**keys), population=population)


@pytest.mark.slow
def test_the_command_leads_with_the_size_and_its_log_can_be_analysed(study, cli):
    file = study(pay="{ completion = 2 }", players=40)
    found = cli("pilot", file, "--pool", 1000, "--out", "pilot", "--json")
    assert found["cost"] == pytest.approx(160)
    assert {"gain", "doubt", "players_needed", "players_for_smallest_gain"} <= found["arms"][0].keys()
    assert cli("analyze", found["simulated_log"], "--study", file, "--json")["control"] == "arm 0"
    assert str(tipbench.pilot(file, **QUICK).blocks[0]).startswith("To detect a gain in accuracy of 0.05")
