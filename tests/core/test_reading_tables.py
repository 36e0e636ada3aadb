import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipbench.core.errors import InputError
from tipbench.core.tables import parse_table, read_table, write_table

CLEAN = "player,ticks\n007,20\nNA,34\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "Our study, wave 2\n\n" + CLEAN,
        " Player , TICKS \n 007 , 20 \n\n,\nNA,34.0",
        'ticks,note,player,\n20,"a,\nb",007,\n34,,NA,\n',
        "player,ticks\n007,20\nplayer,ticks\nNA,34\n",
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    table = read_table(tmp_path / "t.csv", ["player", "ticks"])
    assert (list(table.text("player")), table.integers("ticks").tolist()) == (["007", "NA"], [20, 34])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lacks player, ticks"),
        ("player,time\na,1", "lacks ticks"),
        ("player,ticks\n", "no rows"),
        ("player,ticks,Ticks\na,1,2", "line 1: the column 'ticks' appears more than once"),
        ('title\nplayer,ticks\n"a\nb",1\n\nc,x', "line 6: ticks must be a number, but is 'x'"),
        ("player,ticks\na,1\nb,2,3", "line 3: the row has more cells"),
        ("player,ticks\na,nan", "line 2: ticks must be a number"),
        ("player;ticks\na;1.000", "line 2: ticks .*'1.000', whose point may mark thousands"),
    ],
)
def test_what_is_ambiguous_names_the_line_and_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_table(text, "t.csv", ["player", "ticks"]).integers("ticks")


@given(st.text("=+-@',;\"a1(", min_size=1, max_size=6))
def test_text_is_written_so_that_no_spreadsheet_runs_it_and_reads_back(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("tables") / "t.csv"
    write_table(pd.DataFrame({"player": [text], "ticks": [-1]}), path)
    assert pd.read_csv(path, dtype=str)["player"][0][0] not in "=+-@"
    table = read_table(path, ["player", "ticks"])
    assert (table.text("player")[0], table.numbers("ticks")[0]) == (text, -1)
