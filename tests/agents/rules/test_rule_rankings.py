"""What a rule algorithm may return, and how a rule reads."""

from types import SimpleNamespace

import pandas as pd
import pytest

import tipbench
from tipbench import InputError
from tipbench.agents.rules import RULE_ALGORITHMS
from tipbench.agents.rules.ranking import rank_rules
from tipbench.envs.rules.episode_files import read_episodes
from tipbench.envs.rules.rules import Rule

GO, STAY = Rule("go", [("fuel", ">=", 1)]), Rule("stay")


def ranked(returned):
    log = pd.DataFrame({"episode": 1, "step": [0, 1], "fuel": [1, 0], "action": ["go", "stay"], "reward": 1})
    return rank_rules(read_episodes(log), SimpleNamespace(rank_rules=lambda *_: returned))


def test_pairs_become_scored_rules():
    assert [(entry.rule, entry.score) for entry in ranked(iter([(GO, 2), (STAY, 1)]))] == [(GO, 2.0), (STAY, 1.0)]


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        (None, "returned NoneType, not a list of"),
        ([GO], "each entry should be a"),
        ([("go", 1)], r"should be a \(Rule, score\) pair"),
        ([(GO, "1")], "each entry should be a"),
        ([(GO, float("nan"))], "isn't finite"),
        ([(Rule("fly"), 1)], "fly"),
        ([(Rule("go", [("mood", "==", "glad")]), 1)], "mood"),
        ([(STAY, 1), (GO, 2)], "ranked always -> stay first.*Put the best first"),
    ],
)
def test_anything_else_is_refused_with_its_cause(returned, cause):
    with pytest.raises(InputError, match=cause):
        ranked(returned)


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ([("fuel_left", "<=", 4), ("fuel_left", ">=", 3)], "fuel left is from 3 to 4"),
        ([("fuel", ">=", 3), ("load", "<=", 4)], "fuel is at least 3 and load is at most 4"),
        ([("fuel", "<=", 3 * 0.1)], "fuel is at most 0.3"),
    ],
)
def test_a_sentence_gives_ranges_and_numbers_as_a_person_would(when, words):
    assert Rule("go", when).sentence() == f'If {words}, choose "go".'


@pytest.mark.slow
@pytest.mark.parametrize("name", RULE_ALGORITHMS.builtins)
def test_a_plug_in_can_wrap_any_built_in_through_public_names(name):
    class FirstOnly:
        def rank_rules(self, episodes, search, rng):
            return tipbench.make_rule_algorithm(name).rank_rules(episodes, search, rng)[:1]

    log = read_episodes(tipbench.simulate_episodes("generated-900", episodes=40))
    assert rank_rules(log, FirstOnly()) == [rank_rules(log, name)[0]]
