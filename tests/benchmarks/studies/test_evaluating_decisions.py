"""`evaluate` on decision logs whose true values are known in closed form."""

import numpy as np
import pandas as pd
import pytest

from tipbench import evaluate
from tipbench.core.errors import InputError

HELP = ("none", "advice", "reasons", "hand over")
TRUTH = dict(zip(HELP, (0.55, 0.65, 0.75, 0.7), strict=True))
REPEAT = """
import numpy as np

class Repeat:
    def __init__(self, configurations, n_players, n_features, seed):
        self.last = np.zeros(n_players, int)

    def select(self, players, contexts):
        return self.last[players]

    def update(self, players, contexts, arms, rewards):
        self.last[players] = arms
"""


def make_log(rng, chances, by="trial", people=120, trials=15):
    """People differ by up to 0.2 either way. `chances` is by help, and withheld advice is left blank."""
    person, trial = np.divmod(np.arange(people * trials), trials)
    drawn = rng.choice(list(chances), len(person), p=list(chances.values()))
    given = pd.Series(drawn if by == "trial" else drawn[person * trials])
    advice_right = rng.random(len(person)) < TRUTH["hand over"]
    right = rng.random(len(person)) < given.map(TRUTH) + rng.uniform(-0.2, 0.2, people)[person]
    right = np.where(given == "hand over", advice_right, right)
    log = {"person": person, "trial": trial, "final_right": 1 * right, "propensity": given.map(chances)}
    log |= {"explanation": given.where(given == "reasons", ""), "handed_over": 1 * (given == "hand over")}
    about_advice = {"advice_right": advice_right, "final_agrees": right == advice_right}
    log |= {name: np.where(given == "none", np.nan, values) for name, values in about_advice.items()}
    return pd.DataFrame(log | {"condition": given if by == "person" else "all"})


@pytest.mark.slow
@pytest.mark.parametrize("by", ["trial", "person"])
def test_estimates_are_unbiased_and_cover_with_missing_answers(by):
    rng, chances = np.random.default_rng(0), {"none": 0.4, "advice": 0.2, "reasons": 0.3, "hand over": 0.1}
    runs = []
    for _ in range(40):
        log = make_log(rng, chances, by, trials=8)
        log.loc[(log.explanation == "reasons") & (rng.random(len(log)) < 0.3), ["final_right", "final_agrees"]] = np.nan
        runs.append(evaluate(log, "everything").estimates)
    for name in runs[0]:
        values = [run[name].value for run in runs]
        assert np.mean(values) == pytest.approx(TRUTH["reasons"], abs=3.5 * np.std(values) / np.sqrt(len(runs)))
        assert np.mean([run[name].low <= TRUTH["reasons"] <= run[name].high for run in runs]) >= 0.85


def test_a_selector_cannot_tell_a_person_s_help_from_their_earlier_trials(tmp_path):
    (tmp_path / "repeat.py").write_text(REPEAT)
    log = make_log(np.random.default_rng(1), {"none": 0.5, "advice": 0.5}, "person", people=300)
    result = evaluate(log, f"{tmp_path}/repeat.py:Repeat")
    assert result.estimates["self-normalised"].value == pytest.approx(log.final_right[log.condition == "none"].mean())
    assert "learns only from other people" in " ".join(result.notes)
    assert not evaluate(make_log(np.random.default_rng(1), {"none": 0.2, "advice": 0.8}), "ucb").notes


def test_a_learner_finds_the_best_help_and_sees_nothing_that_only_some_help_records():
    rng = np.random.default_rng(2)
    log = make_log(rng, {"none": 0.5, "reasons": 0.5}, people=200)
    result = evaluate(log, "pooled")
    assert result.help.set_index("help").chosen["advice+reasons"] > 0.85
    telling = log.assign(context_seen=np.where(log.advice_right.isna(), np.nan, rng.random(len(log))))
    assert evaluate(telling, "pooled").estimates == result.estimates


def test_propensities_may_be_given_the_condition_or_stated_or_missing_from_one():
    log = make_log(np.random.default_rng(3), {"none": 0.3, "advice": 0.7}, "person")
    chose = make_log(np.random.default_rng(4), {"none": 0.5, "advice": 0.5}, people=9)
    chose = chose.assign(person=chose.person + 1000, condition="optional", propensity=np.nan)
    results = [
        evaluate(log.assign(propensity=1), "none"),
        evaluate(log.drop(columns="propensity"), "none", logging_policy="empirical"),
        evaluate(pd.concat([log.assign(propensity=1), chose], ignore_index=True), "none"),
        evaluate(pd.concat([log.assign(propensity=log.propensity / 2), chose], ignore_index=True), "none"),
    ]
    for result in results:
        assert result.estimates["inverse propensity"].value == pytest.approx(
            log.final_right[log.condition == "none"].mean()
        )
    assert "no propensities: optional" in " ".join(results[2].notes)


def test_a_log_that_cannot_speak_for_the_selector_is_refused():
    log = make_log(np.random.default_rng(5), {"none": 0.5, "advice": 0.5})
    for rows, cause in [
        (log[log.advice_right.notna()], "'none' never advises, and the only help to choose from is: advice"),
        (log.assign(propensity=1), "no chance of showing"),
        (log.assign(propensity=0.2), "propensities are wrong"),
        (log.drop(columns="propensity"), "each of the 2 sets of help"),
    ]:
        with pytest.raises(InputError, match=cause):
            evaluate(rows, "none")


def test_the_command_reads_a_decision_log(cli, tmp_path):
    log = make_log(np.random.default_rng(6), {"none": 0.5, "advice": 0.5})
    log.to_csv(tmp_path / "log.csv", index=False)
    found = cli("evaluate", "log.csv", "--selector", "none", "--json")["estimates"]["self-normalised"]["value"]
    assert found == pytest.approx(log.final_right[log.advice_right.isna()].mean())


def test_a_missing_confidence_is_another_set_of_help_only_if_the_propensities_say_so():
    rng = np.random.default_rng(7)
    log = make_log(rng, {"none": 0.5, "advice": 0.5})
    log["advice_confidence"] = np.where(log.advice_right.notna() & (rng.random(len(log)) < 0.5), 0.8, np.nan)
    found = evaluate(log, "everything")
    assert found.estimates["self-normalised"].value == pytest.approx(log.final_right[log.advice_right.notna()].mean())
    chosen = evaluate(log.assign(propensity=np.where(log.advice_right.notna(), 0.25, 0.5)), "everything")
    assert chosen.help.help.tolist() == ["no help", "advice", "advice+confidence"]


def test_a_log_of_episodes_is_sent_to_the_commands_that_read_it():
    with pytest.raises(InputError, match="a log for `infer` or `analyze`"):
        evaluate(pd.DataFrame({"player": ["a"], "episode": [1], "action": ["buy"], "reward": [2.0]}))
