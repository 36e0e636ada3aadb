"""The simulated players, against closed forms and against what their parameters claim."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from tipbench.core.errors import InputError
from tipbench.envs.decisions.log import make_log
from tipbench.envs.quizbowl.bank import load_bank
from tipbench.envs.quizbowl.configurations import as_shown, standard_arms
from tipbench.envs.quizbowl.scoring import expected_wins
from tipbench.synthetic_humans.decisions.people import AdviceTakers
from tipbench.synthetic_humans.decisions.weighing import USUAL_CONFIDENCE, felt
from tipbench.synthetic_humans.quizbowl import load_population
from tipbench.synthetic_humans.quizbowl.cohort import People
from tipbench.synthetic_humans.quizbowl.play import SAME_MISTAKE, _chances, _follows, normals
from tipbench.synthetic_humans.quizbowl.populations import read_population, write_population
from tipbench.synthetic_humans.quizbowl.simulated_moments import simulate_design

N = 20_000
EVERYONE, START = np.arange(N), np.zeros(N, dtype=int)
BANK, CROWD = load_bank(), load_population().crowd
QUESTIONS = np.random.default_rng(0).integers(len(BANK), size=N)


def recruit(group):
    return People(crowd=group, experts=group).recruit(BANK, EVERYONE, np.zeros(N, bool))


def play(cohort, switches="00000"):
    shown = as_shown(np.tile([switch == "1" for switch in switches], (N, 1)))
    words, correct = cohort.attempt(EVERYONE, QUESTIONS, shown, START)
    return words / BANK.n_words[QUESTIONS], correct


def wins(cohort, switches="00000"):
    position, correct = play(cohort, switches)
    return expected_wins(correct, position).mean()


def responding(**changes):
    return CROWD.changed(response=CROWD.response.changed(**changes))


def test_luck_is_normal_and_independent():
    draws = normals(EVERYONE, 7, 3)
    assert stats.kstest(draws.ravel(), "norm").pvalue > 0.01
    assert np.abs(np.corrcoef(np.column_stack([draws[1:], draws[:-1]]).T) - np.eye(6)).max() < 0.03


def test_unaided_play_follows_its_closed_form():
    alike = CROWD.unaided.changed(player_sd=0, question_sd=0, caution_sd=0, caution_slope=0)
    words, correct = recruit(CROWD.changed(unaided=alike)).attempt_alone(EVERYONE, QUESTIONS, START)
    position = words / BANK.n_words[QUESTIONS]
    for share in (0.3, 0.5, 0.8):
        ready = stats.fisk(1 / alike.luck, scale=alike.ready_at).cdf(share)
        assert (position <= share).mean() == pytest.approx(ready, abs=0.01)
    assert correct[position < 0.9].mean() == pytest.approx(expit(alike.caution), abs=0.025)


def test_weighing_two_answers_is_calibrated():
    rng = np.random.default_rng(0)
    own, belief = rng.normal(0, 1.5, (2, N))
    own_right, guess_right, shared = rng.random((3, N)) < [expit(own), expit(belief), np.full(N, SAME_MISTAKE)]
    agree = (own_right == guess_right) & (own_right | shared)
    sure, faith = np.array(list(map(_chances, own, belief, agree))).T
    for stated, happened in ((sure, own_right), (faith, guess_right)):
        for part in np.array_split(np.argsort(stated), 5):
            assert stated[part].mean() == pytest.approx(happened[part].mean(), abs=0.025)


@pytest.mark.parametrize(("own", "adviser"), [(0.55, 0.9), (0.95, 0.6), (0.75, 0.75)])
def test_a_player_switches_as_the_people_of_a_decision_log_would(own, adviser):
    weights, player = CROWD.response.weighing, recruit(CROWD).people[0]
    trust = -0.3 + weights.advice_confidence * felt(USUAL_CONFIDENCE)
    people = AdviceTakers(weights={"trust": trust, **weights.model_dump(include={"own_belief", "advice_confidence"})})
    trial = {"person": ["a"], "own_agrees": 0, "own_belief": 1 - own, "advice_confidence": adviser}
    (expected,) = people.predict(make_log(trial | dict.fromkeys(("advice_right", "final_agrees", "final_right"), 1)))
    switches = [_follows(player, logit(own), logit(adviser), -0.3, luck) for luck in np.arange(0.5, 500) / 500]
    assert np.mean(switches) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("switches", ["10000", "01000", "00100", "00001"])
def test_an_explanation_helps_by_its_insight_and_hurts_by_its_effort(switches):
    usual = CROWD.response
    free = responding(effort=usual.effort.times(0), first_persuasion=0)
    useless = responding(insight=usual.insight.times(0), first_persuasion=0)
    assert wins(recruit(free), switches) > wins(recruit(CROWD)) > wins(recruit(useless), switches)


def test_a_players_luck_depends_on_their_seed_alone():
    position, correct = play(recruit(CROWD))
    alone = load_population().recruit(BANK, np.array([77]), np.array([False]))
    words, right = alone.attempt(START[:1], QUESTIONS[[77]], standard_arms().shown[:1], START[:1])
    assert (words[0] / BANK.n_words[QUESTIONS[77]], right[0]) == (position[77], correct[77])


def test_players_get_used_to_what_they_are_shown():
    cohort = recruit(responding(trust_rate=0))
    before = wins(cohort, "01000"), wins(cohort, "00100")
    for _ in range(15):
        cohort.learn(EVERYONE, QUESTIONS, as_shown(np.tile([False, True], (N, 1))), BANK.n_words[QUESTIONS])
    assert wins(cohort, "01000") > before[0] + 0.01
    assert wins(cohort, "00100") == before[1]


@pytest.mark.parametrize("trust", [-2, 2])
@pytest.mark.parametrize(("memory", "least", "most"), [(1, 0, 0.35), (0.7, 0.8, 0.99)])
def test_trust_moves_toward_the_guessers_record_as_far_as_memory_allows(trust, memory, least, most):
    weighing = CROWD.response.weighing.changed(memory=memory)
    cohort, players = recruit(responding(trust=trust, trust_sd=0, trust_rate=0.2, weighing=weighing)), EVERYONE[:300]
    shown = np.zeros((300, 9), bool)
    for questions in np.random.default_rng(1).integers(len(BANK), size=(150, 300)):
        cohort.learn(players, questions, shown, cohort.attempt(players, questions, shown, START[:300])[0])
    assert least < abs(cohort.trust()[players].mean() / trust) < most


def test_the_named_populations_are_what_they_say():
    usual, overload, diverse, trusting = (
        recruit(load_population(name).crowd) for name in ("ratios-2019", "overload", "diverse", "over-trust")
    )
    assert wins(usual, "11111") > wins(usual) == wins(overload) > wins(overload, "11111")
    assert (diverse.traits().std(axis=0)[3:10] > 1.8 * usual.traits().std(axis=0)[3:10]).all()
    assert play(trusting, "11111")[1].mean() < play(trusting)[1].mean() < play(usual)[1].mean()


def test_the_players_of_a_version_1_file_play_as_they_did(repository):
    group = read_population(repository / "tests/released/0.1.0/quizbowl-people.toml").crowd
    plays = simulate_design(group, BANK, np.arange(120_000).reshape(-1, 60) % 20, np.random.default_rng(0))
    assert plays.correct.sum() == pytest.approx(94_434, abs=5)  # as release 0.1.0 gives


@pytest.mark.parametrize(("player", "after_word"), [(-1, 0), (N, 0), (0, 1000)])
def test_compiled_code_is_never_given_a_bad_row(player, after_word):
    with pytest.raises(InputError):
        recruit(CROWD).attempt(np.array([player]), START[:1], standard_arms().shown[:1], np.array([after_word]))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 2", "version = 3", "Upgrade"),
        ('game = "quizbowl"', "", "isn't a Quizbowl population"),
        ("whim = 1.0", "whim = nan", "crowd.response.weighing.whim"),
        ("trust_rate", "trust_rat", "unknown key"),
    ],
)
def test_population_files_round_trip_and_bad_ones_are_explained(tmp_path, old, new, message):
    path = tmp_path / "people.toml"
    write_population(load_population(), path)
    assert load_population(path) == load_population()
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_population(path)
