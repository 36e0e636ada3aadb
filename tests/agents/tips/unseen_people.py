"""People kept out of `tailored`'s development, as a check of its robustness. They act tick by tick, in plain NumPy."""

import numpy as np

from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.cohorts import Cohort
from tipbench.envs.kitchen.replay import check_moves
from tipbench.envs.kitchen.results import in_order, no_moves
from tipbench.envs.kitchen.solver import solve
from tipbench.envs.kitchen.states import action_masks, as_blobs, initial_states, successors, take_states
from tipbench.envs.kitchen.tips import CountTip


class TickByTick:
    """A subclass scores the legal actions. These people learn nothing, so only the last round need be played."""

    def play(self, rounds, players, seed, *, record=False):
        last = len(rounds) - 1
        played = {
            index: self._round(*rounds[index], players, seed, index) for index in range(last * (not record), last + 1)
        }
        return Cohort(rounds, [played.get(index, played[last]) for index in range(len(rounds))])

    def _round(self, scenario, tip, players, seed, index):
        self.scenario, self.rng = scenario, rng_for("unseen round", seed, index)
        self.tip = tip if isinstance(tip, CountTip) else None  # they ignore general tips
        self.worker, slot, self.subtask = np.indices(scenario.action_shape).reshape(3, -1)
        self.times = np.array(scenario.times)[self.worker, self.subtask]
        traits = rng_for("unseen people", seed).random((players, 2))
        states, moves = initial_states(scenario, players), no_moves(players, scenario.n_assignments)
        counts, rows = np.zeros((players, *scenario.shape), int), np.arange(players)
        while len(rows):
            now = take_states(states, rows)
            legal = action_masks(scenario, now)
            actions, choosing = np.zeros(len(rows), int), np.flatnonzero(legal[:, 1:].any(axis=1))
            scores = self.score(take_states(now, choosing), counts[rows[choosing]], *traits[rows[choosing]].T)
            actions[choosing] = np.where(legal[choosing], scores, -np.inf).argmax(axis=1)
            acting, picked = rows[actions > 0], actions[actions > 0] - 1
            worker, subtask, made = self.worker[picked], self.subtask[picked], counts[acting].sum(axis=(1, 2))
            facts = states["tick"][acting], worker, states["order"][acting, slot[picked]], subtask
            for field, values in zip(moves.dtype.names, facts, strict=True):
                moves[field][acting, made] = values
            counts[acting, worker, subtask] += 1
            as_blobs(states)[rows] = as_blobs(successors(scenario, now, actions))
            rows = rows[(states["open"][rows] > 0) & (states["tick"][rows] < scenario.time_limit)]
        return check_moves(scenario, in_order(moves))

    def tip_facts(self, counts):
        """By assignment: whether the tip names it, and whether it gives that subtask to another. By game: the debt."""
        worker, subtask = self.tip.pair(self.scenario)
        named = (self.worker == worker) & (self.subtask == subtask)
        return named, (self.subtask == subtask) & ~named, (self.tip.times - counts[:, worker, subtask])[:, None]


class Dawdlers(TickByTick):
    """Like short jobs, and let ticks slip by at random. Everyone means to follow a tip, but forgets it at times."""

    def score(self, states, counts, attention, memory):
        scores = -2 * np.log(self.times) + self.rng.gumbel(size=(len(states), len(self.times)))
        if self.tip:
            named, others, owed = self.tip_facts(counts)
            remembers = (self.rng.random(len(states)) < 0.5 + memory / 2)[:, None]
            left = self.scenario.orders - counts[:, :, self.tip.pair(self.scenario)[1]].sum(axis=1, keepdims=True)
            scores += remembers * (named * np.where(owed > 0, 3, -1000) - 1000 * (others & (owed >= left)))
        return np.column_stack([np.where(self.rng.random(len(states)) < 0.3 * attention, 100, -100), scores])


class Blunderers(TickByTick):
    """Play perfectly but for random blunders. 70% plan on meeting the tip, until a blunder ruins it."""

    def score(self, states, counts, clumsiness, reluctance):
        solution = solve(self.scenario)
        values = solution.action_values(states)
        if self.tip:
            advised = solution.action_values(states, self.tip, counts[:, *self.tip.pair(self.scenario)])
            follows = ((reluctance < 0.7) & np.isfinite(advised).any(axis=1))[:, None]
            values = np.where(follows, advised, values)
        noise = self.rng.random(values.shape)
        noise[:, 0] = -1  # they would rather assign than wait
        blunders = (self.rng.random(len(states)) < 0.1 + 0.5 * clumsiness)[:, None]
        return np.where(blunders, np.where(np.isfinite(values), noise, -10), np.maximum(values, -1e6) + noise / 4)


class FairSharers(TickByTick):
    """Even out the ticks worked, sparing whoever is far ahead. 80% read a tip as "more of this" or "less of this"."""

    def score(self, states, counts, tolerance, reluctance):
        worked = (counts * np.array(self.scenario.times)).sum(axis=2)
        lead = (worked - worked.min(axis=1, keepdims=True))[:, self.worker] + self.times / 2
        scores = 6 + 12 * tolerance[:, None] - lead + self.rng.normal(size=lead.shape)
        if self.tip:
            named, others, owed = self.tip_facts(counts)
            scores += (reluctance < 0.8)[:, None] * np.where(owed > 0, 12 * named - 6 * others, -20 * named)
        return np.column_stack([np.where(states["busy_for"].any(axis=1), 0, -1e6), scores])
