"""Summaries of a results table, each with a 95% interval."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from tipbench.benchmarks.cells import COLD, WARM
from tipbench.benchmarks.tracks import get_track
from tipbench.benchmarks.tracks.contract import TaskFamily
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.statistics import StratifiedSample
from tipbench.core.threads import one_thread

SETTING, COHORT = ["task", "population"], ["task", "population", "seed"]
PAIRED = [f"{name}{end}" for name in ("probability", "difference") for end in ("", "_low", "_high")]


def tables_of(rows: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each track, variant and family of tasks, with its rows. Only rows of one table are compared."""
    for (track, variant), part in rows.groupby(["track", "variant"], sort=False):
        families = {task: get_track(track).family(task).title for task in part["task"].unique()}
        for _, table in part.groupby(part["task"].map(families), sort=False):
            yield track, variant, table


def family_of(table: pd.DataFrame) -> TaskFamily:
    return get_track(table["track"].iloc[0]).family(table["task"].iloc[0])


def cohort_sample(cohorts: pd.MultiIndex, is_drawn: Callable[[str], bool]) -> StratifiedSample:
    """What was drawn at random is the sample: the generated tasks, and the seeds of each other task.

    A unit is one draw, with all of its populations.
    """
    task, tasks = pd.factorize(cohorts.get_level_values("task"))
    drawn = np.array([is_drawn(name) for name in tasks])
    drawn = (drawn & (drawn.sum() > 1))[task]  # one alone can't show how they vary
    return StratifiedSample(np.where(drawn, -1, task), np.where(drawn, task, cohorts.get_level_values("seed")))


@one_thread
def standings(rows: pd.DataFrame) -> pd.DataFrame:
    """One row an algorithm, best first.

    Scores are compared only within a track, a variant and a family of tasks. Rows of several give each one's standings
    in turn, after the columns `track`, `variant` and `title`.

    `score`, `regret`, `normalised` (0 for no advice, 1 for the oracle) and `iqm` (the mean of the middle half of the
    normalised scores) each come with `_low` and `_high`.

    `division` is "warm" for an algorithm that had earlier data or trained on simulated people, and those come after the
    "cold" ones. `rank` is one more than the number of algorithms in the division whose mean score is higher by a paired
    interval. An algorithm with a failed or missing cell has no rank, and its figures are over the cells that it has.
    """
    return _for_each_table(_standings, rows)


def _standings(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(**_normalised(rows))
    score, regret, normalised, influence = _by_cohort(rows, "score", "regret", "normalised", "influence")
    sample = cohort_sample(score.index, family_of(rows).is_drawn)
    table = pd.DataFrame(index=score.columns)
    for name, interval in {
        "score": sample.mean(score.to_numpy()),
        "regret": sample.mean(regret.to_numpy()),
        "normalised": sample.mean(normalised.to_numpy(), influence.to_numpy()),
        "iqm": sample.interquartile_mean(normalised.to_numpy()),
    }.items():
        table[name], table[f"{name}_low"], table[f"{name}_high"] = interval

    means = normalised.groupby("population").mean()
    table["worst_normalised"] = means.min()
    table["worst_population"] = means.fillna(np.inf).idxmin().where(table["worst_normalised"].notna(), "")
    table["seconds"] = rows.groupby("algorithm")["seconds"].sum()
    table["cells"], table["failed"] = score.notna().sum(), score.isna().sum()
    is_warm = table.index.isin(rows.loc[rows["division"] == WARM, "algorithm"] if "division" in rows else [])
    is_ranked = (table["failed"] == 0).to_numpy() & ~table.index.isin(get_track(rows["track"].iloc[0]).references)
    rivals = is_ranked & (is_warm == is_warm[:, None])
    ranks = 1 + (sample.beaten_by(score.to_numpy()) & rivals).sum(axis=1)
    table.insert(0, "rank", pd.Series(ranks, table.index, "Int64").where(is_ranked))
    table["division"] = np.where(is_warm, WARM, COLD)
    return table.iloc[np.lexsort((-table["score"], is_warm & is_ranked, ~is_ranked))]


@one_thread
def improvement(rows: pd.DataFrame, algorithms: Sequence[str] | None = None) -> pd.DataFrame:
    """For each `algorithm` (of `algorithms`, if given) and `other`: the `probability` that the first scores higher on
    the same people, counting a tie as a half, and the mean `difference`. Each has `_low` and `_high`. Rows of several
    tables are taken in turn, as in `standings`."""
    known = rows["algorithm"].unique().tolist()
    if unknown := [name for name in algorithms or () if name not in known]:
        raise unknown_name("algorithm", unknown[0], known)
    return _for_each_table(lambda table: _improvement(table, algorithms), rows).reset_index(drop=True)


def _improvement(rows: pd.DataFrame, algorithms: Sequence[str] | None) -> pd.DataFrame:
    (score,) = _by_cohort(rows, "score")
    sample, values, names = cohort_sample(score.index, family_of(rows).is_drawn), score.to_numpy(), score.columns
    labels, pairs, parts = names.tolist(), [], [np.empty((0, len(PAIRED)))]
    for algorithm in labels if algorithms is None else [name for name in algorithms if name in labels]:
        others = names != algorithm
        gaps = values[:, ~others] - values[:, others]
        chances = np.clip(sample.mean((np.sign(gaps) + 1) / 2), 0, 1)
        parts.append(np.column_stack([*chances, *sample.mean(gaps)]))
        pairs += [(algorithm, other) for other in labels if other != algorithm]
    figures = pd.DataFrame(np.concatenate(parts), columns=PAIRED)
    return pd.DataFrame(pairs, columns=["algorithm", "other"]).join(figures)


def by_population(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The `standings` in each population."""
    return {str(name): standings(part) for name, part in rows.groupby("population", sort=False)}


def _for_each_table(summarise: Callable[[pd.DataFrame], pd.DataFrame], rows: pd.DataFrame) -> pd.DataFrame:
    tables = list(tables_of(rows))
    if not tables:
        raise InputError("There are no rows to summarise.")
    if len(tables) == 1:
        return summarise(rows)
    parts = []
    for track, variant, table in tables:
        place, summary = {"track": track, "variant": variant, "title": family_of(table).title}, summarise(table)
        parts.append(summary.assign(**place)[[*place, *summary]])
    return pd.concat(parts)


def _normalised(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """Each cell's gain over no advice, as a share of the oracle's mean gain in that task and population.

    It is NaN where advice can't help, since that would divide by nearly 0. Its `influence` allows for the oracle's mean
    being of the same cohorts.
    """
    gains = rows.assign(headroom=rows["oracle_score"] - rows["unaided_score"])
    means = gains[gains["status"] == "ok"].drop_duplicates(COHORT).groupby(SETTING)["headroom"].mean()
    headroom = rows.join(means, on=SETTING)["headroom"]
    shares = (rows["score"] - rows["unaided_score"]) / headroom.where(headroom >= family_of(rows).least_headroom)
    usual = rows.assign(share=shares).groupby([*SETTING, "algorithm"])["share"].transform("mean")
    return {"normalised": shares, "influence": shares - usual * (gains["headroom"] / headroom - 1)}


def _by_cohort(rows: pd.DataFrame, *columns: str) -> list[pd.DataFrame]:
    """For each column, cohorts × algorithms, with NaN for a cell that failed."""
    values = {name: rows[name].astype(float).where(rows["status"] == "ok") for name in columns}
    table = rows.assign(**values).pivot(index=COHORT, columns="algorithm", values=list(columns))
    return [table[name] for name in columns]
