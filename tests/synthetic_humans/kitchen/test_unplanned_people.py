import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipbench.benchmarks.studies.kitchen.paper import study_rounds
from tipbench.envs.kitchen.catalogue import generate_scenario, load_scenario
from tipbench.envs.kitchen.cohorts import Round, repeated_rounds
from tipbench.envs.kitchen.replay import check_moves
from tipbench.envs.kitchen.tips import GeneralTip, count_tips, parse_tip
from tipbench.synthetic_humans.kitchen import POPULATIONS

NAMES = ["rule-of-thumb", "fixed-roles", "routine"]
OBEDIENT = {
    "rule-of-thumb": {"follows": 1},
    "fixed-roles": {"follows_agreeable": 1, "follows_otherwise": 1, "miscounts": 0},
    "routine": {"tries_tip": 1, "tinkers": 0},
}
DEAF = {
    "rule-of-thumb": {"follows": 0},
    "fixed-roles": {"follows_agreeable": 0, "follows_otherwise": 0},
    "routine": {"tries_tip": 0},
}


@pytest.mark.parametrize("name", NAMES)
@given(kitchen=st.integers(1000, 2000), workers=st.integers(1, 6), pick=st.integers(0, 1000))
def test_recorded_games_replay_to_the_same_results(name, kitchen, workers, pick):
    scenario = generate_scenario(kitchen, workers=workers)
    tips = [None, *GeneralTip, *count_tips(scenario)]
    rounds = [Round(scenario, tips[pick % len(tips)])] * 2
    cohort, unrecorded = (POPULATIONS.make(name).play(rounds, 20, pick, record=record) for record in (True, False))
    assert len(cohort.votes) == 20
    for played, quick in zip(cohort.results, unrecorded.results, strict=True):
        for other in (check_moves(scenario, played.moves), quick):
            for field in ("ticks", "finished", "counts", "left_idle"):
                np.testing.assert_array_equal(getattr(played, field), getattr(other, field))


@pytest.mark.parametrize("name", NAMES)
def test_those_who_take_a_tip_up_meet_its_count(name):
    scenario, population = load_scenario("fully-staffed"), POPULATIONS.make(name, **OBEDIENT[name])
    for tip in count_tips(scenario):
        [played] = population.play([Round(scenario, tip)], 50, 1000).results
        assert played.matches(tip)[played.finished].all(), tip


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("tip", ["server:cook:2", "leave-idle", "keep-busy"])
def test_the_people_are_the_same_whatever_the_tip(name, tip):
    population = POPULATIONS.make(name, **DEAF[name])
    unaided, advised = (population.play(study_rounds("disrupted", shown), 100, 1000) for shown in (None, tip))
    np.testing.assert_array_equal(unaided.results[-1].counts, advised.results[-1].counts)


@pytest.mark.parametrize("name", NAMES)
def test_general_tips_change_how_often_workers_are_left_idle(name):
    population = POPULATIONS.make(name, **OBEDIENT[name])
    idle, busy = (population.play(repeated_rounds("fully-staffed", 1, tip), 300, 1000) for tip in GeneralTip)
    assert not busy.results[0].left_idle.any()
    assert idle.results[0].left_idle.mean() > 0.5


def test_early_followers_meet_a_count_sooner_than_late_ones():
    def when_the_tip_is_met(tip, early):
        population = POPULATIONS.make("rule-of-thumb", follows=1, early=early)
        moves = population.play([Round(scenario, tip)], 50, 1000, record=True).results[0].moves
        worker, subtask = tip.pair(scenario)
        return moves["tick"][(moves["worker"] == worker) & (moves["subtask"] == subtask)].mean()

    scenario = load_scenario("generated-1001")
    once = [tip for tip in count_tips(scenario) if tip.times == 1]
    delays = [when_the_tip_is_met(tip, early=0) - when_the_tip_is_met(tip, early=1) for tip in once]
    assert min(delays) >= 0
    assert max(delays) > 3


def test_a_routine_drops_a_tip_that_hurts():
    tip = parse_tip("server:cook:4")
    population = POPULATIONS.make("routine", tries_tip=1, tinkers=0)
    first, second = population.play(repeated_rounds("fully-staffed", 2, tip), 200, 1000).results
    assert (first.counts[:, 2, 1] >= 3).all()
    assert not second.matches(tip).any()
