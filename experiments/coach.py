"""Each coach of a run against `tailored`. Intervals are 95%, from resampling whole kitchens."""

import pandas as pd

from experiments import main
from experiments.tailored import resampled_means
from tipbench.benchmarks.results.folder import open_results
from tipbench.core.errors import InputError

BASELINE = "tailored"


def savings(folder: str) -> pd.DataFrame:
    """By algorithm: the three figures, and its score as a multiple of `tailored`'s."""
    rows = open_results(folder).rows.query("track == 'coaching' and status == 'ok'")
    if not rows["algorithm"].eq(BASELINE).any():
        raise InputError(f"{folder} holds no run of {BASELINE} on the coaching track.")
    table = rows.groupby("algorithm", sort=False)[["score", "total_saved", "saved_afterwards", "seconds"]].mean()
    means = resampled_means(rows.pivot_table(index="task", columns="algorithm", values="score"))
    ratios = means.div(means[BASELINE].clip(lower=0.001), axis=0)
    return table.assign(ratio=ratios.iloc[0], low=ratios[1:].quantile(0.025), high=ratios[1:].quantile(0.975))


if __name__ == "__main__":
    main(savings)
