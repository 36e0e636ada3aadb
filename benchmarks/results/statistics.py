"""Summaries of a results table, each with a 95% interval."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np
import pandas as pd

from tipbench.benchmarks import people_errors
from tipbench.benchmarks.cells import COLD, WARM
from tipbench.benchmarks.tracks import get_track
from tipbench.benchmarks.tracks.contract import TaskFamily
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.statistics import StratifiedSample, t_margin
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


class CohortSample(StratifiedSample):
    """What was drawn at random is the sample: the generated tasks, the seeds of each other task, and real people.

    A unit is one draw, with all of its populations. People and seeds are crossed, and their variances are added. That
    counts a selector's luck with each person twice, and so leaves room for what it learned from these people alone.
    """

    people: Sequence[tuple[np.ndarray, float]] = ()  # by task: errors (groups, columns), and degrees of freedom

    def __init__(self, cohorts: pd.MultiIndex, is_drawn: Callable[[str], bool]) -> None:
        self.tasks, names = pd.factorize(cohorts.get_level_values("task"))
        drawn = np.array([is_drawn(name) for name in names])
        drawn = (drawn & (drawn.sum() > 1))[self.tasks]  # one alone can't show how they vary
        super().__init__(np.where(drawn, -1, self.tasks), np.where(drawn, self.tasks, cohorts.get_level_values("seed")))

    def with_people(self, errors: np.ndarray, freedom: np.ndarray, values: np.ndarray) -> Self:
        """For the means of `values`, whose cells' `errors` are (cohorts, columns, groups). `freedom` is by cohort."""
        sample, tasks = copy.copy(self), np.unique(self.tasks[freedom > 0])
        shares = np.nan_to_num(errors) * (np.isfinite(values) / np.isfinite(values).sum(axis=0).clip(1))[:, :, None]
        sample.people = [
            (shares[self.tasks == task].sum(axis=0).T, np.nanmin(freedom[self.tasks == task])) for task in tasks
        ]
        return sample

    def _deviations(self, values: np.ndarray) -> np.ndarray:
        return np.vstack([super()._deviations(values), *(errors for errors, _ in self.people)])

    def _error(self, deviations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        of_seeds, of_people = np.split(deviations, [self.sizes.sum()])
        error, freedom = super()._error(of_seeds)
        if not self.people:
            return error, freedom
        # Each part has its own t, as pooled degrees of freedom cover too little with few seeds (Banerjee, 1961).
        margins = [np.nan_to_num(t_margin(error, freedom))]
        for part, (_, own) in zip(np.split(of_people, len(self.people)), self.people, strict=True):
            margins.append(t_margin(np.linalg.norm(part, axis=0), own))
        return np.linalg.norm(margins, axis=0) / t_margin(1.0, np.inf), np.full(len(error), np.inf)


@one_thread
def standings(rows: pd.DataFrame) -> pd.DataFrame:
    """One row an algorithm, best first.

    Scores are compared only within a track, a variant and a family of tasks. Rows of several give each one's standings
    in turn, after the columns `track`, `variant` and `title`.

    `score`, `regret`, `normalised` (0 for no advice, 1 for the oracle) and `iqm` (the mean of the middle half of the
    normalised scores) each come with `_low` and `_high`. On real people, the intervals are over people and seeds, and
    `accuracy` and `helped` stand beside `own_accuracy`, `advised_accuracy` and `ai_accuracy`.

    `division` is "warm" for an algorithm that had earlier data or trained on simulated people, and those come after the
    "cold" ones. `rank` is one more than the number of algorithms in the division whose mean score is higher by a paired
    interval. An algorithm with a failed or missing cell has no rank, and its figures are over the cells that it has.
    """
    return _for_each_table(_standings, rows)


def _standings(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(**_normalised(rows))
    columns = "score", "regret", "normalised", "influence", "usual", "scale"
    by_cohort = _by_cohort(rows, *columns)
    score, normalised = by_cohort[0], by_cohort[2]
    scores, regrets, shares, influence, usual, scale = (part.to_numpy() for part in by_cohort)
    family, (freedom, own, oracles) = family_of(rows), _people_errors(rows, score)
    seeds = CohortSample(score.index, family.is_drawn)
    sample, of_shares = seeds.with_people(own, freedom, scores), (own - usual[..., None] * oracles) / scale[..., None]
    is_middle = normalised.rank(pct=True).sub(0.5).abs().le(0.25).to_numpy()[..., None]
    table = pd.DataFrame(index=score.columns)
    for name, interval in {
        "score": sample.mean(scores),
        "regret": seeds.with_people(oracles - own, freedom, regrets).mean(regrets),
        "normalised": seeds.with_people(of_shares, freedom, shares).mean(shares, influence),
        "iqm": seeds.with_people(2 * is_middle * of_shares, freedom, shares).interquartile_mean(shares),
    }.items():
        table[name], table[f"{name}_low"], table[f"{name}_high"] = interval

    if given := [name for name in (*family.measures, *family.yardsticks) if name in rows]:
        table[given] = rows[rows["status"] == "ok"].groupby("algorithm")[given].mean()
    means = normalised.groupby("population").mean()
    table["worst_normalised"] = means.min()
    table["worst_population"] = means.fillna(np.inf).idxmin().where(table["worst_normalised"].notna(), "")
    table["seconds"] = rows.groupby("algorithm")["seconds"].sum()
    table["cells"], table["failed"] = score.notna().sum(), score.isna().sum()
    is_warm = table.index.isin(rows.loc[rows["division"] == WARM, "algorithm"] if "division" in rows else [])
    is_ranked = (table["failed"] == 0).to_numpy() & ~table.index.isin(get_track(rows["track"].iloc[0]).references)
    rivals = is_ranked & (is_warm == is_warm[:, None])
    ranks = 1 + (sample.beaten_by(scores) & rivals).sum(axis=1)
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
    seeds, values, names = CohortSample(score.index, family_of(rows).is_drawn), score.to_numpy(), score.columns
    freedom, errors, _ = _people_errors(rows, score)
    labels, pairs, parts = names.tolist(), [], [np.empty((0, len(PAIRED)))]
    for algorithm in labels if algorithms is None else [name for name in algorithms if name in labels]:
        others = names != algorithm
        gaps = values[:, ~others] - values[:, others]
        sample = seeds.with_people(errors[:, ~others] - errors[:, others], freedom, gaps)
        difference = sample.mean(gaps)
        chance, low, high = seeds.mean(_wins(gaps))
        if sample.people:  # other people would move every cohort's gap, by up to the difference's own margin
            margin = difference[2] - difference[0]
            low = np.fmin(low, seeds.mean(_wins(gaps - margin))[0])
            high = np.fmax(high, seeds.mean(_wins(gaps + margin))[0])
        parts.append(np.column_stack([*np.clip([chance, low, high], 0, 1), *difference]))
        pairs += [(algorithm, other) for other in labels if other != algorithm]
    figures = pd.DataFrame(np.concatenate(parts), columns=PAIRED)
    return pd.DataFrame(pairs, columns=["algorithm", "other"]).join(figures)


def _wins(gaps: np.ndarray) -> np.ndarray:
    return (np.sign(gaps) + 1) / 2


def by_task(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each task and algorithm of one table: its score with an interval, and the family's own measures."""
    family = family_of(rows)
    columns = ["score", "score_low", "score_high", *family.measures, *family.yardsticks]
    tables = {task: standings(part).filter(columns) for task, part in rows.groupby("task", sort=False)}
    return pd.concat(tables, names=["task", "algorithm"]).reset_index()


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
    scale = headroom.where(headroom >= family_of(rows).least_headroom)
    shares = (rows["score"] - rows["unaided_score"]) / scale
    usual = rows.assign(share=shares).groupby([*SETTING, "algorithm"])["share"].transform("mean")
    influence = shares - usual * (gains["headroom"] / headroom - 1)
    return {"normalised": shares, "influence": influence, "usual": usual, "scale": scale}


def _people_errors(rows: pd.DataFrame, score: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cohort's degrees of freedom, and the scores' and the oracle's errors: (cohorts, columns, groups)."""
    if people_errors.COLUMNS["score"] not in rows or rows[people_errors.COLUMNS["score"]].isna().all():
        return np.zeros(len(score)), np.zeros((*score.shape, 0)), np.zeros((*score.shape, 0))
    texts = rows.reindex(columns=[*COHORT, "algorithm", *people_errors.COLUMNS.values()])
    cells = texts.set_index([*COHORT, "algorithm"]).reindex(score.stack(future_stack=True).index)
    (freedom, own), (_, oracles) = (people_errors.decode(cells[name]) for name in cells)
    freedom = np.fmin.reduce(freedom.reshape(score.shape), axis=1)
    return freedom, own.reshape(*score.shape, -1), oracles.reshape(*score.shape, -1)


def _by_cohort(rows: pd.DataFrame, *columns: str) -> list[pd.DataFrame]:
    """For each column, cohorts × algorithms, with NaN for a cell that failed."""
    values = {name: rows[name].astype(float).where(rows["status"] == "ok") for name in columns}
    table = rows.assign(**values).pivot(index=COHORT, columns="algorithm", values=list(columns))
    return [table[name] for name in columns]
