import numpy as np
import pytest

import tipbench
from experiments.refit_advice import fit_findings, shipped_findings
from experiments.refit_quizbowl import calibrate
from tipbench.benchmarks.tracks.selectors import make_trial
from tipbench.benchmarks.tracks.selectors.quizbowl.play import FixedArms
from tipbench.core.errors import InputError
from tipbench.envs.public_studies import download_studies
from tipbench.envs.quizbowl.bank import load_bank
from tipbench.envs.quizbowl.configurations import WITHHELD
from tipbench.envs.quizbowl.logs import make_log
from tipbench.synthetic_humans.quizbowl import load_population
from tipbench.synthetic_humans.quizbowl.cohort import People
from tipbench.synthetic_humans.quizbowl.fit_log import fit_population
from tipbench.synthetic_humans.quizbowl.fit_unaided import fit_unaided
from tipbench.synthetic_humans.quizbowl.simulated_moments import simulate_design

CROWD = load_population().crowd
KNOWN = CROWD.changed(
    unaided=CROWD.unaided.changed(ready_at=0.6, player_sd=0.3, caution=1.3),
    response=CROWD.response.changed(
        trust=-0.3, effort=CROWD.response.effort.times(1.5), insight=CROWD.response.insight.times([3.5, 0.6, 2, 1, 2])
    ),
)


def unaided_plays(shape, cut_short):
    rng = np.random.default_rng(1000)
    cut_at = rng.uniform(0.1, 0.9, shape) if cut_short else None
    return simulate_design(KNOWN, load_bank(), np.full(shape, WITHHELD), rng, cut_at=cut_at)


@pytest.mark.parametrize("cut_short", [False, True])
def test_unaided_play_is_recovered_however_often_it_is_cut_short(cut_short):
    plays = unaided_plays((200, 100), cut_short)
    assert (plays.buzzed.mean() < 0.5) == cut_short
    found, known = fit_unaided(plays, KNOWN.unaided.growth if cut_short else None), KNOWN.unaided
    for name in ("ready_at", "player_sd", "question_sd", "luck"):
        assert getattr(found, name) == pytest.approx(getattr(known, name), abs=0.04)
    assert (found.caution, found.caution_sd) == pytest.approx((known.caution, known.caution_sd), abs=0.15)
    assert found.growth == pytest.approx(known.growth, abs=0.5)


@pytest.mark.slow
def test_a_known_response_to_explanations_is_recovered_from_200_players(tmp_path):
    known = People(crowd=KNOWN, experts=KNOWN)
    fit = fit_population(tipbench.simulate_log(population=known, players=200, split="all", seed=1000))
    found = fit.population.crowd
    assert found.response.insight.in_order() == pytest.approx(KNOWN.response.insight.in_order(), abs=0.3)
    assert found.response.effort.in_order() == pytest.approx(KNOWN.response.effort.in_order(), rel=0.2)
    assert found.response.trust == pytest.approx(KNOWN.response.trust, abs=0.3)
    fit.save(tmp_path / "fitted.toml")
    true, fitted, default = (
        np.array(
            [make_trial("crowd", people, 1001, players=200).run(FixedArms(arm)).score for arm in (0, 2, 4, 10, 19)]
        )
        for people in (known, tmp_path / "fitted.toml", "ratios-2019")
    )
    assert np.abs(fitted - true).max() < 0.03 < np.abs(default - true).max() / 3
    held_out = fit.report["held_out"]
    assert held_out["simulated"]["mean EW"] == pytest.approx(held_out["real"]["mean EW"], abs=0.025)


def test_an_unaided_log_leaves_the_response_as_assumed():
    plays = unaided_plays((40, 50), cut_short=False)
    log = make_log(
        **plays[["player", "question", "buzzed", "correct"]],
        turn=np.arange(2000) % 50 + 1,
        words=1000,
        heard=np.rint(plays.position * 1000),
        shown=np.zeros((2000, 5)),
        guess_shown=False,
    )
    fit = fit_population(log)
    assert fit.population.crowd.response == CROWD.response and "trust" not in fit.report["fitted"]
    assert fit.population.crowd.unaided.ready_at == pytest.approx(0.6, abs=0.08)


@pytest.mark.parametrize(("players", "message"), [(3, "at least 4 players"), (8, "at least 50 buzzes")])
def test_too_small_a_log_is_refused(players, message):
    with pytest.raises(InputError, match=message):
        fit_population(tipbench.simulate_log(players=players, questions=5, seed=1000))


@pytest.mark.slow
def test_the_shipped_way_of_taking_advice_is_the_fit_to_the_public_studies(shared, monkeypatch, tmp_path):
    monkeypatch.setenv("TIPBENCH_CACHE", str(tmp_path))
    download_studies(folder=shared / "decisions")
    found, shipped = dict(fit_findings()), dict(shipped_findings())
    assert dict(found.pop("weighing")) == pytest.approx(dict(shipped.pop("weighing")), rel=0.01)
    assert found == pytest.approx(shipped, rel=0.01)
    assert all(shipped_findings().applied_to(group.response) == group.response for _, group in load_population())


@pytest.mark.slow
def test_the_shipped_population_is_the_fit_to_the_real_logs(shared):
    people, report = calibrate(shared / "quizbowl")
    for name, group in people:
        shipped = getattr(load_population(), name)
        assert dict(group.unaided) == pytest.approx(dict(shipped.unaided), abs=0.01)
        assert group.response.insight.in_order() == pytest.approx(shipped.response.insight.in_order(), abs=0.05)
        assert report[name]["held_out"]["simulated"] == pytest.approx(report[name]["held_out"]["real"], abs=0.09)
