import numpy as np
import pandas as pd
import pytest

import tipbench
from tipbench.agents.rules.model.log import BinnedLog
from tipbench.agents.rules.model.structure import Structure


def paid_at_the_end(lengths, step_cost=0):
    """Selling earns 1 where the price is at least 3, and loses 1 elsewhere. People sell a third of the time."""
    rng, size = np.random.default_rng(0), sum(lengths)
    log = pd.DataFrame({"episode": np.repeat(np.arange(len(lengths)), lengths), "price": rng.integers(6, size=size)})
    log = log.assign(step=log.groupby("episode").cumcount(), action=rng.choice(["buy", "hold", "sell"], size))
    earned = (log.action == "sell") * np.where(log.price >= 3, 1, -1) + rng.normal(0, 0.3, size)
    is_last = ~log.episode.duplicated(keep="last")
    return log.assign(reward=earned.groupby(log.episode).transform("sum") * is_last - step_cost)


def structure_of(log):
    episodes = tipbench.read_episodes(log)
    return episodes, Structure(BinnedLog(episodes), np.arange(len(episodes)))


@pytest.mark.parametrize(("lengths", "step_cost"), [([8] * 300, 0), ([4, 8, 12] * 100, 0.5)])
def test_a_total_paid_at_the_end_gives_the_gain_of_all_its_steps(lengths, step_cost):
    log, gain = paid_at_the_end(lengths, step_cost), 8 * (1 / 2) * (2 / 3)  # steps × dear × not selling already
    top = tipbench.infer(log).tips[0]
    assert top.text == 'If price is at least 3, choose "sell".'
    assert top.score == pytest.approx(gain, rel=0.15)
    assert 0.7 * gain < top.interval[0] < gain < top.interval[1]


def test_sharing_out_keeps_each_episodes_total():
    episodes, form = structure_of(paid_at_the_end([3, 6] * 50))
    assert form.credit is not None
    shared = form.credit.shared_out(episodes, form.log.codes)
    np.testing.assert_allclose(episodes.totals(shared), episodes.totals(episodes.reward), atol=1e-9)


@pytest.mark.parametrize("name", ["frozen-lake", "blackjack"])
def test_rewards_that_the_last_state_explains_stay_where_they_are(name):
    episodes, form = structure_of(tipbench.simulate_episodes(name, episodes=400))
    np.testing.assert_array_equal(form.earned, episodes.reward)


@pytest.mark.parametrize("algorithm", ["lookahead", "q-gain", "frequency", "tree"])
def test_rewards_that_nothing_changes_give_no_tip(algorithm):
    log = paid_at_the_end([8] * 60)
    for reward in (-1, 5.0 * (log.step == 7)):
        assert tipbench.infer(log.assign(reward=reward), algorithm=algorithm).tips == []


def test_no_lump_is_left_for_the_last_actions_to_take_credit_for():
    log = paid_at_the_end([8] * 300)
    log = log.assign(reward=log.reward + 100 * (log.step == 7))
    earned = structure_of(log)[1].earned
    assert earned[log.step == 7].mean() == pytest.approx(earned[log.step < 7].mean(), abs=0.1)
