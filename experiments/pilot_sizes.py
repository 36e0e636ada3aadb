"""The power that `pilot`'s sizes would have had at the kitchen study's real effects."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from experiments import main
from tipbench.benchmarks.studies.api.pilot import pilot
from tipbench.benchmarks.studies.comparison import CONTROL
from tipbench.benchmarks.studies.kitchen.paper import STUDIES, paper_study
from tipbench.benchmarks.studies.piloting.power import MOST_PLAYERS, TARGET_POWER
from tipbench.core.seeding import derive_seed
from tipbench.synthetic_humans.kitchen.published import published_figures
from tipbench.synthetic_humans.kitchen.simulation import load_population

SPREAD_PLAYERS = 10_000


def pilot_sizes(population: str = "calibrated", seed: int = 0) -> pd.DataFrame:
    """A row for each arm that differs from its control, by the pilot's test at the study's real size.

    The published figures have no spreads, so each arm's is the simulated one. `oracle` is the size for 80% power at
    the real gain.
    """
    return pd.DataFrame([row for name in STUDIES for row in _rows(name, population, seed)]).set_index(["study", "arm"])


def _rows(name: str, population: str, seed: int) -> Iterator[dict[str, Any]]:
    study, people = paper_study(name), load_population(population)
    published = published_figures().set_index(["study", "metric", "round", "arm"])["value"].sort_index()
    real = published[name, "mean_ticks", len(study.schedule)]
    variances = {
        arm.name: people.play(study.rounds_of(arm), SPREAD_PLAYERS, derive_seed("spread", seed)).results[-1].ticks.var()
        for arm in study.arms
    }
    forecast, sizes = pilot(study, population=population, sensitivity=False, seed=seed), np.arange(2, MOST_PLAYERS)
    for arm in forecast.arms:
        gain = real[CONTROL] - real[arm.arm]
        errors = abs(gain) / np.sqrt((variances[CONTROL] + variances[arm.arm]) / sizes)
        power = pd.Series(stats.norm.sf(stats.t.isf(forecast.alpha / 2, 2 * sizes - 2) - errors), sizes)
        if power[study.players] > 0.5:  # the observed gain is past the critical value
            yield {
                "study": name,
                "arm": arm.arm,
                "real gain": gain,
                "simulated gain": arm.gain,
                "oracle": (power >= TARGET_POWER).idxmax(),
                "advised": arm.players_needed,
                "power": power.get(arm.players_needed),
                "plain size": arm.plain_players_needed,
                "plain size's power": power.get(arm.plain_players_needed),
            }


if __name__ == "__main__":
    main(pilot_sizes)
