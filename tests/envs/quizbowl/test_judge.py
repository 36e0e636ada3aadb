import gzip
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tipbench
from tipbench.envs.quizbowl.judge import stems
from tipbench.envs.quizbowl.merging import merge_answers, ruling_on
from tipbench.envs.quizbowl.packets.answer_lines import main_answer
from tipbench.envs.quizbowl.questions import Question


def merged(*lines):
    return merge_answers([Question("a civil war", main_answer(line), line, is_from_line=True) for line in lines])


@pytest.mark.parametrize(
    ("line", "right", "wrong"),
    [
        (
            "Wolfgang Amadeus {Mozart}",
            "Mozart|Wolfgang Mozart|W. A. Mozart|Mozart, Wolfgang",
            "Leopold Mozart|Wolfgang",
        ),
        ("Wolfgang Amadeus Mozart", "Wolfgang Mozart|Wolfgang A. Mozart", "Leopold Mozart|Amadeus"),
        ("Robert {Frost}", "Robert Lee Frost|R. Frost", "Jack Frost|Robert Burns|Frost at Midnight"),
        ("{Finland}", "Republic of Finland", "Gulf of Finland|Republic of Ireland"),
        ("Republic of Finland", "Finland", "Republic"),
        ("South Africa", "Republic of South Africa", "Africa|South America"),
        ("{James} I [prompt on James]", "James I", "James|James II|James Joyce"),
        ("John {Quincy Adams}", "J. Quincy Adams", "John Adams|Adams"),
        ("{neutron} stars", "neutron star", "stars|neutrino"),
        ("Pyotr {Tchaikovsky}", "Tchaikowski|Piotr Tchaikovsky", "Modest Tchaikovsky"),
        ("{alkanes}", "alkane", "alkenes|alkynes"),
        ("The Magic {Flute} or {Die Zauberflöte}", "Magic Flute|Die Zauberflote", "Magic"),
    ],
)
def test_a_reply_is_judged_as_a_moderator_would(line, right, wrong):
    ruling = ruling_on(merged(line)[0])
    assert [reply for reply in right.split("|") if not ruling.allows(reply)] == []
    assert [reply for reply in wrong.split("|") if ruling.allows(reply)] == []


@pytest.mark.parametrize(
    "answers",
    [
        [["Robert {Frost}", "Robert Lee {Frost}", "Robert Frost"], ["{frost}"]],
        [["{Finland}", "Republic of {Finland}"], ["Gulf of {Finland}"]],
        [["Wolfgang Amadeus {Mozart}", "W. A. {Mozart}", "Wolfgang {Mozart}"], ["Leopold {Mozart}"]],
        [["{Myanmar} [or {Burma}]", "{Burma} [or {Myanmar}]"], ["{Ares} [accept {Mars}]"], ["{Mars}"]],
        [["{Missouri}"], ["{Missouri} Compromise"], ["{Washington}"], ["George {Washington}"]],
        [["{Charles I} of England"], ["{Charles I} of Spain"], ["{Charles II} of England"]],
        [["Richard Wagner", "Wilhelm Richard Wagner"], ["Civil War"], ["Spanish Civil War"]],
        [["Henry VIII", "Henry VIII of England"], ["Henry VII"]],
        [["John {Adams}"], ["John Quincy {Adams} [do not accept John Adams]"]],
    ],
)
def test_the_forms_of_one_answer_get_one_name_in_any_order(answers):
    lines = [line for forms in answers for line in forms]
    names = {question.answer_line: question.answer for question in merged(*lines)}
    assert [len({names[line] for line in forms}) for forms in answers] == [1] * len(answers)
    assert len(set(names.values())) == len(answers)
    assert names == {question.answer_line: question.answer for question in merged(*lines[::-1])}


def test_no_name_is_taken_for_another_answer_and_pages_are_never_merged():
    father, son = merge_answers([Question("", "John Adams"), Question("", "John Quincy Adams")])
    known = {stems(father.answer), stems(son.answer)}
    assert [ruling_on(one).allows(other.answer, known) for one, other in ((father, son), (son, father))] == [False] * 2


@given(st.lists(st.lists(st.sampled_from([*"{}[],. I", "Ann ", "Lee", " of ", " or "])).map("".join), max_size=4))
def test_every_question_accepts_its_own_name(lines):
    for question in merged(*(f"X{line}" for line in lines)):
        assert ruling_on(question).allows(question.answer)


def test_a_bank_marks_its_guesses_by_the_judge_that_people_get(tmp_path):
    lines = {
        "poem snow road": ["Robert {Frost}", "Robert Lee {Frost}"],
        "lake sauna": ["{Finland}", "Republic of {Finland}"],
    }
    for name, numbers in (("train", range(8)), ("test", range(8, 10))):
        rows = [{"text": f"{clue} n{n}", "answer": forms[n % 2]} for clue, forms in lines.items() for n in numbers]
        (tmp_path / f"{name}.json").write_text(json.dumps(rows))
    tipbench.build_bank(tmp_path / "train.json", tmp_path / "test.json", out=tmp_path / "bank.npz")
    bank = tipbench.load_bank(tmp_path / "bank.npz")
    assert (len(bank.text.answers), bank.correct[:, -1, 0].all()) == (2, True)
    for question, guesses in enumerate(bank.text.guesses[:, -1, :2]):
        assert [bank.text.judge(question, bank.text.answers[guess]) for guess in guesses] == [True, False]
    assert (bank.text.judge(0, "R. L. Frost"), bank.text.judge(0, "Jack Frost")) == (True, False)


@pytest.mark.slow
def test_real_answer_lines_are_merged_much_as_their_pages_are(shared):
    with gzip.open(shared / "quizbowl" / "tossups.jsonl.gz", "rt", encoding="utf-8") as file:
        records = list(map(json.loads, file))
    uses = Counter(record["page"] for record in records)
    records = [record for record in records if uses[record["page"]] >= 12]
    pairs = Counter(
        zip((r["page"] for r in records), (q.answer for q in merged(*(r["answer"] for r in records))), strict=True)
    )
    for side, least in ((0, 0.93), (1, 0.99)):  # questions under their page's commonest name, and the reverse
        commonest = {pair[side]: count for pair, count in reversed(pairs.most_common())}
        assert sum(commonest.values()) > least * len(records)
