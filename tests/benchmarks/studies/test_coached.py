import pandas as pd
import pytest

import tipbench
from tipbench.benchmarks.studies.kitchen.design import KitchenStudy
from tipbench.benchmarks.studies.kitchen.simulator import KitchenSimulator
from tipbench.benchmarks.studies.piloting.forecasts import draw

WATCHED, OPEN = {"scenario": "understaffed", "tip": "none"}, {"scenario": "understaffed", "repeat": 2}
COACHES = """
class Steady:
    def advise(self, briefing, rng):
        return ["server:cook:2"] * len(briefing.people)

class Gambler:
    '''Gives its whole cohort a good tip or a bad one, by the toss of a coin.'''
    tip = None
    def advise(self, briefing, rng):
        self.tip = self.tip or rng.choice(["server:cook:2", "server:cook:4"])
        return [str(self.tip)] * len(briefing.people)

class Alternating:
    def advise(self, briefing, rng):
        return [["server:cook:2", "keep-busy"] if n % 2 else None for n in range(len(briefing.people))]
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "coaches.py").write_text(COACHES)

    def make(*coaches, arms=()):
        coached = [{"name": name, "coach": f"{tmp_path / 'coaches.py'}:{name}"} for name in coaches]
        document = {"players": 40, "population": "compliant", "rounds": [WATCHED, OPEN]}
        return KitchenStudy.parse(document | {"arms": [*coached, {"name": "alone"}, *arms]})

    return make


def test_a_coach_with_one_tip_is_forecast_as_that_tip(study):
    pilot = tipbench.pilot(study("Steady", arms=[{"name": "tip", "tip": "server:cook:2"}]), sensitivity=False)
    coach, tip = pilot.arms
    assert pilot.control["arm"] == "alone" and coach.gain == tip.gain > 0
    assert any("Steady may learn across players" in note for note in pilot.notes)


def test_a_coachs_luck_is_shared_by_its_arm(study):
    design = study("Steady", "Gambler")
    simulator = KitchenSimulator(design.revised(arms=[arm.model_dump() for arm in design.arms[::-1]]))
    (alone, *_), (gambler, steady) = draw(simulator, "compliant", 800, 200, 0)
    assert gambler.trials.luck > max(alone.scores.std() / 2, 2 * steady.trials.luck)


@pytest.mark.slow
def test_a_coached_arms_log_can_be_analysed(study, tmp_path):
    design = study("Alternating")
    log = tipbench.pilot(design, pool=120, sensitivity=False, out=tmp_path / "pilot").simulated_log
    advice = tipbench.analyze(log, design, out=tmp_path / "analysis").tables["advice"]
    assert advice["arm"].eq("Alternating").all()
    assert advice[["advised", "two_tips", "changed"]].T.to_numpy().tolist() == [[0, 0.5, 0.5]] * 2 + [[0, 0.5, 0]]
    games = tipbench.read_games(log, "understaffed")
    advised = games.take(pd.notna(games.tip) & (games.round == 3))
    assert advice["followed"].iloc[-1] == (advised.matches("server:cook:2") & ~advised.left_idle).mean()

    pd.read_csv(log).drop(columns="arm").to_csv(log, index=False)
    with pytest.raises(tipbench.InputError, match="both an arm and a tip column"):
        tipbench.analyze(log, design)


@pytest.mark.parametrize(
    ("rounds", "arm", "cause"),
    [
        ([OPEN], {"coach": "bandit"}, "must watch first"),
        ([WATCHED], {"coach": "bandit"}, "never be shown"),
        ([WATCHED, OPEN, {"scenario": "practice"}], {"coach": "bandit"}, "in one kitchen"),
        ([WATCHED, OPEN], {"coach": "bandit", "tip": "keep-busy"}, "not both"),
        ([WATCHED, OPEN], {"settings": {"prior_games": 1}}, "are for a coach"),
    ],
)
def test_a_design_that_cannot_be_coached_is_refused(rounds, arm, cause):
    with pytest.raises(tipbench.InputError, match=cause):
        KitchenStudy.parse({"rounds": rounds, "arms": [{"name": "coached", **arm}]})
