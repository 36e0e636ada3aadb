"""The model fitted to some of the episodes, and what any rule would gain in it."""

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tipbench.agents.rules.model.regression import FLAT, SPREADS, Ridge, Term, gram_of
from tipbench.agents.rules.model.structure import Structure

LIKELY = 0.1  # an action with this chance may be missing from a few visits by luck,
FAMILIAR = 8  # if it was taken this often at each of the state's values
RARE = 0.03
MIN_PAIRS, NO_VARIETY = 100, 0.02
# In stakes: how much worse than people's own choice an untried action is taken to be, and feared to be.
UNTRIED_COST, UNTRIED_DOUBT = 0.5, 2.0


class Advice(NamedTuple):
    """Several rules on the grid. A rule holds where both its `cells` and its `steps` do."""

    action: np.ndarray  # (rules,)
    cells: np.ndarray  # (cells, rules): the chance that it is followed
    steps: np.ndarray  # bool (steps, rules)


class Backup(NamedTuple):
    """One step of the backward pass, for several rules."""

    step: int
    coefficients: np.ndarray  # of the value of what follows: (coefficients, rules)
    ahead: np.ndarray  # the next step's values: (cells, rules)
    q: np.ndarray  # (actions, cells, rules)
    follows: np.ndarray  # (cells, rules)
    gain: np.ndarray  # from this step's logged visits: (rules,)


class FittedModel:
    """Arrays are by step, then action, then cell."""

    def __init__(self, form: Structure, rows: np.ndarray) -> None:
        self.form, self.rows, episodes = form, rows, form.log.episodes
        self.shape = shape = form.log.n_actions, len(form.cells)
        self.count = int(np.count_nonzero(episodes.step[rows] == 0))
        places = episodes.step[rows] * shape[1] + form.cell[rows]
        self.visits = np.bincount(places, minlength=form.log.horizon * shape[1]).reshape(-1, shape[1]) / self.count
        self.visits *= form.log.weights[:, None]

        self._fit()
        self._tries_by_feature = self._tries(Term().split(c, min(form.log.scales[c].size, 16)) for c in form.named)
        self.tried = self._tried()
        self.evaluate()

    def evaluate(self) -> None:
        """People's own Q, from the model's rewards."""
        self.q = np.array([backup.q[..., 0] for backup in self.backward(self.no_advice())][::-1])
        advantage = (self.q - (self.policy * self.q).sum(axis=1, keepdims=True)) * self.form.legal.T
        # How much a typical choice matters.
        self.stakes = float(np.sqrt(np.average((advantage**2).mean(axis=1), weights=self.visits)))

    def _fit(self) -> None:
        form, episodes, rows = self.form, self.form.log.episodes, self.rows
        self._moves = moves = rows[form.log.shows_next[rows]]
        self._telling = moves if len(moves) else rows  # a try at the last step shows nothing of what follows
        rewards, choices = form.reward.design(form.log.codes[rows], rows), form.choice.design(form.log.codes[rows])
        self._leaving = form.moves.design(form.log.codes[moves], moves)
        self.reward_gram, self.choice_gram, self.move_gram = map(gram_of, (rewards, choices, self._leaving))

        self._reward_ridge, paid = Ridge(form.reward, self.reward_gram), form.earned[rows, None]
        self.reward_fit = self._reward_ridge.solve(rewards.T @ paid)
        self.reward_noise = np.mean((paid - rewards @ self.reward_fit) ** 2) + paid.var() / SPREADS[1]
        self.rewards = np.array([(design @ self.reward_fit).reshape(self.shape) for design in form.reward_grid])

        chosen = np.eye(form.log.n_actions)[episodes.action[rows]]
        self.choice_fit = Ridge(form.choice, self.choice_gram).solve(choices.T @ chosen)
        self._choice_noise = float(((chosen - choices @ self.choice_fit) ** 2).sum(axis=1).mean())
        usual = np.maximum([(design @ self.choice_fit).T for design in form.choice_grid], 1e-9) * (form.legal.T > 0)
        self.policy = usual / usual.sum(axis=1, keepdims=True)

        self.move_ridge = Ridge(form.moves, self.move_gram)
        arrivals = (form.log.goes_on[moves] * 1.0, (np.arange(len(moves)), form.next_cell[moves]))
        self.arrivals = (self._leaving.T @ sparse.csr_array(arrivals, (len(moves), self.shape[1]))).tocsr()

    @functools.cached_property
    def variance(self) -> np.ndarray:
        """(actions, cells): of the model's error in one step's Q."""
        form, moves, middle = self.form, self._moves, self.form.log.horizon // 2
        ahead = (self.policy * self.q)[middle].sum(axis=0)[:, None]
        expected = self._leaving @ self.move_ridge.solve(self.arrivals @ ahead)
        surprise = ahead[form.next_cell[moves]] * form.log.goes_on[moves, None] - expected
        move_noise = (surprise**2).sum() / max(len(moves), 1) + ahead.var() / SPREADS[1]
        variance = self.reward_noise * self._reward_ridge.variances(form.reward_grid[middle])
        # Nothing follows the last step, so a state that is met only there has no moves to be unsure of.
        earlier = 1 - self.visits[-1] / np.maximum(self.visits.sum(axis=0), 1e-300)
        variance += move_noise * np.tile(earlier, self.shape[0]) * self.move_ridge.variances(form.move_grid[middle])
        return np.maximum(variance, 0).reshape(self.shape)

    @functools.cached_property
    def doubt(self) -> np.ndarray:
        """(actions, cells): what to take off an action's Q before trusting it over people's own choices.

        That is its standard error, and more if it is seldom tried. Where data are few, what people favour is a clue.
        """
        usual, stakes = self.policy.mean(axis=0), self.stakes or 1.0
        favour = np.log(usual + RARE) - np.log(usual + RARE).mean(axis=0)
        doubt = np.sqrt(self.variance) - np.minimum(self.variance / stakes, stakes) * favour
        return (
            doubt
            - (usual * doubt).sum(axis=0)
            + UNTRIED_DOUBT * self.stakes / (1 + np.where(self.tried, self._tries_by_feature, 0))
        )

    @property
    def variety(self) -> float:
        """The chance that two people in one state at one step act differently: the lower of two high estimates."""
        episodes, rows = self.form.log.episodes, self.rows
        places = episodes.step[rows] * self.shape[1] + self.form.cell[rows]
        met, agreed = (np.bincount(keys) for keys in (places, places * self.shape[0] + episodes.action[rows]))
        pairs = int(met @ (met - 1))
        return min(self._choice_noise, 1 - int(agreed @ (agreed - 1)) / pairs if pairs >= MIN_PAIRS else 1)

    def _tries(self, terms: Iterable[Term]) -> np.ndarray:
        """(actions, cells): the fewest times that the action was taken in the cell's group, by any of the terms."""
        form, rows, fewest = self.form, self._telling, np.full(self.shape, np.inf)
        codes = form.log.codes[rows]
        for term in terms:
            pairs = form.log.episodes.action[rows] * term.size + term.groups(form.log.scales, codes)
            taken = np.bincount(pairs, minlength=form.log.n_actions * term.size).reshape(form.log.n_actions, -1)
            fewest = np.minimum(fewest, taken[:, term.groups(form.log.scales, form.cells)])
        return fewest

    def _tried(self) -> np.ndarray:
        """bool (actions, cells): false where people who were in such a state never took the action.

        That is put down to luck if they often take it in states like it, and have done at each of its features' values.
        """
        form = self.form
        if self.variety < NO_VARIETY:  # then even the state next door tells nothing of an action's worth here
            rows, taken = self._telling, np.zeros(self.shape, bool)
            taken[form.log.episodes.action[rows], form.cell[rows]] = True
            return taken & ~self._straddled()
        unnamed = form.log.step_column, *range(form.log.n_features, len(form.log.scales))
        here = self._tries({term.without(*unnamed)._replace(slope=FLAT) for term in form.choice.terms})
        by_luck = (self.policy.mean(axis=0) >= LIKELY) & (self._tries_by_feature >= FAMILIAR)
        return ((here > 0) | by_luck) & (self._tries_by_feature > 0) & (form.legal.T > 0)

    def _straddled(self) -> np.ndarray:
        """bool (actions, cells): the action and another keep to different ends of a bin, so to different states."""
        form, rows, apart = self.form, self._telling, np.zeros(self.shape, bool)
        places = form.log.episodes.action[rows], form.cell[rows]
        for column in form.named:
            values, scale = form.log.episodes.features.iloc[:, column], form.log.scales[column]
            if scale.centres is not None and values.nunique() > scale.size:
                lows, highs = np.full(self.shape, np.nan), np.full(self.shape, np.nan)
                np.fmin.at(lows, places, values.to_numpy()[rows])
                np.fmax.at(highs, places, values.to_numpy()[rows])
                apart |= (lows > np.fmin.reduce(highs)) | (highs < np.fmax.reduce(lows))
        return apart

    def no_advice(self) -> Advice:
        return Advice(np.zeros(1, np.intp), np.zeros((self.shape[1], 1)), np.zeros((self.form.log.horizon, 1), bool))

    def backward(self, advice: Advice, wary: bool = False) -> Iterator[Backup]:
        """From the last step to the first. Where its action is untried, a rule changes nothing."""
        rules, ahead = np.arange(len(advice.action)), np.zeros(advice.cells.shape)
        followed = advice.cells * (self.tried * self.form.legal.T)[advice.action].T
        costs = advice.cells * (self.doubt * self.form.legal.T)[advice.action].T if wary else 0
        for step in reversed(range(self.form.log.horizon)):
            coefficients, q = self._back_up(step, ahead)
            usual, follows = np.einsum("ac,acr->cr", self.policy[step], q), followed * advice.steps[step]
            change = follows * (q[advice.action, :, rules].T - usual) - costs * advice.steps[step]
            yield Backup(step, coefficients, ahead, q, follows, self.visits[step] @ change)
            ahead = usual + change

    def gains(self, advice: Advice, wary: bool = False) -> np.ndarray:
        """Each rule's gain an episode; if `wary`, less the doubt in each decision that it changes."""
        return np.sum([backup.gain for backup in self.backward(advice, wary)], axis=0)

    def untried(self, advice: Advice) -> np.ndarray:
        """How often in an episode each rule has people take an untried action."""
        asked = advice.cells * (~self.tried * self.form.legal.T)[advice.action].T
        return ((self.visits @ asked) * advice.steps).sum(axis=0)

    def best_q(self) -> np.ndarray:
        """Q with the best tried action at every later step."""
        q, ahead = np.empty_like(self.q), np.zeros((self.shape[1], 1))
        for step in reversed(range(self.form.log.horizon)):
            q[step] = self._back_up(step, ahead)[1][..., 0]
            usual = (self.policy[step] * q[step]).sum(axis=0)
            q[step] = np.where(self.tried, q[step], usual - UNTRIED_COST * self.stakes)
            ahead = q[step].max(axis=0)[:, None]
        return q

    def _back_up(self, step: int, ahead: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        coefficients = self.move_ridge.solve(self.arrivals @ ahead)
        later = self.form.move_grid[step] @ coefficients
        # A regression can overshoot, and over many steps that would grow without bound.
        np.clip(later, np.minimum(ahead.min(axis=0), 0), np.maximum(ahead.max(axis=0), 0), out=later)
        return coefficients, later.reshape(*self.shape, -1) + self.rewards[step][..., None]
