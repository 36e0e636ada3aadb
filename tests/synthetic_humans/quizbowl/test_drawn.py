"""Drawn cohorts, and the teaming task that they play."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest

import tipbench
from tipbench.benchmarks.tracks.selectors import make_trial
from tipbench.benchmarks.tracks.selectors.quizbowl.play import play_fixed
from tipbench.envs.quizbowl.bank import autopilot_wins, load_bank
from tipbench.envs.quizbowl.context import question_features
from tipbench.envs.quizbowl.scoring import expected_wins
from tipbench.envs.quizbowl.session import split_questions
from tipbench.synthetic_humans.quizbowl import load_population

HAND_OVER, WITHHOLD = 20, 21
DRAWS = "    def draw_cohort(self, seed):\n        return MyPlayers(np.random.default_rng(seed).uniform(1, 5))\n\n"


def shifts(population, cohorts=2000):
    """How far the same two players move from the centre, in each cohort."""
    recruiting = load_bank("demo"), np.array([1, 2]), np.array([False, True])
    usual = population.centre.recruit(*recruiting).people
    drawn = np.array([population.draw_cohort(seed).recruit(*recruiting).people for seed in range(cohorts)])
    moved = {name: drawn[name] - usual[name] for name in ("trust", "first_persuasion", "log_ready_at", "topics")}
    return moved | {name: np.log(drawn[name] / usual[name]) for name in ("insight", "effort")}


@pytest.mark.parametrize("scale", [0.5, 2])
def test_cohorts_spread_as_the_manual_says_and_only_the_assumed_spreads_scale(scale):
    moved = shifts(load_population("drawn", assumed_spreads=scale))
    stated = {
        "trust": 0.39,
        "first_persuasion": 0.32,
        "insight": 0.54,
        "log_ready_at": 0.25 * scale,
        "effort": 0.7 * scale,
    }
    for name, spread in stated.items():
        assert moved[name].std() == pytest.approx(spread, rel=0.05)
        assert moved[name][:, 0] == pytest.approx(moved[name][:, 1])
    assert np.sqrt(moved["topics"][:, 0].var(axis=0).sum()) == pytest.approx(0.2 * scale, rel=0.05)


def test_a_negative_spread_is_refused():
    with pytest.raises(tipbench.InputError, match="assumed_spreads"):
        load_population("drawn", assumed_spreads=-1)


@pytest.mark.slow
def test_no_arm_is_best_for_most_cohorts():
    best = []
    for seed in range(1000, 1012):
        trial = make_trial("teaming@bert", "drawn-overload", seed, questions=60)
        best.append(np.argmax([play_fixed(trial.session(), np.full(60, arm)).mean() for arm in range(22)]))
    assert np.bincount(best).max() <= 6


def test_the_lone_arms_are_the_ai_alone_and_the_player_alone():
    trial = make_trial("teaming", "drawn", 1000, players=8, questions=30)
    session = trial.session()
    handed, withheld = (play_fixed(trial.session(), np.full(8, arm)) for arm in (HAND_OVER, WITHHOLD))
    assert handed == pytest.approx(autopilot_wins(trial.bank)[session.questions])
    everyone, first = np.arange(8), session.questions[:, 0]
    words, correct = session.cohort.attempt_alone(everyone, first, np.zeros(8, int))
    assert withheld[:, 0] == pytest.approx(expected_wins(correct, words / trial.bank.n_words[first]))
    assert not np.array_equal(withheld, play_fixed(trial.session(), np.zeros(8, int)))


@pytest.mark.parametrize("task", ["teaming", "teaming@bert"])
def test_no_question_comes_back_in_a_later_turn(task):
    questions = make_trial(task, seed=1000).session().questions
    assert sum(len(set(turn)) for turn in questions.T) == len(np.unique(questions)) >= 150


def test_a_question_is_on_the_same_side_in_both_banks():
    whole, sample = load_bank("tfidf"), load_bank("bert")
    assert not set(whole.n_words[split_questions(whole, "training")]) & set(
        sample.n_words[split_questions(sample, "scoring")]
    )


def test_a_plug_ins_cohorts_are_drawn_too(tmp_path):
    starter = Path(tipbench.write_starter("quizbowl-population", tmp_path).rpartition(":")[0])
    starter.write_text(starter.read_text().replace("    def recruit(", DRAWS + "    def recruit("))
    delays = [make_trial("teaming", f"{starter}:MyPlayers", seed).session().cohort.delay.max() for seed in (1, 2, 1)]
    assert delays[0] == delays[2] != delays[1]


@pytest.mark.parametrize("bank", ["tfidf", "bert"])
def test_nothing_that_trains_a_selector_holds_a_scored_question(bank):
    trials = [make_trial(f"{task}@{bank}", seed=0) for task in ("teaming", "crowd")]
    scored = np.unique(np.concatenate([trial.session().questions.ravel() for trial in trials]))
    assert not np.isin(trials[0].others_log().questions, scored).any()
    seen = {row.tobytes() for row in question_features(trials[0].bank)[scored, :8].astype(np.float32)}
    for split, overlaps in (({}, False), ({"split": "scoring"}, True)):
        env = gymnasium.make_vec("tipbench/Explain-v0", 50, population="drawn", bank=bank, teaming=True, **split)
        observations = [env.reset(seed=0)[0], *(env.step(np.full(50, WITHHOLD))[0] for _ in range(10))]
        assert any(row[:8].tobytes() in seen for row in np.concatenate(observations)) == overlaps
