import copy
import dataclasses
import itertools

import numpy as np
import pytest

import tipbench
from tipbench.benchmarks.studies.kitchen.paper import study_rounds
from tipbench.benchmarks.tracks.tips.starters.my_cooks import MyCooks
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.advice import Shown, TipPair, parse_advice
from tipbench.envs.kitchen.cohorts import Round
from tipbench.envs.kitchen.replay import check_moves
from tipbench.envs.kitchen.tips import GeneralTip
from tipbench.synthetic_humans.kitchen import POPULATIONS
from tipbench.synthetic_humans.kitchen.attention import HEEDS_A_CHANGED_TIP, HEEDS_EACH_OF_TWO
from tipbench.synthetic_humans.kitchen.simulation import load_population, start_cohort

KITCHEN = dataclasses.replace(tipbench.load_scenario("fully-staffed"), time_limit=1000)
COOKS, PLATES = map(tipbench.parse_tip, ("server:cook:3", "chef:plate:4"))  # next to nobody does either unaided
HISTORIES = [
    [None, COOKS, COOKS, COOKS],
    [COOKS, PLATES, None, COOKS],
    [None, TipPair(PLATES, COOKS), COOKS, GeneralTip.KEEP_BUSY],
    [GeneralTip.LEAVE_IDLE, None, None, TipPair(COOKS, GeneralTip.LEAVE_IDLE)],
]


def last_round(population, history, players=4000):
    return load_population(population).play([Round(KITCHEN, advice) for advice in history], players, 1).results[-1]


@pytest.mark.parametrize("name", [*POPULATIONS.builtins, MyCooks()])
def test_the_same_advice_for_all_gives_the_games_of_play(name):
    rounds, people = study_rounds("disrupted", "server:cook:2"), start_cohort(name, 30, 7, record=True)
    for scenario, tip in rounds:
        people.step(scenario, [tip and str(tip)] * 30)
    for stepped, played in zip(
        people.games(), load_population(name).play(rounds, 30, 7, record=True).games(), strict=True
    ):
        assert (list(stepped), stepped.votes) == (list(played), played.votes)


# `routine` is left out: which job a tip moves is drawn from one stream for all those who try it.
@pytest.mark.parametrize("name", [*(name for name in POPULATIONS.builtins if name != "routine"), MyCooks()])
def test_a_persons_games_depend_on_their_own_advice_alone(name):
    histories = HISTORIES if isinstance(name, str) else HISTORIES[:2]
    arm, people = np.arange(80) % len(histories), start_cohort(name, 80, 1, record=True)
    for menu in zip(*histories, strict=True):
        people.step(KITCHEN, Shown(menu, arm))
    mixed = list(people.games()[0])
    for number, history in enumerate(histories):
        alike = load_population(name).play([Round(KITCHEN, advice) for advice in history], 80, 1, record=True)
        theirs = np.repeat(arm == number, len(history))
        assert list(itertools.compress(mixed, theirs)) == list(alike.games()[0].take(theirs))


@pytest.mark.parametrize("name", POPULATIONS.builtins)
@pytest.mark.parametrize("workers", [1, 2, 3])
def test_no_two_tips_leave_anyone_stuck(name, workers):
    kitchen = dataclasses.replace(tipbench.generate_scenario(1, workers=workers, orders=3), time_limit=2000)
    tips = [tip for tip in tipbench.count_tips(kitchen) if tip.subtask == kitchen.subtasks[1]] + list(GeneralTip)
    advice = list(itertools.product(tips, repeat=2)) * 4
    people = start_cohort(name, len(advice), 0, record=True)
    for _ in range(2):
        results = people.step(kitchen, advice)
        assert results.finished.all()
        assert (check_moves(kitchen, results.moves).ticks == results.ticks).all()


def test_a_second_tip_divides_attention():
    pair = TipPair(COOKS, PLATES)
    unaided, games = (last_round("compliant", [advice]) for advice in (None, pair))
    assert last_round("compliant", [COOKS]).matches(COOKS).all()
    assert max(unaided.matches(COOKS).mean(), unaided.matches(PLATES).mean()) < 0.01
    assert games.matches(COOKS).mean() == pytest.approx(HEEDS_EACH_OF_TWO, abs=0.03)
    assert games.matches(pair).mean() == pytest.approx(HEEDS_EACH_OF_TWO**2, abs=0.03)


def test_of_two_tips_that_conflict_the_first_wins():
    always = tipbench.parse_tip("server:cook:4")
    games = last_round("compliant", [TipPair(COOKS, always)])
    assert games.matches(COOKS).mean() == pytest.approx(HEEDS_EACH_OF_TWO, abs=0.03)
    assert games.matches(always).mean() == pytest.approx(HEEDS_EACH_OF_TWO * (1 - HEEDS_EACH_OF_TWO), abs=0.03)


@pytest.mark.parametrize(
    ("history", "share"),
    [
        ([None, COOKS], 1),
        ([PLATES, COOKS], HEEDS_A_CHANGED_TIP),
        ([COOKS, None, COOKS], HEEDS_A_CHANGED_TIP),
        ([PLATES, COOKS, COOKS], 1),
    ],
)
def test_a_changed_tip_costs_its_first_round(history, share):
    assert last_round("compliant", history).matches(COOKS).mean() == pytest.approx(share, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("name", POPULATIONS.builtins)
def test_every_population_pays_both_costs(name):
    tip, other = map(tipbench.parse_tip, ("sous-chef:plate:3", "chef:chop:1"))

    def share(*history):
        return last_round(name, history).matches(tip).mean()

    assert share(TipPair(tip, other)) < share(tip)
    if name != "routine":  # who soon drop a tip that doesn't help, so that a fresh one shows more than an old one
        assert share(other, other, tip) < share(tip, tip, tip)


def test_a_copy_of_a_cohort_goes_its_own_way():
    people = start_cohort("calibrated", 20, 0)
    people.step(KITCHEN, [COOKS] * 20)
    twin = copy.deepcopy(people)
    copy.deepcopy(people).step(KITCHEN, [PLATES] * 20)
    advice = Shown([None, COOKS], rng_for("advice").integers(2, size=20))
    assert (people.step(KITCHEN, advice).ticks == twin.step(KITCHEN, advice).ticks).all()


@pytest.mark.parametrize(
    ("advice", "cause"),
    [
        ([None], "each of 2 people, not 1"),
        ("server:cook:2", "an entry for each person"),
        (None, "an entry for each person"),
        ([None, "waiter:cook:2"], "Unknown fully-staffed worker"),
        ([None, tipbench.CountTip("chef", "cook", 9)], "only 4 orders"),
        ([None, [COOKS, PLATES, "keep-busy"]], "at most two tips"),
        ([None, 3], "isn't a tip"),
        (Shown([None, COOKS], np.array([0, -1])), "from 0 to 1"),
    ],
)
def test_bad_advice_is_refused_and_costs_no_round(advice, cause):
    people = start_cohort("routine", 2, 0)
    with pytest.raises(tipbench.InputError, match=cause):
        people.step(KITCHEN, advice)
    assert (people.results, people.shown) == ([], [])


def test_a_population_with_only_play_is_never_shown_two_tips():
    with pytest.raises(tipbench.InputError, match="MyCooks has only play"):
        start_cohort(MyCooks(), 1, 0).step(KITCHEN, [(COOKS, PLATES)])


def test_advice_reads_back_from_its_text():
    for advice in itertools.chain(*HISTORIES):
        assert parse_advice(str(advice), KITCHEN) == parse_advice(str(advice).replace(" ", ""), KITCHEN) == advice
    assert parse_advice([COOKS, "Server:cook:3"], KITCHEN) == COOKS
