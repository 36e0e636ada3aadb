import numpy as np
import pytest

import tipbench
from tipbench.agents.tips.rule_mining import UNFILTERED
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.tips import TRACK
from tipbench.envs.kitchen.scenario import parse_scenario


@pytest.fixture
def mistake(tmp_path):
    """One job, which the player gave to the worker who takes 5 ticks rather than 1."""
    workers = {"quick": {"work": 1}, "slow": {"work": 5}}
    document = {"orders": 1, "max_active_orders": 1, "time_limit": 20, "recipe": {"work": []}, "workers": workers}
    (tmp_path / "games.csv").write_text("player,round,tick,worker,order,subtask,vote\na,1,0,slow,1,work,keep-busy\n")
    return tipbench.read_games(tmp_path / "games.csv", parse_scenario(document))


def scores(games, algorithm, **settings):
    return {str(entry.tip): entry.score for entry in tipbench.rank_tips(games, algorithm, **settings)}


def test_q_gain_scores_match_a_worked_example(mistake):
    # Giving it to `quick` takes 2 ticks rather than 6. Withholding it from `slow` idles one tick, and then takes 2.
    assert scores(mistake, "q-gain") == {"quick:work:1": 4, "slow:work:0": 3}


def test_frequency_rewards_only_the_experts_turn(mistake):
    assert scores(mistake, "frequency") == {"quick:work:1": 1, "slow:work:0": 0}


def test_q_gain_finds_the_papers_tip_in_the_normal_kitchen():
    games = tipbench.simulate("fully-staffed", "calibrated", players=1000, seed=1000)
    assert str(tipbench.rank_tips(games, "q-gain")[0].tip) == "chef:plate:0"


def test_it_says_so_when_no_tip_passes_the_filters():
    games = tipbench.simulate("fully-staffed", "noisy", players=40)
    filtered, unfiltered = (tipbench.rank_tips(games, "q-gain", min_applies=share) for share in (0.3, 1))
    assert len(filtered) < len(unfiltered)
    assert {entry.note for entry in filtered} == {""}
    assert {entry.note for entry in unfiltered} == {UNFILTERED}


def test_vote_counts_and_random_shuffles(mistake):
    assert scores(mistake, "vote") == {"keep-busy": 1}
    assert set(scores(mistake, "random")) == set(map(str, tipbench.all_tips(mistake.scenario)))
    assert len({tipbench.rank_tips(mistake, "random", seed=seed)[0].tip for seed in range(30)}) == 6


@pytest.mark.parametrize("ranking", [None, ["quick:work:1"], [("cook:work:1", 1)], [("quick:work:1", np.nan)]])
def test_a_bad_ranking_names_the_algorithm(mistake, ranking):
    class Mine:
        def rank(self, scenario, games, rng):
            return ranking

    with pytest.raises(tipbench.InputError, match="'Mine' returned"):
        tipbench.rank_tips(mistake, Mine())


@pytest.fixture
def fixed(tmp_path):
    (tmp_path / "fixed.py").write_text(
        "class Fixed:\n"
        "    def __init__(self, tips): self.tips = tips\n"
        "    def rank(self, scenario, games, rng): return [(tip, 1) for tip in self.tips]\n"
    )
    return lambda *tips, seed=0: TRACK.run_cell(
        Cell("tips", "understaffed", "compliant", f"{tmp_path}/fixed.py:Fixed", seed, {"tips": tips})
    )


@pytest.mark.slow
def test_the_score_is_last_round_ticks_saved(fixed):
    unaided, advised = (
        tipbench.simulate("understaffed", "compliant", players=20_000, tip=tip).last_rounds().ticks.mean()
        for tip in (None, "server:cook:0")
    )
    assert fixed("server:cook:0").score == pytest.approx(unaided - advised, abs=0.3)
    assert fixed().score == 0


@pytest.mark.slow
def test_no_tip_beats_the_best_one_beyond_noise(fixed):
    tips = map(str, tipbench.count_tips(tipbench.load_scenario("understaffed")))
    assert min(np.mean([fixed(tip, seed=seed).regret for seed in range(3)]) for tip in tips) > -0.05
    assert fixed(fixed().details["best_tip"]).regret == 0
