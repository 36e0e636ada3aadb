from dataclasses import replace

import numpy as np
import pytest

from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.selectors import TRACK, make_trial
from tipbench.benchmarks.tracks.selectors.driving import ALGORITHMS
from tipbench.benchmarks.tracks.selectors.quizbowl.oracle import FOLDS, Oracle, fit_oracle
from tipbench.benchmarks.tracks.selectors.quizbowl.play import FixedArms, play
from tipbench.benchmarks.tracks.selectors.quizbowl.tasks import DESIGNS
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl import context
from tipbench.envs.quizbowl.bank import load_bank

PLUG_IN = """
import numpy as np

class HalfLikeAutopilot:
    def __init__(self, late=False):
        self.late = late

    def recruit(self, bank, seeds, experts):
        return Players(bank, seeds % 2 == 0, self.late)

class Players:
    def __init__(self, bank, likes, late):
        self.bank, self.likes, self.late = bank, likes, late

    def attempt(self, players, questions, shown, after_word):
        return self.bank.n_words[questions] + self.late, shown[:, 4] == self.likes[players]

    def learn(self, players, questions, shown, words):
        pass

    def traits(self):
        return self.likes[:, None]
"""


def cell(algorithm="random", task="crowd", population="ratios-2019", seed=1000, settings=None, **options):
    return Cell("selectors", task, population, algorithm, seed, settings or {}, options)


@pytest.mark.slow
def test_no_selector_is_ahead_when_explanations_have_no_effect():
    names = [
        name for name in ALGORITHMS.builtins if name not in ("ai-only", "disagreement") and not name.startswith("cb-")
    ]
    outcomes = [TRACK.run_cell(cell(name, population="no-effect")) for name in names]
    assert {outcome.score for outcome in outcomes} == {outcomes[0].unaided_score} == {outcomes[0].oracle_score}
    assert len({outcome.details["explanations_shown"] for outcome in outcomes}) > 3


@pytest.mark.slow
def test_a_cell_is_a_pure_function_and_algorithms_share_its_references():
    first, none, again = (TRACK.run_cell(cell(name)) for name in ("linucb", "none", "linucb"))
    assert (first.score, first.details, first.oracle_score) == (again.score, again.details, none.oracle_score)
    assert none.score == first.unaided_score != TRACK.run_cell(cell("none", seed=1001)).score
    assert first.curves["cumulative_ew"][-1] == pytest.approx(60 * first.score)
    assert TRACK.run_cell(cell("best-fixed")).score == first.details["best_fixed_score"]
    assert TRACK.run_cell(cell("ai-only")).score == first.details["ai_only_score"]
    shown = TRACK.run_cell(cell("autopilot")).curves
    assert (shown["shown_autopilot"].min(), shown["shown_evidence"].max()) == (1, 0)


@pytest.mark.slow
def test_the_oracle_beats_every_fixed_arm_and_is_far_from_hindsight():
    trial = make_trial("crowd", "diverse", 1000, players=150)
    references, fixed = trial.references(), [trial.run(FixedArms(arm)).score for arm in range(20)]
    assert references.oracle_score > max(fixed) + 0.01
    assert references.best_fixed_score > max(fixed) - 0.01
    assert trial.run_random(every_arm=True).arm_rewards.max(axis=1).mean() > references.oracle_score + 0.04


def test_the_oracle_learns_nothing_about_a_question_from_that_question():
    trial = make_trial("crowd", "diverse", 1000, players=60)
    log = trial.run_random(every_arm=True)
    told = log.arm_rewards.copy()
    told[log.questions % FOLDS == 0, 3] += 100
    session = trial.session(np.arange(600).reshape(60, 10) * FOLDS % 2000)
    told_arms = play(session, Oracle(fit_oracle(replace(log, arm_rewards=told)), session)).arms
    assert (told_arms == 3).mean() < 0.2


def test_the_oracle_is_exact_for_a_plug_in_population_with_a_known_best(tmp_path):
    (tmp_path / "people.py").write_text(PLUG_IN)
    name = f"{tmp_path}/people.py:HalfLikeAutopilot"
    outcome = TRACK.run_cell(cell(population=name))
    assert outcome.oracle_score == pytest.approx(0.999352 - 0.092241 - 1.149034 + 0.609840)
    assert outcome.score == pytest.approx(outcome.oracle_score / 2, abs=0.02)
    with pytest.raises(InputError, match=r"Players\.attempt must return"):
        TRACK.run_cell(cell(population=name, population_settings={"late": True}))


def test_contexts_do_not_depend_on_whether_guesses_are_right():
    bank, players = load_bank(), np.arange(500)
    history = context.History(500)
    honest = context.contexts(bank, players, history, players)
    np.testing.assert_array_equal(
        honest, context.contexts(replace(bank, correct=~bank.correct), players, history, players)
    )
    assert honest.shape == (500, len(context.FEATURES)) and np.abs(honest).max() <= 1


def test_contexts_describe_the_halfway_update_and_the_players_past():
    trial = make_trial(seed=1000)
    log, bank = trial.run_random(), trial.bank
    for row in range(100, 1200, 37):
        features = dict(zip(context.FEATURES, log.contexts[row], strict=True))
        question, past = log.questions[row], (log.players[row], slice(log.turns[row]))
        update = bank.halfway[question]
        before = dict(zip(bank.guess_ids[question, update - 1], bank.confidence[question, update - 1], strict=True))
        second = bank.guess_ids[question, update, 1]
        assert features["change 2"] == pytest.approx(bank.confidence[question, update, 1] - before.get(second, 0))
        assert (features["appeared before 2"], features["kept rank 2"]) == (second in before, list(before)[1] == second)
        assert features["accuracy"] == pytest.approx(log.correct[past].mean())
        assert features["mean position"] == pytest.approx(log.position[past].mean())


@pytest.mark.parametrize("task", list(DESIGNS))
def test_logs_hold_true_propensities_and_counterfactuals(task):
    trial = make_trial(task, seed=1000, players=6, questions=20)
    log = trial.run_random(every_arm=True)
    np.testing.assert_allclose(log.propensities, 1 / len(trial.configurations))
    assert log.contexts.shape[1] == trial.n_features
    final = np.array(list({key: row for row, key in enumerate(zip(log.players, log.turns, strict=True))}.values()))
    np.testing.assert_array_equal(log.arm_rewards[final, log.arms[final]], log.rewards[final])


@pytest.mark.slow
def test_a_bank_smaller_than_the_session_repeats_its_questions():
    outcome = TRACK.run_cell(cell(task="experts@demo", population="overload"))
    assert 0 < outcome.score < outcome.oracle_score < 1
    assert TRACK.data_hash("experts@demo") == load_bank("demo").content_hash != TRACK.data_hash("experts")


@pytest.mark.slow
def test_handing_over_scores_as_the_guesser_alone():
    trial = make_trial("handover", seed=1000)
    assert trial.configurations.shape == (21, 6)
    np.testing.assert_allclose(trial.run(FixedArms(20)).wins, trial.references().ai_only)


def test_a_second_choice_is_offered_only_to_those_still_listening():
    trial = make_trial("mid-question", seed=1000)
    log = trial.run(FixedArms(0))
    asked_again = np.zeros(log.wins.shape, bool)
    asked_again[log.players, log.turns] = log.contexts[:, -1]
    np.testing.assert_array_equal(asked_again, log.position > 1 / 3)
    np.testing.assert_array_equal(log.wins, play(trial.session(), FixedArms(0)).wins)


def test_the_number_of_highlighted_words_matters_and_the_mixed_cohort_is_mixed():
    trial = make_trial("highlight-count", seed=1000)
    only_highlights = np.flatnonzero((trial.configurations[:, :5] == [0, 0, 1, 0, 0]).all(axis=1))
    assert len({trial.run(FixedArms(arm)).score for arm in only_highlights}) == 5
    mixed = make_trial("mixed", seed=1000, players=100).run(FixedArms(0))
    assert mixed.wins[1::2].mean() > mixed.wins[::2].mean() + 0.04


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (cell(task="expert"), "Did you mean 'experts'"),
        (cell(task="crowd@tfid"), "Unknown bank"),
        (cell(population="overlord"), "Did you mean 'overload'"),
        (cell("best-fix"), "Did you mean 'best-fixed'"),
        (cell("best-fixed", settings={"a": 1}), "no settings"),
        (cell("linucb", settings={"seed": 1}), "the track sets it"),
        (cell(player=3), "player: unknown key"),
        (cell(players=0), "players"),
        (cell(players=10**5, questions=10**5), "over the limit"),
    ],
)
def test_bad_cells_are_refused(bad, message):
    with pytest.raises(InputError, match=message):
        TRACK.check_cell(bad)


@pytest.mark.parametrize("arm", [-1, 20, 0.5, True])
def test_a_bare_selector_object_is_named_when_its_arm_is_out_of_range(arm):
    with pytest.raises(InputError, match="'FixedArms' must return 2 whole numbers from 0 to 19"):
        make_trial(seed=1000, players=2, questions=1).run(FixedArms(arm))
