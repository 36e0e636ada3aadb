"""`analyze` on an episode log with arms."""

from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tipbench
from tipbench.benchmarks.studies.games import COLUMNS
from tipbench.core.numbers import CLOCK
from tipbench.envs.rules.rule_text import parse_rule
from tipbench.envs.rules.rules import DATE, Rule

TIP = "stock <= 1 -> buy"


@pytest.fixture(scope="module")
def trial():
    """People of unlike skill, who play unlike numbers of episodes. Those with the tip buy more when stock is low."""
    rng, rows = np.random.default_rng(0), []
    for player in range(40):
        arm, skill = ("control", "advised")[player % 2], rng.normal()
        for episode, step in np.ndindex(rng.integers(2, 13), 3):
            stock = rng.integers(4)
            buys = rng.random() < (0.8 if arm == "advised" and stock <= 1 else 0.3)
            reward = skill + 2 * buys * (stock <= 1) + rng.normal()
            rows.append((f"p{player}", arm, episode + 1, step, stock, "buy" if buys else "hold", reward))
    return pd.DataFrame(rows, columns=["player", "arm", "episode", "step", "stock", "action", "reward"])


def totals(trial):
    return trial.groupby(["arm", "player", "episode"]).reward.sum()


def test_the_effect_is_welchs_on_peoples_own_means(trial, cli, tmp_path):
    trial.sample(frac=1, random_state=0).to_csv(tmp_path / "trial.csv", index=False)
    result = cli("analyze", "trial.csv", "--tip", TIP, "--json")
    own = totals(trial).groupby(["arm", "player"]).mean()
    test, effect = stats.ttest_ind(own["advised"], own["control"], equal_var=False), result["effects"][0]
    assert [effect[key] for key in ("measure", "arm", "against")] == ["reward", "advised", "control"]
    assert [effect[key] for key in ("low", "high", "p")] == pytest.approx([*test.confidence_interval(), test.pvalue])
    curves = {(row["arm"], row["episode"]): row["mean"] for row in result["curves"]}
    assert curves == pytest.approx(totals(trial).groupby(["arm", "episode"]).mean().to_dict())
    low = trial[trial.stock <= 1]
    followed = (low.action == "buy").groupby([low.arm, low.player]).mean().groupby("arm").mean()
    assert {row["arm"]: row["mean"] for row in result["compliance"]} == pytest.approx(followed.to_dict())
    assert "Learning" in (tmp_path / result["report"]).read_text()


def test_files_hold_different_people_and_a_cost_is_a_negative_reward(trial):
    costs = trial.assign(player=trial.player.str[1:].astype(int) // 2, cost=-trial.reward).drop(columns="reward")
    apart = tipbench.analyze([rows for _, rows in costs.groupby("arm")], tips=TIP)
    pd.testing.assert_frame_equal(apart.effects, tipbench.analyze(trial, tips=TIP).effects)


def test_a_tip_may_be_one_from_infer(trial):
    tip = tipbench.infer(trial, arm="control").tips[0]
    shares = [tipbench.analyze(trial, tips=given).compliance["mean"].tolist() for given in (tip, [tip.tip], tip.text)]
    assert shares[0] == shares[1] == shares[2]


def test_dropout_is_tested_only_where_the_trial_has_a_length(trial):
    assert list(tipbench.analyze(trial).effects.measure) == ["reward"]
    reached = (trial.groupby(["arm", "player"]).episode.max() >= 4).groupby("arm").sum().to_dict()
    for result in (tipbench.analyze(trial, length=4), tipbench.analyze(trial[trial.episode <= 4])):
        assert result.arms.set_index("arm").completed.to_dict() == reached


def test_episodes_that_were_cut_off_are_counted_and_shown_apart(trial):
    cut = (trial.arm == "advised") & (trial.episode == 1)
    result = tipbench.analyze(trial.assign(truncated=cut & (trial.step == 1))[~cut | (trial.step < 2)])
    whole = totals(trial[~cut]).groupby(["arm", "player"]).mean().groupby("arm").mean()
    assert result.arms.set_index("arm").whole_reward.to_dict() == pytest.approx(whole.to_dict())
    assert result.effects.set_index("measure").significant["cut_off"]


@pytest.mark.parametrize(
    ("change", "tip", "cause"),
    [
        (lambda rows: rows.drop(columns="arm"), (), "lacks arm"),
        (lambda rows: rows.assign(arm=rows.arm.where(rows.episode > 1, "control")), (), "p1 is in two arms"),
        (lambda rows: rows.assign(episode=rows.index // 3, player=rows.index, arm="a"), (), "shares an episode"),
        (lambda rows: rows, "stok <= 1 -> buy", "Did you mean 'stock'"),
        (lambda rows: rows, "stock <= few -> buy", "needs a number"),
        (lambda rows: rows, "buy early", "isn't a tip"),
    ],
)
def test_a_bad_trial_gets_its_cause(trial, change, tip, cause):
    with pytest.raises(tipbench.InputError, match=cause):
        tipbench.analyze(change(trial), tips=tip)


@pytest.mark.parametrize(
    "rule",
    [
        Rule("2"),
        Rule("cut and run", (("team", "!=", "R and D"), ("profit_and_loss", "<=", -1.5))),
        Rule("2", (("is_rate", ">=", 0.25), ("team", "==", "what is left"))),
        Rule("cut and run", (("due", ">=", 19_000), ("due", "<=", 19_100.5))),
        Rule("2", (("hour", ">=", 16.5),)),
    ],
)
def test_a_rule_is_read_back_from_both_of_its_texts(rule):
    units = {"profit_and_loss": "$", "is_rate": "%", "due": DATE, "hour": CLOCK}
    states = pd.DataFrame({"team": pd.Categorical(["R and D", "what is left"]), **dict.fromkeys(units, 0.0)})
    for text in (str(rule), rule.sentence(units=units), rule.sentence(always_possible=False).upper()):
        assert parse_rule(text, states, ["2", "cut and run"]) == rule


def test_a_log_is_told_by_the_columns_that_its_reader_requires():
    for game, module in {"kitchen": "traces", "quizbowl": "logs", "decisions": "log"}.items():
        assert COLUMNS[game] == import_module(f"tipbench.envs.{game}.{module}").REQUIRED


@pytest.mark.slow
def test_a_second_report_loads_no_slow_library_unless_the_style_has_changed(trial, cli, tmp_path, monkeypatch):
    def analyze():
        done = cli("analyze", "trial.csv", "--out", "out", "--overwrite", fresh=True)
        return set(done.stderr.split()), (tmp_path / "out/report.html").read_text()

    trial.to_csv(tmp_path / "trial.csv", index=False)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path / "cache"))
    (first, page), (second, same_page) = analyze(), analyze()
    assert not first & {"numba", "scipy.stats"} and "matplotlib" in first - second and page == same_page
    (tmp_path / "matplotlibrc").write_text("lines.linewidth: 5")
    assert analyze()[1] != page


@pytest.mark.parametrize("name", ["untreated", "No tip"])
def test_a_control_may_have_another_usual_name(trial, name):
    renamed = trial.assign(arm=np.where(trial.arm == "control", name, "advised"))
    assert tipbench.analyze(renamed).effects.against.iloc[0] == name
