"""The rule for a column of numbers, and the names of a log's columns."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipbench.core import tables
from tipbench.core.errors import InputError
from tipbench.core.schemas import Schema
from tipbench.core.tables import parse_table

OTHER_MARKS = str.maketrans(".,", ",.")


def table_of(cells, separator=",", **others):
    text = pd.DataFrame({"id": "a", "x": cells, **others}).to_csv(sep=separator, index=False)
    return parse_table(text, "t.csv", ["id", "x"], others=True, is_number=lambda name: name != "id")


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(tables, "LARGE", 0)


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["968", "1,250"], [968, 1250]),
        (",", ["968", "1.250"], [968, 1.25]),
        (",", ["0,5", "1,250"], [0.5, 1.25]),
        (",", ["1,250.5", "12,34,567", "1'250", "1\N{NARROW NO-BREAK SPACE}250"], [1250.5, 1234567, 1250, 1250]),
        (";", ["4,840", "5,360"], [4.84, 5.36]),
        (";", ["1.250", "1.250.000", "968"], [1250, 1250000, 968]),
        (";", ["968", "1.004", "1.250"], [968, 1004, 1250]),
        (";", ["1.250", "2,5"], [1250, 2.5]),
        (";", ["1.250", "0.125"], [1.25, 0.125]),
        (";", ["1,250", "0,125", "3"], [1.25, 0.125, 3]),
        ("\t", ["4.840", "5.360"], [4.84, 5.36]),
        (",", ["$67", "-$1,250", "($2.50)", "$-1", "3-"], [67, -1250, -2.5, -1, -3]),
        (";", ["1.250,00 €", "\N{MINUS SIGN}3 €"], [1250, -3]),
        (",", ["69%", "0", "7.5 %"], [0.69, 0, 0.075]),
        (",", ["16:30", "4:45 PM", "12:15 am"], [16.5, 16.75, 0.25]),
        (",", ["12 min", "1e2 min", "N/A", ""], [12, 100, np.nan, np.nan]),
    ],
)
def test_numbers_as_people_write_them(any_size, separator, cells, values):
    table = table_of(cells, separator)
    assert table.holds_numbers("x")
    np.testing.assert_allclose(table.numbers("x", allow_empty=True), values)


@pytest.mark.parametrize(
    ("separator", "cells", "cause"),
    [
        (";", ["968", "1.125"], "line 3: x .*'1.125', whose point may mark thousands"),
        (";", ["968", "1,250"], "line 3: x .*'1,250', whose comma may mark thousands"),
        ("\t", ["968", "1.250"], "may mark thousands"),
        ("\t", ["1,250", "2,500"], "may mark thousands"),
        (",", ["0.5", "0,5"], "decimal mark is a"),
        (",", ["$5", "€5"], "whose unit"),
        (",", ["69%", "0.5"], "whose unit"),
        (",", ["59:30", "1:02:10"], "whose unit"),
        (",", ["5", "5o"], "line 3: x must be a number"),
        (",", ["5", "inf"], "line 3: x must be a number"),
        (",", ["5", "1,25,0"], "line 3: x must be a number"),
    ],
)
def test_numbers_in_doubt_are_refused(any_size, separator, cells, cause):
    with pytest.raises(InputError, match=cause):
        table_of(cells, separator).numbers("x", allow_empty=True)


def test_another_column_can_show_what_a_point_is(any_size):
    assert table_of(["4.840", "5.360"], ";", y=["0.5", "1"]).numbers("x").tolist() == [4.84, 5.36]
    assert table_of(["4.840", "5"], ";", y=["0,5", "1"]).numbers("x").tolist() == [4840, 5]


@pytest.mark.parametrize("cells", [["1st", "2nd"], ["2024-01-02"], ["01.02.2024"], ["18-24", "65+"], ["yes", "3"]])
def test_labels_are_not_numbers(cells):
    assert not table_of(cells).holds_numbers("x")


@given(
    st.lists(st.integers(-2_000_000, 2_000_000) | st.integers(0, 2000), min_size=1, max_size=4),
    st.integers(0, 4),
    st.sampled_from(["", ","]),
    st.sampled_from([(",", False), (";", True), (";", False)]),
)
def test_what_a_spreadsheet_saves_is_read_rightly_or_refused(wholes, digits, grouping, style):
    (separator, swapped), values = style, np.array(wholes) / 10**digits
    cells = [f"{value:{grouping}.{digits}f}".translate(OTHER_MARKS if swapped else {}) for value in values]
    if separator == ";" and not swapped and grouping and not digits:
        cells.append("7")  # with no such cell, 1,250 between semicolons is an ordinary decimal
    try:
        np.testing.assert_allclose(table_of(cells, separator).numbers("x")[: len(values)], values)
    except InputError:
        assert separator == ";"
        assert (digits == 3 and not swapped) or (grouping and not digits)


SCHEMA = Schema(["person"], ["trial", "advice_shown", "condition"], aliases={"turn": "trial"}, person="person")


@pytest.mark.parametrize("name", ["trail", "Trials", "TrialNumber", "trial_id", "ai_shown", "show advice", "conditon"])
def test_a_column_that_is_nearly_a_known_one_is_refused(name):
    with pytest.raises(InputError, match=f"{name!r} is nearly .* either: age"):
        SCHEMA.read(pd.DataFrame({"person": ["a"], name: 1, "age": 3}))
    assert SCHEMA.read(pd.DataFrame({"person": ["a"], name: 1}), ignore=[name]).unused == (name,)


def test_unused_columns_and_other_names_are_noted():
    table = SCHEMA.read(pd.DataFrame({"Person": ["a"], "turn": 1, "arm": "x", "trial_type": 2, "Group": 3}))
    assert set(table.rows) == {"person", "trial", "condition"}
    assert table.notes[-2:] == ("The column turn was read as trial.", "These columns weren't used: trial_type, Group.")
