import json
from dataclasses import replace

import numpy as np
import pytest

from tipbench.agents.guessers.calibration import tune_threshold
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.bank import (
    SHIPPED_BANKS,
    SHIPPED_FOLDER,
    UPDATE_FIELDS,
    autopilot_wins,
    describe_bank,
    load_bank,
    save_bank,
)
from tipbench.envs.quizbowl.display import view
from tipbench.envs.quizbowl.scoring import expected_wins, points, win_weight

REAL_BANKS = [name for name in SHIPPED_BANKS if name != "demo"]


def test_curves_pass_through_their_published_points():
    np.testing.assert_allclose(win_weight([0, 0.5, 1]), [1, 0.74, 0.37], atol=0.003)
    np.testing.assert_allclose(win_weight([0, 0.5, 1], "text"), [1, 0.3, 0.05])
    for curve in ("code", "text"):
        assert (np.diff(win_weight(np.linspace(0, 1, 200), curve)) < 0).all()
    assert expected_wins([True, False], 0.5, "text") == pytest.approx([0.3, 0])
    assert points([True, False]).tolist() == [10, -5]


def test_the_tuned_threshold_waits_out_a_confident_wrong_guess():
    margins, wins = np.array([[0.6, 0.9, 0.9], [0.2, 0.7, 0.8]]), np.array([[0, 0.7, 0.4], [0, 0.7, 0.4]])
    assert 0.6 <= tune_threshold(margins, wins, np.array([3, 3])) < 0.7


@pytest.mark.parametrize("name", REAL_BANKS)
def test_banks_of_real_questions_hold_numbers_only(name):
    bank, path = load_bank(name), SHIPPED_FOLDER / f"{name}.npz"
    assert len(bank) >= (2000 if name == "tfidf" else 500) and bank.text is None and path.stat().st_size < 3 * 2**20
    with np.load(path, allow_pickle=False) as file:
        assert set(file) == {"header", "n_words", "embedding", *UPDATE_FIELDS}
        assert len(file["header"]) < 400
    assert (bank.guess_ids[:, 0] == np.arange(5)).all()
    assert set(bank.n_words) <= set(load_bank("tfidf").n_words)


@pytest.mark.parametrize("name", REAL_BANKS)
def test_confidence_is_the_chance_of_being_right(name):
    bank = load_bank(name)
    confidence, right = (values[np.arange(len(bank)), bank.halfway, 0] for values in (bank.confidence, bank.correct))
    for fifth in np.array_split(np.argsort(confidence), 5):
        assert confidence[fifth].mean() == pytest.approx(right[fifth].mean(), abs=1.6 / len(fifth) ** 0.5)


@pytest.mark.parametrize("name", REAL_BANKS)
def test_the_threshold_tuned_elsewhere_is_near_the_best_for_the_test_questions(name):
    bank = load_bank(name)
    best = max(autopilot_wins(replace(bank, threshold=value)).mean() for value in np.arange(0.05, 1, 0.05))
    assert autopilot_wins(bank).mean() > best - 0.7 / len(bank) ** 0.5
    assert np.all(np.diff(list(describe_bank(bank)["accuracy_by_position"].values())) > 0)


def test_autopilot_matches_playing_each_question_in_a_loop():
    bank = load_bank("demo")
    for question, wins in enumerate(autopilot_wins(bank, "text")):
        for update in range(bank.n_updates[question]):
            shares = bank.confidence[question, update] / bank.confidence[question, update].sum()
            if shares[0] - shares[1] > bank.threshold:
                break
        seen = view(bank, question, update, [False] * 5)
        position = len(seen["words"]) / len(bank.text.words(question))
        assert wins == pytest.approx(bank.text.judge(question, seen["guess"]) * win_weight(position, "text"))
        assert [key for key, value in seen.items() if value is not None] == ["words", "guess"]


def test_saving_keeps_everything_and_the_hash_follows_the_numbers(tmp_path):
    bank, path = load_bank("demo"), tmp_path / "any.name"
    save_bank(bank, path)
    assert json.dumps(view(load_bank(path), 3, 5, [True] * 5)) == json.dumps(view(bank, 3, 5, [True] * 5))
    save_bank(replace(bank, text=None), path)
    assert (load_bank(path).text, load_bank(path).content_hash) == (None, bank.content_hash)
    assert replace(bank, correct=~bank.correct).content_hash != bank.content_hash
    with pytest.raises(ValueError, match="read-only"):
        bank.correct[0] = True


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"header": np.frombuffer(b'{"version": 3}', np.uint8)}, "format 3.*Upgrade"),
        ({"embedding": np.full((40, 8), np.nan)}, "embedding must be finite"),
        ({"correct": np.zeros((3, 5), bool)}, "correct must be"),
        ({"n_words": np.array([10**9])}, "n_words"),
        ({"n_words": np.array([{}], dtype=object)}, "or it is damaged"),
    ],
)
def test_a_newer_or_damaged_bank_is_refused(tmp_path, change, cause):
    np.savez(tmp_path / "bad.npz", **dict(np.load(SHIPPED_FOLDER / "demo.npz")) | change)
    with pytest.raises(InputError, match=cause):
        load_bank(tmp_path / "bad.npz")


def test_a_wrong_name_or_file_is_explained(tmp_path):
    (tmp_path / "cut.npz").write_bytes((SHIPPED_FOLDER / "demo.npz").read_bytes()[:5000])
    for source, cause in [("tfdif", "mean 'tfidf'"), ("gone.npz", "no such file"), (tmp_path / "cut.npz", "damaged")]:
        with pytest.raises(InputError, match=cause):
            load_bank(source)
