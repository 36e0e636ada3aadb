import pandas as pd
import pytest

from experiments.tailored import compare


def test_intervals_are_paired_by_kitchen():
    ours = pd.DataFrame({"task": list("abcd"), "algorithm": "tailored", "regret": [1.0, 2, 3, 10]})
    table = compare(pd.concat([ours, ours.assign(algorithm="plus one", regret=ours.regret + 1)]))
    assert table.loc["tailored", ("regret", "mean")] == 4
    assert table.loc["tailored", ("regret", "low")] < 2 < 7 < table.loc["tailored", ("regret", "high")]
    assert table.loc["plus one", "excess"].tolist() == pytest.approx([1, 1, 1])
    assert table.loc["plus one", ("share", "mean")] == pytest.approx(0.8)
