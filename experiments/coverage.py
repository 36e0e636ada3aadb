"""How often a table's 95% intervals hold the truth, in a world whose tasks and cohorts are those of a finished run."""

from dataclasses import replace

import numpy as np
import pandas as pd

from experiments import main
from tipbench.benchmarks.results.folder import open_results
from tipbench.benchmarks.results.statistics import improvement
from tipbench.benchmarks.results.summary import Summary, summarise
from tipbench.core.seeding import rng_for

FIGURES = ("score", "normalised", "iqm")


def coverage(folder: str, repeats: int = 200) -> pd.DataFrame:
    """For each table, over its ranked algorithms. A redraw takes tasks and seeds from the run's, with replacement.

    `difference` is of each pair's paired interval, on which ranks rest.
    """
    lines = {}
    for truth in summarise(open_results(folder).rows):
        ranked = truth.rows[truth.rows["algorithm"].isin(truth.standings.dropna(subset="rank").index)]
        gaps, rng, hits = improvement(ranked)["difference"], rng_for("coverage", truth.title), []
        for _ in range(repeats):
            (again,) = summarise(_redraw(replace(truth, rows=ranked), rng))
            true = truth.standings.loc[again.standings.index]
            held = {name: _holds(again.standings, name, true[name]) for name in FIGURES}
            hits.append(held | {"difference": _holds(improvement(again.rows), "difference", gaps)})
        lines[truth.title] = pd.DataFrame(hits).mean()
    return pd.DataFrame(lines).T.rename_axis("table")


def _holds(table: pd.DataFrame, name: str, truth: pd.Series) -> float:
    return truth.between(table[f"{name}_low"] - 1e-9, table[f"{name}_high"] + 1e-9).mean()


def _redraw(summary: Summary, rng: np.random.Generator) -> pd.DataFrame:
    tasks = dict(list(summary.rows.groupby("task")))
    drawn = [name for name in tasks if summary.family.is_drawn(name)]
    parts = [tasks[rng.choice(drawn)].assign(task=name) for name in drawn]
    for name in sorted(tasks.keys() - drawn):
        by_seed = dict(list(tasks[name].groupby("seed")))
        parts += [by_seed[rng.choice(list(by_seed))].assign(seed=seed) for seed in by_seed]
    return pd.concat(parts, ignore_index=True)


if __name__ == "__main__":
    main(coverage)
