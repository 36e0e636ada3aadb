import dataclasses

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import tipbench
from tipbench.agents.coaches.adaptive.regression import Block, regress
from tipbench.agents.coaches.from_tips import make_coach
from tipbench.agents.coaches.protocol import Briefing, get_advice
from tipbench.benchmarks.tracks.coaching.course import brief, coach_cohort
from tipbench.envs.kitchen.advice import Shown
from tipbench.envs.kitchen.coach_env import CoachVectorEnv
from tipbench.envs.kitchen.coach_view import observe_people
from tipbench.envs.kitchen.games import Ending
from tipbench.envs.kitchen.histories import Histories
from tipbench.synthetic_humans.kitchen.courses import make_course
from tipbench.synthetic_humans.kitchen.simulation import start_cohort

COURSE = make_course("understaffed", "greedy")
KITCHEN = COURSE.scenario


@pytest.mark.parametrize("logistic", [False, True])
def test_with_much_data_the_regression_agrees_with_scikit_learn(logistic):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(5000, 3))
    targets = features @ [1, -0.5, 0.2] + rng.logistic(size=5000)
    targets = targets > 0 if logistic else targets
    peer = (LogisticRegression if logistic else LinearRegression)(fit_intercept=False).fit(features, targets)
    ours = regress([Block(features[:, :2], 1), Block(features[:, 2:], 1)], targets, logistic=logistic)
    assert ours.mean == pytest.approx(peer.coef_.ravel(), abs=0.01)


@pytest.mark.parametrize("name", ["coach", "bandit", "q-gain"])
def test_a_coach_made_afresh_gives_the_same_advice(name):
    people, coach = COURSE.start(40, 1000, record=True), make_coach(name)
    coach_cohort(people, KITCHEN, coach, 2, seed=0)
    briefing = brief(people, KITCHEN, 2, 6)
    assert get_advice(coach, briefing) == get_advice(make_coach(name), briefing)


@pytest.mark.parametrize("name", ["coach", "bandit", "q-gain"])
@pytest.mark.filterwarnings("error")
def test_people_may_be_alone_new_or_gone_and_have_seen_any_advice(name):
    people = start_cohort("noisy", 4, 1000, record=True)
    people.step(KITCHEN, [None, None, "server:cook:0", None])
    people.step(KITCHEN, ["keep-busy", "server:cook:2 + server:chop:1", None, "server:plate:4"])
    games = people.games()[0]
    gone = dataclasses.replace(games, outcome=np.where(games.player == "p4", Ending.DROPPED_OUT, games.outcome))
    for seen in (games.take(slice(0)), games.take([0]), games.take([4]), gone):
        briefing = Briefing(seen, ["p3", "new", "p1", "p4"], np.array([1, 0, 0, 2]), np.array([3, 4, 4, 1]))
        assert len(get_advice(make_coach(name), briefing)) == 4


class OneTipHelps:
    """People whose games are slower under every tip but one, whatever their moves suggest."""

    def __init__(self, tip):
        self.people, self.tip = COURSE.start(200, 1000, record=True), tip

    def play(self, advice):
        results = self.people.step(KITCHEN, advice)
        results.ticks[:] += np.array([0 if one is None else -4 if one == self.tip else 3 for one in advice], np.int32)


@pytest.mark.parametrize("name", ["coach", "bandit"])
def test_trying_finds_what_unaided_games_cannot_show(name):
    world, coach = OneTipHelps(tipbench.parse_tip("leave-idle")), make_coach(name)
    for coached in range(4):
        world.play(advice := get_advice(coach, brief(world.people, KITCHEN, coached, 4), coached))
    assert advice.count(world.tip) > 150


def test_a_policy_sees_on_the_track_what_it_saw_in_the_environment():
    people, env = COURSE.start(30, 1000, record=True), CoachVectorEnv(COURSE, pairs=True)
    for choice in np.random.default_rng(0).integers(60, size=(2, 30)):
        people.step(KITCHEN, Shown(env.menu, choice))
    seen = []
    coach = tipbench.PolicyCoach(lambda observations: seen.append(observations) or np.arange(30), pairs=True)
    assert get_advice(coach, brief(people, KITCHEN, 2, 4)) == list(env.menu[:30])
    assert np.array_equal(seen[0], observe_people(Histories.of_rounds(people.results, people.shown), 2))
