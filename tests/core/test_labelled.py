import numpy as np
import pandas as pd
import pytest

import tipbench
from tipbench import InputError
from tipbench.agents.coaches.protocol import Briefing, get_advice
from tipbench.benchmarks.tracks.selectors import make_trial
from tipbench.core.labelled import by_label


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("index", [["b", "a", "d", "c"], [7, 3, 9, 5], [0, 1, 2, 3]])
def test_rows_and_columns_go_by_their_labels_in_any_order(index, seed):
    values = np.arange(12).reshape(4, 3)
    frame = pd.DataFrame(values, index).sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    asked = ["w", "x", "y", "z"] if index[0] == 0 else index
    assert np.array_equal(by_label(frame, "It", asked, 3), values)
    assert np.array_equal(by_label(frame[1], "It", asked), values[:, 1])


def test_a_plain_index_is_the_order_asked_and_a_strange_or_ambiguous_one_is_refused():
    assert by_label(pd.Series([5, 6, 7]), "It", [2, 0, 1]).tolist() == [5, 6, 7]
    with pytest.raises(InputError, match="was asked about"):
        by_label(pd.Series([5, 6], ["a", "z"]), "It", ["a", "b"])
    with pytest.raises(InputError, match="either ids or row numbers"):
        by_label(pd.Series([5, 6, 7], [1, 0, 2]), "It", [2, 0, 1])


def test_a_coachs_series_goes_by_its_index():
    games = tipbench.simulate("understaffed", "noisy", players=3)
    people, tips = list(dict.fromkeys(games.player)), [*tipbench.count_tips(games.scenario)[:2], None]

    class Backwards:
        def advise(self, briefing, rng):
            return pd.Series([tip and str(tip) for tip in tips], people)[::-1]

    assert get_advice(Backwards(), Briefing(games, people, np.zeros(3, int), np.ones(3, int))) == tips


def test_a_selectors_series_goes_by_its_index():
    class Backwards:
        def select(self, players, contexts):
            return pd.Series(players, players)[::-1]

        def update(self, *outcome):
            pass

    log = make_trial("crowd", players=4, questions=2).run(Backwards())
    assert np.array_equal(log.arms, log.players)
