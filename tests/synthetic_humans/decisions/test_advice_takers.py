"""The model of taking advice: against exact integration, against people whose parameters are known, and for leaks."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from sklearn.metrics import log_loss

from tipbench.core.errors import InputError
from tipbench.envs.decisions.log import make_log, write_log
from tipbench.envs.decisions.reading import read_log
from tipbench.synthetic_humans.decisions import fitting
from tipbench.synthetic_humans.decisions.fitting import estimate_people, fit_one_rate, fit_people, rows_to_fit
from tipbench.synthetic_humans.decisions.people import AdviceTakers, load_people

TRUTH = AdviceTakers(
    weights={"trust": 0.4, "anchoring": 1.0, "own_belief": 0.5, "advice_confidence": 1.4, "discernment": 1.0},
    spread={"trust": 1.3, "anchoring": 0.5},
    contexts={"context_x": 0.0},
    explanations={"sales talk": {"persuades": 1.0}, "proof": {"informs": 1.5}},
    persistence=0.99,
)


def study(people=12, trials=10, options=2, seed=0, drop=()):
    """Trials with every column, answered by `TRUTH`."""
    rng, rows = np.random.default_rng(seed), people * trials
    confidence, belief = rng.uniform(0.5, 1, rows), rng.random(rows)
    right, agrees = rng.random(rows) < confidence, belief > 0.5
    columns = {"person": np.arange(rows) // trials, "trial": np.arange(rows) % trials, "options": options}
    columns |= {"advice_right": right, "advice_confidence": confidence, "own_belief": belief, "own_agrees": agrees}
    columns |= {"own_right": agrees == right, "final_agrees": agrees, "final_right": agrees == right}
    columns |= {"explanation": rng.choice(["none", "sales talk", "proof"], rows), "context_x": rng.normal(50, 9, rows)}
    log = TRUTH.meet(make_log(columns | {"condition": rng.choice(["a", "b"], rows)}), rng)
    return make_log(log.assign(final_belief=(belief + log.final_agrees) / 2).drop(columns=list(drop)))


@pytest.fixture(scope="module")
def fitted():
    return estimate_people(study(400, 25))


def test_tracking_a_person_matches_exact_integration():
    follows = np.array([1, 1, 0, 1, 1, 1, 0, 0, 1, 1])
    log = make_log({"person": "a", "advice_right": 1, "final_agrees": follows, "final_right": follows})
    trust = np.linspace(-10, 10, 2001)
    posterior, exact = stats.norm(-0.5, 1.2).pdf(trust), []
    for followed in follows:
        exact.append(np.average(expit(trust), weights=posterior))
        posterior *= expit(trust if followed else -trust)
    people = AdviceTakers(weights={"trust": -0.5}, spread={"trust": 1.2})
    assert people.predict(log) == pytest.approx(exact, abs=0.01)


def test_a_fit_finds_the_parameters_that_made_the_log(fitted):
    people, estimates = fitted
    assert dict(people.weights) == pytest.approx(dict(TRUTH.weights), abs=1.0)
    for name in ("anchoring", "own_belief", "advice_confidence", "discernment"):
        assert getattr(people.weights, name) == pytest.approx(getattr(TRUTH.weights, name), abs=0.25)
    assert (people.spread.trust, people.spread.anchoring) == pytest.approx((1.3, 0.5), abs=0.2)
    for label, effect in TRUTH.explanations.items():
        assert dict(people.explanations[label]) == pytest.approx(dict(effect), abs=0.35)
    assert all(found.fitted and found.low < found.value < found.high for found in estimates.values())


def test_chances_are_calibrated_on_new_people(fitted):
    log = study(400, 25, seed=1)
    chances = fitted[0].predict(log)
    for part in np.array_split(np.argsort(chances), 5):
        assert chances[part].mean() == pytest.approx(log.final_agrees.to_numpy()[part].mean(), abs=0.03)
    null = fit_one_rate(log).predict(log)
    assert log_loss(log.final_agrees, chances) < 0.85 * log_loss(log.final_agrees, null)


@settings(max_examples=15)
@given(st.integers(0, 119), st.booleans())
def test_a_chance_rests_only_on_that_persons_past(fitted, row, ordered):
    log, other = (study(seed=seed, drop=() if ordered else ["trial"]) for seed in (2, 3))
    before, changed = np.arange(row - row % 10, row), other.copy()
    outcomes = ["advice_right", "own_right", "final_agrees", "final_right", "final_belief"]
    for name in log.columns:
        kept = before if name in outcomes else [*before, row]
        changed.loc[kept, name] = log.loc[kept, name]
    assert fitted[0].predict(changed)[row] == pytest.approx(fitted[0].predict(log)[row], abs=1e-12)


ODD_LOGS = {
    "required columns alone": lambda: make_log(study()[["person", "advice_right", "final_agrees", "final_right"]]),
    "no first answers": lambda: study(drop=["own_agrees", "own_right", "own_belief"]),
    "no confidences": lambda: study(drop=["own_belief", "final_belief", "advice_confidence"]),
    "no order": lambda: study(drop=["trial"]),
    "many options": lambda: study(options=200),
    "split answers": lambda: study(options=4).assign(own_agrees=0.25, own_right=0.25),
    "gaps": lambda: (log := study()).assign(**log.filter(regex="own|conf|context").where(log.trial % 2 > 0, axis=0)),
    "one person": lambda: study(1, 200),
    "one row": lambda: study(1, 1),
    "always followed": lambda: study().assign(advice_right=1.0, final_agrees=1.0, final_right=1.0, own_right=np.nan),
    "new labels": lambda: make_log(study().assign(condition=np.arange(120), explanation=np.arange(120) % 7)),
}


@pytest.mark.parametrize("kind", ODD_LOGS)
def test_any_log_can_be_fitted_predicted_and_simulated(fitted, kind, tmp_path):
    log = ODD_LOGS[kind]()
    people = fit_people(log)
    for chances in (people.predict(log), people.predict(study()), fitted[0].predict(log)):
        assert ((chances > 0) & (chances < 1)).all()
    assert people.predict(log).mean() == pytest.approx(log.final_agrees.mean(), abs=0.1 if len(log) > 1 else 0.7)
    write_log(people.meet(log, np.random.default_rng(0)), tmp_path / "simulated.csv")
    assert len(read_log(tmp_path / "simulated.csv")) == len(log)  # so no row is impossible
    people.save(tmp_path / "people.toml")
    assert load_people(tmp_path / "people.toml") == people


def test_what_a_log_cant_tell_is_marked_as_assumed():
    _, estimates = estimate_people(study(drop=["trial", "advice_confidence", "final_belief"]))
    assumed = {place[-1] for place, found in estimates.items() if not found.fitted}
    assert assumed == {"advice_confidence", "recent_advice", "record", "rapport", "practice", "persistence", "telling"}


def test_the_null_model_has_one_rate_for_everyone():
    log = study(100)
    null = fit_one_rate(log)
    rates = log.groupby("own_agrees").final_agrees.transform("mean")
    assert null.predict(log) == pytest.approx(rates.to_numpy(), abs=0.002)
    met = null.meet(study(2000), np.random.default_rng(0)).query("own_agrees == 0")
    halves = met.groupby(["person", met.trial % 2], observed=True).final_agrees.mean().unstack()
    assert met.final_agrees.mean() == pytest.approx(rates.min(), abs=0.015)
    assert abs(halves[0].corr(halves[1])) < 0.07


@pytest.mark.parametrize(("people", "trials"), [(1, 3000), (300, 10), (4, 700)])
def test_a_long_log_is_fitted_on_peoples_first_trials(monkeypatch, people, trials):
    monkeypatch.setattr(fitting, "MOST_ROWS", 1000)
    used = rows_to_fit(study(people, trials))
    assert len(used) == 1000
    pd.testing.assert_series_equal(used.groupby("person", observed=True).cumcount(), used.trial, check_names=False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 2", "version = 3", "Upgrade"),
        ('game = "decisions"', 'game = "quizbowl"', "isn't people fitted to a decision log"),
        ("persistence = 0.99", "persistence = nan", "persistence"),
        ("rapport", "raport", "weights.raport: unknown key"),
    ],
)
def test_a_bad_population_file_is_explained(tmp_path, old, new, message):
    path = tmp_path / "people.toml"
    TRUTH.save(path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_people(path)
