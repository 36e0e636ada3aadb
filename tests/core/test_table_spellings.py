import numpy as np
import pytest

from tipbench.core.errors import InputError
from tipbench.core.tables import parse_table


def test_an_id_is_the_same_however_its_accent_is_encoded_or_its_end_padded():
    table = parse_table("player,n\nRen\u00e9,1\nRene\u0301,2\nRen\u00e9\0,3\n", "log.csv", ["player"])
    assert table.text("player").tolist() == ["Ren\u00e9"] * 3
    assert table.choices("player", {"rene\u0301": 7}).tolist() == [7] * 3


def test_na_is_empty_only_where_a_number_or_choice_may_be():
    table = parse_table("player,buzz,correct\nNA,NA,NA\n", "log.csv", ["player", "buzz", "correct"])
    assert table.text("player").tolist() == ["NA"]
    assert np.isnan(table.numbers("buzz", allow_empty=True)).all()
    assert table.choices("correct", {"yes": 1, "": -1}).tolist() == [-1]
    assert table.choices("player", {"NA": 1, "": -1}).tolist() == [1]
    with pytest.raises(InputError, match="line 2: buzz must be a number"):
        table.numbers("buzz")
    with pytest.raises(InputError, match="line 2: correct must be one of yes"):
        table.choices("correct", {"yes": 1})
