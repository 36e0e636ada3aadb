"""Allowing for who played, and when.

Abler people, or later months, may both favour an action and earn more. So the regressions get controls: each group's
mean of how its choices departed from the usual ones. That estimates an action's effect within groups, as fixed effects
would, for any number of groups (Mundlak, 1978). Unlike fixed effects, it also serves for what follows an action, and
leaves to the states whatever they carry of earlier actions.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from tipbench.agents.rules.model.log import BinnedLog, sums_to_come
from tipbench.agents.rules.model.regression import Basis, Ridge, Term, gram_of
from tipbench.envs.rules.episodes import STEP, Episodes

PLAYERS, TIME, ORDER, EPISODES = "who played", "when", "the order of play", "each episode's own level"
SPELLS = "each player's own drift"
CLEAR_ERRORS = 2.5  # by which a grouping must show in people's choices
TOGETHER = 2.0  # the same, for one of two signs
MIN_CONTRASTS = 5  # decisions or episodes that can be compared with another of their group
MOST_RETURN = 0.25  # where this share of the episodes aren't a player's first, players are allowed for unasked
LEAST_BLOCK = 5  # episodes
SPELL_LENGTH = 0.7  # in episodes, times the square root of how many the player has; at least 2
SWEEPS, BACKFITS = 12, 6
MAX_TENDENCIES = 8  # actions


class Controls(NamedTuple):
    """Columns with a mean of 0, by decision. Where they are 0, a regression speaks of the average person and day."""

    groups: list[np.ndarray]  # each decision's group, for each grouping of whole episodes
    names: tuple[str, ...]
    across: np.ndarray  # from those groupings
    at_end: np.ndarray  # the same for an episode's last decision alone, where a total may be paid
    within: np.ndarray  # from the decision's own episode

    @property
    def on_rewards(self) -> np.ndarray:
        return np.hstack([self.across, self.at_end, self.within])

    @staticmethod
    def none(decisions: int) -> "Controls":
        return Controls([], (), *(np.zeros((decisions, 0)),) * 3)


def find_controls(
    log: BinnedLog,
    rows: np.ndarray,
    reward: np.ndarray,
    reward_terms: dict[Term, float],
    choice_terms: dict[Term, float],
) -> Controls:
    """For the groupings that show in people's choices. The terms are those found without any controls."""
    episodes, common = log.episodes, log.commonest_actions(MAX_TENDENCIES)
    chosen, surplus = episodes.action[:, None] == common, reward[:, None] - reward.mean()
    basis = Basis(log.scales, log.codes[rows], choice_terms)
    design = basis.design(log.codes)
    ridge = Ridge(basis, gram_of(design))
    usual = design @ ridge.solve(design.T @ chosen)
    pays = log.predict(reward_terms, rows, surplus[rows], (log.with_action(log.codes, action) for action in common))
    expected = (usual * pays).sum(axis=1, keepdims=True) / np.maximum(usual.sum(axis=1, keepdims=True), 1e-9)

    def surprises_within(groups: list[np.ndarray]) -> np.ndarray:
        """How a choice departs from its state's: toward each action, the usual one, and the one that seems to pay."""
        surprise = chosen - usual
        for _ in range(BACKFITS if groups else 0):
            surprise -= design @ ridge.solve(design.T @ (surprise - sum(_group_levels(surprise, groups))))
        quality = (surprise * (pays - expected)).sum(axis=1) / (surplus.std() or 1)
        return np.column_stack([surprise, (surprise * usual).sum(axis=1), quality])

    return _controls(episodes, surprises_within, np.column_stack([surplus - expected, log.to_come(reward)]))


def _controls(
    episodes: Episodes, surprises_within: Callable[[list[np.ndarray]], np.ndarray], outcomes: np.ndarray
) -> Controls:
    found, surprises = Controls.none(len(episodes)), _standardised(surprises_within([]))
    groups, names = [], []
    for name, group in _groupings(episodes):
        met = _pairs(episodes, group)
        returns = met.max() - group.max()
        if returns < MIN_CONTRASTS or not group.any() or not _varies_within(episodes, group):
            continue
        elsewhere = (_sums(group, surprises) - _sums(met, surprises)) / np.bincount(group)[group, None]
        unasked = name == PLAYERS and returns >= MOST_RETURN * episodes.count
        if unasked or _shows(episodes, elsewhere, surprises, outcomes):
            groups.append(group)
            names.append(name)
    if (spell := _drifting_spells(episodes, groups, np.column_stack([surprises, outcomes[:, 0]]))) is not None:
        groups.append(spell)
        names.append(SPELLS)
    if groups:
        surprises, last = _standardised(surprises_within(groups)), episodes.is_last
        found = found._replace(groups=groups, across=_standardised(np.hstack(_group_levels(surprises, groups))))
        if episodes.horizon > 1:
            levels = np.hstack(_group_levels(episodes.totals(surprises), [group[last] for group in groups]))
            found = found._replace(at_end=_standardised(levels[episodes.episode] * last[:, None]))

    can_stand_in = not episodes.pays_only_at_the_end and _varies_within(episodes, episodes.episode)
    both = np.column_stack([surprises, outcomes[:, 0]])
    usual = [_mean_elsewhere(episodes, group, both) for group in groups] or [np.zeros(both.shape)]
    if can_stand_in and all(_has_own_level(episodes, both, level) for level in usual):
        names.append(EPISODES)
        own = [episodes.episode]
        found = found._replace(within=_standardised(_group_levels(surprises_within(own), own)[0]))
    return found._replace(names=tuple(dict.fromkeys(names)))


def foretold(episodes: Episodes, groups: list[np.ndarray], residuals: np.ndarray) -> np.ndarray:
    """What the rest of its groups foretell of each reward's residual. Taking it off removes noise, and no effect."""
    total, last = np.zeros(len(episodes)), episodes.is_last
    parts = [last & ~episodes.cut_off] if episodes.pays_only_at_the_end else [np.ones(len(episodes), bool), last]
    for group in groups:
        met = _pairs(episodes, group)
        for part in parts:
            both = np.column_stack([(residuals - total) * part, part])
            others, count = (_sums(group, both) - _sums(met, both)).T
            level = part * others / (count + part.sum() / episodes.count)
            total += level * np.clip(level @ both[:, 0] / (level @ level or 1), 0, 1)
    return total


def _mean_elsewhere(episodes: Episodes, group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each decision, each column's mean over its group's other episodes; 0 if there are none."""
    met = _pairs(episodes, group)
    counts = np.bincount(group)[group] - np.bincount(met)[met]
    return (_sums(group, values) - _sums(met, values)) / np.maximum(counts, 1)[:, None]


def _pairs(episodes: Episodes, group: np.ndarray) -> np.ndarray:
    """A number for each group in each episode."""
    return pd.factorize(group.astype(np.int64) * episodes.count + episodes.episode)[0]


def _groupings(episodes: Episodes) -> Iterator[tuple[str, np.ndarray]]:
    """Each decision's group, numbered from 0, in each way that the log can tell who or when."""
    block = max(LEAST_BLOCK, round(episodes.count**0.5 / 2))
    blocks, one_after_another = max(episodes.count // block, 1), False

    def periods(times: np.ndarray) -> np.ndarray:
        edges = np.nanquantile(times, np.linspace(0, 1, blocks + 1)[1:-1])
        return pd.factorize(np.where(np.isnan(times), -1, np.searchsorted(edges, times)))[0]

    if episodes.player is not None:
        yield PLAYERS, pd.factorize(episodes.player)[0]
        players = pd.Series(episodes.player[episodes.is_last])
        yield ORDER, periods(players.groupby(players).cumcount().to_numpy()[episodes.episode])
        one_after_another = (players.diff() != 0).sum() == players.nunique() <= episodes.count / block
    if episodes.arm is not None:
        yield "the arm", pd.factorize(episodes.arm, use_na_sentinel=False)[0]
    if episodes.time is not None and not np.isnan(episodes.time).all():
        yield TIME, periods(episodes.time)
        days, hours = np.floor(episodes.time), np.floor(episodes.time * 24 + 1e-6)
        for cycle in (days, days % 7, hours % 24):
            yield TIME, pd.factorize(cycle, use_na_sentinel=False)[0]
    elif not one_after_another:
        yield ORDER, periods(episodes.episode)


def _drifting_spells(episodes: Episodes, groups: list[np.ndarray], values: np.ndarray) -> np.ndarray | None:
    """Each decision's spell, a run of one player's episodes, if spells differ in `values` beyond the `groups`."""
    if episodes.player is None:
        return None
    last = episodes.is_last
    order = np.lexsort(
        (episodes.episode[last] if episodes.time is None else episodes.time[last], episodes.player[last])
    )
    _, firsts, player, played = np.unique(
        episodes.player[last][order], return_index=True, return_inverse=True, return_counts=True
    )
    spells = np.maximum(played // np.maximum(np.sqrt(played) * SPELL_LENGTH, 2), 1).astype(int)
    if (spells - 1).sum() < MIN_CONTRASTS:
        return None
    turn = np.arange(episodes.count)
    spell = (np.cumsum(spells) - spells)[player] + (turn - firsts[player]) * spells[player] // played[player]
    by_decision = spell[np.argsort(order)][episodes.episode]

    # The test is that for an episode's own level, with episodes for steps and spells for episodes.
    left = values - values.mean(axis=0) - sum(_group_levels(values, groups))
    means = (episodes.totals(left) / np.bincount(episodes.episode)[:, None])[order]
    runs = Episodes(pd.DataFrame({STEP: turn - np.searchsorted(spell, spell)}), 0 * turn, means[:, -1], ())
    differ = _has_own_level(runs, means, _mean_elsewhere(runs, player, means))
    return by_decision if differ and _varies_within(episodes, by_decision) else None


def _varies_within(episodes: Episodes, group: np.ndarray) -> bool:
    """Where each group keeps to one action, its level and that action's effect are one and the same."""
    kinds = len(pd.unique(group.astype(np.int64) * len(episodes.actions) + episodes.action))
    return kinds - (group.max() + 1) >= min(MIN_CONTRASTS, (group.max() + 1) / 2)


def _shows(episodes: Episodes, elsewhere: np.ndarray, surprises: np.ndarray, outcomes: np.ndarray) -> bool:
    """Whether a group's other choices foretell a decision's own choice, or how it turns out."""
    found = [np.abs(_t_values(episodes, elsewhere * outcome[:, None])) for outcome in outcomes.T]
    return bool(np.max([_t_values(episodes, elsewhere * surprises), *found], initial=0) > CLEAR_ERRORS)


def _has_own_level(episodes: Episodes, values: np.ndarray, usual: np.ndarray) -> bool:
    """Whether episodes differ in both choices and rewards, the last of `values`, beyond their group's `usual`.

    A reward may sway later choices, and a choice later rewards. A level shows as both at once, or in the rewards too.
    """
    lengths, own = np.bincount(episodes.episode)[episodes.episode, None], values - usual
    onward = sums_to_come(episodes, own)
    later, earlier = (onward - own) / lengths, (episodes.totals(own)[episodes.episode] - onward) / lengths
    ahead, behind = (_t_values(episodes, others[:, :-1] * values[:, -1:]) for others in (later, earlier))
    *tendencies, level = _t_values(episodes, later * values)
    both_ways = (ahead * behind > 0) & (np.minimum(np.abs(ahead), np.abs(behind)) > TOGETHER)
    shows = np.max([np.abs(ahead), tendencies], initial=0) > CLEAR_ERRORS
    return bool(both_ways.any() or (shows and level > TOGETHER))


def _t_values(episodes: Episodes, products: np.ndarray) -> np.ndarray:
    """How many standard errors each column's mean is above 0."""
    totals = episodes.totals(products)
    return totals.sum(axis=0) / np.sqrt((totals**2).sum(axis=0) + 1e-300)


def _sums(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, its group's sum of each column."""
    sums = np.zeros((group.max() + 1, values.shape[1]))
    for place, column in enumerate(values.T):
        sums[:, place] = np.bincount(group, column)
    return sums[group]


def _group_levels(values: np.ndarray, groups: list[np.ndarray]) -> list[np.ndarray]:
    """The least-squares fit of centred `values` by a level for each group: a part for each grouping."""
    left, parts = values - values.mean(axis=0), [np.zeros(values.shape) for _ in groups]
    for group, part in list(zip(groups, parts, strict=True)) * (SWEEPS if len(groups) > 1 else 1):
        means = _sums(group, left) / np.bincount(group)[group, None]
        left -= means
        part += means
    return parts


def _standardised(columns: np.ndarray) -> np.ndarray:
    """With a mean square of 1, and without those that repeat earlier ones."""
    gram, kept = columns.T @ columns / len(columns), list[int]()
    for place in np.flatnonzero(gram.diagonal() > 1e-18).tolist():
        shared = gram[place, kept] @ np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept, place])
        if shared < (1 - 1e-6) * gram[place, place]:
            kept.append(place)
    return columns[:, kept] / np.sqrt(gram.diagonal()[kept])
