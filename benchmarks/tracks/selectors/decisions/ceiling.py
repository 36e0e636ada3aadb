"""The ceiling of a decisions task: a regression on all three outcomes of other people, which no selector ever sees.

People are dealt into folds. A fold's choices, and the penalties and prices behind them, come only from the others.
Test people's come only from the development people.
"""

import itertools

import numpy as np

from tipbench.core.threads import one_thread
from tipbench.envs.decisions.task import ALONE, DecisionTask, break_even

FOLDS = 10
MOST_CROSSED = 6  # features that also enter as squares and products
PENALTIES = list(itertools.product(10.0 ** np.arange(0.5, 4.1, 0.5), (1e2, 1e3, 1e4, 1e9)))  # of features, of products
FREE = 1e-3  # the penalty of the intercept and of disagreement


@one_thread
def fit_ceiling(task: DecisionTask, unseen: DecisionTask | None = None) -> np.ndarray:
    """(trials, arms): each arm's expected gain in accuracy over leaving the person alone, before its price.

    It is for the `unseen` people's trials, or else for the task's own, a fold at a time.
    """
    targets = task.outcomes - task.outcomes[:, [ALONE]]
    spreads = np.where(np.ptp(task.contexts, axis=0) > 0, task.contexts.std(axis=0), np.inf)
    graded = np.flatnonzero([len(np.unique(values)) > 2 for values in task.contexts[task.disagrees].T])[:MOST_CROSSED]
    left, right = (graded[side] for side in np.triu_indices(len(graded)))

    def inputs(contexts: np.ndarray) -> np.ndarray:
        scaled = contexts / spreads
        return np.column_stack([np.ones(len(scaled)), scaled, scaled[:, left] * scaled[:, right]])

    def ridge(of_features: float, of_products: float) -> np.ndarray:
        by_feature = [FREE if name == "disagreement" else of_features for name in task.features]
        return np.diag([FREE, *by_feature, *[of_products] * len(left)])

    ridges = np.array([ridge(*penalties) for penalties in PENALTIES])
    folds = [np.flatnonzero(task.people % FOLDS == fold) for fold in range(min(FOLDS, task.n_people))]
    designs = (inputs(task.contexts[rows]) for rows in folds)
    sums = [(design.T @ design, design.T @ targets[rows]) for rows, design in zip(folds, designs, strict=True)]
    grams, moments = map(np.array, zip(*sums, strict=True))
    if unseen is not None:
        return (inputs(unseen.contexts) @ _best_ridge(grams, moments, ridges)).clip(-1, 1)
    expected = np.empty(targets.shape)
    for fold, rows in enumerate(folds):
        others = np.arange(len(folds)) != fold
        expected[rows] = inputs(task.contexts[rows]) @ _best_ridge(grams[others], moments[others], ridges)
    return expected.clip(-1, 1)


def others_prices(task: DecisionTask) -> np.ndarray:
    """(trials, arms): the break-even prices on the other folds.

    The whole log's would mislead the ceiling: a fold that gains much from an arm raises its price above what the other
    folds lead one to expect of it, so the arm would be dropped just where it is best.
    """
    fold = task.people % FOLDS
    return np.array([break_even(task.outcomes[fold != left_out]) for left_out in range(fold.max() + 1)])[fold]


def _best_ridge(grams: np.ndarray, moments: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    """From each fold's X'X and X'Y: the weights under the ridge that best predicts a fold from the rest."""
    gram, moment = grams.sum(axis=0), moments.sum(axis=0)
    tried = np.linalg.solve(gram - grams + ridges[:, None], moment - moments)
    errors = (tried * (grams @ tried - 2 * moments)).sum(axis=(1, 2, 3))
    return np.linalg.solve(gram + ridges[errors.argmin()], moment)
