"""Pilots of selectors that learn across players."""

import numpy as np
import pytest
from scipy import stats

import tipbench
from tipbench.benchmarks.studies.api.study_file import load_study
from tipbench.benchmarks.studies.piloting.power import Trials, shared_luck
from tipbench.benchmarks.studies.quizbowl.design import QuizbowlArm
from tipbench.benchmarks.studies.quizbowl.simulator import learns_across_players
from tipbench.envs.quizbowl.configurations import standard_arms

LATE_LEARNER = """
import numpy as np

class Late:
    '''It shows nothing until it has seen ENOUGH plays, with a win among them, and from then on everything.'''

    def __init__(self, configurations, n_players, n_features, seed, enough):
        self.everything, self.enough, self.plays, self.wins = configurations.sum(axis=1).argmax(), enough, 0, 0

    def select(self, players, contexts):
        return np.full(len(players), self.everything * (self.plays >= self.enough and self.wins > 0))

    def update(self, players, contexts, arms, rewards):
        self.plays += len(players)
        self.wins += (rewards[arms == 0] > 0).sum()
"""


@pytest.mark.parametrize(
    ("selector", "settings", "expected"),
    [
        *((name, {}, False) for name in ("everything", "random", "linucb", "neighbours")),
        *((name, {}, True) for name in ("pooled", "shared-linucb", "thompson", "offline")),
        ("thompson", {"per_player": True}, False),
    ],
)
def test_learning_across_players_is_told_from_behaviour(selector, settings, expected):
    arm = QuizbowlArm(name="arm", selector=selector, settings=settings)
    assert learns_across_players(arm, standard_arms()) == expected


@pytest.mark.slow
def test_the_advice_is_never_a_size_at_which_the_selector_has_not_yet_learned(tmp_path):
    (tmp_path / "late.py").write_text(LATE_LEARNER)
    late = {"name": "late", "selector": f"{tmp_path / 'late.py'}:Late", "settings": {"enough": 1000}}
    study = load_study("crowd").revised(arms=[{"name": "none", "selector": "none"}, late], players=200, questions=30)
    pilot = tipbench.pilot(study, seed=1000, sensitivity=False)
    (arm,) = pilot.arms
    assert arm.fewest_needed < arm.players_needed <= 200
    assert any("may learn across players" in note for note in pilot.notes)
    (at_that_size,) = tipbench.pilot(study.revised(players=arm.players_needed), seed=1001, sensitivity=False).arms
    assert at_that_size.power >= 0.78


def test_an_arms_shared_luck_is_measured_and_costs_the_power_that_theory_says():
    rng, players = np.random.default_rng(0), 400
    gains = rng.normal(size=(2000, 25)) + rng.normal(0, 0.4, (2000, 1))
    assert shared_luck(gains) == pytest.approx(0.4 * 5, rel=0.05)

    scores = stats.norm.ppf(np.linspace(0, 1, 10_001)[1:-1])
    error, luck = np.sqrt(2 / players), 2 / np.sqrt(players)
    estimate = stats.norm(0.2, np.hypot(error, luck))
    expected = estimate.sf(1.96 * error) + estimate.cdf(-1.96 * error)
    assert Trials(scores + 0.2, scores, count=10_000, luck=2).power(players) == pytest.approx(expected, abs=0.02)
