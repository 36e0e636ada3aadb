import dataclasses
import itertools

import pytest
import tomli_w

import tipbench
from tipbench.envs.kitchen.advice import TipPair, parse_advice
from tipbench.envs.kitchen.tips import GeneralTip

GOOD = """orders = 4
max_active_orders = 3
time_limit = 50
[recipe]
chop = []
cook = ["chop"]
plate = ["cook"]
[workers]
sous-chef = { chop = 2, cook = 8, plate = 2 }
server = { chop = 3, cook = 12, plate = 1 }
"""


def test_a_file_gives_the_built_in_kitchen(tmp_path):
    (tmp_path / "mine.toml").write_bytes(("\ufeff" + GOOD).replace("\n", "\r\n").encode())
    scenario = tipbench.load_scenario(tmp_path / "mine.toml")
    assert (scenario.name, scenario.typical) == ("mine", (2.5, 10, 1.5))
    assert scenario.times == tipbench.load_scenario("understaffed").times


def test_a_scenario_survives_being_written(tmp_path):
    scenario = tipbench.generate_scenario(5)
    (tmp_path / "copy.toml").write_text(tomli_w.dumps(scenario.as_document()))
    assert tipbench.load_scenario(tmp_path / "copy.toml").fingerprint == scenario.fingerprint


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("chop = []", 'chop = ["plate"]', "cycle"),
        ("chop = []", 'chop = ["chop"]', "cycle"),
        ('["chop"]', '["slice"]', "recipe.cook: 'slice' isn't in the recipe"),
        ("cook = 8, ", "", "workers.sous-chef: the time for 'cook' is missing"),
        ("cook = 8", "cook = -8", "workers.sous-chef.cook: .*greater than"),
        ("cook = 8", "cook = 8.5", "workers.sous-chef.cook: .*integer"),
        ("cook = 8", "cook = true", "workers.sous-chef.cook: .*integer"),
        ("cook = 8", "cook = 8, fry = 1", "'fry' isn't in the recipe"),
        ("orders = 4\nmax", "orders = 4\ncolour = 1\nmax", "colour: unknown key"),
        ("orders = 4\nmax", "orders = 4000000\nmax", "orders: .*1000"),
        ("time_limit = 50\n", "", "time_limit: Field required"),
        ("server =", "Sous_Chef =", "differs from another name"),
        ("server =", '"a:b" =', "colon"),
        ("[workers]", "[typical]\nchop = nan\n[workers]", "typical.chop"),
        ("[recipe]", "[recipe", "not valid TOML.*line 4"),
    ],
)
def test_a_malformed_file_names_the_place_and_the_cause(tmp_path, old, new, cause):
    (tmp_path / "bad.toml").write_text(GOOD.replace(old, new))
    with pytest.raises(tipbench.InputError, match=f"bad.toml: .*{cause}"):
        tipbench.load_scenario(tmp_path / "bad.toml")


def test_tips_are_read_as_typed():
    scenario = tipbench.load_scenario("understaffed")
    tip = tipbench.parse_tip(" Sous Chef : COOK : 2", scenario)
    assert (str(tip), tip.text) == ("sous-chef:cook:2", "The sous-chef should cook twice.")
    assert tipbench.parse_tip("Leave idle") == "leave-idle"


def test_every_tip_and_pair_is_read_from_its_own_wording():
    names = {"workers": ("the line cook", "Dr. Who"), "subtasks": ("wash up", "stir 2", "plate")}
    odd = dataclasses.replace(tipbench.load_scenario("understaffed"), **names)
    for kitchen in (tipbench.load_scenario("fully-staffed"), odd):
        tips = [*tipbench.count_tips(kitchen), *GeneralTip]
        assert [tipbench.parse_tip(tip.text) for tip in tips] == tips
        assert [tipbench.parse_tip(f" {tip.text.upper()[:-1]}", kitchen) for tip in tips] == tips
        pairs = [TipPair(*two) for two in itertools.permutations(tips[::4] + tips[-2:], 2) if two[0] != two[1]]
        assert [parse_advice(pair.text, kitchen) for pair in pairs] == pairs


@pytest.mark.parametrize(
    "text",
    [
        "The server should cook.",
        "The server should never cook twice.",
        "The chef should cook once. The server should chop once.",
    ],
)
def test_words_that_are_not_one_tip_are_refused(text):
    with pytest.raises(tipbench.InputError, match="isn't a tip"):
        tipbench.parse_tip(text)


@pytest.mark.parametrize(
    ("tip", "cause"),
    [("chef:cook:1", "worker 'chef'"), ("server:cook:5", "only 4 orders"), ("server:cook:-1", "isn't a tip")],
)
def test_impossible_tips_are_refused(tip, cause):
    with pytest.raises(tipbench.InputError, match=cause):
        tipbench.parse_tip(tip, tipbench.load_scenario("understaffed"))
