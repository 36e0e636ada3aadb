import numpy as np
import pandas as pd
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

import tipbench
from tipbench.benchmarks.studies.decisions.design import draw_items
from tipbench.core.errors import InputError

ITEMS = """item,options,answer,advice,text,confidence,explanation_Why,context_risk
a,yes|no,yes,no,"Two
lines",0.6,None,1
b,yes|no|NA,NA,NA,=1+1,0.9,It is so,2
"""
ADVISED = {"name": "advised", "show": ["why", "Advice", "confidence"]}


@pytest.fixture
def load(tmp_path):
    def write_and_load(items=ITEMS, **changes):
        (tmp_path / "items.csv").write_text(items, encoding="utf-8")
        document = {"game": "decisions", "items": "items.csv", "trials": 2, "arms": [ADVISED]} | changes
        (tmp_path / "study.toml").write_text(tomli_w.dumps(document))
        return tipbench.load_study(tmp_path / "study.toml")

    return write_and_load


def test_a_table_as_people_save_it_gives_the_same_items(load):
    study = load()
    assert [(item.text, item.answer, item.advice) for item in study.all_items] == [("Two\nlines", 0, 1), ("=1+1", 2, 2)]
    assert study.choices_of(study.arms[0]) == [("advice", "confidence", "Why")]
    messy = ITEMS.replace(",", ";").replace("0.", "0,").replace("yes|no;yes", "yes | no;YES").replace("item;", " Item;")
    pd.testing.assert_frame_equal(load(f"\ufeffMy items\n\n{messy};;;\n").item_table, study.item_table)


def test_numbers_are_read_as_in_any_log_and_unused_columns_are_named(load):
    header = "item;options;answer;advice;confidence;explanation_why;context_income;income\n"
    study = load(f"{header}a;1|2|10;10.0;1.0;69%;x;$1.250,50;1\nb;1|2;1;2;7,5%;y;$968;2\n")
    assert [(item.answer, item.advice) for item in study.all_items] == [(2, 0), (0, 1)]
    assert study.item_table[["confidence", "context_income"]].to_numpy().tolist() == [[0.69, 1250.5], [0.075, 968]]
    assert "aren't used: income." in study.notes[0] and not load().notes
    with pytest.raises(InputError, match=r"context_income .*thousands or decimals"):
        load(f"{header}a;1|2;1;1;0,6;x;3;1\nb;1|2;1;2;0,7;y;1,125;2\n".replace("0,", "0."))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("NA,NA,=", "NA,maybe,=", r"line 4: advice must be one of the options \(yes\|no\|NA\), but is 'maybe'"),
        ("NA,NA,=", ",NA,=", "line 4: answer must be .* but is empty"),
        ("yes|no|NA", "NA", "line 4: options must be 2 to"),
        ("yes|no|NA", "NA|no|NA", "line 4: options has 'NA' twice"),
        ("\nb,", "\na,", "line 4: an earlier row has the same item id"),
        ("0.9", "90", "line 4: confidence must be a chance"),
        ("0.9", "", "line 4: confidence is empty, and the arm 'advised' shows it"),
        ("It is so", "", "line 4: explanation_Why is empty"),
        ("It is so", "why.png", "line 4: the image 'why.png' isn't in"),
        ("It is so", "../why.png", "line 4: the image .* must be a file in the study's folder"),
        ("It is so", "why.tiff", "line 4: the image 'why.tiff' must end in one of"),
        ("so,2", "so,high", "line 4: context_risk must be a number"),
        ("explanation_Why", "explanation_advice", "can't be named 'advice'"),
        ("explanation_Why", "explanation_whys", "Unknown help 'why'. Did you mean 'whys'"),
        (",advice,", ",ai,", "lacks advice"),
    ],
)
def test_a_bad_item_is_refused_with_its_line(load, old, new, cause):
    with pytest.raises(InputError, match=cause):
        load(ITEMS.replace(old, new))


@pytest.mark.parametrize(
    ("arm", "cause"),
    [
        ({}, "either `show`"),
        ({"show": [], "selector": "pooled"}, "either `show`"),
        ({"selector": "pooled", "choices": [[]]}, "two or more"),
        ({"selector": "pooled", "choices": [["advice", "why"], ["why", "advice"]]}, "the same"),
        ({"show": ["hand over", "advice"]}, "nothing else"),
        ({"show": ["confidence"]}, "show `advice` with it"),
    ],
)
def test_an_arm_that_makes_no_sense_is_refused(load, arm, cause):
    with pytest.raises(InputError, match=cause):
        load(arms=[{"name": "odd", **arm}])


@pytest.mark.parametrize(("name", "chances"), [("everything", [0, 0, 1, 0]), ("none", [0, 0, 0, 1])])
def test_everything_always_advises_and_none_never_does(load, name, chances):
    study = load(arms=[{"name": "a", "selector": name, "choices": [["hand over"], ["advice"], ["advice", "why"], []]}])
    contexts = study.contexts([0], [0], [0.2], [0.0])
    assert study.make_selector(study.arms[0], 1, 0).probabilities([0], contexts).tolist() == [chances]


@given(st.integers(1, 30), st.integers(0, 30), st.integers(1, 20))
def test_no_item_is_drawn_two_times_more_than_another(trials, spare, people):
    counts, rng = np.zeros(trials + spare, int), np.random.default_rng(0)
    for _ in range(people):
        counts[draw_items([counts], trials, rng)] += 1
    assert np.ptp(counts) <= 1 and counts.sum() == trials * people


def test_new_study_writes_one_that_loads_and_overwrites_nothing(cli, tmp_path):
    study = tipbench.load_study(tmp_path / cli("new", "study", "loans", "--json")["file"])
    assert (study.game, study.control, len(study.main_items)) == ("decisions", "control", 24)
    assert "items.csv already exists" in cli("new", "study", "loans/other.toml", code=2).stderr
    assert not (tmp_path / "loans/other.toml").exists()
