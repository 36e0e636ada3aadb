"""Where in the state space people lose the most."""

import itertools

import numpy as np
import pandas as pd

from tipbench.agents.rules.q_gain import expert_q
from tipbench.agents.rules.ranking import Search
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rules import plain_number

MAX_RANGES, MAX_PAIRED, SAMPLE = 12, 12, 50_000


def loss_map(episodes: Episodes, search: Search) -> pd.DataFrame:
    """By the ranges of two features: the reward `lost` an episode, the `share` of decisions, and what to do.

    A decision loses the best action's Q less its own. `better` is the action with the highest mean Q there, and `done`
    the share of those decisions that took it.
    """
    q = expert_q(episodes, search)
    played = q[np.arange(len(q)), episodes.action]
    lost, gains = q.max(axis=1) - played, np.where(np.isfinite(q), q - played[:, None], 0)
    ranges = {name: _ranges(episodes.features[name]) for name in episodes.features.columns[search.columns(episodes)]}
    keys = [pd.Series(ranges[name], name=name) for name in _telling_pair(ranges, lost)]
    groups = pd.DataFrame({"lost": lost / episodes.count, "share": 1 / len(episodes)}).groupby(keys, observed=True)
    taken, gained = (
        pd.DataFrame(values, columns=episodes.actions).groupby(keys, observed=True).mean()
        for values in (np.eye(len(episodes.actions), dtype=bool)[episodes.action], gains)
    )
    better = gained.idxmax(axis=1)
    done = taken.to_numpy()[np.arange(len(taken)), gained.to_numpy().argmax(axis=1)]
    return groups.sum().assign(better=better, done=done).sort_values("lost", ascending=False, kind="stable")


def _ranges(column: pd.Series) -> pd.Categorical:
    if not pd.api.types.is_numeric_dtype(column):
        kept = column.value_counts().index[:MAX_RANGES]
        labels = column.cat.set_categories([*(label for label in column.cat.categories if label in kept), "(other)"])
        return labels.fillna("(other)").array
    few = column.nunique() <= MAX_RANGES
    codes = pd.factorize(column if few else pd.qcut(column, 8, labels=False, duplicates="drop"), sort=True)[0]
    if not few and codes.max() < 1:  # nearly all share one value
        codes = pd.factorize(np.sign(column - column.median()), sort=True)[0]
    ends = column[codes >= 0].groupby(codes[codes >= 0]).agg(["min", "max"]).to_numpy()
    for digits in range(3, 18):
        names = [
            " to ".join(dict.fromkeys(str(plain_number(float(f"{end:.{digits}g}"))) for end in pair)) for pair in ends
        ]
        if len(set(names)) == len(names):
            break
    return pd.Categorical.from_codes(np.where(codes < 0, len(names), codes), [*names, "(empty)"])


def _telling_pair(ranges: dict[str, pd.Categorical], lost: np.ndarray) -> tuple[str, ...]:
    """The features whose ranges explain most of the variance in what is lost, beyond what chance would."""
    thinned = slice(None, None, -(-len(lost) // SAMPLE) | 1)
    surplus = lost[thinned] - lost[thinned].mean()

    def explained(names: tuple[str, ...]) -> float:
        groups = sum(ranges[name].codes[thinned].astype(int) * (MAX_RANGES + 1) ** at for at, name in enumerate(names))
        counts = np.bincount(groups)
        return (np.bincount(groups, surplus) ** 2 / np.maximum(counts, 1)).sum() - (counts > 0).sum() * surplus.var()

    leaders = sorted(ranges, key=lambda name: -explained((name,)))[:MAX_PAIRED]
    return max(itertools.combinations(leaders, min(2, len(leaders))), key=explained)
