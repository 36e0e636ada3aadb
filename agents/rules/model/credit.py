"""Sharing out a total that is paid only at an episode's end among the steps that earned it.

The final reward is regressed on terms of the last decision, and on terms summed over all the episode's decisions. What
the sums explain is paid at their own steps and the rest stays at the end, so each episode keeps its total.
Only who played and when is taken off, by fixed effects: skill adds up over an episode, and would drown its actions.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from tipbench.agents.rules.model.confounders import Controls
from tipbench.agents.rules.model.log import BinnedLog
from tipbench.agents.rules.model.regression import LEAST_NOISE, SPREADS, TUNING_ROUNDS, Basis, Term
from tipbench.agents.rules.model.selection import (
    EVIDENCE,
    RECHECKED,
    TRIED_SPREADS,
    choose_terms,
    extensions,
    joint_terms,
)
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.scales import Scale

MIN_EPISODES, MAX_EPISODES = 10, 4000
MAX_PARTS, MAX_GROUPS, MAX_COEFFICIENTS = 12, 300, 700
MOST_LEVELS = 0.7  # fixed effects, as a share of the episodes
LOOSENED = 4  # the table's prior variance, over that of the chosen terms: a tight one would shrink every gain
CLEAR_ERRORS = 1.0  # by which the earlier steps must improve the forecast of held-out episodes


class Credit(NamedTuple):
    """What a decision adds to the final reward."""

    basis: Basis
    coefficients: np.ndarray
    covariance: np.ndarray
    levels: np.ndarray | float = 0.0  # by decision: what a total owes to who played and when, with a mean of 0

    def shared_out(self, episodes: Episodes, codes: np.ndarray) -> np.ndarray:
        rewards = self.basis.design(codes) @ self.coefficients
        paid = _paid(episodes)
        if (episodes.step[episodes.is_last][paid] == episodes.horizon - 1).all():
            # The sums leave the level open here, and a lump left at the end would be put down to the last actions.
            whole, fixed = paid[episodes.episode], episodes.reward[~episodes.is_last][0]
            rewards += episodes.reward[whole].mean() - fixed - rewards[whole].mean()
        rewards[episodes.is_last] -= episodes.totals(rewards) * paid
        return episodes.reward + rewards - self.levels


def _paid(episodes: Episodes) -> np.ndarray:
    """By episode: false if it was cut off before its total was paid."""
    last = episodes.is_last
    return ~episodes.cut_off[last] | (episodes.reward[last] != episodes.reward[~last][0])


class _Part(NamedTuple):
    term: Term
    summed: bool  # over the episode; otherwise of its last decision alone


def fit_credit(log: BinnedLog, episodes: Episodes, rows: np.ndarray, controls: Controls) -> Credit | None:
    """None unless the earlier steps explain the final reward beyond the last."""
    scales, codes, columns = log.scales, log.codes, log.causes
    if not episodes.pays_only_at_the_end:
        return None
    rows = rows[_paid(episodes)[episodes.episode[rows]]]
    some = np.random.default_rng(0).permutation(np.unique(episodes.episode[rows]))
    if controls.groups:  # whole groups, so that there is something to compare within each
        group = controls.groups[0][episodes.is_last][some]
        some = some[np.argsort(np.random.default_rng(0).permutation(group.max(initial=0) + 1)[group], kind="stable")]
    rows = rows[np.isin(episodes.episode[rows], some[:MAX_EPISODES])]
    lasts = rows[episodes.is_last[rows]]
    final = episodes.reward[lasts]
    if len(final) < MIN_EPISODES or not np.ptp(final):
        return None
    totals = _Totals(scales, np.asfortranarray(codes[rows]), episodes.is_last[rows], final, _Nuisance(controls, lasts))
    chosen = _choose(totals, [column for column in columns if scales[column].size > 1])
    summed = [part.term for part in chosen if part.summed]
    if not summed:
        return None
    at_end = {_Part(part.term, False): spread for part, spread in chosen.items()}
    fit = _Fit(totals, chosen).tuned()
    saved = _Fit(totals, at_end).tuned().held_out_errors() ** 2 - fit.held_out_errors() ** 2
    if saved.mean() <= max(CLEAR_ERRORS * saved.std() / len(saved) ** 0.5, LEAST_NOISE):
        return None

    # A sum can't tell an action from the states in which people take it, and effects too small to be chosen add up.
    # So a table of all that bears on either comes in, with a prior that the data may not shrink away.
    choices = choose_terms(scales, totals.codes, np.eye(len(episodes.actions))[episodes.action[rows]], columns[:-1])
    table = _table(scales, columns[-1], [*summed, *(term.without(log.step_column) for term in choices)])
    spreads = {part.term: spread for part, spread in fit.spreads.items() if part.summed}
    least = LOOSENED * sum(spread for term, spread in spreads.items() if term.columns)
    spare = [table, table.without(columns[-1]), *(Term((split, table.splits[-1])) for split in table.splits[:-1])]
    spreads = dict.fromkeys(spare, 0.0) | spreads
    basis = Basis(scales, totals.codes, spreads)
    parts = {_Part(term, True): max(spreads[term], least, SPREADS[0]) for term in basis.terms}
    fit = _Fit(totals, parts | {part: spread for part, spread in fit.spreads.items() if not part.summed})
    own, coefficients, levels = slice(basis.sizes.sum()), final.std() * fit.coefficients, np.zeros(len(episodes))
    left = final - np.hstack([totals.sums(part) for part in fit.spreads]) @ coefficients
    left -= left.mean()
    levels[lasts] = left - totals.others.removed_from(left)
    return Credit(basis, coefficients[own], final.var() * fit.noise * fit.inverse[own, own], levels)


def _table(scales: list[Scale], action: int, terms: Sequence[Term]) -> Term:
    """The action by the terms' columns, as many as there is room for."""
    table = Term().split(action, scales[action].size)
    for column in dict.fromkeys(column for term in terms for column in sorted(term.columns - {action})):
        finer = table.split(column, scales[column].size if scales[column].size <= 12 else 4)
        table = finer if finer.size <= MAX_GROUPS else table
    return table


class _Nuisance:
    """Who played each episode, and when. A grouping too fine for fixed effects has only its controls."""

    def __init__(self, controls: Controls, lasts: np.ndarray) -> None:
        self._levels, fixed = sparse.csc_array((len(lasts), 0)), 0
        for group in controls.groups:
            held, places = np.unique(group[lasts], return_inverse=True)
            if fixed + len(held) <= MOST_LEVELS * len(lasts):
                members = sparse.csc_array((np.ones(len(lasts)), (np.arange(len(lasts)), places)))
                self._levels, fixed = sparse.hstack([self._levels, members], "csc"), fixed + len(held)
        self._solver = splu((self._levels.T @ self._levels + 1e-8 * sparse.eye_array(fixed)).tocsc()) if fixed else None
        columns = controls.on_rewards[lasts]
        directions, sizes, _ = np.linalg.svd(self._within(columns - columns.mean(axis=0)), full_matrices=False)
        self._directions = directions[:, sizes > 1e-4]
        self.size = fixed + self._directions.shape[1]

    def removed_from(self, values: np.ndarray) -> np.ndarray:
        return self._within(values) - self._directions @ (self._directions.T @ values)

    def _within(self, values: np.ndarray) -> np.ndarray:
        return values if self._solver is None else values - self._levels @ self._solver.solve(self._levels.T @ values)


class _Totals:
    """A row for each episode."""

    def __init__(
        self, scales: list[Scale], codes: np.ndarray, is_last: np.ndarray, final: np.ndarray, others: _Nuisance
    ) -> None:
        self.scales, self.codes, self._last_codes = scales, codes, codes[is_last]
        self._episode, self.others = np.cumsum(is_last) - is_last, others
        self.target = others.removed_from((final - final.mean()) / final.std())
        self.freedom = len(final) - others.size

    def design(self, part: _Part) -> np.ndarray:
        return self.others.removed_from(self.sums(part))

    def sums(self, part: _Part) -> np.ndarray:
        """(episodes, the term's groups that the log holds)."""
        count, term = len(self.target), part.term
        codes, episode = (self.codes, self._episode) if part.summed else (self._last_codes, np.arange(count))
        groups = term.groups(self.scales, codes)
        places = np.cumsum(np.bincount(groups) > 0) - 1
        width = places[-1] + 1
        sums = np.bincount(episode * width + places[groups], term.values(self.scales, codes), count * width)
        return sums.reshape(count, width)


class _Fit:
    """Ridge regression of the final reward on some parts, each with its prior variance."""

    def __init__(self, totals: _Totals, spreads: dict[_Part, float]) -> None:
        self._totals, blocks = totals, [totals.design(part) for part in spreads]
        self._design, self._sizes = np.hstack(blocks), np.array([block.shape[1] for block in blocks])
        self._gram = self._design.T @ self._design
        self._solve(spreads)

    def _solve(self, spreads: dict[_Part, float]) -> None:
        target, penalty = self._totals.target, np.repeat(1 / np.array(list(spreads.values())), self._sizes)
        self.spreads, self.inverse = spreads, linalg.inv(self._gram + np.diag(penalty), check_finite=False)
        self.coefficients = self.inverse @ (self._design.T @ target)
        self._residual = target - self._design @ self.coefficients
        self._freedom = 1 - penalty * self.inverse.diagonal()
        spare = self._totals.freedom - self._freedom.sum()
        self.noise = self._residual @ self._residual / max(spare, 1) + LEAST_NOISE

    def tuned(self) -> "_Fit":
        """With the prior variances of MacKay's updates."""
        starts, is_mean = np.cumsum(self._sizes) - self._sizes, [not part.term.columns for part in self.spreads]
        for _ in range(TUNING_ROUNDS):
            signal, freedom = (np.add.reduceat(each, starts) for each in (self.coefficients**2, self._freedom))
            spreads = np.where(is_mean, SPREADS[1], np.clip(signal / self.noise / np.maximum(freedom, 1e-9), *SPREADS))
            self._solve(dict(zip(self.spreads, spreads.tolist(), strict=True)))
        return self

    def held_out_errors(self) -> np.ndarray:
        """Each episode's, by the fit to all the others."""
        room = self._totals.freedom / len(self._residual)  # what the levels leave of each episode, on average
        return self._residual / (1 - ((self._design @ self.inverse) * self._design).sum(axis=1) / room)

    def weigh(self, part: _Part) -> tuple[float, float]:
        """The log Bayes factor for adding the part, at its best prior variance; and that variance."""
        added, target = self._totals.design(part), self._totals.target
        if self._sizes.sum() + added.shape[1] > MAX_COEFFICIENTS:
            return -np.inf, SPREADS[0]
        shared = self._design.T @ added
        strengths, directions = np.linalg.eigh(added.T @ added - shared.T @ self.inverse @ shared)
        widening = 1 + TRIED_SPREADS[:, None] * np.maximum(strengths, 0)
        explained = TRIED_SPREADS * ((self._residual @ added @ directions) ** 2 / widening).sum(axis=1)
        left = 1 - explained / (target @ self._residual + LEAST_NOISE * len(target))
        evidence = -0.5 * (np.log(widening).sum(axis=1) + self._totals.freedom * np.log(left))
        return float(evidence.max()), float(TRIED_SPREADS[evidence.argmax()])


def _choose(totals: _Totals, columns: Sequence[int]) -> dict[_Part, float]:
    """One part at a time, each only on clear evidence, as in `selection.py`."""
    scales, fit = totals.scales, _Fit(totals, {_Part(Term(), False): SPREADS[1]})
    by_action, pool = Term().split(columns[-1], scales[columns[-1]].size), dict[_Part, tuple[float, float]]()

    def add(terms: Iterable[Term]) -> None:
        for part in (_Part(term, summed) for term in terms for summed in (False, True) if term.size <= MAX_GROUPS):
            if part not in pool and part not in fit.spreads:
                pool[part] = fit.weigh(part)

    add([Term(), *extensions(Term(), scales, columns), *extensions(by_action, scales, columns)])
    add(joint_terms(scales, columns[:-1], [by_action], len(totals.target)))
    while pool and len(fit.spreads) < MAX_PARTS:
        needed = EVIDENCE + np.log(len(pool))
        for count in (RECHECKED, 4 * RECHECKED):
            leaders = sorted(pool, key=pool.__getitem__, reverse=True)[:count]
            pool.update({part: fit.weigh(part) for part in leaders})
            if pool[best := max(leaders, key=pool.__getitem__)][0] > needed:
                break
        else:
            break
        fit = _Fit(totals, fit.spreads | {best: pool.pop(best)[1]}).tuned()
        add(extensions(best.term, scales, columns))
    return fit.spreads
