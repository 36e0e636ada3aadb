"""Do selectors' scores on fitted people hold on real people whom the fit never saw?

A study's development people are split in two. The selectors run on people fitted to one half, who meet that half's
trials, and are replayed on the other half. Each half has its own break-even prices.
"""

import itertools
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from experiments import listed, main
from tipbench.benchmarks.suites import Algorithm, read_suite
from tipbench.benchmarks.tracks.selectors.decisions.scoring import ReplayScorer
from tipbench.benchmarks.tracks.selectors.decisions.trial import ReplayTrial, TaskOnLog
from tipbench.core.errors import InputError
from tipbench.core.files import check_destinations
from tipbench.core.report.figures import COLORS, literal, new_figure
from tipbench.core.seeding import rng_for
from tipbench.envs.decisions.log import split_people
from tipbench.envs.decisions.task import KINDS, NO_CARRY_OVER, held_out
from tipbench.envs.public_studies import load_log
from tipbench.synthetic_humans.decisions.fitting import fit_one_rate, fit_people

ALWAYS_NIL = ("none", "ai-only")  # in every world, so they would flatter a correlation
PREDICTORS = {"fitted": "fitted people", "null": "the null model", "same half": "the fitted half"}


def transfer(
    logs: str | Sequence[str] = ("cards", "exam", "dates", "logic", "loans", "dots"),
    selectors: str | Sequence[str] = (),
    splits: int = 3,
    seeds: int = 2,
    plot: str | None = None,
) -> pd.DataFrame:
    """For each task and predictor, how its scores agree with replay on the other half, over selectors and splits.

    The predictor `same half` is replay on the fitted half: what a perfect model of those people would give.
    """
    if not all(isinstance(count, int) and count >= 1 for count in (splits, seeds)):
        raise InputError("splits and seeds must be whole numbers of at least 1.")
    check_destinations([plot], listed(logs), overwrite=False)
    studies = {name: (log := load_log(name))[~held_out(log)] for name in listed(logs)}
    scores = pd.concat(
        split_scores(name, log, split, listed(selectors), seeds)
        for (name, log), split in itertools.product(studies.items(), range(splits))
    )
    if plot:
        draw(scores, Path(plot))
    table = agreement(scores)
    table.attrs["note"] = NO_CARRY_OVER
    return table


def split_scores(name: str, log: pd.DataFrame, split: int, selectors: Sequence[str], seeds: int) -> pd.DataFrame:
    """A row for each task and selector: its mean score with each predictor, and on the `other half`."""
    seen, unseen = split_people(log, 2, rng_for("transfer", split))
    models, rows = {"fitted": fit_people(seen), "null": fit_one_rate(seen), "same half": None}, []
    for kind in KINDS:
        on_seen, algorithms = TaskOnLog(seen, kind, name), _algorithms(kind, selectors)
        worlds = {label: (on_seen, people) for label, people in models.items()}
        worlds["other half"] = TaskOnLog(unseen, kind, name), None
        for label, seed in itertools.product(worlds, range(split * seeds, (split + 1) * seeds)):
            trial = ReplayTrial(*worlds[label], seed)
            rows += [(f"{kind}@{name}", split, each.label, label, _score(trial, each)) for each in algorithms]
    cells = pd.DataFrame(rows, columns=["task", "split", "selector", "world", "score"])
    return cells.pivot_table("score", ["task", "split", "selector"], "world", sort=False).reset_index()


def _algorithms(kind: str, names: Sequence[str]) -> list[Algorithm]:
    """By their labels in the suite `real`, or by name. With no names, the suite's."""
    grid = next(grid for grid in read_suite("real").grid if grid.tasks[0].startswith(kind))
    known = {algorithm.label: algorithm for algorithm in grid.algorithms if algorithm.name not in ALWAYS_NIL}
    return [known.get(name, Algorithm(name=name)) for name in names or known]


def _score(trial: ReplayTrial, algorithm: Algorithm) -> float:
    if control := ReplayScorer.controls.get(algorithm.name):
        return control(SimpleNamespace(trial=trial)).score
    return trial.run(trial.selector(algorithm.name, **algorithm.settings)).score


def agreement(scores: pd.DataFrame) -> pd.DataFrame:
    """Correlations are across selectors, as means over the splits. The error is a root mean square."""
    rows = {}
    for (task, own), predictor in itertools.product(scores.groupby("task", sort=False), PREDICTORS):
        pairs = [(part[predictor], part["other half"]) for _, part in own.groupby("split")]
        linear, ranked = (np.array([x.corr(y, method) for x, y in pairs]) for method in ("pearson", "spearman"))
        error = np.sqrt(((own[predictor] - own["other half"]) ** 2).mean())
        rows[task, predictor] = linear.mean(), linear.min(), ranked.mean(), error
    table = pd.DataFrame(rows.values(), columns=["correlation", "worst split", "rank correlation", "error"])
    return table.set_axis(pd.MultiIndex.from_tuples(list(rows), names=["task", "predictor"]))


def draw(scores: pd.DataFrame, path: Path) -> None:
    """A row for each kind of task, a column for each study, and a point for each selector and split."""
    found, studies = agreement(scores)["correlation"], scores["task"].nunique() // len(KINDS)
    figure, panels = new_figure(len(KINDS), studies, (2.2 + 2.4 * studies, 5.6), squeeze=False)
    names = scores["selector"].unique()
    styles = {name: {"marker": "os^vD"[at % 5], "color": COLORS[at % len(COLORS)]} for at, name in enumerate(names)}
    for axes, (task, own) in zip(panels.T.flat, scores.groupby("task", sort=False), strict=True):
        for name, points in own.groupby("selector", sort=False):
            axes.plot(points["fitted"], points["other half"], ls="", ms=4, label=literal(name), **styles[name])
        axes.axline((0, 0), slope=1, color="#98a2b3", linewidth=1, zorder=1)
        axes.set_xlabel("score on fitted people")
        axes.set_title(literal(f"{task}: r = {found[task, 'fitted']:.2f}"), fontsize="medium")
    for axes in panels[:, 0]:
        axes.set_ylabel("score on other, real people")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.supxlabel(f"A point is one selector on one split of the people in half.\n{NO_CARRY_OVER}", fontsize=8)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main(transfer)
