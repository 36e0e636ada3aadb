"""Do the intervals over people cover? Studies are drawn again and again from a log's development people.

The truth is the mean score over all the draws, so it includes what other people would have taught a learner.
"""

import itertools
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from experiments import listed, main
from tipbench.benchmarks import people_errors
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.results.statistics import improvement, standings
from tipbench.benchmarks.tracks.selectors import TRACK
from tipbench.core.seeding import rng_for
from tipbench.envs.decisions.log import write_log
from tipbench.envs.decisions.task import held_out
from tipbench.envs.public_studies import load_log


def coverage(
    tasks: str | Sequence[str] = ("decisions@exam", "disputes@dates"),
    selectors: str | Sequence[str] = ("shared-linucb", "disagreement"),
    people: int = 60,
    draws: int = 150,
    seeds: int = 10,
) -> pd.DataFrame:
    """For each task, the share of 95% intervals that hold each selector's true score, and the first's true lead."""
    names, found = listed(selectors), []
    for task in listed(tasks):
        kind, _, study = task.partition("@")
        log = load_log(study)
        persons = [rows for _, rows in log[~held_out(log)].groupby("person", observed=True)]
        for draw in range(draws):
            chosen = rng_for("coverage", draw).integers(len(persons), size=people)
            drawn = pd.concat(persons[place].assign(person=number) for number, place in enumerate(chosen))
            rows = results_on(drawn, kind, names, range(draw * seeds, (draw + 1) * seeds))
            without_people = rows.drop(columns=list(people_errors.COLUMNS.values()))
            for sample, given in {"people and seeds": rows, "seeds alone": without_people}.items():
                found.append(_intervals(given, names[0]).assign(task=task, sample=sample))
    figures, keys = pd.concat(found, ignore_index=True), ["task", "figure", "sample"]
    truth = figures.groupby(keys)["value"].transform("mean")
    margin = (figures.high - figures.low) / 2
    figures = figures.assign(covered=(truth - figures.value).abs() <= margin + 1e-9, margin=margin)
    return figures.groupby(keys)[["value", "margin", "covered"]].mean()


def results_on(log: pd.DataFrame, kind: str, names: Sequence[str], seeds: Sequence[int]) -> pd.DataFrame:
    """As the rows of a run, without starting one."""
    with tempfile.TemporaryDirectory() as folder:
        write_log(log, path := Path(folder, "log.csv"))
        cells = [Cell("selectors", f"{kind}@{path}", "replay", *pair) for pair in itertools.product(names, seeds)]
        outcomes = list(map(TRACK.run_cell, cells))
    rows = pd.DataFrame(cells).join(pd.DataFrame(map(vars, outcomes))[["score", "oracle_score", "seconds"]])
    rows = rows.join(pd.DataFrame([outcome.details for outcome in outcomes]))
    return rows.assign(variant="", status="ok", unaided_score=0.0, regret=rows["oracle_score"] - rows["score"])


def _intervals(rows: pd.DataFrame, first: str) -> pd.DataFrame:
    scores, leads = standings(rows), improvement(rows, [first])
    values = np.vstack([scores.filter(regex="^score"), leads.filter(regex="^difference")])
    labels = [*scores.index, *(f"{first} less " + leads["other"])]
    return pd.DataFrame(values, columns=["value", "low", "high"]).assign(figure=labels)


if __name__ == "__main__":
    main(coverage)
