"""The log as the regressions see it: a bin for each decision in each column, and which moves it shows."""

from collections.abc import Iterable, Sequence

import numpy as np

from tipbench.agents.rules.model.regression import Basis, Term, ridge_fit
from tipbench.agents.rules.ranking import bin_episodes
from tipbench.envs.rules.episodes import STEP, Episodes
from tipbench.envs.rules.scales import Scale


class BinnedLog:
    """Its columns are the features, then the action before if people carry it on, and last the action."""

    def __init__(self, episodes: Episodes) -> None:
        self.episodes, self.n_actions, self.horizon = episodes, len(episodes.actions), episodes.horizon
        scales, codes = bin_episodes(episodes)
        actions = [episodes.action]
        if _repeats_last_action(episodes):
            actions.insert(0, np.where(episodes.step > 0, np.roll(episodes.action, 1), self.n_actions))
        sizes = [self.n_actions + 1, self.n_actions][-len(actions) :]
        self.scales = [*scales, *(Scale("", size, None, [], np.zeros(0)) for size in sizes)]
        self.codes = np.asfortranarray(np.column_stack([codes, *actions]), np.int16)
        self.n_features, self.action_column = len(scales), len(self.scales) - 1
        self.step_column = list(episodes.features).index(STEP)
        self.states = range(self.action_column)
        self.causes = [*range(self.n_features), self.action_column]  # the action before only sways the person
        self.by_action = Term().split(self.action_column, self.n_actions)
        self.period = np.zeros(self.horizon, np.intp)  # each step's bin
        self.period[episodes.step] = self.codes[:, self.step_column]

        # A cut-off episode says nothing of what would have followed. Those that went on stand for it.
        self.goes_on, step = ~episodes.is_last, episodes.step
        cut = np.bincount(step, episodes.cut_off) / np.maximum(np.bincount(step, self.goes_on | episodes.cut_off), 1)
        self.weights = 1 / np.cumprod(np.append(1, 1 - cut[:-1]))  # by step, as in Kaplan and Meier's estimate
        # Leaving out only the cut ones would make endings look too common, so the same share of those goes too.
        thinned = episodes.is_last & (np.random.default_rng(0).random(len(step)) < cut[step])
        self.shows_next = (step < self.horizon - 1) & ~episodes.cut_off & ~thinned

    def with_action(self, codes: np.ndarray, action: np.ndarray | int) -> np.ndarray:
        changed = codes.copy(order="F")
        changed[:, self.action_column] = action
        return changed

    def commonest_actions(self, count: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.argsort(-np.bincount(self.episodes.action[rows], minlength=self.n_actions), kind="stable")[:count]

    def predict(
        self, terms: dict[Term, float], rows: np.ndarray, targets: np.ndarray, places: Iterable[np.ndarray]
    ) -> np.ndarray:
        """A column for each array of codes in `places`, by the regression of `targets` on the terms in `rows`."""
        basis = Basis(self.scales, self.codes[rows], terms)
        coefficients = ridge_fit(basis, basis.design(self.codes[rows]), targets)
        return np.column_stack([basis.design(place) @ coefficients for place in places])

    def to_come(self, reward: np.ndarray) -> np.ndarray:
        """The reward still to come at each decision, less the mean at its step."""
        step = self.episodes.step
        to_come = sums_to_come(self.episodes, reward * self.weights[step]) / self.weights[step]
        return to_come - (np.bincount(step, to_come) / np.bincount(step))[step]

    def resolutions(self, columns: Sequence[int]) -> list[tuple[int, int]]:
        """Ever finer splits, taking the columns in turn."""
        splits = [
            (column, scale.size if scale.centres is None else min(2**level, scale.size))
            for level in range(1, 8)
            for column in columns
            for scale in [self.scales[column]]
        ]
        return list(dict.fromkeys(splits))


def sums_to_come(episodes: Episodes, values: np.ndarray) -> np.ndarray:
    """For each decision, the sum over it and the rest of its episode."""
    onward = np.cumsum(values[::-1], axis=0)[::-1]
    return onward - (onward - values)[episodes.is_last][episodes.episode]


def _repeats_last_action(episodes: Episodes) -> bool:
    """People who do carry a rule on. Those who only have a favourite repeat older actions as often."""
    action, late = episodes.action, np.flatnonzero(episodes.step >= 3)
    recency = (action[late] == action[late - 1]).astype(float) - (action[late] == action[late - 3])
    return bool(abs(recency.sum()) > 3 * np.sqrt((recency**2).sum()))
