import pandas as pd
import pytest

import tipbench
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.logs import log_contexts, read_log, write_log

CLEAN = """\
player,question,turn,words,buzz,correct,cut_short,alternatives,evidence,question_highlights,evidence_highlights,autopilot
007,q1,1,100,50,1,,1,0,0,0,0
007,q2,2,120,,,30,0,1,1,1,0
NA,q1,1,100,,0,,0,0,0,0,0
"""


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "log.csv").write_text(text, encoding="utf-8", newline="")
        return read_log(tmp_path / "log.csv")

    return read_text


@pytest.mark.parametrize("rooms", [False, True])
def test_a_simulated_log_round_trips(tmp_path, rooms):
    log = tipbench.simulate_log(players=11, questions=12, condition="=arm", rooms=rooms, seed=1000)
    write_log(log, tmp_path / "log.csv")
    pd.testing.assert_frame_equal(read_log(tmp_path / "log.csv"), log)
    assert log_contexts(log).shape == (132, 33) and log.buzzed.all() != rooms
    assert ",=" not in (tmp_path / "log.csv").read_text()


def test_buzzes_cuts_and_passes(read):
    log = read(CLEAN)
    assert log[["player", "heard", "buzzed", "correct", "arm"]].to_numpy().tolist() == [
        ["007", 50, True, True, 10],
        ["007", 30, False, False, 8],
        ["NA", 100, False, False, 0],
    ]
    assert log.ew.tolist() == pytest.approx([0.742203, 0, 0])


def test_a_file_as_a_spreadsheet_saves_it(read):
    header, *rows = CLEAN.replace("120,,,", "120,NA,NaN,").replace(",", " ; ").splitlines()
    messy = "\r\n".join(["\ufeffStudy 1", header.upper().replace("_", " "), "", *reversed(rows)])
    pd.testing.assert_frame_equal(read(messy), read(CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("100,50,1", "100,101,1", "line 2: buzz must be"),
        ("100,50,1", "100,0.5,1", "line 2: buzz must be"),
        ("100,50,1,", "100,50,1,40", "line 2: the buzz comes after"),
        ("100,50,1", "100,50,", "line 2: there is a buzz"),
        ("100,,0", "100,,1", "line 4: the answer is marked correct"),
        ("q2,2", "q2,1", "line 3: this player already"),
        ("0,1,1,1,0", "0,0,1,1,0", "line 3: evidence_highlights needs"),
        ("autopilot", "auto", "lacks autopilot"),
        ("cut_short", "context_2", "lacks context_1"),
        ("cut_short", "propensity", "line 3: propensity"),
    ],
)
def test_impossible_rows_are_refused_with_their_line(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN.replace(old, new))


def test_a_newer_format_is_refused(read):
    with pytest.raises(InputError, match="Upgrade"):
        read("player,question,turn,words,buzz,correct,format\na,b,1,9,3,1,3\n")
