import dataclasses

import numpy as np
import pandas as pd
import pytest

import tipbench
from tipbench.benchmarks.studies.kitchen.paper import paper_arms, study_rounds
from tipbench.envs.kitchen.cohorts import repeated_rounds
from tipbench.synthetic_humans.kitchen.calibrated import CalibratedPopulation
from tipbench.synthetic_humans.kitchen.calibration import phase_two, summarise_errors
from tipbench.synthetic_humans.kitchen.fitting import fit_parameters
from tipbench.synthetic_humans.kitchen.population_file import calibrated, write_population
from tipbench.synthetic_humans.kitchen.published import VOTES, published_figures, simulated_figures
from tipbench.synthetic_humans.kitchen.simulation import load_population

FIGURES = phase_two(published_figures())


def errors_of(population, players):
    return summarise_errors(
        FIGURES, simulated_figures(population, paper_arms(), FIGURES, players, 7) - FIGURES["value"].to_numpy()
    )


def test_the_figures_are_the_published_ones(shared):
    expected = published_figures(shared / "kitchen/published.csv")
    pd.testing.assert_frame_equal(published_figures(), expected, check_like=True)


@pytest.mark.slow
def test_it_meets_the_tolerances_on_fresh_draws():
    errors = errors_of(calibrated(), 20_000)
    assert errors["ticks_rmse"] < 0.25
    assert errors["share_mae"] < 0.05


def test_almost_nobody_reaches_34_unaided_and_about_a_sixth_with_the_tip():
    unaided, advised = (
        np.mean(calibrated().play(study_rounds("disrupted", tip), 20_000, 7).results[-1].ticks == 34)
        for tip in (None, "server:cook:2")
    )
    assert unaided < 0.01
    assert advised == pytest.approx(0.173, abs=0.03)


@pytest.mark.parametrize("tip", ["sous-chef:plate:2", "server:cook:1"])
def test_followers_who_lose_count_have_the_server_cook_twice_when_told_something_else(tip):
    exact, muddled = (
        np.mean(people.play(study_rounds("disrupted", tip), 4000, 7).results[-1].counts[:, 1, 1] == 2)
        for people in (calibrated(muddle=0), calibrated())
    )
    assert muddled > exact + 0.02


@pytest.mark.parametrize(
    ("tip", "ticks"), [("server:cook:2", 74174), ("sous-chef:cook:2", 74586), ("sous-chef:plate:2", 76964)]
)
def test_a_file_of_format_1_plays_the_games_that_its_release_played(repository, tip, ticks):
    people = load_population(repository / "tests/released/0.1.0/kitchen-people.toml")
    rounds = repeated_rounds(tipbench.load_scenario("understaffed"), 3, tip)
    assert people.play(rounds, 2000, 0).results[-1].ticks.sum() == ticks


@pytest.mark.slow
def test_the_alternatives_differ_and_fit_about_as_well():
    variants = calibrated().variants()
    assert len({variant.parameters for variant in variants}) == len(variants) >= 5
    assert all(errors_of(variant, 4000)["ticks_rmse"] < 0.35 for variant in variants)
    assert calibrated(variant=2).parameters == variants[1].parameters


def test_it_knows_nothing_of_names():
    kitchen = tipbench.load_scenario("understaffed")
    renamed = dataclasses.replace(kitchen, name="other", workers=("x", "y"), subtasks=("p", "q", "r"))
    first, second = (
        calibrated().play(repeated_rounds(scenario, 3, tip), 300, 1).results[-1].ticks
        for scenario, tip in [(kitchen, "server:cook:2"), (renamed, "y:q:2")]
    )
    assert (first == second).all()


def test_habits_carry_into_a_changed_kitchen():
    without_routine = calibrated(routine=0).play(study_rounds("disrupted")[:3], 20_000, 1).results[-1]
    with_routine = calibrated().play(study_rounds("disrupted")[:3], 20_000, 1).results[-1]
    assert with_routine.counts[:, 1, 2].mean() > without_routine.counts[:, 1, 2].mean() + 0.05  # the server plates on


@pytest.mark.parametrize("study", VOTES)
def test_the_vote_is_won_by_the_published_tip(study):
    votes = calibrated().play(study_rounds(study, phase=1), 5000, 7, record=True).votes
    assert pd.Series(map(str, votes)).mode()[0] == next(iter(VOTES[study]))


def test_asked_to_imagine_losing_the_chef_they_say_the_server_should_never_cook():
    played = calibrated().play(study_rounds("normal", phase=1), 3000, 7).results
    tips, chances = calibrated().ballot.chances(played, about=tipbench.load_scenario("understaffed"))
    assert str(tips[chances.mean(axis=0).argmax()]) == "server:cook:0"


@pytest.mark.slow
def test_the_optimiser_recovers_known_parameters():
    figures, truth = FIGURES[FIGURES["study"] == "normal"], calibrated(foresight=0.2, impatience=1.0)
    target = simulated_figures(truth, paper_arms(), figures, 2000, 1)

    def residuals(parameters):
        return (simulated_figures(CalibratedPopulation(parameters), paper_arms(), figures, 2000, 1) - target) / 0.03

    found = fit_parameters(residuals, calibrated().parameters, free=["foresight", "impatience"])
    assert (found.foresight, found.impatience) == pytest.approx((0.2, 1.0), rel=0.1)


def test_a_population_file_reads_back_and_refuses_nonsense(tmp_path):
    path = tmp_path / "people.toml"
    write_population(calibrated(), path)
    assert load_population(path) == calibrated()
    text = path.read_text()
    for old, new, cause in [
        ("format_version = 2", "format_version = 3", "newer"),
        ("\nhunch", "\nhunk", "unknown key"),
    ]:
        path.write_text(text.replace(old, new))
        with pytest.raises(tipbench.InputError, match=cause):
            load_population(path)
