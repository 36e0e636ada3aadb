"""Each coach of a run against `tailored`. Intervals are 95%, from resampling whole kitchens."""

import numpy as np
import pandas as pd

from experiments import main
from tipbench.benchmarks.results.folder import open_results
from tipbench.core.errors import InputError
from tipbench.core.seeding import rng_for

BASELINE, RESAMPLES = "tailored", 10_000


def savings(folder: str) -> pd.DataFrame:
    """By algorithm: the three figures, and its score as a multiple of `tailored`'s."""
    rows = open_results(folder).rows.query("track == 'coaching' and status == 'ok'")
    if not rows["algorithm"].eq(BASELINE).any():
        raise InputError(f"{folder} holds no run of {BASELINE} on the coaching track.")
    table = rows.groupby("algorithm", sort=False)[["score", "total_saved", "saved_afterwards", "seconds"]].mean()
    scores = rows.pivot_table(index="task", columns="algorithm", values="score")
    drawn = rng_for("kitchens").integers(len(scores), size=(RESAMPLES, len(scores)))
    means = pd.DataFrame(np.vstack([scores.mean(), scores.to_numpy()[drawn].mean(axis=1)]), columns=scores.columns)
    ratios = means.div(means[BASELINE].clip(lower=0.001), axis=0)
    return table.assign(ratio=ratios.iloc[0], low=ratios[1:].quantile(0.025), high=ratios[1:].quantile(0.975))


if __name__ == "__main__":
    main(savings)
