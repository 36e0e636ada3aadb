"""`tailored` against the other tip algorithms of a run.

Intervals are 95%, from resampling whole kitchens, so that algorithms are always compared on the same people.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from experiments import main
from tipbench.benchmarks.results.folder import ResultsFolder, open_results
from tipbench.benchmarks.tracks.tips.controls import REFERENCES
from tipbench.core.errors import InputError
from tipbench.core.files import refuse_overwrite
from tipbench.core.report.figures import COLORS, new_figure
from tipbench.core.seeding import rng_for

OURS, RESAMPLES = "tailored", 10_000


def resampled_means(by_kitchen: pd.DataFrame) -> pd.DataFrame:
    """The first row has each column's own mean, and the others its mean over resampled kitchens."""
    drawn = rng_for("kitchens").integers(len(by_kitchen), size=(RESAMPLES, len(by_kitchen)))
    means = np.vstack([by_kitchen.mean(), by_kitchen.to_numpy()[drawn].mean(axis=1)])
    return pd.DataFrame(means, columns=by_kitchen.columns)


def compare(rows: pd.DataFrame) -> pd.DataFrame:
    """By algorithm: its mean regret, the excess over ours, and ours as a share of it, each with `low` and `high`."""
    means = resampled_means(rows.pivot_table(index="task", columns="algorithm", values="regret", sort=False))
    share = means.clip(lower=0.001).rdiv(means[OURS], axis=0)  # a resample may leave an algorithm with no regret
    measures = {"regret": means, "excess": means.sub(means[OURS], axis=0), "share": share}
    samples = pd.concat(measures, axis=1)
    ends = {"mean": samples.iloc[0], "low": samples[1:].quantile(0.025), "high": samples[1:].quantile(0.975)}
    return pd.concat(ends, axis=1).stack().unstack([0, 2], sort=False)


def draw_curve(results: ResultsFolder, path: Path) -> None:
    """Regret against the players observed, where each of the run's variants sets that option."""
    players = [grid.options["players"] for grid in results.manifest.grids]
    tables = [compare(results.rows[results.rows.variant == grid.variant])["regret"] for grid in results.manifest.grids]
    figure, axes = new_figure(size=(6, 3.4))
    for algorithm, color in zip(tables[0].index, COLORS, strict=False):
        curve = pd.DataFrame([table.loc[algorithm] for table in tables])
        axes.plot(players, curve["mean"], "o-", color=color, label=algorithm)
        axes.fill_between(players, curve["low"], curve["high"], color=color, alpha=0.15, linewidth=0)
    axes.set(xscale="log", xlabel="players observed", ylabel="mean regret (ticks)", ylim=(0, None))
    axes.set_xticks(players, [f"{count:,}" for count in players])
    axes.legend()
    figure.savefig(path, dpi=130)


def regrets(folder: str, plot: str | None = None) -> pd.DataFrame:
    """Overall and by population. If each variant sets the players observed: by variant, with a curve in `plot`."""
    results = open_results(folder)
    rows = results.rows[(results.rows["track"] == "tips") & ~results.rows["algorithm"].isin(REFERENCES)]
    if not rows["algorithm"].eq(OURS).any():
        raise InputError(f"{folder} holds no run of {OURS}.")
    by_players = all("players" in grid.options for grid in results.manifest.grids)
    groups = [("all", rows), *rows.groupby("variant" if by_players else "population", sort=False)]
    if by_players and plot:
        refuse_overwrite(Path(plot), overwrite=False)
        draw_curve(results, Path(plot))
    table = pd.concat({name: compare(group) for name, group in groups}, names=["cells", "algorithm"])
    return table.set_axis([" ".join(column) for column in table], axis=1)


if __name__ == "__main__":
    main(regrets)
