import io
import re
from contextlib import redirect_stderr

import pandas as pd
import pytest

import tipbench
from tipbench import InputError
from tipbench.benchmarks.running.api import showing_progress
from tipbench.cli._shared import parse_sweep


@pytest.mark.slow
def test_a_sweep_plots_each_setting_and_the_report_says_what_its_numbers_say(small, capsys):
    (small / "mine.py").write_text(
        "class Fixed:\n    def __init__(self, job, times): self.tip = f'server:{job}:{times}'\n"
        "    def rank(self, scenario, games, rng): return [(self.tip, 1)]\n"
    )
    (small / "small.toml").write_text((small / "small.toml").read_text().replace(', "practice"', ""))
    mine, sweep = {"name": "mine.py:Fixed", "label": "mine"}, {"job": ["cook", "plate"], "times": range(1, 3)}
    rows = tipbench.run("small.toml", algorithms=mine, sweep=sweep, jobs=1, out="out")
    assert "12 of 12 cells" in capsys.readouterr().err
    means = rows.groupby("algorithm")["score"].mean()
    assert "mine(job=plate, times=2)" in means and len(means) == 4
    for setting in sweep:
        (data,) = small.glob(f"out/figures/*against-{setting}.csv")
        points = pd.read_csv(data).set_index("algorithm")
        assert points["score"].to_dict() == pytest.approx(means.to_dict()) and points["series"].nunique() == 2
    page, worst = (small / "out/report.html").read_text(), rows[rows.algorithm == means.idxmax()].regret.idxmax()
    assert re.search(rf"{re.escape(means.idxmax())} (wins,|leads) with {means.max():.2f} ticks saved", page)
    assert f"tipbench inspect out --row {worst}<" in page and "The server should cook twice." in page
    assert "server:cook" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sweep": {"slowest": 0.5}}, "needs a list"),
        ({"sweep": {"slowest": []}}, "needs a list"),
        ({"sweep": {"slowest": range(10**12)}}, "over 1,000"),
        ({"sweep": {"slowest": [1]}, "settings": {"slowest": 1}}, "both set and swept"),
        ({"sweep": {"slowest": [1]}, "algorithms": []}, "need an algorithm"),
        ({"sweep": {"fastest": [1]}}, "fastest"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_starts(small, arguments, message):
    with pytest.raises(InputError, match=message):
        tipbench.run("small.toml", **{"algorithms": "q-gain"} | arguments)
    assert not (small / "results").exists()


def test_values_are_read_as_people_type_them():
    typed = ["a=0.1, 1,", "b = exact,True", "c=[1, 2]", "d=[8,8],[16]", "a=3"]
    assert parse_sweep(typed) == {"a": [0.1, 1, 3], "b": ["exact", True], "c": [1, 2], "d": [[8, 8], [16]]}


@pytest.mark.parametrize(("module", "lines"), [("ipykernel.iostream", 1), ("io", 11)])
def test_progress_is_one_line_in_a_notebook_and_a_few_in_a_log(module, lines):
    stream = type("Stream", (io.StringIO,), {"__module__": module})()
    with redirect_stderr(stream), showing_progress() as show:
        for done in range(501):
            show(done, 500)
    assert stream.getvalue().count("\n") == lines and "250 of 500 cells" in stream.getvalue()
