from pathlib import Path

import pytest

import tipbench
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.tips.scoring import demand
from tipbench.cli.run import _announce

PLUGINS = """
class Counted:
    def __init__(self, tally):
        self.tally = tally
    def moves(self, sights):
        with open(self.tally, "a") as tally:
            tally.write("." * int((sights.counts.sum(axis=(1, 2)) == 0).sum()))
        return sights.sample([-99] + [0] * (sights.scenario.n_actions - 1))

class General:
    def __init__(self, tip):
        self.tip = tip
    def rank(self, scenario, games, rng):
        return [(self.tip, 1)]
"""
SUITE = """
[[grid]]
track = "{track}"
tasks = ["understaffed", "practice"]
populations = ["mine.py:Counted"]
seeds = 2
options = {{ players = 3, {options}, population_settings = {{ tally = "tally" }} }}
algorithms = [
    {{ name = "mine.py:General", settings = {{ tip = "keep-busy" }} }},
    {{ name = "mine.py:General", settings = {{ tip = "leave-idle" }} }},
]
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("track", "options", "warning", "exact"),
    [
        ("tips", "scored_players = 5, search_games = 0", "skipped", True),
        ("tips", "scored_players = 5, search_games = 900", "shrunk", False),
        ("coaching", "practice_players = 0", "no practice", True),
        ("coaching", "practice_players = 4", "fewer people", False),
    ],
)
def test_a_run_asks_for_the_games_that_it_said(tmp_path, monkeypatch, track, options, warning, exact):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PLUGINS)
    Path("suite.toml").write_text(SUITE.format(track=track, options=options))
    said = tipbench.run("suite.toml", jobs=1, report=exact, dry_run=True)["games"].sum()
    assert not Path("tally").exists() and not Path("results").exists()

    rows = tipbench.run("suite.toml", jobs=1, report=exact)
    asked = len(Path("tally").read_text())
    assert (rows["status"] == "ok").all() and rows["warnings"].str.contains(warning).all()
    # A search may keep fewer tips than it can, or find that none helps.
    assert asked == said if exact else 0.6 * said < asked <= said
    standings = tipbench.standings(tipbench.read_results(rows.attrs["folder"]))
    assert standings[["rank", "score"]].notna().all(axis=None)
    assert standings[["regret", "normalised"]].isna().all(axis=None) == exact


def test_a_search_keeps_within_its_games():
    def searched(games):
        options = {"search_games": games, "scored_players": 1, "rounds": 1}
        return demand(Cell("tips", "understaffed", "noisy", "random", 0, options=options)).setting - 1

    assert 900 < searched(1000) <= 1000 and searched(0) == 0 and searched(10**9) == 300 * 33 + 20_000 + 36_000
    with pytest.raises(tipbench.InputError, match="at least 220 games"):
        searched(219)


def test_a_run_announces_only_the_games_of_a_users_own_people(capsys):
    _announce({"calibrated": 1000, "noisy": 2000})
    assert capsys.readouterr().err == ""
    _announce({"calibrated": 1000, "mine.py:Counted": 30, "mine.toml": 4})
    assert "at most 34 kitchen games" in capsys.readouterr().err
