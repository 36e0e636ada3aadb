"""People who read a prompt and answer in text."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

import tipbench
from tipbench.envs.kitchen.cohorts import Round
from tipbench.envs.kitchen.replay import check_moves
from tipbench.play.kitchen.views import board_view, skill
from tipbench.synthetic_humans.kitchen.simulation import load_population

KITCHEN = tipbench.load_scenario("understaffed")
MUMBLER = '''
class Mumbler:
    """Its first person never names a move, and the others do when asked again."""

    def moves(self, sights):
        return [s.text.splitlines()[-2] if "Your reply 1" in s.text and s.person else "Hmm." for s in sights]
'''


class Model:
    def __init__(self, reply):
        self.move = reply


@pytest.fixture
def mumbler(tmp_path):
    (tmp_path / "mine.py").write_text(MUMBLER)
    return f"{tmp_path}/mine.py:Mumbler"


def test_kitchens_that_differ_in_a_skill_give_one_prompt_until_it_is_tried():
    def prompts(times):
        seen = []
        model = Model(lambda sight: seen.append((sight.text, sight.counts[1, 1])) or sight.legal[-1])
        tipbench.simulate(dataclasses.replace(KITCHEN, times=times), model, players=1, rounds=1)
        return seen

    slower = (KITCHEN.times[0], (KITCHEN.times[1][0], KITCHEN.times[1][1] + 1, KITCHEN.times[1][2]))
    usual, other = prompts(KITCHEN.times), prompts(slower)
    first_tried = next(turn for turn, (_, cooked) in enumerate(usual) if cooked)
    assert first_tried > 1 and usual[:first_tried] == other[:first_tried] and usual[first_tried] != other[first_tried]


def test_the_prompt_has_the_times_that_the_browser_shows_through_a_change_of_kitchen():
    known, rounds = [], set()

    def move(sight):
        for worker in board_view(sight.game, known)["workers"]:
            row = next(line for line in sight.text.splitlines() if line.startswith(f"{worker['name']} "))
            assert row[row.index("[") + 1 : row.index("]")].split()[1::2] == [str(n or "?") for n in worker["times"]]
        assert f"stops at tick {sight.scenario.time_limit}" in sight.text and sight.scenario.name not in sight.text
        known.append(skill(sight.scenario, *sight.job(sight.legal[-1])[:2]))
        rounds.add(sight.round)
        return sight.legal[-1]

    load_population(Model(move)).play([Round(tipbench.load_scenario("fully-staffed")), Round(KITCHEN)], 1, 0)
    assert rounds == {1, 2}


@pytest.mark.parametrize("reply", ["", "1 or 4", "-1", "1.5", "999", "1. wait", "I would rather not", None, 999])
def test_after_three_unusable_replies_a_move_is_drawn_and_the_game_goes_on(reply):
    prompts = []
    model = Model(lambda sight: prompts.append(sight.text) or reply)
    with pytest.warns(UserWarning, match="replies named no legal move"):
        games = tipbench.simulate("practice", model, players=1, rounds=1)
    assert games.replies.tolist() == [(len(prompts), len(prompts), len(prompts) / 3)]
    assert len(set(prompts[:3])) == 3 and "Your reply" not in prompts[3]
    assert np.array_equal(check_moves(games.scenario, games.moves).ticks, games.ticks)
    assert pickle.loads(pickle.dumps(games)).take([0]).replies == games.replies


@pytest.mark.parametrize("mistake", [{"population": "missing.npz"}, {"players": 10**9}])
def test_a_refused_simulation_keeps_the_earlier_transcript(tmp_path, mistake):
    (earlier := tmp_path / "games.transcript.jsonl").write_text("paid for\n")
    with pytest.raises(tipbench.InputError):
        tipbench.simulate(out=tmp_path / "games.csv", overwrite=True, **mistake)
    assert earlier.read_text() == "paid for\n" and list(tmp_path.iterdir()) == [earlier]


def test_a_refused_replication_keeps_the_earlier_transcript(tmp_path):
    (earlier := tmp_path / "transcript.jsonl").write_text("paid for\n")
    with pytest.raises(tipbench.InputError):
        tipbench.replicate("kitchen", population="typo", out=tmp_path, overwrite=True)
    assert earlier.read_text() == "paid for\n" and list(tmp_path.iterdir()) == [earlier]


@pytest.mark.slow
def test_simulate_counts_replies_and_keeps_a_transcript(cli, mumbler, tmp_path):
    command = ["simulate", "--scenario", "practice", "--population", mumbler, "--players", 3, "--rounds", 1]
    for _ in range(2):
        said = cli(*map(str, command), "--out", "games.csv", "--json", "--overwrite")
    lines = pd.read_json(tmp_path / "games.transcript.jsonl", lines=True)
    counts = len(lines), lines.problem.notna().sum(), lines.fallback.sum()
    assert (said["replies"], said["unusable_replies"], said["fallback_moves"]) == counts
    assert lines.groupby("person").attempt.max().tolist() == [3, 2, 2] and set(lines.person[lines.fallback]) == {0}
    assert lines.prompt.str.startswith("You run a kitchen").all() and "drawn at random" in said["notes"][0]


@pytest.mark.slow
def test_a_run_counts_replies_in_each_cell_and_keeps_a_transcript(mumbler, tmp_path):
    grids = [
        ("tips", "frequency", "players = 2, rounds = 1, scored_players = 2, search_games = 0"),
        ("coaching", "no-advice", "players = 2, unaided_rounds = 1, coached_rounds = 1, practice_players = 0"),
    ]
    suite = "".join(
        f'[[grid]]\ntrack = "{track}"\ntasks = ["practice"]\npopulations = ["{mumbler}"]\n'
        f'algorithms = ["{name}"]\nseeds = 1\noptions = {{ {options} }}\n'
        for track, name, options in grids
    )
    (tmp_path / "suite.toml").write_text(suite)
    rows = tipbench.run(suite=tmp_path / "suite.toml", out=tmp_path / "run", jobs=1, report=False)
    assert (rows.status == "ok").all() and (rows.fallback_moves > 0).all()
    assert (rows.unusable_replies < rows.replies).all() and rows.warnings.str.contains("drawn at random").all()
    assert len(pd.read_json(tmp_path / "run" / "transcript.jsonl", lines=True)) >= rows.replies.sum()


def test_the_checker_finds_a_model_whose_replies_can_never_be_read():
    assert "None of its replies" in tipbench.check_plugin(Model(lambda sight: "Hmm.")).problems[0]
