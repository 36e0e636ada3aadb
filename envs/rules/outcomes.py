"""Features that may have been recorded after the action, since the row's own reward or action all but determines them.

How well one thing determines another is measured without a model: sort the rows by the first, and see how little
neighbours differ in the second. A feature is cleared if the step before foretells it as well. One that the reward
determines is also cleared if it behaves as a cause of the reward would, rather than as its effect.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tipbench.envs.rules.episodes import STEP, Episodes

SAMPLE, FEWEST = 20_000, 30  # rows
BY_REWARD, BY_ACTION, SHARP, EXACT = 0.75, 0.85, 0.9, 0.001  # shares of a feature's variance
CLEAR = 3.5  # standard errors
COMMONEST = 8  # labels or actions


class Outcome(NamedTuple):
    feature: str
    cause: str  # what determines it, in words
    certain: bool  # it is a threshold on the reward, which no cause of a reward is


def find_outcomes(episodes: Episodes, names: Sequence[str]) -> list[Outcome]:
    log = _Sample(episodes)
    found = (log.of_the_row(name) or log.of_the_episode(name) for name in names if name != STEP)
    return [outcome for outcome in found if outcome]


class _Sample:
    def __init__(self, episodes: Episodes) -> None:
        self.episodes = episodes
        self.kept = np.flatnonzero(episodes.episode % -(-len(episodes) // SAMPLE) == 0)
        self.shuffled = np.random.default_rng(0).permutation(self.kept)
        self.actions = pd.Series(episodes.action).value_counts().index[1:COMMONEST].to_numpy()

    def of_the_row(self, name: str) -> Outcome | None:
        log, is_cause = self.episodes, False
        for prefix, places, values, before in self._views(name):
            if len(places) < FEWEST or not values.var(axis=0).sum():
                continue
            by_action, by_reward = _determined(values, log.action[places]), _determined(values, log.reward[places])
            if by_action < BY_ACTION and by_reward < BY_REWARD:
                continue
            foretold = self._foretold(places, values, before) + 0.05
            if by_action > max(BY_ACTION, foretold):
                return Outcome(name, f"{prefix}follows from the row's action", certain=False)
            if by_reward > max(BY_REWARD, foretold) and not is_cause and not self._is_steered(name):
                certain = self._verdict(values, log.reward[places], self._crossed(name, places))
                if certain is not None:
                    return Outcome(name, f"{prefix}follows from the row's reward", certain)
                is_cause = True
        return None

    def of_the_episode(self, name: str) -> Outcome | None:
        log, cause = self.episodes, "it follows from the episode's total reward"
        firsts = self.shuffled[log.step[self.shuffled] == 0]
        if log.horizon == 1 or len(firsts) < FEWEST:
            return None
        values, totals = _numbers(log.features[name].iloc[firsts]), log.totals(log.reward)[log.episode[firsts]]
        if not values.var(axis=0).sum() or _determined(values, totals) < BY_REWARD:
            return None
        if _unexplained(totals, values) < EXACT**2 * totals.var() and len(np.unique(totals)) > COMMONEST:
            return Outcome(name, cause, certain=False)
        by_episode = pd.DataFrame(self._crossed(name, self.kept)).groupby(log.episode[self.kept]).sum()
        certain = self._verdict(values, totals, by_episode.loc[log.episode[firsts]].to_numpy())
        return None if certain is None else Outcome(name, cause, certain)

    def _verdict(self, values: np.ndarray, paid: np.ndarray, crossed: np.ndarray) -> bool | None:
        """Of what the reward determines: None if it is a cause or is harmless, or else whether it surely is an effect.

        If it is a cause, and so is the action, the action tells more about it among rows with the same reward. An
        effect is moved by any action that moves the reward, so what no action goes with misleads no tip.
        """
        if _cuts_through(values, paid):
            return True
        order = np.argsort(paid, kind="stable")[: len(paid) // 2 * 2]
        ones, others = order[::2], order[1::2]
        rest = values - np.outer(paid, np.polyfit(paid, values, 1)[0])  # neighbours' rewards still differ a little
        is_cause = _agreement(np.sign(rest[ones] - rest[others]), crossed[ones] - crossed[others]) > CLEAR
        less_a_fee = _unexplained(paid, values, crossed[:, : len(self.actions)]) < EXACT * _unexplained(paid, values)
        is_harmless = _agreement(values - values.mean(axis=0), crossed - crossed.mean(axis=0)) < CLEAR
        return None if is_harmless or (is_cause and not less_a_fee) else False

    def _is_steered(self, name: str) -> bool:
        """Whether the action before moves the feature clearly, and more than the row's own goes with it."""
        later = self.kept[self.episodes.step[self.kept] > 0]
        if len(later) < FEWEST:
            return False
        values = _numbers(self.episodes.features[name].iloc[np.append(later - 1, later)])
        surprise = _residuals(values[len(later) :], values[: len(later)])
        before, now = (_agreement(surprise, self._crossed(name, rows)) for rows in (later - 1, later))
        return before > max(now, CLEAR)

    def _views(self, name: str) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
        """Ways to read the feature: their words, the rows, the values there, and a number for the row before."""
        column, rows = self.episodes.features[name], self.shuffled
        is_number = pd.api.types.is_numeric_dtype(column)
        numbers = column.to_numpy() if is_number else column.cat.codes.to_numpy()
        yield "it ", rows, _numbers(column.iloc[rows]), numbers[rows - 1]
        yield "whether it is empty ", rows, column.iloc[rows].isna().to_numpy(float)[:, None], numbers[rows - 1]
        if not is_number:
            return
        if column.iloc[rows].nunique() > 2:
            yield "whether it is 0 ", rows, (numbers[rows, None] == 0).astype(float), numbers[rows - 1]
            if (numbers[rows] > 0).all():
                yield "it ", rows, np.log(numbers[rows, None]), numbers[rows - 1]
        later = rows[self.episodes.step[rows] > 0]
        change = np.nan_to_num(numbers[later] - numbers[later - 1]).round(9)
        yield "its change since the step before ", later, change[:, None], numbers[later - 1]

    def _foretold(self, places: np.ndarray, values: np.ndarray, before: np.ndarray) -> float:
        """By the step, or by the decision before. A running total is foretold too, but its change isn't."""
        log = self.episodes
        later = log.step[places] > 0
        action, reward = np.where(later, log.action[places - 1], -1), later * log.reward[places - 1]
        keys = [(log.step[places],), (np.where(later, before, 0), action), (reward, action)]
        return max(_determined(values, *key) for key in keys)

    def _crossed(self, name: str, places: np.ndarray) -> np.ndarray:
        """Whether each action was taken, alone and within a half of each other feature, less its usual rate."""
        taken = (self.episodes.action[places, None] == self.actions).astype(float)
        taken -= taken.mean(axis=0)
        halves = (half[places] for other, half in self._halves.items() if other != name)
        return np.hstack([taken, *(taken * half[:, None] for half in halves)])

    @functools.cached_property
    def _halves(self) -> dict[str, np.ndarray]:
        halves = {}
        for name, column in self.episodes.features.items():
            some = column.iloc[self.kept]
            upper = column > some.mean() if column.dtype.kind == "f" else column == some.value_counts().index[0]
            halves[name] = upper.to_numpy(np.int8) * 2 - 1
        return halves


def _cuts_through(values: np.ndarray, paid: np.ndarray) -> bool:
    """Whether a feature of few values changes where rewards lie thick. A cause's groups have valleys between them."""
    distinct, order = np.unique(paid), np.argsort(paid, kind="stable")
    if len(distinct) < FEWEST or len(np.unique(values, axis=0)) > COMMONEST or _determined(values, paid) < SHARP:
        return False
    changes = np.flatnonzero(np.diff(values[order], axis=0).any(axis=1))
    reach = max(len(paid) // 50, 5)
    spans = paid[order][np.minimum(changes + reach, len(paid) - 1)] - paid[order][np.maximum(changes - reach, 0)]
    even = np.ptp(np.quantile(paid, [0.05, 0.95])) * 2 * reach / (0.9 * len(paid))
    return bool(np.median(spans) < 1.5 * even and _determined(paid[:, None], *values.T) < _determined(values, paid))


def _numbers(column: pd.Series) -> np.ndarray:
    """(rows, columns): a number with its outliers drawn in, or 0 and 1 for each of the commonest labels."""
    if pd.api.types.is_numeric_dtype(column):
        filled = column.fillna(column.median()).fillna(0).to_numpy(float)
        low, high = np.quantile(filled, [0.002, 0.998])
        return np.clip(filled, 2 * low - high, 2 * high - low)[:, None]
    commonest = column.value_counts().index[:COMMONEST]
    return np.column_stack([(column == label).to_numpy(float) for label in commonest])


def _determined(values: np.ndarray, *keys: np.ndarray) -> float:
    """The share of the values' variance that the keys explain. The last key sorts first."""
    steps = np.diff(values[np.lexsort(keys)], axis=0)
    return float(1 - (steps**2).mean(axis=0).sum() / (2 * values.var(axis=0).sum() or 1))


def _residuals(target: np.ndarray, *columns: np.ndarray) -> np.ndarray:
    design = np.column_stack([np.ones(len(target)), *columns])
    return target - design @ np.linalg.lstsq(design, target)[0]


def _unexplained(target: np.ndarray, *columns: np.ndarray) -> float:
    """By a linear regression, in the median row."""
    return float(np.median(_residuals(target, *columns) ** 2))


def _agreement(values: np.ndarray, others: np.ndarray) -> float:
    """The largest z-score of the mean product of a column of the one and a column of the other."""
    return float((np.abs(values.T @ others) / (np.sqrt((values**2).T @ others**2) + 1e-12)).max(initial=0))
