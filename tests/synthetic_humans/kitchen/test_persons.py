import copy
import dataclasses

import gymnasium
import numpy as np
import pytest

import tipbench
from tipbench.benchmarks.tracks.tips.starters.my_person import MyPerson
from tipbench.envs.kitchen.cohorts import Round
from tipbench.envs.kitchen.replay import check_moves
from tipbench.synthetic_humans.kitchen.attention import HEEDS_EACH_OF_TWO
from tipbench.synthetic_humans.kitchen.simulation import load_population, start_cohort

KITCHEN = tipbench.load_scenario("understaffed")


def person(**methods):
    return type("Person", (), {name: staticmethod(method) for name, method in methods.items()})()


def games_of(someone, kitchen=KITCHEN, **arguments):
    return tipbench.simulate(kitchen, someone, **{"players": 4, "rounds": 1} | arguments)


@pytest.mark.parametrize("limit", [50, 41])
def test_their_moves_replay_to_their_results(limit):
    kitchen, dawdler = dataclasses.replace(KITCHEN, time_limit=limit), person(moves=lambda s: s.sample(0 * s.masks))
    games = games_of(dawdler, kitchen, players=100)
    replayed = check_moves(kitchen, games.moves)
    for name in ("ticks", "finished", "counts", "left_idle"):
        assert np.array_equal(getattr(games, name), getattr(replayed, name))
    assert games.finished.any() and games.finished.all() == (limit == 50)


def test_someone_who_asks_the_solver_plays_optimally():
    solution = tipbench.solve(KITCHEN)
    games = games_of(person(moves=lambda sights: solution.action_values(sights.states).argmax(axis=1)))
    assert set(games.ticks) == {solution.optimal_ticks()}


def test_they_see_what_the_environment_shows():
    env = gymnasium.make("tipbench/Kitchen-v0", scenario=KITCHEN, tip="server:cook:2")
    shown = list(env.reset())

    def move(sight):
        while not shown[1]["action_mask"][1:].any():
            shown[:] = env.step(0)[::4]
        assert np.array_equal(sight.observation, shown[0]) and np.array_equal(sight.mask, shown[1]["action_mask"])
        assert "Tip: The server should cook twice." in sight.text
        shown[:] = env.step(sight.legal[-1])[::4]
        return sight.legal[-1]

    assert games_of(person(move=move), players=1, tip="server:cook:2").finished.all()


@pytest.mark.parametrize("form", ["{0}", " **{0}**.\n", "Chop 2 first.\nMove: {0}", "{0}. {1}", "{1}", "{2}."])
def test_a_move_may_be_text(form):
    def move(sight):
        action = sight.legal[-1]
        return form.format(action, sight.options[action], sight.options[action].upper())

    by_number = list(games_of(person(move=lambda sight: sight.legal[-1]), players=1))
    assert list(games_of(person(move=move), players=1)) == by_number
    assert list(games_of(person(moves=lambda sights: map(move, sights)), players=1)) == by_number


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("move", "cause"),
    [(2, "isn't legal"), (-1, "isn't legal"), (999, "isn't legal")]
    + [(move, "neither a whole") for move in (None, 1.5, True)],
)
def test_a_bad_move_is_explained(move, cause, batched):
    someone = person(moves=lambda s: np.array([move] * len(s))) if batched else person(move=lambda sight: move)
    with pytest.raises(tipbench.InputError, match=rf"{cause}.*tick 0.*1 \(sous-chef: chop order 1\)"):
        games_of(someone)


@pytest.mark.parametrize("moves", [[0], 0, "0000", None])
def test_a_batch_needs_a_move_each(moves):
    with pytest.raises(tipbench.InputError, match="a move for each"):
        games_of(person(moves=lambda sights: moves))


def test_a_persons_games_depend_on_their_own_advice_alone():
    mixed = start_cohort(MyPerson, 10, 3, record=True)
    mixed.step(KITCHEN, ["server:cook:3", None] * 5)
    alone = load_population(MyPerson()).play([Round(KITCHEN)], 10, 3, record=True)
    assert list(mixed.games()[0])[1::2] == list(alone.games()[0])[1::2]
    assert mixed.results[0].counts[::2, 1, 1].mean() > alone.results[0].counts[::2, 1, 1].mean()


def test_memory_is_each_persons_own_and_a_copy_of_the_cohort_has_its_own():
    seen = []

    def move(sight):
        assert sight.memory.setdefault("me", sight.person) == sight.person
        seen.append(sight.memory.setdefault(sight.round, len(sight.memory)))
        return sight.legal[-1]

    people = start_cohort(person(move=move), 2, 0)
    people.step(KITCHEN, [None] * 2)
    copy.deepcopy(people).step(KITCHEN, [None] * 2)
    assert set(seen) == {1, 2} and list(people.memories[0]) == ["me", 1]


def test_an_overlooked_tip_is_not_seen():
    first = []

    def moves(sights):
        first.append(sights.tips)
        return sights.sample(9.0 * (np.arange(KITCHEN.n_actions) > 0))

    start_cohort(person(moves=moves), 2000, 0).step(KITCHEN, ["server:cook:2 + keep-busy"] * 2000)
    cooks, busy = first[0].times[:, 1, 1] == 2, first[0].keep_busy
    shares = [cooks.mean(), busy.mean(), (cooks & busy).mean() ** 0.5]
    assert shares == pytest.approx([HEEDS_EACH_OF_TWO] * 3, abs=0.04)


def test_the_checker_finds_a_person_who_ignores_their_seed():
    careless = person(move=lambda sight: int(np.random.choice(sight.legal)))  # noqa: NPY002
    assert "sight.rng" in tipbench.check_plugin(careless).problems[0]
    assert tipbench.check_plugin(person(moves=lambda sights: sights.sample(0 * sights.masks))).kind == "person"
