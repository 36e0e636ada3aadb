"""Reading, writing and hashing decision logs."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipbench.core.errors import InputError
from tipbench.envs.decisions.log import (
    advised,
    answered,
    handed_over,
    log_hash,
    make_log,
    person_starts,
    split_people,
    sum_so_far,
    unaided,
    without_row_order,
    write_log,
)
from tipbench.envs.decisions.reading import read_log
from tipbench.envs.public_studies import load_log

CLEAN = """\
person,trial,explanation,options,advice_right,own_agrees,own_right,final_agrees,final_right,own_belief,context_x
bo,2,none,2,1,0,0,1,1,0.25,31
al,1,map,4,0,0.5,0.5,0,0,,-2.5
bo,1,none,2,0,1,0,0,1,0.75,31
"""


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "log.csv").write_text(text)
        return read_log(tmp_path / "log.csv")

    return read_text


def test_rows_are_grouped_by_person_and_remember_their_place(read):
    log = read(CLEAN)
    assert list(zip(log.index, log.person, log.trial, strict=True)) == [(1, "al", 1), (2, "bo", 1), (0, "bo", 2)]
    assert person_starts(log).tolist() == [0, 1, 3]
    assert log.context_x.tolist() == [-2.5, 31, 31]
    np.testing.assert_array_equal(log.own_belief, [np.nan, 0.75, 0.25])


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        "Our study\n\n" + CLEAN.replace("\nal", "\n,,,\n\nal"),
        CLEAN.replace("advice_right", "Advice Right").replace("context_x", "Context X"),
        CLEAN.replace("2,1,0,0,1,1", "2,TRUE,n,False,Y,1.0"),
        CLEAN.replace("none,2,", ",,").replace("0,0,,", "0,0,NA,"),
        CLEAN.replace("\n", ",\n").replace("_x,\n", "_x,condition\n"),
    ],
    ids=["semicolons", "title and empty rows", "header's case", "words for flags", "blanks", "an empty column"],
)
def test_a_log_reads_the_same_however_it_was_saved(read, saved):
    pd.testing.assert_frame_equal(read(saved), read(CLEAN))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("cy,1,,2,1,1,1,1,0,,", "final_agrees and final_right must be the same"),
        ("cy,1,,4,1,0,1,1,1,,", "own_agrees and own_right must be the same"),
        ("cy,1,,4,0,0,1,1,1,,", "can't both agree"),
        ("cy,1,,2,0,0,1,0,0,,", "column named options"),
        ("cy,1,,2,0.5,1,1,1,1,,", "only a person's answer can be split"),
        ("cy,1,,2,1,1,1,2,2,,", "0, 1 or a share"),
        ("cy,1,,2,1,1,1,,1,,", "only one of final_agrees and final_right"),
        ("cy,1,,2,1,1,1,1,1,80,", "not a percentage"),
        ("cy,1,,1,1,1,1,1,1,,", "options must be"),
        ("bo,2,,2,1,1,1,1,1,,", "already has a row"),
        (",1,,2,1,1,1,1,1,,", "person must be filled in"),
    ],
)
def test_an_impossible_row_is_refused_with_its_line(read, row, cause):
    with pytest.raises(InputError, match=f"line 6: .*{cause}"):
        read(f"{CLEAN}\n{row}\n")


def test_a_written_log_reads_back_and_a_newer_one_is_refused(read, tmp_path):
    log, path = read(CLEAN.replace("bo", "=1+1")), tmp_path / "written.csv"
    write_log(log, path)
    assert "\n=" not in path.read_text()
    pd.testing.assert_frame_equal(read_log(path), log.reset_index(drop=True))
    with pytest.raises(InputError, match="Upgrade"):
        read(path.read_text().replace(",1\n", ",3\n"))


def test_the_hash_follows_what_happened_and_not_what_people_are_called(read):
    hashes = [
        log_hash(read(CLEAN.replace(*edit))) for edit in [("", ""), ("map", "list"), ("0.25", "0.3"), ("31", "3")]
    ]
    assert len(set(hashes)) == 4
    assert log_hash(read(CLEAN.replace("bo,", "cy,"))) == hashes[0]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-9, 9)), min_size=1))
def test_sums_so_far_and_splits_keep_people_apart(rows):
    people, values = zip(*rows, strict=True)
    log = make_log({"person": people, "advice_right": 1, "final_agrees": 1, "final_right": 1, "context_x": values})
    expected = [sum(value for who, value in rows[:place] if who == people[place]) for place in log.index]
    assert sum_so_far(log, log.context_x.to_numpy()).tolist() == expected
    first, second = split_people(log, 2, np.random.default_rng(0))
    assert len(first) + len(second) == len(log)
    assert not set(first.person) & set(second.person)


def test_a_missing_study_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path))
    with pytest.raises(InputError, match="tipbench download cards"):
        load_log("cards")
    with pytest.raises(InputError, match="Did you mean 'cards'"):
        load_log("card")


@pytest.mark.parametrize("column", ["Arm", "treatment"])
def test_the_condition_may_go_by_another_name(read, column):
    log = read(f"person,{column},advice_right,final_agrees,final_right\na,shift +1,1,1,1\nb,shift -1,1,0,0\n")
    assert list(log["condition"]) == ["shift +1", "shift -1"]


MIXED = """\
person,trial,advice_right,final_agrees,final_right,advice_shown,handed_over,explanation,propensity,seconds
p2,1,1,1,1,,,Map + chart,0.25,3.5
p2,2,,,1,,,,0.5,
p2,3,0,1,0,N,,,0.5,1
p10,1,0,,,,Y,,0.25,0
p10,2,1,,,,,chart+map+map,0.25,60
p10,3,1,0,0,1,0,map,0.25,2
"""


def test_a_trial_is_advised_unaided_handed_over_or_unanswered(read, tmp_path):
    log = read(MIXED)
    kinds = np.column_stack([advised(log), unaided(log), handed_over(log), ~answered(log)])
    np.testing.assert_array_equal(kinds, np.eye(4)[[0, 1, 1, 2, 3, 0]])
    assert log.loc[3, ["final_agrees", "final_right"]].tolist() == [1, 0]
    assert log.explanation.tolist() == ["chart+map", "none", "none", "none", "chart+map", "map"]
    assert log.propensity.tolist() == [0.25, 0.5, 0.5, 0.25, 0.25, 0.25]
    write_log(log, tmp_path / "written.csv")
    assert set(pd.read_csv(tmp_path / "written.csv").format) == {2}
    for again in (tmp_path / "written.csv", pd.read_csv(tmp_path / "written.csv"), log):
        pd.testing.assert_frame_equal(read_log(again), log)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("q,1,,,1,1,,,,", "advice_right is empty"),
        ("q,1,,,,,1,,,", "advice_right is empty"),
        ("q,1,1,0,0,,1,,,", "must be the advised one"),
        ("q,1,1,,0,,,,,", "only one of"),
        ("q,1,1,1,1,0.5,,,,", "advice_shown must be 0 or 1"),
        ("q,1,1,1,1,,,,0,", "propensity must be above 0"),
        ("q,1,1,1,1,,,,,-1", "seconds must be"),
    ],
)
def test_help_that_cant_have_been_given_is_refused(read, row, cause):
    with pytest.raises(InputError, match=f"line 8: .*{cause}"):
        read(f"{MIXED}{row}\n")


def test_an_arm_that_was_asked_only_once_may_give_that_as_its_first_answer(read):
    log = read("person,advice_right,own_right,final_agrees,final_right\na,1,0,1,1\nb,,1,,\nc,,0,,\n")
    assert (log.final_right.tolist(), unaided(log).tolist()) == ([1, 1, 0], [False, True, True])


def test_trial_numbers_may_start_again_in_each_condition_or_block(read):
    text = "person,trial,condition,part,advice_right,final_agrees,final_right\n"
    text += "a,2,B,1,1,1,1\na,1,A,2,1,1,1\na,1,B,1,1,1,1\na,2,A,2,1,1,1\n"
    by_name, by_block = read(text), read(text.replace("part", "block"))
    assert (by_name.index.tolist(), by_block.index.tolist()) == ([1, 3, 2, 0], [2, 0, 1, 3])
    assert "which came first" in by_name.attrs["notes"][-1]
    assert not by_block.attrs["notes"]


@pytest.mark.slow
@given(st.permutations(range(6)))
def test_the_order_of_the_rows_changes_nothing(order):
    rows = pd.read_csv(io.StringIO(MIXED))
    for columns in (rows.columns, rows.columns.drop("trial")):
        logs = [without_row_order(read_log(frame[columns])) for frame in (rows, rows.iloc[order])]
        assert log_hash(logs[0]) == log_hash(logs[1])


def test_confidence_in_ones_own_answer_is_not_taken_for_belief_in_the_advice(read):
    def with_beliefs(beliefs):
        rows = "".join(f"a,1,0,1,1,{belief}\n" for belief in beliefs)
        return read(f"person,advice_right,own_agrees,final_agrees,final_right,own_belief\n{rows}")

    assert len(with_beliefs([0.2, 0.3, 0.8] * 5)) == 15
    with pytest.raises(InputError, match="own_belief contradicts the answers"):
        with_beliefs([0.8, 0.7, 0.5] * 5)
