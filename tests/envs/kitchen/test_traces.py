import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tipbench
from tipbench.benchmarks.studies.kitchen.paper import study_rounds
from tipbench.envs.kitchen.games import Ending
from tipbench.envs.kitchen.replay import replay_steps
from tipbench.envs.kitchen.states import as_blobs, successors
from tipbench.synthetic_humans.kitchen.simulation import record_cohort

HEADER = "player,round,tick,worker,order,subtask"
TACO = ["a,1,0,chef-1,1,beans", "a,1,0,chef-2,1,rice", "a,1,0,chef-3,1,beef", "a,1,5,chef-1,1,plate"]


def read(tmp_path, lines, header=HEADER, scenario="practice"):
    (tmp_path / "games.csv").write_text("\n".join([header, *lines]))
    return tipbench.read_games(tmp_path / "games.csv", scenario)


@pytest.mark.slow
@given(st.integers(1000, 1012), st.sampled_from(["noisy", "greedy", "calibrated"]))
def test_simulated_games_replay_to_the_same_results(tmp_path_factory, seed, population):
    scenario, path = tipbench.generate_scenario(seed), tmp_path_factory.mktemp("traces") / "games.csv"
    games = tipbench.simulate(scenario, population, players=12, rounds=2, tip=tipbench.count_tips(scenario)[1])
    tipbench.write_traces([games], path)
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([header, *np.random.default_rng(seed).permutation(rows)]))
    again = tipbench.read_games(path, scenario)
    assert list(again) == list(games)
    assert again.votes == games.votes
    assert (again.left_idle == games.left_idle).all()
    assert (again.counts == games.counts).all()


def test_only_the_asked_scenario_is_used_and_votes_go_with_the_last(tmp_path):
    tipbench.write_traces(record_cohort("noisy", study_rounds("disrupted"), 5, 0).games(), tmp_path / "games.csv")
    first, second = (tipbench.read_games(tmp_path / "games.csv", name) for name in ("fully-staffed", "understaffed"))
    assert (set(first.round), len(first.votes)) == ({1, 2}, 0)
    assert (set(second.round), len(second.votes)) == ({3, 4, 5, 6}, 5)
    with pytest.raises(tipbench.InputError, match="no round is in the scenario practice"):
        tipbench.read_games(tmp_path / "games.csv", "practice")


def test_steps_chain_and_add_up_to_the_ticks():
    games = tipbench.simulate("understaffed", "noisy", players=20)
    steps = replay_steps(games)
    after = as_blobs(successors(games.scenario, steps.states, steps.actions))
    continues = steps.game[1:] == steps.game[:-1]
    assert (after[:-1][continues] == as_blobs(steps.states)[1:][continues]).all()
    assert (after[np.append(~continues, True)] == as_blobs(steps.final_states)).all()
    assert (np.bincount(steps.game, steps.actions == 0) == games.ticks).all()


def test_every_kind_of_ending_is_kept_and_costs_the_time_limit(tmp_path):
    lines = [f"{line}," for line in TACO]
    lines += ["b,1,0,chef-1,1,beans,timed out", "c,1,0,chef-1,1,beans,Dropped_Out", "d,1,0,chef-1,1,beans,"]
    games = read(tmp_path, [*lines, "e,1,,,,,dropped out"], f"{HEADER},outcome")
    assert games.outcome.tolist() == [*Ending, Ending.DROPPED_OUT]
    assert games.ticks.tolist() == [8, 50, 50, 50, 50]
    assert list(games.played_out().player) == ["a", "b"]
    tipbench.write_traces([games], tmp_path / "again.csv")
    assert list(tipbench.read_games(tmp_path / "again.csv", "practice")) == list(games)


@pytest.mark.parametrize(
    ("last_row", "cause"),
    [
        ("a,1,4,chef-1,1,plate", "waiting for a prerequisite"),
        ("a,1,2,chef-1,1,plate", "chef-1 is busy until tick 3"),
        ("a,1,3,chef-1,1,beef", "already in progress"),
        ("a,1,5,chef-1,1,beans", "already done"),
        ("a,1,50,chef-1,1,plate", "the game ended at tick 50"),
        ("a,1,5,chef-1,2,plate", "order must be a whole number from 1 to 1"),
        ("a,1,5,chef-9,1,plate", "worker must be one of chef-1, chef-2, chef-3"),
        ("a,1,-5,chef-1,1,plate", "tick must be a whole number"),
        (",1,5,chef-1,1,plate", "player must be filled in"),
    ],
)
def test_an_impossible_row_is_named(tmp_path, last_row, cause):
    with pytest.raises(tipbench.InputError, match=f"games.csv, line 5: .*{cause}"):
        read(tmp_path, [*TACO[:3], last_row])


def test_a_move_after_the_end_a_false_outcome_and_a_newer_format_are_refused(tmp_path):
    with pytest.raises(tipbench.InputError, match=r"line 6: .*ended at tick 8"):
        read(tmp_path, [*TACO, "a,1,9,chef-1,1,plate"])
    with pytest.raises(tipbench.InputError, match="marked finished"):
        read(tmp_path, [f"{TACO[0]},finished"], f"{HEADER},outcome")
    with pytest.raises(tipbench.InputError, match="newer tipbench"):
        read(tmp_path, [f"{TACO[0]},3"], f"{HEADER},format_version")


def test_games_are_read_only_and_can_be_pickled():
    games = tipbench.simulate("practice", "noisy", players=3)
    assert list(pickle.loads(pickle.dumps(games))) == list(games)
    with pytest.raises(ValueError, match="read-only"):
        games.ticks[0] = 1
