import pytest

import tipbench
from tipbench import InputError
from tipbench.agents.tips.ranking import make_algorithm
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.tips import TRACK
from tipbench.envs.kitchen import graph, solver

pytest.importorskip("torch")

PLUG_INS = """
import numpy as np
from tipbench.envs.kitchen.states import action_masks

class Busy:
    def fit(self, training):
        self.scenario = training.scenario
        return self
    def best_actions(self, states):
        return action_masks(self.scenario, states)

class Flat:
    def __init__(self, level=0):
        self.level = level
    def fit(self, training, expert):
        return self
    def q_values(self, states, actions):
        return np.full(len(states), self.level)
"""


@pytest.fixture(scope="module")
def busy_people(tiny):
    return tipbench.simulate(tiny, "greedy", players=100, seed=1000)


@pytest.mark.slow
def test_beyond_the_solver_the_defaults_learn_the_same_tip_and_say_so(tiny, busy_people, monkeypatch):
    exact = {name: tipbench.rank_tips(busy_people, name)[0] for name in ("q-gain", "frequency")}
    monkeypatch.setattr(graph, "MAX_EDGES", 1)
    solver.try_solve.cache_clear()
    try:
        learned = {name: tipbench.rank_tips(busy_people, name)[0] for name in exact}
        with pytest.raises(InputError, match="too large to solve"):
            tipbench.rank_tips(busy_people, "q-gain", expert="exact")
    finally:
        solver.try_solve.cache_clear()
    assert learned["q-gain"].tip == exact["q-gain"].tip
    assert learned["q-gain"].score == pytest.approx(exact["q-gain"].score, abs=0.5)
    assert "`ppo` and the Q estimator `network`" in learned["q-gain"].note
    assert "`ppo`." in learned["frequency"].note
    assert "approximate" not in exact["q-gain"].note


@pytest.mark.slow
def test_the_papers_pipeline_finds_the_optimum_and_a_tip_that_optimal_play_follows():
    pipeline = make_algorithm("paper-pipeline", training_seed=1000, expert_settings={"games": 16})
    games = tipbench.simulate("fully-staffed", "greedy", seed=1000)
    ranking = tipbench.rank_tips(games, pipeline)
    expert, estimator = pipeline.parts
    assert (expert.name, expert.unwrapped.plain, estimator.name) == ("reinforce", True, "forest")
    assert tipbench.expert_game(games.scenario, expert).ticks[0] == 20
    assert tipbench.solve(games.scenario).optimal_ticks(ranking[0].tip) == 20


def test_a_cell_names_and_scores_its_parts(tiny_file, tmp_path):
    (tmp_path / "mine.py").write_text(PLUG_INS)
    mine = {"expert": f"{tmp_path}/mine.py:Busy", "estimator": f"{tmp_path}/mine.py:Flat"}

    def run(algorithm, settings):
        options = {"diagnose": True, "scored_players": 50, "players": 30}
        return TRACK.run_cell(Cell("tips", str(tiny_file), "greedy", algorithm, 1000, settings, options))

    exact, own, frequency = run("q-gain", {}), run("q-gain", mine), run("frequency", {})
    assert exact.details.items() >= {"expert": "exact", "estimator": "exact", "q_error": 0}.items()
    assert own.details.items() >= (mine | {"ranking_error": 0.5}).items()
    assert own.details["ticks_above_optimum"] > 0 < own.details["expert_mistakes"]
    assert {"expert_training", "estimator_training"} <= own.timings.keys()
    assert frequency.details["expert"] == "exact" and "estimator" not in frequency.details


def test_one_training_serves_every_seed_unless_it_should_vary(busy_people, monkeypatch, tmp_path):
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path))
    for training_seed, entries in ((0, 1), ("vary", 3)):
        for seed in (1000, 1001):
            settings = {"expert": "reinforce", "expert_settings": {"steps": 5}, "training_seed": training_seed}
            tipbench.rank_tips(busy_people, "frequency", seed=seed, **settings)
        assert len(list(tmp_path.rglob("*.zip"))) == entries


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"expert": "pop"}, "Did you mean 'ppo'"),
        ({"expert": 3}, "expert"),
        ({"estimator": "forrest"}, "Did you mean 'forest'"),
        ({"expert": "ppo", "expert_settings": {"steps": -1}}, "steps"),
        ({"estimator_settings": {"trees": 5}}, "needs an estimator's name"),
    ],
)
def test_bad_parts_are_refused_before_any_work(settings, message):
    with pytest.raises(InputError, match=message):
        make_algorithm("q-gain", **settings)
