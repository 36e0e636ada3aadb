import numpy as np
import pytest

import tipbench
from experiments.off_policy import bias_and_coverage
from tipbench import Decisions, estimate_value, evaluate
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.logs import write_log


def skewed_log(rng, rows=600):
    """Arm 1 is worth 0.7, and is shown mostly when the context is favourable."""
    contexts = rng.normal(size=(rows, 1))
    chance = np.where(contexts[:, 0] > 0, 0.8, 0.2)
    arms = (rng.random(rows) < chance).astype(int)
    rewards = 0.5 + 0.2 * arms + 0.3 * contexts[:, 0] + rng.normal(0, 0.1, rows)
    players, turns = np.divmod(np.arange(rows), 20)
    propensities = np.where(arms, chance, 1 - chance)
    return Decisions(np.array([[False], [True]]), players, turns, contexts, arms, rewards, propensities)


def test_estimates_undo_a_skewed_logging_policy():
    rng = np.random.default_rng(0)
    runs = [estimate_value(skewed_log(rng), np.tile([0.0, 1.0], (600, 1))).estimates for _ in range(200)]
    for name in runs[0]:
        assert np.mean([run[name].value for run in runs]) == pytest.approx(0.7, abs=0.005)
        assert 0.9 <= np.mean([run[name].low <= 0.7 <= run[name].high for run in runs]) <= 0.99


@pytest.mark.slow
def test_bias_and_coverage_on_the_simulator():
    table = bias_and_coverage(["everything"], logs=30)
    assert (table.bias.abs() < 3.5 * table.bias_se).all()
    assert (table.coverage > 0.8).all()


def test_a_log_that_cannot_speak_for_the_selector_is_refused():
    with pytest.raises(InputError, match="no chance of showing"):
        evaluate(tipbench.simulate_log("none", seed=1000), "everything")
    log = tipbench.simulate_log("random", seed=1000)
    with pytest.raises(InputError, match="propensities are wrong"):
        evaluate(log.assign(propensity=0.5), "random")
    with pytest.raises(InputError, match="needs a propensity"):
        evaluate(log.assign(propensity=np.nan), "random")


def test_a_stated_logging_policy_stands_for_the_propensities():
    log = tipbench.simulate_log("random", seed=1000)
    bare, known = log.assign(propensity=np.nan), evaluate(log, "everything").estimates["doubly robust"]
    with pytest.raises(InputError, match="--logging-policy uniform"):
        evaluate(bare, "everything")
    for policy in ("uniform", "random"):
        found = evaluate(bare, "everything", logging_policy=policy).estimates["doubly robust"]
        assert found.value == pytest.approx(known.value)
    uneven = bare[(bare.arm >= 10) | (bare.turn <= 5)]
    with pytest.raises(InputError, match="wasn't logged by uniform"):
        evaluate(uneven, "everything", logging_policy="uniform")
    found = evaluate(uneven, "everything", logging_policy="empirical").estimates["inverse propensity"]
    assert found.value == pytest.approx(uneven.ew[uneven.arm == 19].mean())


@pytest.mark.slow
def test_the_command_values_the_logging_policy_at_the_logs_mean(cli, tmp_path):
    log = tipbench.simulate_log("random", seed=1000)
    write_log(log, tmp_path / "log.csv")
    result = cli("evaluate", "log.csv", "--selector", "random", "--json")
    assert result["estimates"]["inverse propensity"]["value"] == pytest.approx(log.ew.mean(), abs=1e-4)
    assert "Did you mean 'random'" in cli("evaluate", "log.csv", "--condition", "randm", code=2).stderr
