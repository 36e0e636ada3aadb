"""Logs with a known truth, in which who plays, and when, bears on both choices and rewards."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tipbench
from tipbench import Rule, Search
from tipbench.agents.rules.ranking import rank_rules


def help_desk(seed, confounder, effect=0.0, episodes=200, steps=6):
    """Escalating earns `effect` where the queue is at least 6, and loses it elsewhere. Gives each rule's gain too."""
    rng, shape = np.random.default_rng(seed), (episodes, steps)
    player = rng.permutation(episodes) // {
        "one episode each": 1,
        "few players": episodes // 8,
        "paid at the end": 6,
    }.get(confounder, 2)
    skill = rng.normal(size=episodes)[player]
    if confounder in ("dates", "order"):
        skill = np.linspace(-1.7, 1.7, episodes)
    day = rng.permutation(episodes)
    if confounder in ("dates", "weekdays"):
        skill = skill[day] if confounder == "dates" else np.where(day % 7 < 2, 1.5, -0.6)
    queue = rng.integers(10, size=shape)
    pays = np.where(queue >= 6, 1, -1)
    chance = expit(skill[:, None] * (pays if confounder == "sensible" else np.ones(shape)))
    escalates, level = rng.random(shape) < chance, skill[:, None] + np.zeros(shape)
    columns = {"queue": queue}
    if confounder == "next states":  # skill shows only in the next state's mood, which pays
        columns["mood"] = level = np.round(level + rng.normal(size=shape)) * (np.arange(steps) > 0)
    reward = 5 + level + effect * escalates * pays + rng.normal(size=shape)
    if confounder == "paid at the end":
        reward = reward.sum(axis=1, keepdims=True) * (np.arange(steps) == steps - 1)
    columns |= {"action": np.where(escalates, "escalate", "handle"), "reward": reward}
    episode, step = np.divmod(np.arange(episodes * steps), steps)
    log = pd.DataFrame({"episode": episode, "step": step, **{name: of.ravel() for name, of in columns.items()}})
    if confounder not in ("unnamed", "dates", "weekdays", "order"):
        log["player"] = player[episode]
    logged = tipbench.read_episodes(log)
    if confounder in ("dates", "weekdays"):
        logged = replace(logged, time=day[episode] * 1.0)

    def gain(rule):
        change = (rule.action == "escalate") - chance
        return effect * (change * pays).ravel() @ logged.applies(rule) / episodes

    return logged, gain


CONFOUNDED = [
    ("players", 400, 1),
    ("few players", 80, 6),
    ("one episode each", 120, 4),
    ("unnamed", 120, 6),
    ("sensible", 120, 6),
    ("dates", 400, 1),
    ("weekdays", 400, 1),
    ("order", 400, 1),
    ("next states", 120, 6),
    ("paid at the end", 300, 4),
]


@pytest.mark.slow
@pytest.mark.parametrize(("confounder", "episodes", "steps"), CONFOUNDED)
def test_where_actions_do_nothing_at_most_one_log_in_ten_gets_a_tip(confounder, episodes, steps):
    assert sum(bool(rank_rules(help_desk(seed, confounder, 0, episodes, steps)[0])) for seed in range(10)) <= 1


@pytest.mark.slow
def test_real_effects_are_found_under_each_confounder_and_their_intervals_cover():
    covered = []
    for seed, (confounder, episodes, steps) in enumerate(CONFOUNDED * 3):
        log, gain = help_desk(seed, confounder, 1, episodes, steps)
        for top in rank_rules(log)[:1]:
            assert gain(top.rule) > 0.6 * gain(Rule("escalate", [("queue", ">=", 6)]))
            covered.append(top.interval[0] < gain(top.rule) < top.interval[1])
    assert len(covered) >= 27
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize(
    ("confounder", "steps", "assumed"), [("one episode each", 1, True), ("players", 1, False), ("unnamed", 6, False)]
)
def test_a_gain_that_could_be_skill_says_so(confounder, steps, assumed):
    assert ("assumption" in rank_rules(help_desk(0, confounder, 1, 400, steps)[0])[0].note) == assumed


def table(**columns):
    """From arrays of shape (episodes, steps). Rows are kept where `kept` holds."""
    kept = columns.pop("kept", np.ones(columns["reward"].shape, bool))
    episode, step = np.nonzero(kept)
    cells = {name: np.broadcast_to(values, kept.shape)[kept] for name, values in columns.items()}
    return tipbench.read_episodes(pd.DataFrame({"episode": episode, "step": step, **cells}))


def drifting(seed, effect, dated):
    """Each of 30 players drifts their own way, in both rushing and rewards. A rush earns `effect`."""
    rng = np.random.default_rng(seed)
    player, turn = np.divmod(rng.permutation(1200) if dated else np.arange(1200), 40)
    level = (2 * rng.normal(size=30)[player] * (turn / 20 - 1))[:, None]
    rushes = rng.random(level.shape) < expit(level)
    log = table(player=player[:, None], action=rushes * 1, reward=level + effect * rushes + rng.normal(size=(1200, 1)))
    return replace(log, time=turn * 1.0) if dated else log


@pytest.mark.parametrize("dated", [False, True])
def test_each_players_own_drift_makes_no_tip_and_doesnt_inflate_one(dated):
    assert sum(bool(rank_rules(drifting(seed, 0, dated))) for seed in range(10)) <= 1
    low, high = rank_rules(drifting(0, 1, dated))[0].interval
    assert 0.25 < low < 0.5 < high < 0.75


@pytest.mark.parametrize("seed", range(3))
def test_skill_doesnt_reverse_a_total_paid_at_the_end(seed):
    """Abler people rush more, and play two episodes each. A rush earns 2 where the queue is long, or else loses 1."""
    rng, player = np.random.default_rng(seed), np.arange(500)[:, None] // 2
    skill, queue = rng.normal(size=250)[player], rng.integers(10, size=(500, 8))
    rushes, pays = rng.random(queue.shape) < expit(skill - 0.5), np.where(queue >= 6, 2, -1)
    total = (2 * skill + rushes * pays + rng.normal(size=queue.shape)).sum(axis=1, keepdims=True)
    top = rank_rules(table(player=player, queue=queue, action=rushes * 1, reward=total * (np.arange(8) == 7)))[0]
    assert top.rule == Rule("1", [("queue", ">=", 6)])
    assert top.score == pytest.approx(2 * ((queue >= 6) & ~rushes).sum() / 500, rel=0.25)


@pytest.mark.parametrize("algorithm", ["lookahead", "q-gain"])
def test_intervals_take_people_as_the_sample(algorithm):
    """Calling gains each of 12 people their own amount, however many episodes they play."""
    rng = np.random.default_rng(0)
    player, own = np.arange(600)[:, None] % 12, rng.normal(1, 0.5, 12)
    calls = rng.random((600, 4)) < 0.5
    log = table(player=player, action=calls * 1, reward=calls * own[player] + rng.normal(0, 0.1, calls.shape))
    if algorithm == "q-gain":
        q = np.column_stack([np.zeros(len(log)), own[log.player]])
    low, high = rank_rules(log, algorithm, Search(q=q if algorithm == "q-gain" else None))[0].interval
    assert (high - low) / 2 == pytest.approx(2.2 * (2 * own).std(ddof=1) / 12**0.5, rel=0.2)


@pytest.mark.parametrize("recorded", [True, False])
def test_an_episodes_level_doesnt_swallow_a_delayed_effect(recorded):
    """Studying costs 0.3, and adds 0.4 to each later reward. Abler people, who aren't named, study more."""
    rng = np.random.default_rng(0)
    skill, shape = rng.normal(size=(500, 1)), (500, 6)
    studies = rng.random(shape) < expit(skill)
    learned = studies.cumsum(axis=1) - studies
    reward = skill + 0.4 * learned - 0.3 * studies + rng.normal(0, 0.5, shape)
    state = {"learned": learned} if recorded else {"noise": rng.integers(3, size=shape)}
    log = table(action=np.where(studies, "study", "rest"), reward=reward, **state)
    top = rank_rules(log)[0]
    change = (top.rule.action == "study") - expit(skill)
    gain = (change * (0.4 * np.arange(6)[::-1] - 0.3)).ravel() @ log.applies(top.rule) / 500
    assert gain > 2  # the best rule gains 2.25
    assert top.interval[0] < gain < top.interval[1]


@pytest.mark.parametrize("quitting", [False, True])
def test_a_steady_reward_counts_only_where_actions_change_an_episodes_length(quitting):
    """Each step pays 100, and a rush 1 more. One time in seven the episode ends, or in three after a rush."""
    rng = np.random.default_rng(0)
    rushes = rng.random((300, 25)) < 0.5
    ends = rng.random(rushes.shape) < np.where(rushes & quitting, 1 / 3, 1 / 7)
    kept, reward = ends.cumsum(axis=1) - ends == 0, 100 + rushes + rng.normal(size=rushes.shape)
    top = rank_rules(table(action=np.where(rushes, "rush", "walk"), reward=reward, kept=kept))[0]
    gain = 100 * (1 - (6 / 7) ** 25) * 7 - 100.5 * 4.2 if quitting else 0.5 * kept.sum() / 300
    assert top.rule.action == ("walk" if quitting else "rush")
    assert 0 < top.interval[0] < gain < top.interval[1]


def cut(log):
    return replace(log, truncated=log.is_last & (log.step < log.horizon - 1))


@pytest.mark.parametrize("recorded", [True, False])
def test_episodes_that_were_cut_off_dont_hide_a_late_payoff(recorded):
    """Training at step 0 costs 1, and pays 3 at step 5, which only one episode in five reaches."""
    rng, steps = np.random.default_rng(0), np.arange(6)
    actions = rng.integers(2, size=(300, 6))
    kept = steps < np.where(rng.random(300) < 0.8, rng.integers(1, 6, 300), 6)[:, None]
    if recorded:
        state, reward = actions[:, :1] * (steps > 0), actions[:, :1] * (3 * (steps == 5) - (steps == 0))
    else:  # all is paid at the end
        state, reward = rng.integers(2, size=kept.shape), 2 * actions[:, :1] * (steps == 5)
    log = cut(table(trained=state, action=actions, reward=reward, kept=kept))
    top = rank_rules(log)[0]
    assert top.rule.action == "1"
    assert log.applies(top.rule)[log.step == 0].all()
    assert 0.5 < top.interval[0] < 1 < top.interval[1]


def test_a_gain_is_for_a_whole_episode_though_some_end_and_some_are_cut_off():
    rng = np.random.default_rng(0)
    rushes, ends, cuts = (rng.random((2000, 8)) < chance for chance in (0.5, 0.1, 0.25))
    stops = ends | cuts
    kept = stops.cumsum(axis=1) - stops == 0
    log = table(action=rushes * 1, reward=rushes + rng.normal(0, 0.3, rushes.shape), kept=kept)
    top = rank_rules(replace(log, truncated=(cuts & ~ends)[kept]))[0]
    assert top.score == pytest.approx(0.5 * (1 - 0.9**8) / 0.1, rel=0.07)


def test_each_tip_has_its_own_gain():
    log, gain = help_desk(0, "players", 1, 400)
    tips = rank_rules(log)
    assert len({tip.score for tip in tips}) == len(tips) > 2
    assert [tip.score for tip in tips] == pytest.approx([gain(tip.rule) for tip in tips], rel=0.25)


def test_reacting_to_the_last_episodes_reward_isnt_taken_for_drift():
    def log(rng):
        reward = rng.normal(size=(1200, 1))
        action = 1 * (rng.random(reward.shape) < expit(-np.roll(reward, 1)))
        return table(player=np.arange(1200)[:, None] // 40, action=action, reward=reward)

    assert sum(bool(rank_rules(log(np.random.default_rng(seed)))) for seed in range(10)) <= 1


def test_people_who_react_to_their_last_reward_make_no_tip():
    def log(rng):
        reward = rng.normal(size=(300, 4))
        return table(
            action=1 * (rng.random(reward.shape) < expit(-2 * np.roll(reward, 1, 1) * [0, 1, 1, 1])), reward=reward
        )

    assert sum(bool(rank_rules(log(np.random.default_rng(seed)))) for seed in range(10)) <= 1
