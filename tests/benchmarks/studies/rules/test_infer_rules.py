import shlex

import numpy as np
import pandas as pd
import pytest

import tipbench
from tipbench.envs.rules.rules import OPERATORS


@pytest.fixture(scope="module")
def log():
    """Boosting pays on a dry road and costs on a wet one. Nobody can boost on an empty tank."""
    rng = np.random.default_rng(0)
    episode, step = np.divmod(np.arange(1500), 5)
    fuel, road = rng.integers(4, size=1500), rng.choice(["dry", "<i>wet</i>"], 1500)
    boosts = (rng.random(1500) < 0.3) & (fuel > 0)
    reward = boosts * np.where(road == "dry", 2, -1) + rng.normal(0, 0.3, 1500)
    action = np.where(boosts, "boost", "coast")
    return pd.DataFrame(
        {"episode": episode, "step": step, "fuel": fuel, "road": road, "action": action, "reward": reward}
    )


def test_the_command_gives_tips_that_the_log_bears_out_and_a_report(log, cli, tmp_path):
    log.to_csv(tmp_path / "episodes.csv", index=False)
    result = cli("infer", "episodes.csv", "--json")
    top = result["tips"][0]
    assert top["text"] == 'If fuel is at least 1 and road is dry, choose "boost".'
    holds = np.all([OPERATORS[part["op"]](log[part["feature"]], part["value"]) for part in top["when"]], axis=0)
    assert (top["applies"], top["already"]) == pytest.approx((holds.mean(), (log["action"][holds] == "boost").mean()))
    assert top["interval"][0] < 5 * (3 / 8) * 0.7 * 2 < top["interval"][1]
    assert [tip["score"] for tip in result["tips"]] == sorted((tip["score"] for tip in result["tips"]), reverse=True)
    page = (tmp_path / result["report"]).read_text()
    assert "Where people lose the most" in page
    assert "<i>" not in page


def test_people_lose_most_where_they_fail_to_boost(log):
    (fuel, road), worst = next(
        tipbench.infer(log, algorithm="q-gain").losses.reorder_levels(["fuel", "road"]).iterrows()
    )
    assert (fuel != "0", road, worst["better"]) == (True, "dry", "boost")
    assert worst["done"] == pytest.approx(0.3, abs=0.1)


def test_the_search_can_be_narrowed_and_given_predicates(log):
    assert {tip.action for tip in tipbench.infer(log, actions="Coast").tips} == {"coast"}
    for ready in ("fuel > 0 and road == 'dry'", lambda states: (states.fuel > 0) & (states.road == "dry")):
        top = tipbench.infer(log, features=["step"], predicates={"ready": ready}, max_conditions=1).tips[0]
        assert str(top.tip) == "ready == true -> boost"


def test_a_tip_applies_only_where_its_action_is_legal(log):
    known = log.assign(legal_actions=np.where(log["fuel"] > 0, "boost|coast", "coast"))
    top = tipbench.infer(known, features="road").tips[0]
    assert top.text == 'If road is dry, choose "boost" when you can.'
    assert top.applies == pytest.approx(((log["fuel"] > 0) & (log["road"] == "dry")).mean())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"features": "fule"}, "Did you mean 'fuel'"),
        ({"predicates": {"low": "fuel + 1"}}, "true or false"),
        ({"predicates": {"low": "petrol < 1"}}, "The features are fuel, road, step"),
        ({"compliance": 70}, "at most 1"),
        ({"q": "taxi"}, "takes a state as one number"),
    ],
)
def test_bad_arguments_get_their_cause(log, arguments, cause):
    with pytest.raises(tipbench.InputError, match=cause):
        tipbench.infer(log, **arguments)


def test_a_log_that_pays_only_at_the_end_is_told_what_its_features_must_hold(log):
    at_the_end = log.assign(reward=log.groupby("episode").reward.transform("sum") * (log.step == 4))
    assert any("only at the end" in note for note in tipbench.infer(at_the_end, algorithm="random").notes)
    assert not any("only at the end" in note for note in tipbench.infer(log, algorithm="random").notes)


def test_the_report_opens_with_the_tip_and_the_gain_to_expect_and_defines_the_predicates(log):
    result = tipbench.infer(log, features="step", predicates={"ready": "fuel > 0 and road == 'dry'"})
    (tip, forecast, *rest), top = repr(result).splitlines(), result.tips[0]
    assert tip == 'Give this tip: If ready is true, choose "boost".'
    assert forecast.index(f"{top.expected:.2f}") < forecast.index(f"{top.score:.2f}")
    assert """- "ready": true where fuel > 0 and road == 'dry'.""" in rest
    assert any(f"With {top.players_needed} people an arm" in line for line in rest)
    assert result.ranking.loc[0, ["expected_low", "expected_high"]].tolist() == list(top.expected_interval)


def test_the_reports_command_analyses_a_trial_of_its_tip(log, cli, tmp_path):
    result = tipbench.infer(log, features="step", predicates={"ready": "fuel > 0 and road == 'dry'"})
    (command,) = (line for line in repr(result).splitlines() if line.startswith("tipbench analyze"))
    log.assign(player=log.episode, arm="control").to_csv(tmp_path / "trial.csv", index=False)
    (row,) = cli(*shlex.split(command)[1:], "--json")["compliance"]
    ready = log[(log.fuel > 0) & (log.road == "dry")]
    assert row["mean"] == pytest.approx((ready.action == "boost").groupby(ready.episode).mean().mean())


@pytest.mark.parametrize(
    ("change", "limits", "cause"),
    [
        (
            lambda log: log[log.road == "dry"].assign(step=0, episode=lambda rows: rows.index),
            {"actions": "coast"},
            "your --actions coast",
        ),
        (
            lambda log: log.assign(reward=log.reward - (log.action == "boost") * 0.5),
            {"features": "step", "actions": "boost"},
            "--features step",
        ),
        (lambda log: log.head(20), {}, "too few episodes"),
        (lambda log: log.assign(action=np.where(log.fuel > 1, "boost", "coast")), {}, "too little variety"),
        (lambda log: log.assign(reward=np.random.default_rng(1).normal(size=1500)), {}, "no action shows an effect"),
    ],
)
def test_with_no_tip_the_cause_is_named_and_no_map_is_drawn(log, change, limits, cause):
    result = tipbench.infer(change(log), **limits)
    assert not result.tips and not result.figures and result.losses.empty
    assert cause in result.to_json()["notes"][0] and cause in result.to_html()


@pytest.mark.parametrize("length", [40, 400])
def test_long_labels_stay_distinct_on_the_map(log, length):
    result = tipbench.infer(log.assign(road="x" * length + log.road + "x" * length))
    (figure,) = result.figures
    (axes,) = figure.draw(figure.data).axes
    for labels in (axes.get_xticklabels(), axes.get_yticklabels()):
        assert len({label.get_text() for label in labels}) == len(labels) > 1


@pytest.mark.parametrize("column", ["arm", "Condition"])
def test_the_arm_is_no_feature_and_one_may_be_chosen(log, column):
    trial = log.assign(player=log.episode // 5, **{column: np.where(log.episode < 100, "Control", "tip")})
    result = tipbench.infer(trial, algorithm="random")
    assert list(result.episodes.features) == ["fuel", "road", "step"]
    assert any("--arm Control" in note for note in result.notes)
    assert tipbench.infer(trial, arm="control").tips == tipbench.infer(trial.head(500).drop(columns=column)).tips
