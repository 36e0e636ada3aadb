"""Sizes that allow for doubt about the effect."""

import numpy as np
import pytest
from scipy import integrate, stats

import tipbench
from experiments.pilot_sizes import pilot_sizes
from tipbench.benchmarks.studies.piloting.forecasts import UNSURE
from tipbench.benchmarks.studies.piloting.power import Trials
from tipbench.synthetic_humans.kitchen.calibrated import CalibratedPopulation
from tipbench.synthetic_humans.kitchen.population_file import calibrated

SCORES = stats.norm.ppf(np.linspace(0, 1, 10_001)[1:-1])
QUICK = {"pool": 3000, "trials": 200, "seed": 1000}


@pytest.mark.slow
def test_the_advised_sizes_have_their_power_at_the_real_effects_and_are_not_lavish():
    table = pilot_sizes()
    assert list(table.index) == [("normal", "algorithm"), ("disrupted", "algorithm"), ("disrupted", "baseline")]
    assert (table["power"] >= 0.8).all()
    assert (table["advised"] < 2 * table["oracle"])[table["real gain"] > 0].all()


@pytest.mark.parametrize(("gain", "doubt"), [(0.3, 0.1), (-0.3, 0.2), (0.05, 0.02)])
def test_average_power_is_the_integral_of_power_over_the_doubt(gain, doubt):
    trials = Trials(SCORES + gain, SCORES, count=5000, doubt=doubt)
    players = trials.players_by_formula(gain)

    def weighted_power(true):
        return stats.norm.cdf(true * np.sqrt(players / 2) - 1.96) * stats.norm.pdf(true, abs(gain), doubt)

    assert integrate.quad(weighted_power, abs(gain) - 6 * doubt, abs(gain) + 6 * doubt)[0] == pytest.approx(
        0.8, abs=0.005
    )
    assert trials.power(players) == pytest.approx(0.8, abs=0.015)


def test_the_more_the_parameter_sets_disagree_the_more_people_are_advised():
    def forecast(*changes):
        alternatives = tuple(calibrated(**change).parameters for change in changes)
        people = CalibratedPopulation(calibrated().parameters, alternatives=alternatives)
        return tipbench.pilot("disrupted", tips="server:cook:2", population=people, sensitivity=False, **QUICK).arms[0]

    sure, unsure = forecast(), forecast({"openness": -3}, {"openness": -1})
    assert sure.plain_players_needed == unsure.plain_players_needed < sure.players_needed < unsure.players_needed
    lost = forecast({"openness": -8}, {"openness": 8, "muddle": 0})
    assert (lost.verdict, lost.players_needed) == (UNSURE, None)
    assert lost.plain_players_needed == sure.plain_players_needed


@pytest.mark.slow
def test_the_page_prices_each_plan_and_marks_harm():
    arguments = {"tips": ["server:cook:2", "server:cook:4"], "players": 50, **QUICK}
    pilot = tipbench.pilot("disrupted", **arguments)
    helpful, harmful = pilot.arms
    assert tipbench.pilot("disrupted", sensitivity=False, **arguments).arms == pilot.arms
    plans = pilot.plans.set_index("plan")
    assert plans.loc["as designed"].tolist() == [50, 150, pytest.approx(pilot.cost)]
    advised = [helpful.players_needed * each for each in (1, 3, pilot.cost / 50)]
    assert plans.loc[f"80% power for {helpful.arm}"].tolist() == pytest.approx(advised)
    assert plans["players"][f"80% power for {harmful.arm}, to detect harm"] == harmful.players_needed
    assert any("8 parameter sets" in block for block in pilot.blocks if isinstance(block, str))

    others = pilot.sensitivity.query("kind == 'population' and tip == 'server:cook:2' and verdict == 'helps'")
    hardest = others.loc[others["players_needed"].idxmax()]
    label = f"80% power for {helpful.arm}, with {hardest.people} people: the least favourable for whom it helps"
    assert plans.loc[label, ["players", "cost"]].tolist() == [hardest.players_needed, hardest.cost_needed]
