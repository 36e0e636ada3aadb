"""The leaderboard's 22 arms in `pilot`, `fit` and `evaluate`."""

import numpy as np
import pandas as pd
import pytest

import tipbench
from tipbench.benchmarks.studies.quizbowl.design import QuizbowlStudy
from tipbench.envs.quizbowl.bank import autopilot_wins, load_bank
from tipbench.envs.quizbowl.logs import read_log, write_log
from tipbench.synthetic_humans.quizbowl import fit_log

LAST_ARMS = """
class Last:
    def __init__(self, configurations, n_players, n_features, seed, back=1):
        self.arm = len(configurations) - back

    def select(self, players, contexts):
        return [self.arm] * len(players)

    def update(self, players, contexts, arms, rewards):
        pass
"""


@pytest.fixture
def last(tmp_path):
    (tmp_path / "mine.py").write_text(LAST_ARMS)
    return f"{tmp_path}/mine.py:Last"


@pytest.fixture(scope="module")
def log():
    return tipbench.simulate_log("random", "teaming", players=100, questions=60, split="all", seed=1000)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["solo", "rooms"])
def test_a_pilot_gives_selectors_the_study_s_arms_and_says_which(last, tmp_path, mode):
    arms = [{"name": "none", "selector": "none"}, {"name": "mine", "selector": last, "settings": {"back": 2}}]
    study = QuizbowlStudy.parse({"arms": arms, "players": 6, "questions": 12, "mode": mode})
    for teaming, count in ((False, 20), (True, 22)):
        out = tmp_path / str(count)
        pilot = tipbench.pilot(study, teaming=teaming, pool=100, trials=100, sensitivity=False, out=out)
        assert any(f"among {count} arms" in note for note in pilot.notes)
        played = read_log(pilot.simulated_log)
        assert set(played.loc[played["condition"] == "mine", "arm"]) == {count - 2}
    if mode == "solo":
        handed = played[played["handed_over"]]
        assert handed["ew"].to_numpy() == pytest.approx(autopilot_wins(load_bank())[handed["question"].astype(int)])


@pytest.mark.slow
def test_evaluate_values_handing_over_and_withholding_by_their_own_rows(log, last, tmp_path):
    write_log(log, tmp_path / "log.csv")
    for back, rows in ((1, ~log["guess_shown"]), (2, log["handed_over"])):
        found = tipbench.evaluate(tmp_path / "log.csv", last, settings={"back": back}).estimates["self-normalised"]
        assert found.value == pytest.approx(log.loc[rows, "ew"].mean())
    assert found.low < autopilot_wins(load_bank()).mean() < found.high


def test_a_withheld_guess_is_not_taken_for_a_shown_one_in_a_log_with_no_handing_over(log, tmp_path):
    write_log(log[~log["handed_over"]].drop(columns="handed_over").assign(propensity=1 / 21), tmp_path / "log.csv")
    result = tipbench.evaluate(tmp_path / "log.csv", "none")
    found = result.estimates["self-normalised"]
    assert "21 arms" in result.notes[0]
    assert found.value == pytest.approx(log.loc[log["arm"] == 0, "ew"].mean())
    assert found.value != pytest.approx(log.loc[log["arm"].isin([0, 21]), "ew"].mean())


@pytest.mark.slow
def test_the_ai_s_own_buzzes_change_no_fit(log, monkeypatch):
    monkeypatch.setattr(fit_log, "SIMULATED_PLAYS", 1000)
    few = log[log["player"].isin(log["player"].unique()[:12])]
    altered = few.assign(correct=few["correct"] ^ few["handed_over"])
    first, second = map(fit_log.fit_population, (few, altered))
    assert first.population == second.population
    assert first.report["plays_handed_over"] == few["handed_over"].sum() > 0


@pytest.mark.slow
def test_a_teaming_study_s_log_must_say_what_was_handed_over(log, tmp_path):
    write_log(log.drop(columns="handed_over"), tmp_path / "log.csv")
    study = QuizbowlStudy.parse({"teaming": True, "arms": [{"name": "random", "selector": "random"}]})
    with pytest.raises(tipbench.InputError, match="needs the columns handed_over"):
        tipbench.analyze(tmp_path / "log.csv", study)
    rows = pd.read_csv(tmp_path / "log.csv")
    rows.assign(handed_over=np.ones(len(rows), int)).to_csv(tmp_path / "log.csv", index=False)
    with pytest.raises(tipbench.InputError, match=r"line .*was handed over"):
        tipbench.analyze(tmp_path / "log.csv")
