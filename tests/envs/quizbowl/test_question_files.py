import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipbench.core.errors import InputError
from tipbench.envs.quizbowl import questions as reader
from tipbench.envs.quizbowl.packets.answer_lines import read_line
from tipbench.envs.quizbowl.questions import Question, read_questions
from tipbench.envs.quizbowl.words import answer_key

RECORDS = [
    {"text": 'He wrote "Nineteen\nEighty-Four", (*) and more; name him.', "page": "George_Orwell"},
    {"text": "Name this Hungarian, Paul\u2028Erdős.", "page": "Paul_Erdős"},
    {"text": "In which year?", "page": 1066},
]
EXPECTED = [
    Question('He wrote "Nineteen Eighty-Four", and more; name him.', "George Orwell"),
    Question("Name this Hungarian, Paul Erdős.", "Paul Erdős"),
    Question("In which year?", "1066"),
]


def table(delimiter):
    rows = [["Text", " Page"], *(record.values() for record in RECORDS)]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


LINES = "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS)
FORMS = {
    "wrapped.json": json.dumps({"version": "2018.04.18", "questions": RECORDS}, indent=2),
    "list.JSON": "\ufeff" + json.dumps(RECORDS),
    "lines.jsonl": LINES,
    "lines.json": LINES,
    "lines.txt": LINES,
    "commas.csv": "\ufeff" + table(","),
    "semicolons.csv": "[draft] My packet\n" + table(";"),
    "tabs.tsv": table("\t"),
}


@pytest.mark.parametrize("gzipped", [False, True])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_questions(tmp_path, name, gzipped):
    path = tmp_path / (name + ".gz" * gzipped)
    path.write_bytes((gzip.compress if gzipped else bytes)(FORMS[name].encode()))
    file = read_questions(path)
    assert (file.questions, file.skipped) == (EXPECTED, {})


def test_skipped_records_are_counted_with_their_cause_and_place(tmp_path):
    lines = [
        '{"text": "broken',
        '{"text": "kept", "page": null, "answer": "Mark {Antony} [or Marcus Antonius]", "year": 2011}',
        '{"text": " ", "page": "A"}',
        '{"text": ["a"], "page": "A"}',
        '{"text": "no label", "page": NaN}',
        "7",
        json.dumps({"text": "word " * 1001, "page": "A"}),
    ]
    (tmp_path / "q.jsonl").write_text("\n".join(lines))
    file = read_questions(tmp_path / "q.jsonl")
    assert [(q.text, q.answer, q.year) for q in file.questions] == [("kept", "Mark Antony", 2011)]
    assert file.skipped == {
        "invalid JSON": ["line 1"],
        "no text": ["line 3", "line 4"],
        "no page or answer": ["line 5"],
        "something other than an object": ["line 6"],
        "more than 1,000 words": ["line 7"],
    }


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("q.json", b'[\n{"text": "a", "page": "A"}\n{"text"', "line 3, column 1: not valid JSON"),
        ("q.json", b"", "not valid JSON"),
        ("q.json", b"[" * 100_000, "nested too deeply"),
        ("q.json", b'{"questions": 3}', "must be a list"),
        ("q.json", b"[]", "no usable questions"),
        ("q.csv", b"clue,answer\na,b\n", "header lacks text"),
        ("q.csv", b"text,category\na,b\n", "1 with no page or answer"),
        ("q.csv", "text,page\né,b".encode("latin-1"), "UTF-8"),
        ("q.json.gz", gzip.compress(FORMS["wrapped.json"].encode())[:-20], "not a whole gzip file"),
    ],
    ids=range(9),
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"(?s){name}.*{cause}"):
        read_questions(tmp_path / name)


def test_the_size_limit_applies_after_unzipping(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_CHARACTERS", 1000)
    (tmp_path / "q.json.gz").write_bytes(gzip.compress(b" " * 1001))
    with pytest.raises(InputError, match="over the limit"):
        read_questions(tmp_path / "q.json.gz")


def test_real_qanta_files_are_read_whole(shared):
    path = shared / "quizbowl" / "qanta.buzzdev.json.gz"
    assert len(read_questions(path).questions) == len(json.loads(gzip.decompress(path.read_bytes())))


def test_answers_are_accepted_as_a_moderator_would():
    line = (
        "Dmitri {Mendeleev} [or {Mendeleyev}; accept Mendelejeff or Mendeleef; prompt on Dmitri; do not accept Mendel]"
    )
    accepted = read_line("Dmitri Mendeleev (chemist)", line).accepted
    for typed in ("MENDELEEV!", "dmitri  mendeléev", "Mendeleyev", "Mendeleef"):
        assert answer_key(typed) in accepted
    for typed in ("Dmitri", "Mendel", "chemist", "", "or"):
        assert answer_key(typed) not in accepted


@pytest.mark.parametrize("names", [("C", "C++", "C#"), ("1", "-1"), ("Henry VII", "Henry VIII")])
def test_different_answers_stay_different(names):
    assert len(set(map(answer_key, names))) == len(names)


@pytest.mark.slow
@given(st.text(min_size=1).filter(str.strip), st.text())
def test_an_answers_own_name_is_always_accepted(name, line):
    assert answer_key(name) in read_line(name, line).accepted
