from dataclasses import replace

import numpy as np
import pytest

from tipbench.agents.selectors import SELECTORS, checked, make_selector
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.configurations import standard_configurations

ARMS = standard_configurations()
OURS = [name for name in SELECTORS.builtins if not name.startswith(("cb-", "vw-"))]


def make(name, configurations=ARMS, n_players=6, n_features=3, seed=0, **settings):
    sizes = {"n_players": n_players, "n_features": n_features}
    return make_selector(name, configurations=configurations, seed=seed, **sizes, **settings)


def drive(selector, seed, rounds=12, noise=1.0):
    """Batches of any size, in which players repeat."""
    rng, chosen = np.random.default_rng(seed), []
    for _ in range(rounds):
        players = rng.integers(selector.n_players, size=rng.integers(9))
        contexts = noise * rng.normal(size=(len(players), selector.n_features))
        arms = selector.select(players, contexts)
        selector.update(players, contexts, arms, noise * rng.random(len(players)))
        chosen += arms.tolist()
    return chosen


@pytest.mark.parametrize("name", SELECTORS.builtins)
@pytest.mark.parametrize(("n_players", "n_features", "noise"), [(1, 0, 1.0), (6, 70, 1.0), (3, 2, 0.0)])
def test_any_shape_works_and_the_seed_fixes_the_choices(name, n_players, n_features, noise):
    wider = np.vstack([np.column_stack([ARMS[::3], np.zeros(7)]), [0, 0, 0, 0, 0, 1]])
    first, second = (drive(make(name, wider, n_players, n_features), 1, noise=noise) for _ in range(2))
    assert first == second


@pytest.mark.parametrize("name", OURS)
def test_a_restored_selector_carries_on_as_the_original(name, tmp_path):
    original, restored = make(name), make(name, seed=99)
    drive(original, 1)
    original.save(tmp_path / "state.npz")
    restored.restore(tmp_path / "state.npz")
    assert drive(restored, 2) == drive(original, 2)


@pytest.mark.parametrize("name", OURS)
def test_probabilities_are_the_frequencies_of_the_choices(name):
    selector = make(name)
    drive(selector, 1)
    players, contexts = np.zeros(1500, dtype=int), np.ones((1500, 3))
    before = selector.to_bytes()
    chances = selector.probabilities(players, contexts).mean(axis=0)
    twin = make(name)
    twin.from_bytes(before)
    arms = selector.select(players, contexts)
    assert np.array_equal(arms, twin.select(players, contexts))
    assert np.bincount(arms, minlength=20) / 1500 == pytest.approx(chances, abs=0.05)


@pytest.mark.parametrize(("name", "shown"), [("none", "000000"), ("everything", "111110"), ("autopilot", "000010")])
def test_fixed_conditions_leave_a_variants_switches_off(name, shown):
    wider = np.column_stack([np.tile(ARMS, (2, 1)), np.repeat([1, 0], 20)])
    assert {"".join(map(str, wider[arm])) for arm in drive(make(name, wider), 0)} == {shown}


@pytest.fixture
def plug_in(tmp_path):
    def write(answer):
        (tmp_path / "mine.py").write_text(
            "class Mine:\n"
            "    def __init__(self, configurations, **sizes): configurations[:] = 0\n"
            f"    def select(self, players, contexts): contexts[:] = 9; players[:] = 0; return {answer}\n"
            "    def update(self, *arrays):\n"
            "        for array in arrays: array[:] = 0\n"
        )
        return f"{tmp_path / 'mine.py'}:Mine"

    return write


@pytest.mark.parametrize("answer", ["[0, 20]", "[-1, 0]", "[0.5, 1]", "[float('nan'), 1]", "[1]", "None", "[True] * 2"])
def test_a_bad_arm_names_the_selector(plug_in, answer):
    with pytest.raises(InputError, match="Mine' returned arms"):
        make(plug_in(answer)).select([0, 1], np.ones((2, 3)))


def test_a_plug_in_cannot_change_its_callers_arrays(plug_in):
    arms, players, contexts, rewards = ARMS.copy(), np.array([1, 2]), np.ones((2, 3)), np.ones(2)
    selector = make(plug_in("[3, 4]"), arms)
    chosen = selector.select(players, contexts)
    selector.update(players, contexts, chosen, rewards)
    assert (players.tolist(), chosen.tolist(), contexts.sum(), rewards.sum()) == ([1, 2], [3, 4], 6, 2)
    assert np.array_equal(arms, ARMS)
    assert not selector.supports("probabilities")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (([0], [[1, np.inf, 1]], [0], [1]), "contexts with a non-finite number: inf in row 0, column 1"),
        (([0], [[1, 1, 1]], [0], [np.nan]), "rewards with a non-finite number"),
        (([6], [[1, 1, 1]], [0], [1]), "players out of range"),
        (([0], [[1, 1]], [0], [1]), "contexts of shape"),
    ],
)
def test_bad_input_names_the_selector(row, cause):
    with pytest.raises(InputError, match=f"'linucb' was given {cause}"):
        make("linucb").update(*row)


def test_a_state_that_is_damaged_newer_or_anothers_is_refused(monkeypatch):
    saved = make("linucb").to_bytes()
    with pytest.raises(InputError, match="damaged"):
        make("linucb").from_bytes(saved[:-40])
    with pytest.raises(InputError, match="n_players 6, not 7"):
        make("linucb", n_players=7).from_bytes(saved)
    monkeypatch.setattr(checked, "STATE", replace(checked.STATE, version=0))
    with pytest.raises(InputError, match="newer"):
        make("linucb").from_bytes(saved)
