import itertools

import gymnasium
import numpy as np
import pandas as pd
import pytest

import tipbench
from tipbench import Condition, InputError, Rule, Search, load_problem, read_episodes, simulate_episodes
from tipbench.agents.rules.model.regression import Basis, Ridge, Term, gram_of
from tipbench.agents.rules.q_sources import with_q
from tipbench.agents.rules.ranking import rank_rules
from tipbench.envs.rules.exact import best_rule, true_gain
from tipbench.envs.rules.scales import bin_features
from tipbench.synthetic_humans.rules import policy_of


def logged(name, population, episodes):
    problem = load_problem(name)
    policy = policy_of(problem, population)
    return problem, policy, problem.play(policy, episodes, np.random.default_rng(1))


def outside_q(source, log):
    return with_q(log, source)[1][:, : len(log.actions)]


def decisions(episodes, steps, **columns):
    episode, step = np.divmod(np.arange(episodes * steps), steps)
    return read_episodes(pd.DataFrame({"episode": episode, "step": step, **columns}))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "population", "compliance"), [("generated-900", "noisy", 1), ("generated-901", "hoarding", 0.5)]
)
def test_lookahead_nears_the_best_rule_and_its_interval_holds_the_true_gain(name, population, compliance):
    problem, policy, log = logged(name, population, 400)
    top = rank_rules(log, "lookahead", Search(compliance=compliance))[0]
    gain, best = (
        true_gain(problem, policy, rule, compliance) for rule in (top.rule, best_rule(problem, policy, compliance))
    )
    assert gain >= 0.9 * best
    assert 0 < top.interval[0] < gain < top.interval[1]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["generated-900", "generated-901", "generated-1400", "cliff-walking"])
def test_optimal_players_get_no_tip(name):
    assert rank_rules(logged(name, "optimal", 200)[2]) == []


def test_hoarders_are_not_told_to_sell_what_they_would_no_longer_have():
    problem, policy, log = logged("generated-904", "hoarding", 400)
    gain, best = (true_gain(problem, policy, rule) for rule in (rank_rules(log)[0].rule, best_rule(problem, policy)))
    assert true_gain(problem, policy, Rule("sell")) < 0.5 * best < 0.8 * best < gain


def test_a_few_lucky_tries_of_a_rare_action_make_no_tip():
    rng = np.random.default_rng(0)
    action, reward = rng.choice(["a", "b"], 2000).astype(object), rng.normal(size=2000)
    action[[5, 700]], reward[[5, 700]] = "gamble", 40
    assert (
        rank_rules(decisions(200, 10, action=action, reward=reward, x=rng.random(2000), y=rng.integers(5, size=2000)))
        == []
    )


@pytest.mark.slow
def test_lookahead_finds_a_threshold_where_no_state_repeats():
    rng = np.random.default_rng(0)
    features = {name: rng.random(4000) for name in ("heat", "hum", "dust")}
    action = np.where(rng.random(4000) < 0.2 + 0.5 * features["hum"], "cool", "wait")
    reward = (
        3 * features["hum"] + (action == "cool") * np.where(features["heat"] > 0.4, 1, -1) + rng.normal(0, 0.5, 4000)
    )
    top = rank_rules(decisions(400, 10, action=action, reward=reward, **features))[0]
    assert (top.rule.action, top.rule.when[0][:2]) == ("cool", ("heat", ">="))
    assert top.rule.when[0].value == pytest.approx(0.4, abs=0.03)
    assert top.interval[0] < 10 * 0.6 * 0.55 < top.interval[1]  # steps × hot × not cooling already


def test_q_gain_is_the_papers_equation_over_every_rule():
    problem, _, log = logged("generated-900", "habit-bound", 30)
    q = outside_q(problem, log)
    conditions = [condition for scale in bin_features(log.features)[0] for condition in scale.conditions]
    holds = [condition.holds(log.features) for condition in conditions]
    gains = q - q[np.arange(len(q)), log.action, None]
    best = max(gains[a & b].sum(axis=0).max() for a, b in itertools.combinations_with_replacement(holds, 2))
    assert rank_rules(log, "q-gain", Search(q=q))[0].score == pytest.approx(best / 30)


@pytest.mark.parametrize("algorithm", ["frequency", "tree"])
def test_imitators_recover_an_expert_who_follows_one_rule(algorithm):
    rng = np.random.default_rng(0)
    log = decisions(
        50, 4, x=rng.integers(6, size=200), road=rng.choice(["wet", "dry"], 200), action=["a"] * 199 + ["b"], reward=1
    )
    rule = Rule("b", (Condition("x", ">=", 3), Condition("road", "==", "wet")))
    q = np.column_stack([np.zeros(200), np.where(rule.holds(log.features), 1, -1)])
    assert np.array_equal(rank_rules(log, algorithm, Search(q=q))[0].rule.holds(log.features), rule.holds(log.features))


def test_ridge_matches_the_closed_form():
    rng = np.random.default_rng(0)
    scales, codes = bin_features(pd.DataFrame(rng.integers(5, size=(80, 2)) * 1.0, columns=["x", "y"]))
    basis = Basis(scales, codes, {Term(): 9.0, Term(((0, 2),), slope=1): 0.5, Term(((0, 5), (1, 5))): 0.2})
    design, targets = basis.design(codes), rng.normal(size=(80, 2))
    dense, ridge = design.toarray(), Ridge(basis, gram_of(design))
    inverse = np.linalg.inv(dense.T @ dense + np.diag(np.repeat(1 / basis.spreads, basis.sizes)))
    np.testing.assert_allclose(ridge.solve(design.T @ targets), inverse @ dense.T @ targets, atol=1e-9)
    np.testing.assert_allclose(ridge.variances(design), np.diag(dense @ inverse @ dense.T), atol=1e-9)
    np.testing.assert_allclose(ridge.freedom(), np.diag(inverse @ dense.T @ dense), atol=1e-9)


def test_q_comes_alike_from_a_problem_its_environment_and_a_function():
    frame = simulate_episodes("frozen-lake", episodes=200)
    named = read_episodes(frame)
    numbered = frame.assign(state=frame.pop("row") * 4 + frame.pop("column"))
    numbered["action"] = numbered["action"].map(load_problem("frozen-lake").actions.index)
    exact = outside_q("frozen-lake", named)
    from_env = outside_q(gymnasium.make("FrozenLake-v1", max_episode_steps=50), read_episodes(numbered))
    np.testing.assert_allclose(np.sort(from_env), np.sort(exact))
    np.testing.assert_allclose(outside_q(lambda states: dict(zip(named.actions, exact.T, strict=True)), named), exact)
    with pytest.raises(InputError, match="a column for each of down, left"):
        outside_q(lambda states: exact[:, :2], named)


def test_a_saved_q_network_gives_its_own_values_in_any_problem_and_in_the_kitchen(tmp_path):
    sb3 = pytest.importorskip("stable_baselines3")
    from tipbench.envs.kitchen.replay import replay_steps
    from tipbench.envs.kitchen.states import observe

    def own_values(model, observations):
        return model.q_net(model.policy.obs_to_tensor(observations)[0]).detach().numpy()

    lake = sb3.DQN("MlpPolicy", "FrozenLake-v1", buffer_size=1, seed=0)
    lake.save(tmp_path / "lake.zip")
    log = decisions(1, 4, state=[0, 4, 8, 9], action=[0, 1, 2, 3], reward=1)
    np.testing.assert_allclose(
        outside_q(tmp_path / "lake.zip", log), own_values(lake, np.array([0, 4, 8, 9])), atol=1e-6
    )
    with pytest.raises(InputError, match="holds no Q"):
        outside_q(sb3.PPO("MlpPolicy", "FrozenLake-v1"), log)

    cook = sb3.DQN("MlpPolicy", gymnasium.make("tipbench/Kitchen-v0", scenario="understaffed"), buffer_size=1, seed=0)
    cook.save(tmp_path / "cook.zip")
    games = tipbench.simulate("understaffed", "noisy", players=8)
    training, steps = tipbench.Training(games.scenario), replay_steps(games)
    estimator = tipbench.train_estimator(training, None, str(tmp_path / "cook.zip"))
    own = own_values(cook, observe(games.scenario, steps.states))[np.arange(len(steps.actions)), steps.actions]
    np.testing.assert_allclose(estimator.q_values(steps.states, steps.actions), own, atol=1e-6)
    assert tipbench.rank_tips(games, "q-gain", estimator=cook) == tipbench.rank_tips(
        games, "q-gain", estimator=tmp_path / "cook.zip"
    )
    with pytest.raises(InputError, match="takes observations of shape"):
        tipbench.train_estimator(training, None, lake)


def test_a_d3rlpy_model_gives_its_own_values():
    d3rlpy = pytest.importorskip("d3rlpy")
    model = d3rlpy.algos.DiscreteCQLConfig().create()
    model.create_impl((2,), 2)
    log = decisions(1, 2, x=[0.5, 1.5], y=[2.0, 3.0], action=[0, 1], reward=1)
    own = model.predict_value(np.array([[0.5, 2], [1.5, 3]], np.float32), np.array([0, 1]))
    np.testing.assert_allclose(outside_q(model, log).diagonal(), own, atol=1e-6)


def test_a_bin_across_a_jump_in_optimal_play_makes_no_tip():
    """The best action is a below the jump, where it pays 0 and b loses 1, and b above it, where it pays 5."""
    x = np.random.default_rng(0).random(8000)
    log = decisions(800, 10, x=x, action=np.where(x > 0.745, "b", "a"), reward=5.0 * (x > 0.745))
    assert rank_rules(log) == []


@pytest.mark.slow
@pytest.mark.parametrize(("loss", "features"), [(0.0, {"queue"}), (1.5, {"queue", "line"})])
def test_a_second_condition_must_earn_its_place(loss, features):
    """Escalating pays on long queues. On one line in four it pays nothing, or loses."""
    found = []
    for rng in map(np.random.default_rng, range(5)):
        queue, line, action = rng.integers(6, size=600), rng.choice(list("wxyz"), 600), rng.integers(2, size=600)
        reward = action * np.where(queue < 3, -2, np.where(line == "z", -loss, 2)) + rng.normal(0, 0.7, 600)
        log = decisions(150, 4, queue=queue, line=line, action=action, reward=reward)
        top = rank_rules(log, search=Search(actions=["1"]))[0]
        found.append({part.feature for part in top.rule.when})
    assert found.count(features) >= 4
