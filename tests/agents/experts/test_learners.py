import dataclasses
import json
import random

import numpy as np
import pytest

import tipbench
from tipbench import InputError, Training, expert_game, train_expert
from tipbench.agents.experts.network import load_network
from tipbench.agents.experts.rollouts import choose, ticks_to_go
from tipbench.agents.experts.training import make_expert
from tipbench.agents.experts.transitions import logged_transitions
from tipbench.envs.kitchen import graph, solver
from tipbench.envs.kitchen.cohorts import Cohort, Round
from tipbench.envs.kitchen.replay import check_moves, replay_steps
from tipbench.envs.kitchen.results import no_moves
from tipbench.envs.kitchen.states import action_masks, as_blobs, observe

torch = pytest.importorskip("torch")

QUICK = [
    ("reinforce", {"steps": 1500, "entropy": 1}),
    ("q-learning", {"steps": 400}),
    ("q-learning", {"steps": 1500, "paper": True}),
    ("ppo", {"steps": 40_000}),
    ("dqn", {"steps": 25_000}),
    ("bc", {"updates": 200}),
    ("cql", {"updates": 400}),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "settings"), QUICK)
def test_each_learner_finds_the_optimum_without_the_solver(name, settings, tiny, people, midgame, monkeypatch):
    with monkeypatch.context() as patch:
        solver.try_solve.cache_clear()
        patch.delattr(graph.Graph, "find")
        expert = train_expert(Training(tiny, 1000, people), name, **settings)
    assert expert_game(tiny, expert).ticks[0] == tipbench.solve(tiny).optimal_ticks() == 11
    assert not (expert.unwrapped.best_actions(midgame) & ~action_masks(tiny, midgame)).any()


def test_the_optimum_is_rare_without_training(tiny):
    from tipbench.agents.experts.network import NetworkExpert
    from tipbench.agents.experts.views import view_size

    rng, shape = np.random.default_rng(0), (view_size(tiny, False), tiny.n_actions)
    untrained = [NetworkExpert(tiny, [rng.normal(size=shape), np.zeros(shape[1])]) for _ in range(50)]
    assert np.mean([expert_game(tiny, expert).ticks[0] == 11 for expert in untrained]) < 0.1


@pytest.mark.slow
def test_cql_beats_every_game_that_it_was_shown_and_bc_copies_them(tiny):
    games = tipbench.simulate(tiny, "noisy", players=500, seed=1000)
    slow = games.take(games.ticks > 11)
    assert expert_game(tiny, train_expert(Training(tiny, 1000, slow), "cql", updates=600)).ticks[0] == 11
    worst = games.take([int(games.ticks.argmax())])
    clone = expert_game(tiny, train_expert(Training(tiny, 1000, worst), "bc", updates=100))
    assert clone.ticks[0] == worst.ticks[0] > 15


def test_offline_learners_need_games_of_the_same_kitchen(tiny, people):
    with pytest.raises(InputError, match="learns from logged games"):
        train_expert(Training(tiny), "cql")
    with pytest.raises(InputError, match="games from tiny, not practice"):
        train_expert(Training(tipbench.load_scenario("practice"), games=people), "bc")


@pytest.mark.parametrize(
    ("name", "settings"), [("ppo", {"steps": 5000}), ("dqn", {"steps": 1000}), ("cql", {"updates": 20})]
)
def test_a_seed_fixes_the_result_and_leaves_the_callers_generators_alone(
    name, settings, tiny, people, monkeypatch, tmp_path
):
    def weights(seed, cache):
        monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path / cache))
        return train_expert(Training(tiny, seed, people), name, **settings).unwrapped.layers[0]

    def generators():
        return random.getstate(), np.random.get_state()[1].tobytes(), torch.get_rng_state().tolist()  # noqa: NPY002

    before, first = generators(), weights(1000, "a")
    assert generators() == before
    torch.rand(1), np.random.rand()  # noqa: NPY002
    assert (first == weights(1000, "b")).all()
    assert (first != weights(1001, "a")).any()


def test_the_cache_tells_apart_kitchens_settings_seeds_and_logs(tiny, people, monkeypatch, tmp_path):
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path))
    curves = [], []
    for curve in curves:
        report = lambda done, curve=curve, **numbers: curve.append((done, numbers))  # noqa: E731
        train_expert(Training(tiny, 1000, report=report), "reinforce", steps=5)
    assert curves[0] == curves[1] != [] and len(list(tmp_path.rglob("*.zip"))) == 1
    train_expert(Training(dataclasses.replace(tiny, orders=2), 1000), "reinforce", steps=5)
    train_expert(Training(tiny, 1001), "reinforce", steps=5)
    train_expert(Training(tiny, 1000), "reinforce", steps=6)
    for games in (people, people.last_rounds()):
        train_expert(Training(tiny, 1000, games), "bc", updates=1)
    assert len(list(tmp_path.rglob("*.zip"))) == 6


def test_the_papers_settings():
    for name in ("reinforce", "q-learning"):
        learner = make_expert(name, paper=True)
        assert (learner.hidden, learner.schedule, learner.midgame_share) == (50, (10_000, 0.001), 0)


def test_logged_transitions_are_the_steps_that_were_played(tiny):
    moves = no_moves(1, tiny.n_assignments)
    moves[0, :3] = [(0, 0, 0, 0), (2, 1, 1, 0), (5, 1, 0, 1)]  # waits two ticks, then until each worker finishes
    games = Cohort([Round(tiny)], [check_moves(tiny, moves)]).games()[0]
    steps, logged = logged_transitions(games), replay_steps(games)
    assert set(as_blobs(steps.next_states).tolist()) <= set(as_blobs(logged.states).tolist())
    assert sorted(steps.next_states["tick"])[:7] == [0, 1, 2, 4, 5, 5, 18]


def test_a_saved_model_plays_the_same_and_refuses_misuse(tiny, midgame, tmp_path):
    expert, path = train_expert(Training(tiny, 1000), "reinforce", steps=5), tmp_path / "model.npz"
    expert.unwrapped.save(path)
    assert (train_expert(Training(tiny), path).best_actions(midgame) == expert.best_actions(midgame)).all()
    with pytest.raises(InputError, match="another kitchen"):
        load_network(path, tipbench.load_scenario("practice"))
    with pytest.raises(InputError, match="already trained"):
        train_expert(Training(tiny), path, steps=5)
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {"about": json.dumps(json.loads(str(arrays["about"])) | {"format_version": 2})})
    with pytest.raises(InputError, match="newer tipbench"):
        load_network(path, tiny)
    for suffix in (".npz", ".zip", ".d3"):
        path.with_suffix(suffix).write_text("not a model")
        with pytest.raises(InputError, match=f"model{suffix}: "):
            train_expert(Training(tiny), path.with_suffix(suffix))


@pytest.mark.parametrize("kind", ["DiscreteBCConfig", "DiscreteCQLConfig", "DiscreteBCQConfig"])
def test_a_users_d3rlpy_model_keeps_its_legal_choices_and_makes_no_others(kind, tiny, people, midgame, tmp_path):
    d3rlpy = pytest.importorskip("d3rlpy")
    model = getattr(d3rlpy.algos, kind)().create()
    model.build_with_dataset(tipbench.to_d3rlpy(people.take([0])))
    generator = torch.Generator().manual_seed(0)
    for part in vars(model.impl.modules).values():
        for weights in part.parameters() if isinstance(part, torch.nn.Module) else ():
            weights.data.normal_(generator=generator)  # as built, it may choose "next tick", always legal, everywhere
    model.save(str(tmp_path / "mine.d3"))
    own, legal = model.predict(observe(tiny, midgame)), action_masks(tiny, midgame)
    was_legal = legal[np.arange(len(own)), own]
    for given in (model, tmp_path / "mine.d3"):
        chosen = choose(train_expert(Training(tiny), given).unwrapped, midgame)
        assert legal[np.arange(len(own)), chosen].all() and (chosen == own)[was_legal].all()
    assert not was_legal.all()


class Answers:
    def __init__(self, answer):
        self.best_actions = answer


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda states: np.zeros(len(states), int), r"not bool \(1, 9\)"),
        (lambda states: np.zeros((len(states), 9), bool), "no legal action at tick 0"),
    ],
)
def test_a_faulty_expert_is_named(answer, message, tiny):
    with pytest.raises(InputError, match=f"'Answers'.*{message}"):
        expert_game(tiny, train_expert(Training(tiny), Answers(answer)))


def test_an_expert_that_only_waits_is_cut_off(tiny, midgame):
    idler = train_expert(Training(tiny), Answers(lambda states: np.tile(np.arange(9) == 0, (len(states), 1))))
    game = expert_game(tiny, idler)
    assert (game.ticks[0], game.finished[0]) == (40, False)
    assert np.isfinite(ticks_to_go(tiny, idler, midgame)).all()


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("pop", {}, "Did you mean 'ppo'"),
        ("ppo", {"steps": 0}, "steps"),
        ("ppo", {"stepz": 5}, "It takes"),
        ("cql", {"learning_rate": "nan"}, "learning_rate"),
        ("absent.npz", {}, "no such file"),
    ],
)
def test_bad_names_and_settings(name, settings, message):
    with pytest.raises(InputError, match=message):
        make_expert(name, **settings)


def test_an_unusable_device_or_an_enormous_kitchen_is_refused_at_once(tiny):
    with pytest.raises(InputError, match="can't use the device 'gpu'"):
        train_expert(Training(tiny, device="gpu"), "ppo")
    with pytest.raises(InputError, match="too large to learn"):
        train_expert(Training(dataclasses.replace(tiny, orders=900)), "ppo")
