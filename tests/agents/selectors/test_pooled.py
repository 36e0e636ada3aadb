import numpy as np
import pytest
from scipy import stats

from tipbench.agents.selectors import make_selector
from tipbench.agents.selectors.pooled_items import MOST_VARIANCE
from tipbench.envs.quizbowl.configurations import standard_configurations

ARMS = standard_configurations()


def regret(play, world, seeds=3, **settings):
    return np.mean([play(world, "pooled", seed, **settings)[1] for seed in range(1000, 1000 + seeds)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "limit"),
    [("additive", 0.3), ("personal", 0.7), ("contextual", 0.8), ("needle", 0.8), ("crowded", 0.7)],
)
def test_it_learns_in_unlike_worlds(play, world, limit):
    assert regret(play, world, rounds=100) < limit


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "without"),
    [
        ("additive", {"share_players": False}),
        ("personal", {"personal": False}),
        ("contextual", {"interactions": False}),
    ],
)
def test_each_idea_helps_in_its_own_world(play, world, without):
    assert regret(play, world, rounds=200, features=4) < regret(play, world, rounds=200, features=4, **without)


@pytest.mark.slow
def test_it_follows_players_who_change(play):
    """One run's regret has a standard deviation of 0.1 to 0.2 in these worlds, so they take more seeds."""
    assert regret(play, "reversing", 12, rounds=100) < 0.95
    sizes = {"rounds": 200, "features": 4}
    assert regret(play, "wandering", 12, **sizes) < regret(play, "wandering", 12, **sizes, drift=0)


@pytest.mark.slow
def test_learning_the_prior_finds_the_few_features_that_matter(play):
    sizes = {"rounds": 200, "features": 24}
    assert regret(play, "contextual", **sizes) < regret(play, "contextual", **sizes, learn_prior=False) - 0.05


def test_the_order_and_units_of_features_and_rewards_mean_nothing():
    scales = np.geomspace(1e-6, 1e6, 12)
    rng = np.random.default_rng(0)
    sizes = {"configurations": ARMS, "n_players": 20, "n_features": 12, "exploration": 0}
    plain, disguised = (make_selector("pooled", **sizes) for _ in range(2))
    for _ in range(15):
        players, contexts, arms = np.arange(20), rng.normal(size=(20, 12)), rng.integers(20, size=20)
        rewards = ARMS[arms, 0] * contexts[:, 3] + rng.normal(size=20)
        plain.update(players, contexts, arms, rewards)
        disguised.update(players, (contexts[:, ::-1] + 5) * scales, arms, 1000 * rewards - 7)
    assert np.array_equal(plain.select(players, contexts), disguised.select(players, (contexts[:, ::-1] + 5) * scales))


def test_the_posterior_equals_one_dense_regression():
    rng = np.random.default_rng(0)
    selector = make_selector("pooled", configurations=ARMS, n_players=4, n_features=2, drift=0)
    players, contexts, arms = rng.integers(4, size=200), rng.normal(size=(200, 2)), rng.integers(20, size=200)
    rewards = rng.random(200)
    selector.update(players, contexts, arms, rewards)
    model = selector.unwrapped
    scores = (contexts - contexts.mean(axis=0)) / contexts.std(axis=0)
    features, switches = np.column_stack([scores, np.zeros(200), np.full(200, -1.5)]), model.switches[arms]
    own = np.column_stack([switches, np.ones(200), np.zeros(200)])
    crossed = [np.kron(*pair) for pair in zip(switches, features, strict=True)]
    spread = [np.kron(*pair) for pair in zip(np.eye(4)[players], own, strict=True)]
    design = np.column_stack([model.arm_terms[arms], crossed, features, np.ones(200), spread])
    variances = np.concatenate([model.variances[: model.n_shared], np.tile(model.variances[model.n_shared :], 4)])
    expected = np.linalg.solve(design.T @ design + np.diag(1 / variances), design.T @ (rewards - rewards.mean()))
    assert model.mean == pytest.approx(expected[: model.n_shared], abs=1e-9)


def test_the_size_of_the_effects_is_learned(play):
    nil, large = (play(world, "pooled", 1000, rounds=150)[0].unwrapped for world in ("nil", "personal"))
    assert large.variances[-7:-2].mean() > 10 * nil.variances[-7:-2].mean()


def test_rewards_without_noise_are_learned_and_the_state_does_not_grow():
    selector = make_selector("pooled", configurations=ARMS, n_players=20, n_features=2)
    size, rng = sum(value.size for value in selector.unwrapped.get_state().values()), np.random.default_rng(0)
    for _ in range(300):
        contexts = rng.normal(size=(20, 2))
        arms = selector.select(np.arange(20), contexts)
        selector.update(np.arange(20), contexts, arms, 1.0 * ARMS[arms, 0])
    assert ARMS[arms, 0].all()
    assert sum(value.size for value in selector.unwrapped.get_state().values()) == size


def test_a_features_sign_means_nothing():
    rng, signs = np.random.default_rng(0), np.array([-1, 1, -1, -1])
    sizes = {"configurations": [[0, 0], [1, 0], [0, 1]], "n_players": 50, "n_features": 4, "exploration": 0}
    plain, flipped = (make_selector("pooled", **sizes) for _ in range(2))
    for _ in range(10):
        players, contexts, arms = np.arange(50), rng.random((50, 4)), rng.integers(3, size=50)
        rewards = (arms == 2) * (contexts[:, 0] - 0.5) + 0.3 * rng.normal(size=50)
        plain.update(players, contexts, arms, rewards)
        flipped.update(players, contexts * signs, arms, rewards)
    chosen = plain.select(players, contexts)
    assert np.array_equal(chosen, flipped.select(players, contexts * signs))
    assert np.mean((chosen == 2) == (contexts[:, 0] > 0.5)) > 0.8


WITH_LONE_ARM = np.block([[ARMS, np.zeros((20, 1))], [np.zeros(5), 1]])


def taught_with_a_lone_arm(rewards, **settings):
    """After random choices, a third of them of an arm with a switch of its own. Players' levels are their ranks."""
    rng, players = np.random.default_rng(1000), np.arange(40)
    selector = make_selector("pooled", configurations=WITH_LONE_ARM, n_players=40, n_features=30, **settings)
    for _ in range(40):
        contexts, arms = rng.normal(size=(40, 30)), np.minimum(rng.integers(30, size=40), 20)
        selector.update(players, contexts, arms, rewards(players / 40, contexts, arms == 20) + rng.normal(0, 0.3, 40))
    return selector


def test_it_learns_that_a_players_level_does_not_matter_to_a_lone_arm():
    def rewards(levels, contexts, lone):
        return np.where(lone, 0.5, levels)

    loadings = taught_with_a_lone_arm(rewards).unwrapped.loadings
    assert loadings == pytest.approx([0, 0, 0, 0, 0, -1, 0], abs=0.2)
    assert not taught_with_a_lone_arm(rewards, personal=False).unwrapped.loadings.any()


def test_it_learns_a_lone_arms_own_dependence_on_many_features():
    selector = taught_with_a_lone_arm(lambda levels, contexts, lone: lone * 0.04 * contexts.sum(axis=1))
    contexts = np.random.default_rng(0).normal(size=(400, 30))
    assert np.mean((selector.select(np.arange(400) % 40, contexts) == 20) == (contexts.sum(axis=1) > 0)) > 0.8


def test_the_posterior_with_loadings_equals_one_dense_regression():
    rng = np.random.default_rng(0)
    selector = make_selector("pooled", configurations=WITH_LONE_ARM, n_players=4, n_features=0, drift=0)
    model, loadings = selector.unwrapped, rng.normal(size=7)
    model.loadings[:] = loadings
    players, arms, rewards = rng.integers(4, size=200), rng.integers(21, size=200), rng.random(200)
    selector.update(players, np.zeros((200, 0)), arms, rewards)
    features, switches = np.tile([0, -1.5], (200, 1)), model.switches[arms]
    own = np.column_stack([switches, 1 + switches @ loadings, np.zeros(200)])
    crossed = [np.kron(*pair) for pair in zip(switches, features, strict=True)]
    spread = [np.kron(*pair) for pair in zip(np.eye(4)[players], own, strict=True)]
    design = np.column_stack([model.arm_terms[arms], crossed, features, np.ones(200), spread])
    variances = np.concatenate([model.variances[: model.n_shared], np.tile(model.variances[model.n_shared :], 4)])
    expected = np.linalg.solve(design.T @ design + np.diag(1 / variances), design.T @ (rewards - rewards.mean()))
    assert model.mean == pytest.approx(expected[: model.n_shared], abs=1e-9)


@pytest.mark.parametrize("luck", [0, 3])
def test_rows_that_share_an_items_luck_get_generalised_least_squares(luck):
    rng, items = np.random.default_rng(0), np.arange(120) % 20
    selector = make_selector("pooled", configurations=ARMS, n_players=120, n_features=3, interactions=False, drift=0)
    model = selector.unwrapped
    model.guesses[model.n_shared :] = model.variances[model.n_shared :] = 1e-12  # players are all alike
    contexts, arms = rng.uniform(size=(20, 3))[items], rng.integers(20, size=120)
    rewards = rng.normal(size=120) + luck * rng.normal(size=20)[items]
    selector.update(np.arange(120), contexts, arms, rewards)
    design = np.column_stack([model.arm_terms[arms], stats.zscore(contexts), np.tile([0, -1.5, 1], (120, 1))])
    kept = np.r_[: model.n_terms, model.n_effects : model.n_shared]
    exposures = np.sqrt(MOST_VARIANCE * bool(luck)) * model.exposures[arms]
    noise = np.eye(120) + (items[:, None] == items) * (exposures @ exposures.T)
    prior = np.diag(model.variances[kept])
    expected = prior @ design.T @ np.linalg.solve(design @ prior @ design.T + noise, rewards - rewards.mean())
    assert model.mean[kept] == pytest.approx(expected, abs=1e-6)


DECISION_ARMS = np.array([[0, 0], [1, 0], [0, 1]])


def test_the_posterior_with_levelling_equals_one_dense_regression():
    rng = np.random.default_rng(0)
    sizes = {"configurations": DECISION_ARMS, "n_players": 1, "n_features": 2}
    selector = make_selector("pooled", **sizes, levelling=1.5, drift=0)
    model = selector.unwrapped
    model.guesses[model.n_shared :] = 1e-12  # the player has no weights of their own
    contexts, arms, rewards = rng.uniform(size=(200, 2)), rng.integers(3, size=200), rng.random(200)
    selector.update(np.zeros(200), contexts, arms, rewards)
    features = np.column_stack([stats.zscore(contexts), np.tile([0, -1.5], (200, 1))])
    crossed = [np.kron(*pair) for pair in zip(model.switches[arms], features, strict=True)]
    design = np.column_stack([model.arm_terms[arms], crossed, features, np.ones(200)])
    mixing = np.eye(model.n_shared)
    mixing[model.n_terms + 2 * 4 + np.arange(2), model.n_effects + np.arange(2)] = -1.5
    prior = mixing * model.variances[: model.n_shared] @ mixing.T
    expected = prior @ design.T @ np.linalg.solve(design @ prior @ design.T + np.eye(200), rewards - rewards.mean())
    assert model.mean == pytest.approx(expected, abs=1e-6)


def decision_regret(accuracies, rounds, prices=(0, 0, 0), **settings):
    """`accuracies` has each arm's where a flag is off, and where it is on. The flag is one of six features."""
    regrets, players, accuracies = [], np.arange(20), np.array(accuracies)
    for seed in range(1000, 1006):
        rng = np.random.default_rng(seed)
        sizes = {"configurations": DECISION_ARMS, "n_players": 20, "n_features": 6}
        selector = make_selector("pooled", **sizes, seed=seed, **settings)
        for _ in range(rounds):
            contexts = 1.0 * (rng.random((20, 6)) < 0.3)
            means, arms = accuracies[contexts[:, seed % 6].astype(int)], selector.select(players, contexts)
            selector.update(players, contexts, arms, (rng.random(20) < means[players, arms]) - np.take(prices, arms))
            regrets.append((means - prices).max(axis=1) - (means - prices)[players, arms])
    return np.mean(regrets)


def test_graded_arms_speed_learning_where_help_serves_those_who_do_worst():
    accuracies = [[0.8, 0.75, 0.7], [0.35, 0.48, 0.6]]
    assert decision_regret(accuracies, 30) < 0.9 * decision_regret(accuracies, 30, graded=False)


def test_data_overturn_the_belief_that_help_serves_those_who_do_worst():
    assert decision_regret([[0.6, 0.7, 0.8], [0.6, 0.45, 0.3]], 100) < 0.3 * 0.115  # of a random choice's


def test_it_gives_up_help_that_costs_more_than_it_ever_gains():
    prices = np.array([0, 1, 1])
    accuracies = np.array([[0.8, 0.8, 0.8], [0.3, 0.35, 0.4]])
    assert decision_regret(accuracies, 60, prices) < 0.07  # a random choice's is 0.66
