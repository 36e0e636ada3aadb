"""How well `tipbench fit` recovers known kitchen players."""

import numpy as np
import pandas as pd

from experiments import main
from tipbench.benchmarks.studies.api.study_file import load_study
from tipbench.benchmarks.studies.kitchen.design import KitchenStudy
from tipbench.benchmarks.studies.kitchen.paper import study_rounds
from tipbench.benchmarks.studies.kitchen.simulated import simulate_logs
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.cohorts import Population
from tipbench.envs.kitchen.tips import parse_tip
from tipbench.synthetic_humans.kitchen.calibrated import CalibratedPopulation
from tipbench.synthetic_humans.kitchen.fit_logs import fit_logs
from tipbench.synthetic_humans.kitchen.parameters import Parameters
from tipbench.synthetic_humans.kitchen.population_file import calibrated

SHOWN, UNSEEN = "server:cook:2", "sous-chef:plate:2"
PLAYERS, CHECK_PLAYERS = 200, 20_000
DISTANCE = 4  # the standard deviation, in each parameter's steps, of the strangers' distance from `calibrated`
FIRST_SEED = 1000


def strangers(seed: int) -> CalibratedPopulation:
    """People of the same model who differ from `calibrated` in every parameter."""
    schema, rng = Parameters.model_json_schema()["properties"], rng_for("strangers", seed)
    values = {
        name: np.clip(
            rng.normal(value, DISTANCE * schema[name]["step"]), schema[name]["minimum"], schema[name]["maximum"]
        )
        for name, value in calibrated().parameters
    }
    return CalibratedPopulation(Parameters.model_validate(values))


def recovery_errors(seed: int) -> pd.DataFrame:
    """Root mean square errors against the truth, before and after a fit to 200 players, half of whom see a tip."""
    arms = [{"name": "control"}, {"name": "tip", "tip": SHOWN}]
    truth, study = strangers(seed), load_study("disrupted").revised(players=PLAYERS // 2, arms=arms)
    assert isinstance(study, KitchenStudy)
    fitted = fit_logs(simulate_logs(study, truth, seed).games, calibrated(), seed).population
    true, before, after = (_behaviour(people, seed) for people in (truth, calibrated(), fitted))
    return pd.DataFrame(
        {
            stage: {name: np.sqrt(np.mean((found[name] - true[name]) ** 2)) for name in true}
            for stage, found in (("before", before), ("after", after))
        }
    )


def _behaviour(people: Population, seed: int) -> dict[str, np.ndarray]:
    arms = {
        tip: people.play(study_rounds("disrupted", tip), CHECK_PLAYERS, seed).results for tip in (None, SHOWN, UNSEEN)
    }
    ticks = {tip: np.array([results.ticks.mean() for results in rounds]) for tip, rounds in arms.items()}
    return {
        "mean ticks, by arm and round": np.append(ticks[None], ticks[SHOWN]),
        "share matching the tip shown": np.array([r.matches(parse_tip(SHOWN)).mean() for r in arms[SHOWN][2:]]),
        "gain of the tip shown": ticks[None][-1] - ticks[SHOWN][-1],
        "gain of a tip never shown": ticks[None][-1] - ticks[UNSEEN][-1],
    }


def recovery(populations: int = 10) -> pd.DataFrame:
    squared = pd.concat([recovery_errors(FIRST_SEED + number) ** 2 for number in range(populations)])
    return np.sqrt(squared.groupby(level=0, sort=False).mean()).rename_axis("root mean square error in")


if __name__ == "__main__":
    main(recovery)
