import json
import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from tipbench.agents.guessers.build import build_bank
from tipbench.agents.guessers.splits import split_questions
from tipbench.agents.guessers.tfidf import TfidfGuesser
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl import questions as reader
from tipbench.envs.quizbowl.bank import UPDATE_FIELDS, load_bank
from tipbench.envs.quizbowl.display import view
from tipbench.envs.quizbowl.questions import Question, read_questions

PLUG_IN = """
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

class Bayes:
    def __init__(self, alpha=1.0):
        self.model = make_pipeline(CountVectorizer(), MultinomialNB(alpha=alpha))
    def fit(self, texts, answers):
        print("training")
        self.model.fit(texts, answers)
    def score(self, texts):
        return self.model.predict_log_proba(texts)
"""


def invented(count, seed):
    """Questions about 20 answers, in which one word in eight belongs to the answer."""
    rng = np.random.default_rng(seed)

    def question(answer):
        words = np.where(rng.random(30) < 1 / 8, 5 * answer + rng.integers(5, size=30), rng.integers(400, size=30))
        return Question(" ".join(f"w{word}" for word in words) + " for ten points name this thing", f"A{answer}")

    return [question(number % 20) for number in range(count)]


def test_near_duplicates_leave_training_and_stock_phrases_dont(demo):
    original = demo.test[0]
    copies = [
        replace(original, text=original.text.upper()),
        replace(original, text="A new opening clue. " + original.text.replace("wrote", "penned"), answer="Other"),
        replace(original, text=" ".join(original.text.split()[:25])),
    ]
    split = split_questions(demo.train + copies, demo.test)
    assert (split.train, split.counts["near_duplicate"]) == (demo.train, 3)


def test_tuning_questions_are_apart_from_both_other_sets():
    train, test = invented(400, 0), invented(20, 1)
    split = split_questions(train + train[:200] + test, test)
    assert len(split.tune) == 60
    assert not set(split.tune) & set(split.train) and not set(test) & set(split.train + split.tune)


def test_test_answers_change_nothing_but_the_verdicts():
    split = split_questions(invented(400, 0), invented(20, 1))
    bank = build_bank(split, TfidfGuesser())
    other = build_bank(replace(split, test=[replace(q, answer="Unheard of") for q in split.test]), TfidfGuesser())
    assert bank.correct.any() and not other.correct.any()
    assert bank.threshold == other.threshold
    for name in ({"embedding", *UPDATE_FIELDS}) - {"correct"}:
        assert (getattr(bank, name) == getattr(other, name)).all(), name


def test_each_update_holds_what_the_guesser_says_of_the_words_read(demo):
    bank = build_bank(split_questions(demo.train, demo.test), TfidfGuesser())
    guesser = TfidfGuesser().fit(demo.texts, demo.answers)
    for question, update in [(0, 2), (7, 5), (22, 9), (39, bank.n_updates[39] - 1)]:
        seen, at = view(bank, question, update, [True] * 5), (question, update)
        read = [" ".join(demo.test_texts[question].split()[: 4 * update + 4])]
        assert seen["words"] == read[0].split()
        ranked = np.argsort(-guesser.score(read)[0])[:5]
        assert [item["answer"] for item in seen["alternatives"]] == [bank.text.answers[number] for number in ranked]
        assert (bank.correct[at] == (ranked == demo.test_answers[question])).all()
        cosines = cosine_similarity(guesser.represent(read), guesser.represent(demo.texts))[0]
        nearest = np.argsort(-cosines)[:4]
        assert [" ".join(item["words"]) for item in seen["evidence"]] == [demo.texts[number] for number in nearest]
        np.testing.assert_allclose(bank.evidence_similarity[at], cosines[nearest], atol=1e-3)
        assert (bank.evidence_agrees[at] == (demo.answers[nearest] == ranked[0])).all()
        marked, total = (sum(len(item[key]) for item in seen["evidence"]) for key in ("highlights", "words"))
        assert bank.evidence_highlight_share[at] == pytest.approx(marked / total, abs=1e-3)
        share = len(seen["highlights"]) / len(seen["words"])
        assert bank.question_highlight_share[at] == pytest.approx(share, abs=1e-3)


@pytest.mark.parametrize("texts", [["red"], ["???"], ["red planet", "red planet"], ["a b c d e", "the ringed one"]])
def test_the_smallest_sets_make_a_bank(texts):
    train = [Question("the red one", "Mars"), Question("it is ringed", "Saturn")]
    bank = build_bank(split_questions(train, [Question(text, "Mars") for text in texts]), TfidfGuesser())
    seen = view(bank, 0, 0, [True] * 5)
    assert len(seen["alternatives"]) == len(seen["evidence"]) == 2
    assert (bank.correct.sum(axis=2) == 1).all() and not bank.confidence[..., 2:].any()


@pytest.mark.parametrize(
    ("method", "broken", "cause"),
    [
        ("score", None, "has no method score"),
        ("score", lambda texts: np.ones((len(texts), 3)), "score gave shape"),
        ("score", lambda texts: np.full((len(texts), 40), np.nan), "isn't finite"),
        ("score", lambda texts: ["Mars"] * len(texts), "array of numbers"),
        ("attribute", lambda texts, guesses: [[1.0]] * len(texts), "attribute gave shape"),
    ],
)
def test_a_broken_guesser_is_named(demo, method, broken, cause):
    guesser = TfidfGuesser()
    setattr(guesser, method, broken)
    with pytest.raises(InputError, match=f"'mine'.*{cause}"):
        build_bank(split_questions(demo.train, demo.test), guesser, name="mine")


@pytest.mark.slow
def test_the_command_rebuilds_the_demonstration_bank(cli, demo, tmp_path):
    result = cli("bank", "build", *demo.options, "--set", "ignore_stop_words=true", "--out", "mine.npz", "--json")
    built, shipped = load_bank(tmp_path / "mine.npz"), load_bank("demo")
    assert (result["questions"], result["final_accuracy"]) == (40, shipped.correct[:, -1, 0].mean())
    assert built.text.questions == shipped.text.questions == demo.test_texts
    np.testing.assert_allclose(built.confidence, shipped.confidence, atol=2e-3)
    assert "already exists" in cli("bank", "build", *demo.options, "--out", "mine.npz", code=2).stderr


def test_a_plug_in_needs_only_fit_and_score(cli, demo, tmp_path):
    (tmp_path / "bayes.py").write_text(PLUG_IN)
    records = [{"text": question.text, "answer": question.answer} for question in demo.test[4:8]]
    (tmp_path / "test.json").write_text(json.dumps([*records, {"text": "No answer", "page": None}]))
    options = ["--test", "test.json", "--guesser", "bayes.py:Bayes", "--set", "alpha=0.1", "--out", "b.npz", "--json"]
    result = cli("bank", "build", *demo.options[:2], *options)
    assert (result["final_accuracy"], result["skipped"], result["settings"]) == (1, 1, {"alpha": 0.1})
    assert load_bank(tmp_path / "b.npz").question_highlight_share[:, -1].all()


@pytest.mark.slow
def test_the_shipped_bank_is_what_the_real_questions_give(shared, monkeypatch):
    """Given the words that it was built from, which include the pronunciation guides."""
    monkeypatch.setattr(reader, "spoken_words", lambda text: re.sub(r"\(\*\)|\[\*\]|\(\+\)", " ", text).split())
    questions = read_questions(shared / "quizbowl" / "tossups.jsonl.gz").questions
    split = split_questions(questions, questions, test_year=2011, min_questions=5, known_answers_only=True)
    built, shipped = build_bank(replace(split, test=split.test[:30]), TfidfGuesser()), load_bank("tfidf")
    assert (len(split.test), built.threshold) == (len(shipped), shipped.threshold)
    updates = built.position.shape[1]
    assert (built.correct[..., 0] == shipped.correct[:30, :updates, 0]).all()
    np.testing.assert_allclose(built.confidence, shipped.confidence[:30, :updates], atol=2e-3)


def test_a_sample_of_the_test_questions_changes_neither_other_set():
    train, test = invented(400, 0), invented(20, 1)
    whole, part = split_questions(train + test, test), split_questions(train + test, test, sample=5)
    assert (part.train, part.tune) == (whole.train, whole.tune)
    assert len(set(part.test) & set(test)) == len(part.test) == 5
