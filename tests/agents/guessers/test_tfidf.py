import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from tipbench.agents.guessers.explanations import highlight_mass, highlighted_words, share_and_longest_run, top
from tipbench.agents.guessers.tfidf import TfidfGuesser
from tipbench.envs.quizbowl.words import text_tokens


def test_scores_and_attributions_match_a_plain_computation(demo):
    counter = CountVectorizer(tokenizer=text_tokens, token_pattern=None, ngram_range=(1, 2), binary=True)
    present = counter.fit_transform(demo.texts).toarray()
    counts = np.array([present[demo.answers == answer].sum(axis=0) for answer in range(40)])
    is_pair = np.array([" " in term for term in counter.get_feature_names_out()])
    weights = np.log(41 / (counts > 0).sum(axis=0)) * np.where(is_pair, 0.5, 1)
    documents = np.where(counts, 1 + np.log(np.maximum(counts, 1)), 0) * weights
    texts = [*demo.test_texts, "qqq zzz", "?"]
    queries = counter.transform(texts).toarray() * weights
    expected = cosine_similarity(queries, documents)

    guesser = TfidfGuesser().fit(demo.texts, demo.answers)
    np.testing.assert_allclose(guesser.score(texts), expected, atol=1e-6)
    totals = [row.sum() for row in guesser.attribute(texts, expected.argmax(axis=1))]
    np.testing.assert_allclose(totals, expected.max(axis=1) * np.linalg.norm(queries, axis=1), atol=1e-5)


def test_removing_highlighted_words_hurts_more_than_removing_random_ones(demo, removal_losses):
    highlighted, random = removal_losses(TfidfGuesser().fit(demo.texts, demo.answers), demo.test_texts)
    assert (highlighted > random).mean() > 0.9


def test_highlight_statistics_on_a_worked_example():
    attribution = np.array([3.0, -9.0, 0.7, 4.0])  # support has length 5.05, so the threshold is 0.76
    assert highlighted_words(attribution).tolist() == [3, 0]
    assert highlighted_words(np.zeros(3)).tolist() == []
    np.testing.assert_allclose(highlight_mass(attribution), [4 / 7.7, 1, 1, 1])
    assert share_and_longest_run([[False, True, True], [True, False]]) == (0.6, 2)


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(-3, 3)), st.integers(1, 9))
def test_top_agrees_with_a_full_sort(values, count):
    columns, best = top(values, count)
    kept = min(count, values.shape[1])
    assert (best[:, :kept] == -np.sort(-values)[:, :kept]).all()
    assert (np.take_along_axis(values, columns[:, :kept], 1) == best[:, :kept]).all()
    assert (columns[:, kept:] == -1).all()
