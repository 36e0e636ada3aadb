import pandas as pd
import pytest

from tipbench.benchmarks.results.plots import standings_figure
from tipbench.benchmarks.results.summary import summarise


def summary_of(scores, oracle=2.0):
    rows = pd.DataFrame(
        [(name, seed, score) for name, own in scores.items() for seed, score in enumerate(own)],
        columns=["algorithm", "seed", "score"],
    )
    same = {"track": "tips", "variant": "", "task": "t", "population": "p", "status": "ok", "seconds": 0.0}
    return summarise(rows.assign(**same, oracle_score=oracle, unaided_score=0.0, regret=oracle - rows["score"]))[0]


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ({"a": [1, 1.1, 1.2], "b": [0.5, 0.6, 0.7]}, "a wins, with 1.10 ticks saved ("),
        ({"a": [1, 2, 3], "b": [0.6, 1.5, 2.4]}, "its lead over b is 0.50 (0.25 to 0.75)."),  # t is 4.30, and sd 0.1
        ({"a": [1, 2, 1.2], "b": [1.3, 1, 1.1]}, "can't be told apart from b."),
        ({"a": [1], "b": [1.5]}, "b leads with 1.50 ticks saved, but that may be luck. With one seed"),
        ({"a": [-1, -2]}, "no better than no advice"),
        ({"a": [3, 3], "b": [1, 1]}, "A negative regret, as for a, means"),
    ],
)
def test_the_verdict_follows_the_scores(scores, words):
    summary = summary_of(scores)
    assert words in f"{summary.verdict} {summary.note}"


def test_a_straggler_leaves_the_leaders_intervals_visible():
    summary = summary_of({"a": [1, 1.01, 1.02], "b": [0.9, 0.91, 0.92], "random": [-9, -2, -4]}, oracle=1.1)
    table, figure = summary.standings, standings_figure(summary)
    axes = figure.draw(figure.data).axes[0]
    left, right = axes.get_xlim()
    assert (table["score_high"] - table["score_low"])["a"] > (right - left) / 25  # which spans no advice and the oracle
    assert "← -5.00" in [text.get_text() for text in axes.texts]


def test_what_is_much_worse_than_no_advice_is_off_the_scale_however_noisy_the_leaders():
    scores = {"a": [0.8, 1, 1.2], "b": [0.3, 0.6, 0.9], "random": [-1, -2, -3], "optimal-play": [5, 5, 5]}
    figure = standings_figure(summary_of(scores))
    left, right = figure.draw(figure.data).axes[0].get_xlim()
    assert -0.5 < left < 0 and 2 < right < 2.5
