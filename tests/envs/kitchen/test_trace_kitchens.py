"""A trace is read in the kitchen that it was played in, whatever that is called."""

from pathlib import Path

import pandas as pd
import pytest

import tipbench
from tipbench.envs.kitchen import catalogue
from tipbench.envs.kitchen.cohorts import Round
from tipbench.envs.kitchen.trace_kitchens import scenario_hash
from tipbench.synthetic_humans.kitchen.simulation import record_cohort

BUILT_IN = (Path(catalogue.__file__).parent / "scenarios/understaffed.toml").read_text()
# Plating takes the server longer. The built-in's rules allow the same moves, and end some games sooner.
EDITED = BUILT_IN.replace("cook = 12, plate = 1", "cook = 12, plate = 3")


@pytest.fixture
def played(tmp_path, monkeypatch):
    """Games of the edited kitchen, as study/new.csv and, without a hash, as study/old.csv."""
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()
    Path("study/understaffed.toml").write_text(EDITED)
    games = tipbench.simulate("study/understaffed.toml", "noisy", players=8, rounds=1)
    tipbench.write_traces(games, "study/new.csv")
    pd.read_csv("study/new.csv").drop(columns="scenario_hash").to_csv("study/old.csv", index=False)
    return games


@pytest.mark.parametrize("trace", ["study/new.csv", "study/old.csv"])
def test_the_file_beside_a_trace_is_its_kitchen(played, trace):
    assert list(tipbench.read_games(trace, "understaffed")) == list(played)
    analysis = tipbench.analyze([trace])
    assert analysis.tables["arms"]["mean"].item() == played.ticks.mean()
    assert f"The kitchen understaffed is the one in {Path('study/understaffed.toml')}." in analysis.notes


def test_a_new_trace_finds_its_kitchen_by_content_or_is_refused(played):
    Path("study/understaffed.toml").rename("study/renamed.toml")
    Path("study/understaffed.toml").write_text(BUILT_IN)
    assert list(tipbench.read_games("study/new.csv", "understaffed")) == list(played)
    with pytest.raises(tipbench.InputError, match="played in another understaffed"):
        tipbench.read_games("study/new.csv", "study/understaffed.toml")
    Path("study/renamed.toml").rename("elsewhere.toml")
    with pytest.raises(tipbench.InputError, match="an edited understaffed, not the built-in"):
        tipbench.analyze(["study/new.csv"])
    assert (
        tipbench.analyze(["study/new.csv"], scenarios=["elsewhere.toml"]).tables["arms"]["mean"][0]
        == played.ticks.mean()
    )


def test_the_built_ins_games_are_not_taken_for_an_edited_neighbours(played):
    games = tipbench.simulate("understaffed", "noisy", players=8, rounds=1)
    tipbench.write_traces(games, "study/built-in.csv")
    assert list(tipbench.read_games("study/built-in.csv", "understaffed")) == list(games)
    both = tipbench.analyze(["study/built-in.csv", "study/new.csv"])
    assert sorted(both.tables["curves"]["mean"]) == sorted([games.ticks.mean(), played.ticks.mean()])


def test_an_older_trace_with_no_scenario_beside_it_takes_the_built_in_and_says_so(played):
    Path("study/understaffed.toml").write_text('title = "A study, and no kitchen"')
    assert "The kitchen understaffed is the built-in one." in tipbench.analyze(["study/old.csv"]).notes


def test_one_cohort_may_play_two_kitchens_of_one_name(played):
    cohort = record_cohort("noisy", [Round(tipbench.load_scenario("understaffed")), Round(played.scenario)], 8, 0)
    tipbench.write_traces(cohort.games(), "study/both.csv")
    curves = tipbench.analyze(["study/both.csv"]).tables["curves"]
    assert curves["mean"].tolist() == [results.ticks.mean() for results in cohort.results]


def test_a_study_of_the_built_in_refuses_the_edited_kitchens_games(played):
    Path("design.toml").write_text('[[rounds]]\nscenario = "understaffed"')
    with pytest.raises(tipbench.InputError, match="another understaffed than the study's"):
        tipbench.analyze(["study/new.csv"], "design.toml")


@pytest.mark.slow
def test_infer_says_which_kitchen_and_fit_does_not_replace_it(played, cli):
    result = cli("infer", "study/old.csv", "--scenario", "understaffed", "--algorithm", "vote", "--json")
    assert "understaffed.toml" in result["notes"][-1]
    refusal = cli("fit", "study/old.csv", "--out", "study/understaffed.toml", "--overwrite", code=2)
    assert "would replace the input" in refusal.stderr


def test_the_hash_that_stored_traces_hold_never_changes(tmp_path):
    first, second = (line for line in BUILT_IN.splitlines(keepends=True) if line.startswith(("sous-chef", "server")))
    (tmp_path / "reordered.toml").write_text(BUILT_IN.replace(first + second, second + first))
    for source in ("understaffed", tmp_path / "reordered.toml"):
        assert scenario_hash(tipbench.load_scenario(source)) == "k7ffaf6fbb45"
