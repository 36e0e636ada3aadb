import pytest

import tipbench
from experiments.recovery import recovery_errors
from tipbench.benchmarks.studies.api.study_file import load_study
from tipbench.benchmarks.studies.kitchen.logs import read_kitchen_logs
from tipbench.benchmarks.studies.kitchen.simulated import simulate_logs, write_logs
from tipbench.benchmarks.studies.quizbowl.trials import simulate_quizbowl_log
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.logs import write_log
from tipbench.synthetic_humans.kitchen.fit_logs import LogStatistics, fit_logs
from tipbench.synthetic_humans.kitchen.population_file import calibrated
from tipbench.synthetic_humans.kitchen.simulation import simulate


@pytest.mark.slow
def test_two_hundred_players_recover_a_known_population():
    errors = recovery_errors(seed=1000)
    # A round's mean over 100 players has a standard error of about 0.3 tick, and a share's of 0.05.
    assert (
        errors.loc["mean ticks, by arm and round", "after"] < 0.3 < errors.loc["mean ticks, by arm and round", "before"]
    )
    assert errors.loc["share matching the tip shown", "after"] < 0.06
    assert errors.loc["gain of the tip shown", "after"] < 0.4


@pytest.mark.slow
def test_the_fit_finds_that_people_ignore_a_tip():
    deaf = calibrated(openness=-8, self_reliance=0)
    arms = [
        simulate("understaffed", deaf, players=100, rounds=2, seed=1000 + n, tip=tip)
        for n, tip in enumerate([None, "server:cook:2"])
    ]
    arms[1] = type(arms[1])(**vars(arms[1]) | {"player": "b" + arms[1].player})
    fitted = fit_logs(arms, calibrated()).population
    study = load_study("disrupted").revised(
        rounds=[{"scenario": "understaffed", "repeat": 2}],
        arms=[{"name": "tip", "tip": "server:cook:2"}],
    )

    def following(people):
        rounds = study.rounds_of(study.arms[0])
        return people.play(rounds, 5000, 1002).results[-1].matches(rounds[-1].tip).mean()

    assert abs(following(fitted) - following(deaf)) < 0.05
    assert following(calibrated()) - following(deaf) > 0.2


@pytest.mark.slow
def test_without_tips_in_the_logs_the_response_to_them_is_kept():
    fit = fit_logs([simulate("understaffed", "noisy", players=100, rounds=1, seed=1000)], calibrated())
    assert fit.population.parameters.openness == pytest.approx(calibrated().parameters.openness, abs=1e-3)
    assert any("assumed, not fitted" in note for note in fit.notes)
    assert fit.held_out_players == 25
    assert fit.held_out["misfit"][0] < fit.held_out["misfit"][1]


def test_arms_share_their_common_rounds_and_dropouts_count_until_they_leave(tmp_path):
    write_logs(simulate_logs(load_study("disrupted").revised(players=10), "noisy", 1000), tmp_path / "log.csv", 0.3)
    batches = read_kitchen_logs([tmp_path / "log.csv"]).games
    statistics = LogStatistics(batches)
    assert (len(statistics.designs), len(statistics.observed)) == (4, 2 + 4 * 4)
    assert statistics.games == sum(len(games.played_out()) for games in batches) < 240


def test_too_few_players_are_refused():
    with pytest.raises(InputError, match="at least 20 players"):
        fit_logs([simulate("understaffed", "noisy", players=5)], calibrated())


@pytest.mark.slow
def test_a_quizbowl_fit_can_be_piloted(tmp_path):
    arms = [{"name": name, "selector": name} for name in ("none", "everything")]
    study = load_study("crowd").revised(arms=arms, players=10, questions=20)
    write_log(simulate_quizbowl_log(study.revised(arms=arms[:1]), 1000), tmp_path / "log.csv")
    fitted = tipbench.fit(tmp_path / "log.csv", out=tmp_path / "people.toml")
    assert (fitted.report["players"], fitted.report["game"]) == (10, "quizbowl")
    pilot = tipbench.pilot(study.revised(population=str(tmp_path / "people.toml")), pool=100, sensitivity=False)
    logged = simulate_quizbowl_log(study.revised(arms=arms[:1]), 1000)["ew"].mean()
    assert pilot.control["mean"] == pytest.approx(logged, abs=0.06)
