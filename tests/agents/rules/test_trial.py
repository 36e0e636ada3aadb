"""The gain to expect from telling people a tip, and the size of a trial."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tipbench
from tipbench import Rule, ScoredRule
from tipbench.agents.rules.ranking import rank_rules
from tipbench.agents.rules.trial import UPTAKES, forecast


def people(spread, players=400, episodes=4):
    """Each person's own level has this spread, and each episode adds noise with a spread of 2."""
    rng, player = np.random.default_rng(0), np.repeat(np.arange(players), episodes)
    reward = rng.normal(0, spread, players)[player] + rng.normal(0, 2, len(player))
    columns = {"player": player, "episode": range(len(player)), "step": 0, "action": rng.integers(2, size=len(player))}
    return pd.DataFrame({**columns, "reward": reward})


def test_the_interval_holds_every_uptake_seen_and_the_doubt_in_the_gain():
    log = tipbench.read_episodes(people(1))
    sure, unsure = (forecast(log, ScoredRule(Rule("1"), 10, interval)) for interval in (None, (-1, 21)))
    assert sure.expected == unsure.expected == pytest.approx(10 * np.mean(list(UPTAKES.values())), rel=0.03)
    assert 0 < sure.expected_interval[0] < 10 * min(UPTAKES.values())
    assert 10 * max(UPTAKES.values()) < sure.expected_interval[1] < 10
    assert unsure.expected_interval[0] < 0 < 10 < unsure.expected_interval[1]


def test_a_stated_compliance_leaves_the_score_as_it_is():
    assert forecast(tipbench.read_episodes(people(1)), ScoredRule(Rule("1"), 3, (2, 4)), 0.6)[:2] == (3, (2, 4))


@pytest.mark.parametrize(("spread", "gain"), [(0, 1), (3, 1), (3, 4)])
def test_the_trial_is_the_smallest_with_80_percent_power(spread, gain):
    log = people(spread)
    needed = forecast(tipbench.read_episodes(log), ScoredRule(Rule("1"), gain), 1).players_needed

    def power(size):
        shift = gain / log.groupby("player").reward.mean().std() * (size / 2) ** 0.5
        return stats.nct.sf(stats.t.ppf(0.975, 2 * size - 2), 2 * size - 2, shift)

    assert power(needed - 1) < 0.8 < power(needed)


def test_a_score_that_isnt_a_gain_forecasts_nothing():
    log = tipbench.read_episodes(tipbench.simulate_episodes("generated-900", episodes=40))
    assert forecast(log, rank_rules(log, "frequency")[0]) == (None, None, None)
    assert forecast(log, rank_rules(log, "random")[0]).players_needed is None
