"""How closely a clone matches the population that it was cloned from, on games that it never saw."""

import numpy as np
import pandas as pd

from experiments import listed, main
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.cohorts import Round
from tipbench.envs.kitchen.tips import count_tips
from tipbench.synthetic_humans.kitchen.simulation import load_population

NEW_KITCHENS = ",".join(f"generated-{number}" for number in range(2000, 2008))
ROUNDS, SEED = 3, 2000


def likeness(
    clone: str = "cloned",
    source: str = "calibrated",
    scenarios: str | list[str] = NEW_KITCHENS,
    tips: int = 8,
    players: int = 200,
) -> pd.DataFrame:
    """In the last round, for random count tips in each kitchen. `noise` is between two cohorts of the source."""
    cohorts = {"source": (source, SEED), "again": (source, SEED + 1), "clone": (clone, SEED + 1)}
    table = pd.concat(
        {name: _measures(*people, listed(scenarios), tips, players) for name, people in cohorts.items()}, axis=1
    )
    by_measure = table.groupby(level="measure", sort=False)
    return by_measure.apply(
        lambda rows: pd.Series(
            {
                "source": rows["source"].mean(),
                "clone": rows["clone"].mean(),
                "mean gap": (rows["clone"] - rows["source"]).abs().mean(),
                "noise": (rows["again"] - rows["source"]).abs().mean(),
                "correlation": rows["clone"].corr(rows["source"]),
            }
        )
    )


def _measures(name: str, seed: int, kitchens: list[str], tips: int, players: int) -> pd.Series:
    population, found = load_population(name), {}
    for kitchen in kitchens:
        scenario = load_scenario(kitchen)
        unaided = population.play([Round(scenario)] * ROUNDS, players, seed).results[-1]
        found["unaided ticks", kitchen, ""] = unaided.ticks.mean()
        found["their spread between people", kitchen, ""] = unaided.ticks.std()
        for tip in rng_for("tips to compare", kitchen).permutation(np.array(count_tips(scenario), object))[:tips]:
            advised = population.play([Round(scenario, tip)] * ROUNDS, players, seed).results[-1]
            found["ticks that a tip saves", kitchen, str(tip)] = unaided.ticks.mean() - advised.ticks.mean()
            found["share who match the tip", kitchen, str(tip)] = advised.matches(tip).mean()
    return pd.Series(found).rename_axis(["measure", "kitchen", "tip"])


if __name__ == "__main__":
    main(likeness)
