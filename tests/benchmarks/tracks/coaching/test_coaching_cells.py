import numpy as np
import pytest

import tipbench
from tipbench.agents.coaches.protocol import Practises
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.running.runner import plan_run
from tipbench.benchmarks.suites import Algorithm
from tipbench.benchmarks.tracks.coaching import TRACK
from tipbench.benchmarks.tracks.coaching.scoring import CoachingScorer
from tipbench.benchmarks.tracks.tips.starters.my_cooks import MyCooks
from tipbench.benchmarks.tracks.tips.starters.my_tips import MyTips
from tipbench.core.plugins import name_object
from tipbench.envs.kitchen.cohorts import Round
from tipbench.leaderboard.probe import imports_simulator
from tipbench.synthetic_humans.kitchen.simulation import load_population

TIP = "server:cook:2"


def cell(algorithm, population="greedy", settings=None, **options):
    name = algorithm if isinstance(algorithm, str) else name_object(algorithm)
    options = {"players": 40, "practice_players": 0} | options
    return Cell("coaching", "understaffed", population, name, 1000, settings or {}, options)


class Says:
    def __init__(self, answer):
        self.answer = answer

    def advise(self, briefing, rng):
        return self.answer


class OneFixedTip:
    def rank(self, scenario, games, rng):
        assert len(games) == 80 and not any(games.tip)
        return [(TIP, 1)]


@pytest.mark.parametrize("algorithm", [OneFixedTip, Says([TIP] * 40)])
def test_the_three_figures_are_those_of_plain_play(algorithm):
    asked, kitchen = cell(algorithm, "calibrated"), tipbench.load_scenario("understaffed")

    def ticks(tip):
        rounds = [Round(kitchen, shown) for shown in (None, None, tip, tip, tip, tip, None)]
        cohort = load_population("calibrated").play(rounds, *CoachingScorer(asked).cohort)
        return np.array([results.ticks.mean() for results in cohort.results])

    saved, outcome = ticks(None) - ticks(tipbench.parse_tip(TIP)), TRACK.run_cell(asked)
    figures = outcome.score, outcome.details["total_saved"], outcome.details["saved_afterwards"]
    assert saved[5] > 0 and figures == pytest.approx((saved[5], saved[2:6].sum(), saved[6]))


def test_a_coach_sees_every_game_and_what_was_shown():
    class Watches:
        def advise(self, briefing, rng):
            done = briefing.coached[0]
            assert len(briefing.games) == 40 * (2 + done) and set(briefing.rounds_left) == {4 - done}
            assert str(briefing.last_advice[1]) == (f"server:cook:{done - 1}" if done else "None")
            assert briefing.last_advice[0] is None
            return [None, f"server:cook:{done}"] * 20

    assert TRACK.run_cell(cell(Watches)).details["share_changed"] == 0.5


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([TIP] * 39, "39 pieces of advice for 40 people"),
        (TIP, "not a list"),
        (None, "not a list"),
        (["chef:cook:1"] * 40, "gave p01 the advice 'chef:cook:1'"),
        (["server:cook:9"] * 40, "only 4 orders"),
        ([3] * 40, "isn't a tip"),
        ([[TIP, "keep-busy", "server:chop:1"]] * 40, "at most two tips"),
    ],
)
def test_bad_advice_fails_the_cell_with_its_cause(answer, message):
    with pytest.raises(tipbench.InputError, match=message):
        TRACK.run_cell(cell(Says(answer)))


def test_the_references_rise_from_no_advice_to_the_personal_policy():
    names, sizes = ("no-advice", "best-tip", "personal"), {"players": 400, "practice_players": 600}
    nothing, single, personal = (TRACK.run_cell(cell(name, "fixed-roles", **sizes)) for name in names)
    assert nothing.score == 0 < single.score < personal.score == nothing.oracle_score


def test_a_plug_in_is_never_handed_the_simulator():
    class Asks(Says, Practises):
        def trained_on(self, practice):
            raise AssertionError

    assert TRACK.run_cell(cell(Asks([None] * 40))).score == 0


def test_a_tip_algorithm_can_run_afresh_for_each_person():
    class OwnCount:
        def rank(self, scenario, games, rng):
            assert len(set(games.player)) == 1 and len(games) == 2
            return [(f"server:cook:{int(games.player[0][1:]) % 4 == 0:d}", 1)]

    details = TRACK.run_cell(cell("each-person", settings={"algorithm": name_object(OwnCount)})).details
    assert (details["commonest_advice"], details["share_changed"]) == ("server:cook:0", 0)


def test_people_who_have_only_play_are_coached_one_tip_at_a_time():
    people = name_object(MyCooks)
    assert TRACK.run_cell(cell("bandit", people, players=4)).details["share_two_tips"] == 0
    with pytest.raises(tipbench.InputError, match="only one tip at a time"):
        TRACK.run_cell(cell(Says([[TIP, "keep-busy"]] * 4), people, players=4))


@pytest.mark.parametrize(
    ("asked", "has_coaching", "has_tips"),
    [
        ({}, True, True),
        ({"algorithms": [MyTips], "baselines": True}, False, True),
        ({"algorithms": ["tailored"]}, False, True),
        ({"algorithms": ["random"]}, True, True),  # a control, which every track has
        ({"populations": ["noisy"]}, False, True),
        ({"algorithms": [MyTips], "track": "coaching"}, True, False),
        ({"algorithms": ["vote"], "track": "coaching"}, True, False),
        ({"populations": ["noisy"], "track": "coaching"}, True, False),
        ({"algorithms": ["bandit"], "populations": ["noisy"]}, True, False),
        ({"algorithms": [Says([]), "vote"]}, True, True),
    ],
)
def test_coaching_gets_only_what_is_meant_for_it(asked, has_coaching, has_tips):
    names = [name if isinstance(name, str) else name_object(name) for name in asked.get("algorithms", ())]
    tracks = {grid.track for grid in plan_run(**asked | {"algorithms": [Algorithm(name=n) for n in names]}).grids}
    assert ("coaching" in tracks, "tips" in tracks) == (has_coaching, has_tips)


@pytest.mark.slow
def test_the_audit_catches_a_coach_that_imports_the_simulator(tmp_path):
    path = tmp_path / "peeks.py"
    path.write_text(
        "class Peeks:\n    def advise(self, briefing, rng):\n        if briefing.rounds_left[0] == 1:\n"
        "            __import__('tipbench.synthetic' + '_humans')\n        return [None] * len(briefing.people)\n"
    )
    assert imports_simulator(TRACK.audit.probe(cell(f"{path}:Peeks")), 100)
    assert not imports_simulator(TRACK.audit.probe(cell("bandit")), 100)
