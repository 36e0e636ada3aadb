import gzip
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipbench.envs.quizbowl.packets.answer_lines import main_answer, read_line
from tipbench.envs.quizbowl.packets.markup import spoken_words
from tipbench.envs.quizbowl.questions import read_questions
from tipbench.envs.quizbowl.words import answer_key

TOSSUP = {"question": "<b>Name this</b> (*) <i>moon</i>.", "answer": "ANSWER: <b><u>Io</u></b> &lt;Science&gt;"}
BONUS = {"leadin": "Moons.", "parts": ["Name one."], "answers": ["Europa"]}
PACKET = {"name": "Finals", "tossups": [TOSSUP, TOSSUP], "bonuses": [BONUS]}
STORED = {"text": "Name this moon.", "answer": "Io", "formatted_answer": "<strong>Io</strong>"}
EXPORTS = {
    "packet.json": json.dumps(PACKET),
    "packets.json": json.dumps([{"Tossups": [TOSSUP]}, {"tossups": [TOSSUP]}]),
    "set.json": json.dumps({"packets": [PACKET]}),
    "packets.jsonl": "\n".join([json.dumps({"tossups": [TOSSUP]})] * 2),
    "query.json": json.dumps({"tossups": {"count": 2, "questionArray": [TOSSUP] * 2}, "bonuses": {}}),
    "dump.json": json.dumps({"data": {"num_tossups_found": 2, "tossups": [STORED] * 2, "bonuses": [BONUS]}}),
    "sheet.csv": "Question,Answer Line\n" + f"{TOSSUP['question']},{TOSSUP['answer']}\n" * 2,
}


@pytest.mark.parametrize("name", EXPORTS)
def test_packets_and_exports_give_their_tossups(tmp_path, name):
    (tmp_path / name).write_text(EXPORTS[name])
    file = read_questions(tmp_path / name)
    assert ([(each.text, each.answer) for each in file.questions], file.skipped) == (
        [("Name this moon.", "Io")] * 2,
        {},
    )


@pytest.mark.parametrize(
    ("printed", "spoken"),
    [
        ('He met Goethe ("GUR-tuh"), who wrote.', "He met Goethe, who wrote."),
        ("He met Goethe [GUR-tuh] and Camus (ka-MOO).", "He met Goethe and Camus."),
        ("He met Peirce (“purse”), Pepys (peeps) and Bach (BAHK).", "He met Peirce, Pepys and Bach."),
        ("He met Nguyen (pronounced win) [*] there.", "He met Nguyen there."),
        ("<em>Note to moderator: Go slowly. It is long.</em> He met her.", "He met her."),
        ("<b>NOTE TO READER:</b> Go slowly. Do not read the answer. He met her.", "He met her."),
        ("He met her. [Moderator's note: stress “her”.] She left (read slowly) early.", "He met her. She left early."),
        ("7. H<sub>2</sub>O&nbsp;&amp; <span class='x'>salt</span><br/>mix. &lt;AB, Science&gt;", "H2O & salt mix."),
        ("If a<b and c>d, etch the <111> plane.", None),
        ('It makes adenosine triphosphate (ATP) in Symphony No. 6 ("Pastoral").', None),
        ("He sang Pretty Fly (for a White Guy) to [this man] in f(x) (1998).", None),
        ("He left a note to her. A neutron moderator slows them.", None),
    ],
)
def test_only_what_is_read_out_is_a_word(printed, spoken):
    assert " ".join(spoken_words(printed)) == (spoken or printed)


@pytest.mark.parametrize(
    ("line", "right", "wrong"),
    [
        ("<b><u>Ares</u></b> or <b><u>Mars</u></b> &lt;Myth&gt;", "Ares|Mars", "Myth"),
        ("Ares or Mars", "Ares|Mars", "or"),
        (
            "<u>nitric</u> acid [or aqua <u>fortis</u>, spirit of <u>niter</u>, or <u>HNO3</u>]",
            "nitric|niter|fortis|HNO3",
            "acid|aqua",
        ),
        ("Mark <strong>Twain</strong> [accept Samuel <strong>Clemens</strong>]", "Twain|Clemens", "Mark"),
        ('Jane <span style="text-decoration: underline">Austen</span>', "Austen|Jane Austen", "Jane"),
        ("Jane _Austen_", "Austen", "Jane"),
        ("<b>Jane <u>Austen</u></b> (“OSS-tin”)", "Austen|Jane Austen", "Jane|OSS-tin"),
        ("<u>Twain</u> [accept <u>Samuel Clemens</u>, <u>Louis de Conte</u>]", "Samuel Clemens|Louis de Conte", ""),
        ("{Canute} [or {Cnut}, {Knut}, {Knud}]", "Cnut|Knut|Knud", ""),
        ("{Rhea}, {Ops}, or {Cybele}", "Rhea|Ops|Cybele", ""),
        ("{gut} [accept {bowel}, prompt on {organ}, {tube}, or {belly}]", "gut|bowel", "organ|tube|belly"),
        ("{gut} [do not accept or prompt on {colon} (or {rectum}); or {liver}]", "gut", "colon|rectum|liver"),
        ("{gut}, do NOT accept {colon} or {liver}", "gut", "colon|liver"),
        (
            "{gut} [reject “colon”; anti-prompt on {ileum}; accept {bowel} but not {liver}]",
            "bowel",
            "colon|ileum|liver",
        ),
        (
            "{gut} [accept {bowel} until “colon” or “liver” is read; accept equivalents]",
            "bowel",
            "colon|liver|equivalents",
        ),
        ("{Doppler} effect or shift", "Doppler|Doppler shift", "shift"),
        ("Baruch or Benedict {Spinoza}", "Spinoza|Baruch Spinoza", "Baruch"),
        ("{Golgi} body [accept “complex” in place of “body”]", "Golgi complex", "complex"),
        ("{Gideon} v. {Wainwright} [accept either underlined part]", "Gideon|Wainwright", ""),
        ("{Gideon} v. {Wainwright} [accept either order]", "Gideon Wainwright", "Gideon"),
        ("{Walden}, or Life in the Woods", "Walden|Walden, or Life in the Woods", "Life in the Woods"),
        ("{Pamela}; or, Virtue Rewarded", "Pamela", "Virtue Rewarded"),
        ("<u>Sink or Swim</u>", "Sink or Swim", "Sink|Swim"),
        ("<i><u>Sink</u> or <u>Swim</u></i>", "Sink or Swim", "Sink|Swim"),
        ("Sink or Swim", "Sink or Swim", "Sink|Swim"),
        ("Truth or Dare", "Truth or Dare", "Truth|Dare"),
        ("{escape} [accept {fleeing} or {flight}]", "fleeing|flight", "fight"),
        ("oleum, vitriol or sulfuric acid", "oleum|vitriol|sulfuric acid", "acid"),
        ("{Bacchus}, {Liber} or {Dionysus}", "Bacchus|Liber|Dionysus", "Zeus"),
        ("{Portland}, Oregon or {Stumptown}", "Portland|Stumptown", "Oregon"),
        ("To be or not to be", "To be or not to be", "To be|not to be"),
        ("{fight} or {flight} response", "fight or flight response", "fight|flight"),
        ("{Cry}, the {Beloved Country}", "Cry, the Beloved Country", "Cry|Beloved Country"),
        ("{Paris}, {Texas}", "Paris, Texas", "Paris|Texas"),
        ("{Science} [or Church of {Christ}, {Scientist}]", "Church of Christ, Scientist", "Christ|Scientist"),
        ("{Rain} [or {Rain}, {Steam}, and {Speed}]", "Rain, Steam, and Speed", "Steam|Speed"),
        ("Jimmy {Carter} [or James {Carter}, {Jr.}, or {JEC}]", "James Carter Jr|JEC", "Jr"),
        ("{A Visit} [or The {Night Before Christmas}]", "The Night Before Christmas", "The Night"),
    ],
)
def test_an_answer_line_is_read_as_a_moderator_would(line, right, wrong):
    accepted = read_line(main_answer(line), line).accepted
    assert [typed for typed in right.split("|") if answer_key(typed) not in accepted] == []
    assert [typed for typed in wrong.split("|") if answer_key(typed) in accepted] == []


def test_a_page_keeps_its_title_whole():
    assert read_line("Sink or Swim (film)", "Sink or Swim").accepted == ["sink or swim", "sink or swim film"]


@given(st.lists(st.sampled_from([*'{}[]()",;:“” _A', " or ", "accept ", "prompt on ", "<u>", "</u>", "</i>", "law"])))
def test_no_tangle_of_marks_breaks_the_readers(parts):
    text = "".join(parts)
    assert "name" in read_line("name", text).accepted
    assert "<u>" not in " ".join([main_answer(text), *spoken_words(text)])


def test_real_lines_with_a_bare_or_accept_both_answers(shared):
    with gzip.open(shared / "quizbowl" / "tossups.jsonl.gz", "rt", encoding="utf-8") as file:
        lines = [json.loads(record)["answer"] for record in file]
    pairs = [found for line in lines if (found := re.fullmatch(r"\{([^{}]+)\} or \{([^{}]+)\}", line))]
    assert len(pairs) > 150
    assert [
        pair[0] for pair in pairs if not set(map(answer_key, pair.groups())) <= set(read_line("", pair[0]).accepted)
    ] == []
