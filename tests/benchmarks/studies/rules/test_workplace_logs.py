"""Logs as workplaces keep them. Where rushing has an effect, it pays 2 with a queue of 6 or more, and else costs 1."""

import numpy as np
import pandas as pd
import pytest

import tipbench


def orders(effect=1, people=40, episodes=5, steps=8, skill=0):
    rng, rows = np.random.default_rng(0), np.arange(people * episodes * steps)
    log = pd.DataFrame({"player": rows // (episodes * steps), "episode": rows // steps, "step": rows % steps})
    level, log["queue"] = skill * rng.normal(size=people)[log.player], rng.integers(10, size=len(log))
    rushed = rng.logistic(size=len(log)) < level - 0.5
    reward = effect * rushed * np.where(log.queue >= 6, 2, -1) + 2 * level + rng.normal(1, 2, len(log))
    return log.assign(action=np.where(rushed, "rush", "wait"), reward=reward), rng


@pytest.mark.parametrize("kind", ["skewed", "whole", "lasting"])
def test_an_amount_that_dwarfs_the_effect_does_not_hide_it(kind):
    log, rng = orders()
    skewed = rng.lognormal(3, 1, len(log))
    price = {"skewed": skewed, "whole": 5 * rng.integers(40, size=len(log)), "lasting": skewed[log.episode]}[kind]
    tip = tipbench.infer(log.assign(price=price, reward=log.reward + price)).tips[0]
    truth = 2 * ((log.queue >= 6) & (log.action == "wait")).sum() / log.episode.nunique()
    assert str(tip.tip) == "queue >= 6 -> rush"
    assert truth - 2 < tip.interval[0] < truth < tip.interval[1] < truth + 2


def test_an_amount_that_actions_move_keeps_its_pay():
    log, rng = orders(effect=0)
    rushed = log.action == "rush"
    price = rng.normal(50, 10, len(log)) + 6 * (rushed.shift(fill_value=False) & (log.step > 0))
    assert tipbench.infer(log.assign(price=price, reward=log.reward + price / 2 - rushed)).tips[0].action == "rush"


@pytest.mark.parametrize(("name", "spell"), [("cab_id", int), ("cab", "cab {}".format)])
def test_skill_is_allowed_for_under_any_name(name, spell):
    log, _ = orders(effect=0, people=300, episodes=4, steps=1, skill=1)
    result = tipbench.infer(log.assign(**{name: log.player.map(spell)}).drop(columns="player"))
    assert not result.tips
    assert any(note.startswith(f"{name} was read as player") for note in result.notes)


def test_a_total_on_every_row_is_paid_once():
    log, _ = orders()
    result = tipbench.infer(log.assign(reward=log.groupby("episode").reward.transform("sum")))
    assert result.episodes.reward.sum() == pytest.approx(log.reward.sum())
    assert tipbench.infer(log.assign(reward=log.player)).episodes.reward.sum() == log.player.sum()


def test_a_reward_that_drowns_the_rest_is_named():
    log, _ = orders()
    assert "one reward of 9,999" in str(tipbench.infer(log.assign(reward=log.reward.mask(log.index == 77, 9999))))


def test_a_column_that_gives_the_action_away_is_named():
    log, rng = orders()
    status = np.where(log.action == "rush", rng.choice(["rushed", "rushed late"], len(log)), "queued")
    assert "--ignore status" in str(tipbench.infer(log.assign(status=status)))
