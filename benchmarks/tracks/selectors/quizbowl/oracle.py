"""The oracle selector: it knows each player's hidden traits and the context, but never whether a guess is right.

It is a ridge regression from those to every arm's reward, fitted on other people who played every arm on every
question. A question is judged by a model that never saw it, so the oracle can't recognise one that the guesser misses.
"""

import numpy as np

from tipbench.benchmarks.tracks.selectors.quizbowl.play import Log
from tipbench.core.threads import one_thread
from tipbench.envs.quizbowl.context import FEATURES, PLAYER_FEATURES
from tipbench.envs.quizbowl.session import Session

FOLDS = 5
PENALTIES = 10.0 ** np.arange(-3, 3.1, 0.5)  # for each row
MOST_CROSSED_TRAITS = 12
_CROSSED = [FEATURES.index(name) for name in ("confidence 1", "previous confidence 1", "confidence 2")]
# A player's record depends on who chose their arms. Learned under random choices, it misleads under the oracle's own.
_RECORD = [FEATURES.index(name) for name in PLAYER_FEATURES]


@one_thread
def fit_oracle(log: Log) -> dict[str, np.ndarray]:
    """From a log with every arm's reward. Each choice within a question gets its own model."""
    centre, scale = log.traits.mean(axis=0), log.traits.std(axis=0).clip(1e-6)
    advantages, stage = log.arm_rewards - log.arm_rewards.mean(axis=1, keepdims=True), _stage(log.contexts)
    weights = []
    for choice in range(stage.max() + 1):
        grams, moments = [], []
        for fold in range(FOLDS):  # one at a time, to save memory
            rows = (stage == choice) & (log.questions % FOLDS == fold)
            inputs = _inputs((log.traits[rows] - centre) / scale, log.contexts[rows])
            grams.append(inputs.T @ inputs)
            moments.append(inputs.T @ advantages[rows])
        weights.append(_cross_fit(np.array(grams), np.array(moments), advantages[stage == choice]))
    return {"centre": centre, "scale": scale, "weights": np.array(weights)}


class Oracle:
    def __init__(self, model: dict[str, np.ndarray], session: Session) -> None:
        self.model, self.session = model, session

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        traits = (self.session.traits(players) - self.model["centre"]) / self.model["scale"]
        weights, fold = self.model["weights"], self.session.current(players) % FOLDS
        by_fold = _inputs(traits, contexts) @ weights[min(_stage(contexts)[0], len(weights) - 1)]
        return by_fold[fold, np.arange(len(players))].argmax(axis=1)

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        pass


def _stage(contexts: np.ndarray) -> np.ndarray:
    return contexts[:, len(FEATURES) :].sum(axis=1).astype(int)


def _inputs(traits: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    """A constant, every trait, the question's features, and the products of traits and the guesser's confidence."""
    confidence = contexts[:, _CROSSED]
    doubt = -np.log(1.001 - confidence[:, :2]) / 3
    crossed = np.column_stack([traits[:, :MOST_CROSSED_TRAITS], confidence - [0.5, 0.5, 0.1], doubt - 0.5])
    left, right = np.triu_indices(crossed.shape[1])
    question = np.delete(contexts, _RECORD, axis=1)
    return np.column_stack([np.ones(len(traits)), traits, question, doubt, crossed[:, left] * crossed[:, right]])


def _cross_fit(grams: np.ndarray, moments: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """(folds, inputs, arms): each fold's weights, from the other folds' X'X and X'Y.

    Arms share most of their effects, so each principal contrast between arms is fitted with its own penalty.
    """
    contrasts = np.linalg.eigh(targets.T @ targets)[1]
    moments, total = moments @ contrasts, grams.sum(axis=0)
    ridge = np.diag(total.diagonal() - total[0] ** 2 / total[0, 0])  # each input's spread, as the first is constant
    fitted_on = total - grams + 1e-3 * np.eye(len(total))
    weights = np.array([np.linalg.solve(fitted_on + size * ridge, moments.sum(axis=0) - moments) for size in PENALTIES])
    held_out_error = (weights * (grams @ weights - 2 * moments)).sum(axis=(1, 2))
    return np.take_along_axis(weights, held_out_error.argmin(axis=0)[None, None, None], axis=0)[0] @ contrasts.T
