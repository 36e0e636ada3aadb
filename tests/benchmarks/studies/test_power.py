import numpy as np
import pytest
from scipy import stats

from tipbench.benchmarks.studies.piloting.power import Trials


@pytest.mark.parametrize(("effect", "players"), [(0.5, 64), (0.2, 394), (0.8, 26)])
def test_normal_scores_need_the_textbook_size(effect, players):
    scores = stats.norm.ppf((np.arange(300) + 0.5) / 300)
    scores /= scores.std()
    trials = Trials(scores + effect, scores, count=4000)
    freedom, shift = 2 * players - 2, effect * np.sqrt(players / 2)
    assert trials.power(players) == pytest.approx(stats.nct.sf(stats.t.isf(0.025, freedom), freedom, shift), abs=0.02)
    assert trials.players_by_formula(effect) == players
    assert players <= trials.players_needed() <= 1.07 * players
    assert Trials(scores + effect, scores, dropout=0.5).players_by_formula(effect) == pytest.approx(2 * players, abs=1)
